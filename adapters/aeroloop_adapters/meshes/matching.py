"""Matches the points of a snapshot with those of the first, by their labels or their places."""

from functools import cached_property

import numpy as np

from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import InputError

# By what share of their distance neighbours may move against each other as the surface moves.
SLIGHT_STRAIN, MOST_STRAIN = 0.05, 0.4


class Matcher:
    def __init__(self, points: Floats, labels: Floats | None) -> None:
        self.points, self.labels = points.astype(float), labels
        self.size = np.ptp(self.points, axis=0).max()

    def order(self, points: Floats, labels: Floats | None) -> Ints:
        """Return where each of the first snapshot's points stands among these."""
        from scipy.spatial import KDTree

        if (labelled := self._by_label(labels)) is not None:
            return labelled
        rows = np.arange(len(points))
        if self._keeps_its_plan(points):
            return rows
        points = points - (points.mean(axis=0, dtype=float) - self.points.mean(axis=0))
        strain = np.inf if self._is_shuffled(points) else self._strain(points)
        if strain < SLIGHT_STRAIN:
            return rows
        nearest: Ints = KDTree(points).query(self.points)[1]
        distinct = len(np.unique(nearest)) == len(rows)
        if distinct and self._strain(points[nearest]) < min(strain, MOST_STRAIN):
            return nearest
        if strain < MOST_STRAIN:
            return rows
        raise InputError(
            "its points cannot be matched with those of the first snapshot. Export every step on "
            "one mesh, with the points in one order or with their numbers."
        )

    def _by_label(self, labels: Floats | None) -> Ints | None:
        # Labels in the same order may only count the rows, as Fluent's do.
        if labels is None or self.labels is None or np.array_equal(labels, self.labels):
            return None
        known, ranks = np.unique(self.labels, return_inverse=True)
        if len(known) < len(labels) or not np.array_equal(known, np.sort(labels)):
            return None
        return np.argsort(labels)[ranks]

    def _keeps_its_plan(self, points: Floats) -> bool:
        """Whether the coordinates that are as they were tell all points apart."""
        kept = points[:, (points == self.points).all(axis=0)]
        return kept.shape[1] > 1 and len(np.unique(kept, axis=0)) == len(kept)

    def _is_shuffled(self, points: Floats) -> bool:
        """Whether the same places come in another order. A mirror image shows no strain."""
        reach = 1e-6 * self.size
        if abs(points - self.points).max() <= 2 * reach:
            return False
        return bool(abs(np.sort(points, axis=0) - np.sort(self.points, axis=0)).max() <= reach)

    def _strain(self, points: Floats) -> float:
        """How far neighbours move apart, if these are the points in their first order.

        A few may, where a flap slides past the wing, but each point moves with some neighbour.
        """
        moved = points - self.points
        if abs(moved).max() > self.size / 2:
            return np.inf
        distances, neighbours = self._neighbours
        slips = np.linalg.norm(moved[neighbours] - moved[:, None], axis=2)
        # Points that nearly coincide are moved by the rounding of their coordinates.
        strains = slips / (distances.mean(axis=1, keepdims=True) + 1e-4 * self.size + 1e-300)
        usual = np.quantile(strains[:, :6].mean(axis=1), 0.95, method="higher")
        return float(max(usual, strains.min(axis=1).max()))

    @cached_property
    def _neighbours(self) -> tuple[Floats, Ints]:
        from scipy.spatial import KDTree

        ranks = list(range(2, min(len(self.points), 13) + 1)) or [1]
        distances, neighbours = KDTree(self.points).query(self.points, ranks)
        return distances, neighbours
