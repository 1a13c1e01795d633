"""The one surface that the zones of a snapshot make."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import InputError
from aeroloop.data.surface import Surface

from . import wall
from .part import MeshPart
from .zones import NO_CELLS, Getter, Zone, no_cells, tidied


class Layout:
    """Where the values of each zone go on the joined surface. It is set by the first snapshot.

    A 2D section in x and y becomes a strip in x and z, one unit wide, as TAU would hold it.
    """

    def __init__(self, zones: Sequence[Zone], markers: Sequence[int | str] | None) -> None:
        if not zones:
            raise InputError("there are no points. Export the wall again.")
        places = wall.named(zones, markers) if markers else wall.walls(zones)
        cells = {place: zones[place].cells() for place in places}
        widest = max((c.corners.shape[1] for c in cells.values() if len(c.corners)), default=0)
        if not widest and any(found.volume for found in cells.values()):
            raise InputError(
                "this is a volume mesh, or the flow field of a 2D case. Export the wall by itself."
            )
        self.parts = {
            place: MeshPart(zones[place], found)
            for place, found in cells.items()
            if not widest or (len(found.corners) and found.corners.shape[1] == widest)
        }
        points = np.vstack([part.rest for part in self.parts.values()])
        if not len(points):
            raise InputError("there are no points. Export the wall again.")
        self.names = [zone.name for zone in zones]
        extent = np.ptp(points, axis=0)
        self.flat = len(extent) == 2 or (widest == 2 and extent[1:].min() <= 1e-4 * extent.max())
        self.axes = [0, 2] if len(extent) == 3 and extent[2] > extent[1] else [0, 1]
        if widest == 2 and not self.flat:
            # Lines through space, such as rows of taps, bound no area.
            self.parts = {place: MeshPart(zones[place], no_cells()) for place in self.parts}

    def fields(self, zones: Sequence[Zone]) -> list[str]:
        return list({name: 0 for place in self.parts for name in zones[place].fields})

    def leave_out(self, places: Collection[int]) -> None:
        self.parts = {place: part for place, part in self.parts.items() if place not in places}

    def surface(self, zones: Sequence[Zone]) -> Surface:
        parts = self.parts.values()
        starts = np.cumsum([0, *(len(part.rest) for part in parts)])
        cells = np.vstack([part.corners + n for part, n in zip(parts, starts, strict=False)])
        if not len(cells):
            cells = NO_CELLS
        if cells.shape[1] == 2:
            cells = np.hstack([cells, cells[:, ::-1] + starts[-1]])
        upper = zones[0].upper if len(zones) == 1 and not self.flat else None
        return Surface(self.points(zones), tidied(cells), upper=upper)

    def points(self, zones: Sequence[Zone]) -> Floats:
        points = np.vstack([zone.points()[part.used] for zone, part in self._paired(zones)])
        points = points.astype(float, copy=False)
        if not self.flat:
            return points
        return np.vstack([np.insert(points[:, self.axes], 1, y, axis=1) for y in (0, 1)])

    def point_ids(self, zones: Sequence[Zone]) -> Ints | None:
        (zone, part), *others = self._paired(zones)
        if zone.point_ids is None or others:
            return None
        ids = zone.point_ids[part.used]
        return np.r_[ids, -1 - ids] if self.flat else ids

    def values(self, zones: Sequence[Zone], of: Callable[[Getter], Floats]) -> Floats:
        """Evaluate a function of the fields at every point."""
        values = np.concatenate([of(part.getter(zone)) for zone, part in self._paired(zones)])
        return np.concatenate([values, values]) if self.flat else values

    def _paired(self, zones: Sequence[Zone]) -> list[tuple[Zone, MeshPart]]:
        if len(zones) != len(self.names):
            raise InputError(
                f"there are {len(zones)} zones, and {len(self.names)} in the first snapshot. "
                "Export the same zones at every step."
            )
        by_name = {zone.name: zone for zone in zones}
        if len(by_name) == len(zones) and by_name.keys() == set(self.names):
            zones = [by_name[name] for name in self.names]
        return [(zones[place], part.within(zones[place])) for place, part in self.parts.items()]
