"""Splits the elements of a mesh evenly, and raises their order, without changing its shape."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..base.arrays import Floats, Ints
from .quads import Quads

# A place, as the original nodes around it with their whole-numbered weights.
Place: TypeAlias = tuple[tuple[int, int], ...]


class Subdivision:
    """Each side of a 4-node mesh becomes `splits` elements of this `order`.

    The original nodes keep their numbers. A triangle of order 2 has nine nodes, of which the last
    three are the same.

    Attributes:
        points: All nodes so far. Others may add theirs.
        places: The new nodes of the shells.
        parent: (E,) the original element of each new one.
        shares: (E, n, 4) the weight of each corner of its parent, at each node of an element.
    """

    def __init__(self, original: Quads, splits: int = 1, order: int = 1) -> None:
        self.steps = splits * order
        # Beside shells of order 2, a beam is linear, and needs more pieces to buckle as truly.
        self._free_steps = splits * order**3
        self.points = list(original.points)
        self.places: dict[Place, int] = {}
        patterns = [_square(splits, order), _triangle(splits, order)]
        self.parent: Ints = np.repeat(np.arange(len(original)), splits**2)
        weights = np.stack(patterns)[original.triangular.astype(int)]
        weights = weights.reshape(len(self.parent), (order + 1) ** 2, 4)
        self.shares: Floats = weights / self.steps**2
        self.cells = original.cells
        if self.steps > 1:
            pairs = zip(original.cells[self.parent].tolist(), weights.tolist(), strict=True)
            cells = [[self._node(corners, row) for row in rows] for corners, rows in pairs]
            self.cells = np.array(cells, int).reshape(weights.shape[:2])

    def along(self, first: int, second: int, free: bool) -> list[int]:
        """The nodes from one to another. Off the shells' edges, only a `free` line is split."""
        ends, steps = (first, second), self.steps
        weights = [((steps - step) * steps, step * steps) for step in range(steps + 1)]
        if _place(ends, weights[1]) in self.places:
            return [self._node(ends, row) for row in weights]
        line = np.linspace(
            self.points[first], self.points[second], self._free_steps + 1 if free else 2
        )
        return [first, *map(self.add, line[1:-1]), second]

    def add(self, point: Floats) -> int:
        self.points.append(point)
        return len(self.points) - 1

    def _node(self, corners: Sequence[int], weights: Sequence[int]) -> int:
        place = _place(corners, weights)
        if len(place) == 1:
            return place[0][0]
        if place not in self.places:
            point = np.dot(weights, [self.points[corner] for corner in corners]) / self.steps**2
            self.places[place] = self.add(point)
        return self.places[place]


def _place(corners: Sequence[int], weights: Sequence[int]) -> Place:
    return tuple(sorted(pair for pair in zip(corners, weights, strict=True) if pair[1]))


def _square(splits: int, order: int) -> Ints:
    """(new elements, n, 4) weights of the corners, which add up to the square of the steps."""
    up = np.arange(splits * order + 1)
    line = np.column_stack([up[::-1], up])
    grid = np.einsum("ai,bj->abij", line, line).reshape(len(up), len(up), 4)
    windows = sliding_window_view(grid, (order + 1, order + 1), (0, 1))[::order, ::order]
    return np.asarray(windows.reshape(splits**2, 4, -1).mT)


def _triangle(splits: int, order: int) -> Ints:
    corners = []
    for i, j in np.ndindex(splits, splits):
        if i + j < splits:
            corners.append([(i, j), (i + 1, j), (i, j + 1), (i, j + 1)])
        if i + j < splits - 1:
            corners.append([(i + 1, j + 1), (i, j + 1), (i + 1, j), (i + 1, j)])
    whole = np.array([[(splits - i - j, i, j, 0) for i, j in cell] for cell in corners])
    return np.asarray(_square(1, order) @ whole * splits)
