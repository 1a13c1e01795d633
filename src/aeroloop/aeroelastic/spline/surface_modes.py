"""Modes that have been carried onto a surface, and the way back to the structure."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...base.arrays import Floats, Ints
from ...base.errors import InputError
from ...data.modes import Modes
from ...data.surface import Surface
from ..planform.sides import area_vectors, wound_outward
from .attachment import Attachment
from .model_axes import ModelAxes


@dataclass(frozen=True)
class SurfaceModes:
    """Modes on a surface, scaled so that ``mass * (q'' + omega^2 q) = sum(force * shape)``.

    Attributes:
        shapes: (M, N, 3) displacement for q = 1.
        structure: The same modes on the structure's nodes, in the surface's axes and scale.
        attachment: The splines; None if the modes came on the surface's own points.
        files: Those that `spline_modes` wrote.
        axes: The way back to the structure's own axes and units.
    """

    surface: Surface
    shapes: Floats
    structure: Modes
    attachment: Attachment | None = None
    files: Sequence[Path] = ()
    axes: ModelAxes = field(default_factory=ModelAxes)

    @property
    def frequencies(self) -> Floats:
        """(M,) in Hz; NaN where the source does not say."""
        return self.structure.frequencies

    @property
    def masses(self) -> Floats | None:
        """(M,) generalised masses in kg m^2, of as much of the aircraft as the surface covers."""
        return self.structure.masses

    @property
    def numbers(self) -> Ints:
        return self.structure.labels

    @property
    def notes(self) -> Sequence[str]:
        return self.structure.notes

    @property
    def peaks(self) -> Floats:
        """(M,) the largest displacement of each mode."""
        return _peaks(self.shapes)

    def nodal_loads(self, pressure: Floats) -> tuple[Floats, Floats]:
        """Carry (N,) pressures back to (n, 3) forces and moments on the nodes of `structure`."""
        points = self.surface.points
        triangles, areas = wound_outward(points, self.surface.triangles), np.zeros(points.shape)
        np.add.at(areas, triangles, area_vectors(points, triangles)[:, None] / 3)
        loads = self.gather(-pressure[:, None, None] * areas[:, None])[:, 0]
        return loads[:, :3], loads[:, 3:]

    def gather(self, forces: Floats) -> Floats:
        """Carry forces (N, cases, 3) on the surface to forces and moments (n, cases, 6)."""
        if self.attachment is None:
            return np.dstack([forces, np.zeros_like(forces)])
        return self.attachment.gather(forces, len(self.structure.node_ids))

    def attach(self, points: Floats) -> Attachment:
        """Hang other points on the structure, such as masses or sensors."""
        return self._splines.onto(self.structure, points)

    @cached_property
    def _splines(self) -> Attachment:
        return self.attachment or Attachment.within(self.structure)


def scaled(result: SurfaceModes, amplitude: float, chord: float | None) -> SurfaceModes:
    """Scale each mode by f * c_ref / A_max, with A_max its largest displacement on the surface."""
    if chord is None:
        raise InputError("`amplitude` is a share of the reference chord. Give `chord` too.")
    modes, peaks = result.structure, result.peaks
    motion = _peaks(modes.translations)
    if modes.rotations is not None:
        motion += chord * _peaks(modes.rotations)
    if (still := peaks <= 1e-8 * motion).any():
        raise InputError(
            f"mode {modes.labels[still][0]} does not move the surface, so it cannot be scaled to "
            "an amplitude. Leave it out with `select`."
        )
    factors = (amplitude * chord / peaks)[:, None, None]
    shapes = result.shapes * factors
    modes = replace(
        modes,
        translations=modes.translations * factors,
        rotations=None if modes.rotations is None else modes.rotations * factors,
        masses=None if modes.masses is None else modes.masses * factors.ravel() ** 2,
    )
    return replace(
        result, surface=replace(result.surface, modes=shapes), shapes=shapes, structure=modes
    )


def _peaks(shapes: Floats) -> Floats:
    return np.array([np.linalg.norm(shape, axis=1).max() for shape in shapes])
