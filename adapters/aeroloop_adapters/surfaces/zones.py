"""The zones of one snapshot, whatever their format, and the one surface that they make."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from aeroloop import Floats, InputError, Ints, Surface, suggest

# A field by its name: one value, or one vector, for each point or for each cell.
Getter: TypeAlias = Callable[[str], Floats]

CP = re.compile(
    r"(cp|c?press(ure)?coeff?(icient)?|coeff?(icient)?(of)?pressure)(synthetic)?(predicted)?"
)
NO_CELLS = np.empty((0, 4), np.int64)


@dataclass(frozen=True)
class Cells:
    """(C, 4) faces, or (C, 2) edges of a 2D case, with the cell of the file that each came from."""

    corners: Ints
    owners: Ints
    volume: bool = False


@dataclass(frozen=True)
class Zone:
    """One part of one snapshot. What is costly to decode is behind a function.

    Attributes:
        topology: Equal in two snapshots if their cells are, and quick to compare.
    """

    name: str
    points: Callable[[], Floats]
    cells: Callable[[], Cells]
    topology: bytes
    point_fields: Collection[str]
    cell_fields: Collection[str]
    field: Getter
    point_ids: Ints | None = None


def bare(name: str) -> str:
    """A name without its case, punctuation and unit."""
    return re.sub(r"[(\[].*|[\W_]", "", name).lower()


def find_cp(names: Iterable[str]) -> str | None:
    return next((name for name in names if CP.fullmatch(bare(name))), None)


def find_field(name: str, names: Collection[str]) -> str:
    """Return the field that a user named, in whichever case."""
    for candidate in sorted(names, key=lambda candidate: candidate != name):
        if candidate.lower() == name.lower():
            return candidate
    raise InputError(f"there is no field {name!r}. {suggest(name, names)}")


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


class Layout:
    """Where the values of each zone go on the joined surface. It is set by the first snapshot.

    A 2D section in x and y becomes a strip in x and z, one unit wide, as TAU would hold it.
    """

    def __init__(self, zones: Sequence[Zone], markers: Sequence[int | str] | None) -> None:
        places = _named(zones, markers) if markers else list(range(len(zones)))
        cells = {place: zones[place].cells() for place in places}
        widest = max((c.corners.shape[1] for c in cells.values() if len(c.corners)), default=0)
        if not widest and any(found.volume for found in cells.values()):
            raise InputError("this is a volume mesh. Export the wall by itself, as a surface.")
        self.parts = {
            place: _Part(zones[place], found)
            for place, found in cells.items()
            if not widest or (len(found.corners) and found.corners.shape[1] == widest)
        }
        if not sum(part.count for part in self.parts.values()):
            raise InputError("there are no points. Export the wall again.")
        self.zone_count = len(zones)
        self.flat = widest == 2 or zones[places[0]].points().shape[1] == 2

    def fields(self, zones: Sequence[Zone]) -> list[str]:
        kept = (zones[place] for place in self.parts)
        return list({name: 0 for z in kept for name in (*z.point_fields, *z.cell_fields)})

    def keep_those_with(self, field: str, zones: Sequence[Zone]) -> None:
        self.parts = {
            place: part
            for place, part in self.parts.items()
            if field in (*zones[place].point_fields, *zones[place].cell_fields)
        }

    def surface(self, zones: Sequence[Zone]) -> Surface:
        parts = self.parts.values()
        starts = np.cumsum([0, *(part.count for part in parts)])
        cells = np.vstack([part.corners + n for part, n in zip(parts, starts, strict=False)])
        if not len(cells):
            cells = NO_CELLS
        if cells.shape[1] == 2:
            cells = np.hstack([cells, cells[:, ::-1] + starts[-1]])
        return Surface(self.points(zones), tidied(cells))

    def points(self, zones: Sequence[Zone]) -> Floats:
        points = np.vstack([zone.points()[part.used] for zone, part in self._paired(zones)])
        if not self.flat:
            return points.astype(float, copy=False)
        if points.shape[1] == 3 and np.ptp(points[:, 2]) > np.ptp(points[:, 1]):
            points = points[:, ::2]
        return np.vstack([np.insert(points[:, :2].astype(float), 1, y, axis=1) for y in (0, 1)])

    def point_ids(self, zones: Sequence[Zone]) -> Ints | None:
        (zone, part), *others = self._paired(zones)
        if zone.point_ids is None or others:
            return None
        ids = zone.point_ids[part.used]
        return np.r_[ids, -1 - ids] if self.flat else ids

    def values(self, zones: Sequence[Zone], of: Callable[[Getter], Floats]) -> Floats:
        """Evaluate a function of the fields at every point."""
        values = np.concatenate([of(part.getter(zone)) for zone, part in self._paired(zones)])
        return np.tile(values, 2) if self.flat else values

    def _paired(self, zones: Sequence[Zone]) -> list[tuple[Zone, "_Part"]]:
        if len(zones) != self.zone_count:
            raise InputError(
                f"there are {len(zones)} zones, and {self.zone_count} in the first snapshot. "
                "Export the same zones at every step."
            )
        for place, part in self.parts.items():
            if zones[place].topology != part.topology:
                raise InputError(
                    "the mesh is cut short, or is not that of the first snapshot. Export every "
                    "step on one mesh, with its points in one order."
                )
        return [(zones[place], part) for place, part in self.parts.items()]


def _named(zones: Sequence[Zone], markers: Sequence[int | str]) -> list[int]:
    places: set[int] = set()
    for marker in (str(marker).lower() for marker in markers):
        found = {
            n for n, z in enumerate(zones) if marker in (z.name.lower(), *z.name.lower().split("/"))
        }
        if not found and marker.isdecimal() and 0 < int(marker) <= len(zones):
            found = {int(marker) - 1}
        if not found:
            raise InputError(
                f"there is no zone {marker!r}. {suggest(marker, (z.name for z in zones))}"
            )
        places |= found
    return sorted(places)


class _Part:
    """The surface cells of one zone, and those of its points that count."""

    def __init__(self, zone: Zone, cells: Cells) -> None:
        self.topology, self.owners, self.corners = zone.topology, cells.owners, cells.corners
        self.used: Ints | slice = slice(None)
        self.rest = zone.points()
        if cells.corners.size and not 0 <= cells.corners.min() <= cells.corners.max() < len(
            self.rest
        ):
            raise InputError("a cell refers to a point that is not there. Export the mesh again.")
        if cells.volume:
            self.used, corners = np.unique(cells.corners, return_inverse=True)
            self.corners = corners.reshape(cells.corners.shape)
        self.count = len(self.rest[self.used])

    def getter(self, zone: Zone) -> Getter:
        def at_points(name: str) -> Floats:
            if name in zone.point_fields:
                return zone.field(name)[self.used]
            if name not in zone.cell_fields:
                raise InputError(f"the field {name!r} is missing or cut short. Export it again.")
            return np.asarray(self._averaging @ zone.field(name)[self.owners])

        return at_points

    @cached_property
    def _averaging(self) -> Floats:
        """The mean over the cells round each point, weighted by their size."""
        from scipy.sparse import csr_array

        corners = self.rest[self.used][self.corners].astype(float)
        if self.corners.shape[1] == 2:
            extent = corners[:, 1] - corners[:, 0]
        else:
            extent = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
        cell, corner = np.nonzero(self.corners != np.roll(self.corners, 1, axis=1))
        point, size = self.corners[cell, corner], np.linalg.norm(extent, axis=1)[cell] + 1e-300
        weights = size / np.bincount(point, size)[point]
        matrix: Floats = csr_array((weights, (point, cell)), (self.count, len(corners)))
        return matrix
