"""The zones of one snapshot, whatever their format."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from aeroloop.base.arrays import Bools, Floats, Ints

# A field by its name: one value, or one vector, for each point or for each cell.
Getter: TypeAlias = Callable[[str], Floats]

NO_CELLS = np.empty((0, 4), np.int64)


@dataclass(frozen=True)
class Cells:
    """(C, 4) faces, or (C, 2) edges of a 2D case, with the cell of the file that each came from.

    Attributes:
        volume: Whether the zone also has cells that fill the flow.
    """

    corners: Ints
    owners: Ints
    volume: bool = False


def no_cells(volume: bool = False) -> Cells:
    return Cells(NO_CELLS, NO_CELLS[:, 0], volume)


@dataclass(frozen=True)
class Zone:
    """One part of one snapshot. What is costly to decode is behind a function.

    Attributes:
        topology: Equal in two snapshots if their cells are, and quick to compare.
        point_ids: The numbers of the points in the solver's grid.
        wall: Whether this is a wall, if the file says.
        upper: For each point, whether it is on the suction side, if the file says.
        at_rest: Whether the points are those of the geometry, and not of this snapshot.
    """

    name: str
    points: Callable[[], Floats]
    cells: Callable[[], Cells]
    topology: bytes
    point_fields: Collection[str]
    cell_fields: Collection[str]
    field: Getter
    point_ids: Ints | None = None
    wall: bool | None = None
    upper: Bools | None = None
    at_rest: bool = False
    notes: Sequence[str] = ()

    @property
    def fields(self) -> list[str]:
        return [*self.point_fields, *self.cell_fields]


def padded(corners: Ints) -> Ints:
    """Make triangles as wide as quadrilaterals by repeating their last point."""
    return corners[:, [0, 1, 2, 2]] if corners.shape[1] == 3 else corners


def tidied(cells: Ints) -> Ints:
    """Put the repeated point of each triangle last, and drop it if all are triangles."""
    repeats = cells == np.roll(cells, 1, axis=1)
    first = np.where(repeats.any(axis=1), repeats.argmax(axis=1) + 1, 0)
    cells = np.take_along_axis(cells, (first[:, None] + np.arange(4)) % 4, axis=1)
    return cells[:, :3] if len(cells) and repeats.any(axis=1).all() else cells


def reversed_cells(cells: Ints) -> Ints:
    return tidied(padded(cells)[:, ::-1])


def fans(sizes: Ints) -> Iterator[tuple[Bools, list[int]]]:
    """Cut polygons of these sizes into quadrilaterals: which polygons, and which corners."""
    for size in np.unique(sizes):
        for n in range(1, size - 1, 2):
            yield sizes == size, [0, n, n + 1, min(n + 2, size - 1)]


def gathered(corners: Ints, starts: Ints, cuts: Sequence[tuple[Bools, list[int]]]) -> Cells:
    """Take faces from one flat list of corners, in which each cell has its start."""
    owners = [np.flatnonzero(among) for among, _ in cuts]
    faces = [
        padded(corners[starts[cells, None] + order])
        for cells, (_, order) in zip(owners, cuts, strict=True)
    ]
    as_filed = np.argsort(np.concatenate(owners), kind="stable")
    return Cells(np.vstack(faces)[as_filed], np.concatenate(owners)[as_filed])
