"""How points hang on a structure: they take their motion from it, and give it their forces."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from ...base.arrays import Floats, Ints
from ...data.modes import Modes
from .placement import nodes_of
from .shape import spread_evenly
from .thin_plate import COINCIDENT, Spline

MOST_SITES = 1500  # of a spline from the points of a surface


class Component(NamedTuple):
    """A part of the structure with a spline of its own, and its (N,) share in each point."""

    nodes: Ints
    spline: Spline
    share: Floats


@dataclass(frozen=True)
class Attachment:
    """A point follows the nearest component and blends where two meet, unless it lies on a node.

    Attributes:
        pinned: (2, K) the points that lie on nodes, and those nodes.
    """

    components: Sequence[Component]
    pinned: Ints = field(default_factory=lambda: np.zeros((2, 0), int))

    @classmethod
    def of(
        cls, modes: Modes, groups: Sequence[Ints], points: Floats, dimension: int | None = None
    ) -> Self:
        # Solid elements have no rotations, and Nastran prints them as zero.
        rotations = modes.rotations is not None and bool(modes.rotations.any())
        splines = [Spline(nodes_of(modes)[group], points, rotations, dimension) for group in groups]
        return cls(list(map(Component, groups, splines, _shares(splines, points))))

    @classmethod
    def within(cls, modes: Modes) -> Self:
        """For modes that were given on the surface itself, and so have no spline yet."""
        nodes = nodes_of(modes)
        return cls.of(modes, [spread_evenly(nodes, min(len(nodes), MOST_SITES))], nodes)

    def onto(self, modes: Modes, points: Floats) -> Self:
        """Attach other points, such as masses or sensors, by the same splines."""
        nodes = nodes_of(modes)
        gap, nearest = KDTree(nodes).query(points)
        free = gap > COINCIDENT * np.ptp(nodes, axis=0).max()
        splines = [part.spline.onto(points) for part in self.components]
        parts = zip(self.components, splines, free * _shares(splines, points), strict=True)
        components = [Component(part.nodes, spline, share) for part, spline, share in parts]
        pinned = np.array([np.flatnonzero(~free), nearest[~free]])
        return replace(self, components=components, pinned=pinned)

    def carry(self, modes: Modes) -> Floats:
        """The (M, N, 3) displacements of the points."""
        shapes = np.zeros((len(modes.translations), len(self.components[0].share), 3))
        for nodes, spline, share in self.components:
            own = modes.of_nodes(nodes)
            moved = spline.carry(own.translations, own.rotations if spline.rotations else None)
            moved *= share[:, None]
            shapes += moved
        shapes[:, self.pinned[0]] = modes.translations[:, self.pinned[1]]
        return shapes

    def gather(self, forces: Floats, count: int) -> Floats:
        """The forces and moments (count, cases, 6) on the nodes, for `forces` (N, cases, 3)."""
        loads = np.zeros((count, forces.shape[1], 6))
        for nodes, spline, share in self.components:
            loads[nodes] += np.dstack(spline.gather(share[:, None, None] * forces))
        np.add.at(loads[..., :3], self.pinned[1], forces[self.pinned[0]])
        return loads


def _shares(splines: Sequence[Spline], points: Floats) -> Floats:
    if len(splines) == 1:
        return np.ones((1, len(points)))
    distances = np.array([KDTree(spline.nodes).query(points)[0] for spline in splines]) + 1e-30
    shares = (distances.min(axis=0) / distances) ** 8
    return np.asarray(shares / shares.sum(axis=0))
