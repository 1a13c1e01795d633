"""A thin-walled structure as every finite element solver takes it, whoever made it.

Its numbers are in consistent units: today mm, N, MPa and tonnes. It has E elements and N nodes.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from numbers import Real
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import sparse

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import InputError, SolveError, suggest
from .quads import Quads

KG_PER_TONNE = 1e3
MM_PER_M = 1e3


class Material(NamedTuple):
    modulus: float
    poisson: float
    density: float
    yield_stress: float


class Part(NamedTuple):
    """Elements whose thickness is `fixed` plus a multiple of each variable in `thickness`.

    The first variable is the part's own. Pictures lift off the `cover` to show the inside.
    """

    name: str
    material: Material
    thickness: Mapping[str, float]
    fixed: float = 0
    cover: bool = False


class Support(NamedTuple):
    """Holds `nodes` rigidly in some `freedoms`: translations 0 to 2, and rotations 3 to 5.

    With `weights` it interpolates instead: it holds their mean motion, and lets them deform.
    """

    nodes: Ints
    weights: Floats | None = None
    freedoms: Sequence[int] = range(6)


class LoadCase(NamedTuple):
    """Nodal `forces` (N, 3), and the `acceleration` (3,) of gravity that pulls on every mass."""

    forces: Floats
    acceleration: Floats


@dataclass(frozen=True)
class ShellModel:
    """Mesh, parts, masses, supports, loads and stress measure.

    Attributes:
        name: One word, which also names the solvers' files.
        part: (E,) each element's index in `parts`.
        baseline: Each variable's value, unless a design gives one within `limits`.
        spread_masses, point_masses: Non-structural mass, (E,) for each unit of area and (N,).
        patches: (P, 4 E) from values at the stress points to their mean over each stress patch.
        panel_length: The usual distance between the members that hold a wall's edges.
        locate: Says in words where an element lies.
    """

    name: str
    quads: Quads
    parts: Sequence[Part]
    part: Ints
    baseline: Mapping[str, float]
    limits: tuple[float, float]
    spread_masses: Floats
    point_masses: Floats
    supports: Sequence[Support]
    cases: Mapping[str, LoadCase]
    patches: sparse.csr_array
    panel_length: float
    locate: Callable[[int], str]

    @cached_property
    def materials(self) -> Floats:
        """(E, 4) each element's `Material`."""
        return np.array([part.material for part in self.parts])[self.part]

    @cached_property
    def fixed(self) -> Bools:
        """(N, 6) the freedoms that rigid supports hold."""
        fixed = np.zeros((len(self.quads.points), 6), bool)
        for nodes, weights, freedoms in self.supports:
            fixed[nodes[:, None], freedoms] |= weights is None
        return fixed

    @cached_property
    def ties(self) -> Floats:
        """(S, 6, N, 3) the sums of translations that each interpolating support holds at zero."""
        points = self.quads.points
        spread = [
            np.bincount(n, w, len(points)) * 1.0 for n, w, _ in self.supports if w is not None
        ]
        return np.reshape([mean_motion(points, w)[1] for w in spread], (-1, 6, *points.shape))

    def sized(self, design: Mapping[str, object]) -> "SizedModel":
        """Give the variables these values. Those left out keep their baseline."""
        x = {name: self._checked(name, v) for name, v in {**self.baseline, **design}.items()}
        sized = [sum(k * x[name] for name, k in part.thickness.items()) for part in self.parts]
        thickness = np.add(sized, [part.fixed for part in self.parts])[self.part]
        density = self.materials[:, 2] + self.spread_masses / thickness
        masses = self.quads.gather(self.quads.areas * (density * thickness)[:, None])
        masses += self.point_masses
        forces = [case.forces + np.outer(masses, case.acceleration) for case in self.cases.values()]
        for name, loads in zip(self.cases, forces, strict=True):
            if not loads.any():
                raise InputError(f"cases.{name} has no load. Give it one, or remove it.")
        return SizedModel(self, x, thickness, density, np.array(forces), float(masses.sum()))

    def _checked(self, name: str, value: object) -> float:
        if name not in self.baseline:
            hint = suggest(name, self.baseline)
            raise InputError(f"The {self.name} has no variable {name!r}. {hint}")
        if isinstance(value, bool) or not isinstance(value, Real) or not isfinite(value):
            raise InputError(f"{name} = {value!r} is no thickness. Give mm, such as {name}=6.5.")
        if not self.limits[0] <= float(value) <= self.limits[1]:
            raise SolveError(
                f"impossible geometry: {name} = {float(value):g} mm. On this {self.name} a "
                f"thickness must be from {self.limits[0]:g} to {self.limits[1]:g} mm."
            )
        return float(value)


class SizedModel(NamedTuple):
    """One design. `density` (E,) includes the spread masses, and `forces` (cases, N, 3) weight."""

    model: ShellModel
    variables: Mapping[str, float]
    thickness: Floats
    density: Floats
    forces: Floats
    mass: float


class ShellSource(Protocol):
    """What a shell model comes from. A refinement is plain data that only its source reads."""

    def fingerprint(self) -> dict[str, Any]:
        """Return all that determines the model."""

    def model(self, refinement: Mapping[str, Any]) -> ShellModel: ...

    def refinement(self, factor: float, hot: Mapping[int, float] | None = None) -> dict[str, Any]:
        """Ask for `factor` times as many elements along each direction.

        Given `hot` elements of the unrefined mesh, refine only there, by their own multiples of it.
        """

    def notes(self, sized: SizedModel) -> dict[str, str]:
        """State what is solved, with each case's total load, root moment and reactions."""


def rigid_motions(points: Floats) -> Floats:
    """(6, N, 3): unit translations, then unit rotations about the origin."""
    axes = np.eye(3)[:, None]
    return np.concatenate([np.broadcast_to(axes, (3, *points.shape)), np.cross(axes, points)])


def mean_motion(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The centre of some points, and the factors (6, N, 3) of the rigid motion that fits theirs.

    Transposed, the same factors spread a force and a moment over the points.
    """
    shares = np.where(np.abs(weights) > 1e-9 * weights.max(), weights, 0)
    shares /= shares.sum()
    centre = shares @ points
    rigid = rigid_motions(points - centre)
    weighted = rigid * shares[:, None]
    inertia = np.tensordot(weighted, rigid, ((1, 2), (1, 2)))
    return centre, np.tensordot(np.linalg.inv(inertia), weighted, 1)
