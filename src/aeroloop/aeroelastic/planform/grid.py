"""Sparse operators between a surface's points and a regular grid on its planform."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.spatial import Delaunay, KDTree, QhullError

from ...base.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class PlanformGrid:
    """Images of shape (side, span, chord), upper side first. Each operator is built once."""

    xi: Floats
    y: Floats
    point_xi: Floats
    point_y: Floats
    upper: Bools
    lower: Bools

    @classmethod
    def among(cls, points: Floats, upper: Bools | None, chordwise: int, spanwise: int) -> Self:
        """An even grid over points without cells, along the two axes on which they spread most."""
        extent = np.ptp(points, axis=0)
        along, across = ((points - points.min(axis=0)) / np.where(extent > 0, extent, 1)).T[
            np.sort(np.argsort(extent)[1:])
        ]
        upper = np.ones(len(points), bool) if upper is None else upper
        nodes = np.linspace(0, 1, chordwise), np.linspace(0, 1, spanwise)
        return cls(*nodes, along, across, upper, ~upper)

    @property
    def shape(self) -> tuple[int, int, int]:
        return 2, len(self.y), len(self.xi)

    def images(self, fields: Floats) -> Floats:
        """Resample (rows, points) to (rows, side, span, chord)."""
        resampled: Floats = (self.to_grid @ fields.T).T.reshape(-1, *self.shape)
        return resampled

    @cached_property
    def to_grid(self) -> csr_array:
        """Linear interpolation within each side. A surface with one side shows it on both."""
        lower = self.lower if self.lower.sum() > self.upper.sum() / 10 else self.upper
        return csr_array(vstack([self._from_side(self.upper), self._from_side(lower)]))

    @cached_property
    def to_points(self) -> csr_array:
        """Bilinear interpolation from the grid back to the points."""
        return _operator(*self.corners(), int(np.prod(self.shape)))

    def corners(self) -> tuple[Ints, Floats]:
        """For each point, the four nodes around it and their weights."""
        (row, across), (column, along) = _cell(self.y, self.point_y), _cell(self.xi, self.point_xi)
        first = (~self.upper * len(self.y) + row) * len(self.xi) + column
        weights = (
            np.stack([1 - across, across], 1)[:, :, None] * np.stack([1 - along, along], 1)[:, None]
        )
        return first[:, None] + [0, 1, len(self.xi), len(self.xi) + 1], weights.reshape(-1, 4)

    def _from_side(self, side: Bools) -> csr_array:
        # In these coordinates a wing's cells are about square, so triangles join true neighbours.
        # Sorting makes ties between equally good triangles fall the same way in any point order.
        def spread(xi: Floats, y: Floats) -> Floats:
            across = (y - self.point_y.min()) / np.ptp(self.point_y)
            return np.stack([np.arccos(1 - 2 * xi) / np.pi, across], axis=-1)

        known, first = np.unique(
            spread(self.point_xi[side], self.point_y[side]), axis=0, return_index=True
        )
        wanted = spread(*np.meshgrid(self.xi, self.y)).reshape(-1, 2)
        corners, weights = _barycentric(known, wanted)
        return _operator(np.flatnonzero(side)[first][corners], weights, len(side))


def _barycentric(known: Floats, wanted: Floats) -> tuple[Ints, Floats]:
    """Corners and weights of the triangle round each wanted point; outside, the nearest point."""
    corners = np.repeat(KDTree(known).query(wanted)[1][:, None], 3, axis=1)
    weights = np.full(corners.shape, 1 / 3)
    try:
        mesh = Delaunay(known)
    except QhullError:  # all on one line
        return corners, weights
    simplex = mesh.find_simplex(wanted, tol=1e-9)
    inside = simplex >= 0
    affine = mesh.transform[simplex[inside]]
    two = np.einsum("nij,nj->ni", affine[:, :2], wanted[inside] - affine[:, 2])
    corners[inside] = mesh.simplices[simplex[inside]]
    weights[inside] = np.column_stack([two, 1 - two.sum(axis=1)])
    return corners, weights


def _cell(nodes: Floats, values: Floats) -> tuple[Ints, Floats]:
    position = np.interp(values, nodes, np.arange(len(nodes)))
    index = np.minimum(position.astype(int), len(nodes) - 2)
    return index, position - index


def _operator(columns: Ints, weights: Floats, width: int) -> csr_array:
    rows = np.repeat(np.arange(len(columns)), columns.shape[1])
    values = weights.ravel().astype(np.float32)
    return csr_array((values, (rows, columns.ravel())), shape=(len(columns), width))
