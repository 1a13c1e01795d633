"""A Tecplot zone, as the ASCII and the binary format both describe it."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import InputError
from aeroloop.data.units import factor

from ..names import coordinates, find_axes
from ..zones import Cells, Zone, fans, gathered, no_cells, padded

# In the order of their numbers in binary files, each with its count of corners.
ELEMENTS = {
    "ORDERED": 0,
    "LINESEG": 2,
    "TRIANGLE": 3,
    "QUADRILATERAL": 4,
    "TETRAHEDRON": 4,
    "BRICK": 8,
    "POLYGON": 0,
    "POLYHEDRON": 0,
}
VOLUMES = ("TETRAHEDRON", "BRICK", "POLYHEDRON")
TITLED_TIME = re.compile(
    r"\b(?:t *=|(?i:time) *[=:]?) *(-?\d*\.?\d+(?:[eE][-+]?\d+)?) *([mu]?s\b)?"
)


def distinct(names: list[str]) -> list[str]:
    return [f"{name}_{n + 1}" if name in names[:n] else name for n, name in enumerate(names)]


@dataclass
class ZoneRecord:
    """What a reader has found out about one zone.

    Attributes:
        moving: Whether it belongs to a strand, which is Tecplot's word for a series in time.
        lattice: Of an ordered zone, the sizes above 1, slowest first.
        centred: The variables that lie on cells, by their places.
        numbers: Returns so many zero-based numbers from the list of cells.
    """

    title: str
    element: str
    names: list[str]
    solution_time: float | None = None
    moving: bool = False
    lattice: list[int] = field(default_factory=list)
    nodes: int = 0
    elements: int = 0
    faces: int = 0
    centred: set[int] = field(default_factory=set)
    columns: dict[str, Callable[[], Floats]] = field(default_factory=dict)
    topology: bytes = b""
    numbers: Callable[[int], Ints] = lambda count: np.empty(0, np.int64)

    @property
    def time(self) -> float | None:
        if not self.solution_time and (found := TITLED_TIME.search(self.title)):
            return float(found[1]) * factor(found[2] or "", "time")
        return self.solution_time

    def arrange(self, sizes: list[int]) -> None:
        self.lattice = [size for size in sizes if size > 1]
        self.nodes = math.prod(self.lattice)
        self.elements = math.prod(size - 1 for size in self.lattice)

    def share_cells(self, other: "ZoneRecord") -> None:
        self.topology, self.numbers, self.faces = other.topology, other.numbers, other.faces

    def zone(self, fallback: str) -> Zone:
        axes = find_axes(self.names).values()
        centred = {name for n, name in enumerate(self.names) if n in self.centred}
        if len(axes) < 2 or centred & {*axes}:
            raise InputError("it has no x and y at its nodes. Save grid and solution in one file.")
        return Zone(
            self.title.strip() or fallback,
            lambda: coordinates(axes, self._column),
            lambda: self._cells(len(axes)),
            b"%a %b" % ([self.nodes, *self.lattice], self.topology),
            [name for name in self.columns if name not in centred],
            [name for name in self.columns if name in centred],
            self._column,
        )

    def _column(self, name: str) -> Floats:
        return self.columns[name]()

    def _cells(self, space: int) -> Cells:
        dimension = {"ORDERED": len(self.lattice), "LINESEG": 1}.get(self.element, 2)
        if self.element in VOLUMES or dimension in (0, space, 3):
            return no_cells(volume=dimension > 0)
        if self.element == "POLYGON":
            return _polygons(self._listed(4 * self.faces), self.nodes)
        if width := ELEMENTS[self.element]:
            corners = self._listed(width * self.elements).reshape(-1, width)
        else:
            grid = np.arange(self.nodes).reshape(self.lattice)
            sides = [grid[:-1], grid[1:]]
            if grid.ndim == 2:
                sides = [grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]]
            corners = np.column_stack([side.ravel() for side in sides])
        return Cells(padded(corners), np.arange(len(corners)))

    def _listed(self, count: int) -> Ints:
        if not count or len(numbers := self.numbers(count)) < count:
            raise InputError("the list of cells is cut short. Copy the file again.")
        return numbers


def _polygons(numbers: Ints, nodes: int) -> Cells:
    """Walk round each polygon. The file lists edges, then the cells to their left and right."""
    edges, sides = numbers.reshape(2, -1)
    starts, ends = np.r_[edges[::2], edges[1::2]], np.r_[edges[1::2], edges[::2]]
    order = np.lexsort((starts, sides))[np.count_nonzero(sides < 0) :]
    starts, ends, sides = starts[order], ends[order], sides[order]
    keys, wanted = sides * nodes + starts, sides * nodes + ends
    following = np.searchsorted(keys, wanted) % len(keys)
    sizes = np.bincount(sides)
    firsts = np.cumsum(sizes) - sizes
    walk, edge = np.empty_like(starts), firsts.copy()
    for corner in range(sizes.max()):
        going = sizes > corner
        walk[firsts[going] + corner] = edge[going]
        edge[going] = following[edge[going]]
    if (keys[following] != wanted).any() or len(np.unique(walk)) < len(walk):
        raise InputError("the edges of a polygon make no closed loop. Export it as VTU or CGNS.")
    return gathered(starts[walk], firsts, list(fans(sizes)))
