"""One direction of a structured mesh."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Floats, Ints
from aeroloop.data.quads import STRESS_POINTS, lagrange


@dataclass(frozen=True)
class Axis:
    """Intervals between structural lines, each divided evenly into elements and into patches.

    Stress is averaged over the patches. Their number does not depend on the mesh.

    Attributes:
        breaks: (I + 1,) the lines.
        elements, patches: (I,) how many each interval has.
        order: Of the elements.
        first: Index of the first node, where this axis is a stretch of a longer one.
    """

    breaks: Floats
    elements: Ints
    patches: Ints
    order: int
    first: int = 0

    @cached_property
    def nodes(self) -> Floats:
        """Where each node lies."""
        lines = np.arange(len(self.breaks))
        return np.asarray(np.interp(_ticks(self.elements * self.order), lines, self.breaks))

    @property
    def indices(self) -> Ints:
        return self.first + np.arange(len(self.nodes))

    @property
    def middles(self) -> Floats:
        """Where each element's centre lies."""
        edges = self.nodes[:: self.order]
        return np.asarray((edges[1:] + edges[:-1]) / 2)

    def index(self, line: float) -> int:
        """The node on a structural line."""
        return int(self.indices[np.abs(self.nodes - line).argmin()])

    def stretch(self, start: float, end: float) -> "Axis":
        """The part between two structural lines."""
        a, b = (int(np.abs(self.breaks - line).argmin()) for line in (start, end))
        breaks = self.breaks[a : b + 1]
        return Axis(breaks, self.elements[a:b], self.patches[a:b], self.order, self.index(start))

    @cached_property
    def averages(self) -> sparse.csr_array:
        """(patches, 2 x elements): each patch's mean of a field given at the stress points."""
        edges, borders = _ticks(self.elements), _ticks(self.patches)
        cuts = np.union1d(edges, borders)
        middles = (cuts[1:] + cuts[:-1]) / 2
        element, patch = (np.searchsorted(ticks[1:-1], middles) for ticks in (edges, borders))
        within = 2 * (middles - edges[element]) / np.diff(edges)[element] - 1
        shares = np.diff(cuts) / np.diff(borders)[patch]
        weights = lagrange(STRESS_POINTS, within) * shares[:, None]
        places = np.repeat(patch, 2), (2 * element[:, None] + [0, 1]).ravel()
        return sparse.csr_array((weights.ravel(), places))


def _ticks(counts: Ints) -> Floats:
    """Divide interval i, which runs from i to i + 1, into counts[i] even pieces."""
    pieces = [i + np.arange(count) / count for i, count in enumerate(counts)]
    return np.concatenate([*pieces, [len(counts)]])
