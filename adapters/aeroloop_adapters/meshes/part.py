"""The surface in one zone, and where it is in a later snapshot."""

from functools import cached_property

import numpy as np

from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import InputError

from .matching import Matcher
from .names import find_label
from .zones import Cells, Getter, Zone, no_cells


class MeshPart:
    """The faces of one zone, and the points that they use. Without faces, all of its points."""

    def __init__(self, zone: Zone, cells: Cells) -> None:
        self.topology, self.owners, self.corners = zone.topology, cells.owners, cells.corners
        self.used: Ints | slice = slice(None)
        points = zone.points()
        self.connected = False
        if cells.corners.size:
            if not 0 <= cells.corners.min() <= cells.corners.max() < len(points):
                raise InputError("a cell refers to a point that is not there. Export it again.")
            uses = np.bincount(self._corners()[1], minlength=len(points))
            self.connected = bool(uses.max() > 1)
            if not uses.all():
                self.used = np.flatnonzero(uses)
                self.corners = (np.cumsum(uses > 0) - 1)[cells.corners]
        self.rest = points[self.used]
        self.ids, self.labels = zone.point_ids, _labels(zone, self.used)

    def within(self, zone: Zone) -> "MeshPart":
        """Find this part in another snapshot, whose points may come in another order."""
        if zone.topology == self.topology and (self.connected or self._is_unchanged(zone)):
            return self
        other = MeshPart(zone, zone.cells() if self.corners.size else no_cells())
        if other.rest.shape != self.rest.shape or len(other.corners) != len(self.corners):
            raise InputError(
                f"it has {len(other.rest)} points and {len(other.corners)} cells, and the first "
                f"snapshot {len(self.rest)} and {len(self.corners)}. It is cut short, or its mesh "
                "is not that of the first. Export every step on one mesh."
            )
        order = self._matcher.order(other.rest, other.labels)
        other.used = order if isinstance(other.used, slice) else other.used[order]
        other.corners, other.rest = np.argsort(order)[other.corners], other.rest[order]
        return other

    def getter(self, zone: Zone) -> Getter:
        def at_points(name: str) -> Floats:
            if name in zone.point_fields:
                return zone.field(name)[self.used]
            if name not in zone.cell_fields:
                raise InputError(f"the field {name!r} is missing or cut short. Export it again.")
            if not self.corners.size:
                raise InputError(f"{name!r} is on cells that are no faces. Export it at points.")
            return np.asarray(self._averaging @ zone.field(name)[self.owners])

        return at_points

    @cached_property
    def sizes(self) -> Floats:
        """In proportion to the area of each face, or the length of each edge."""
        corners = self.rest[self.corners].astype(float)
        if self.corners.shape[1] == 2:
            extent = corners[:, 1] - corners[:, 0]
        else:
            extent = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
        return np.asarray(np.linalg.norm(extent, axis=1) + 1e-300)

    def _corners(self) -> tuple[Ints, Ints]:
        """The cell and the point of each corner, without those that only pad a triangle."""
        distinct = self.corners != np.roll(self.corners, 1, axis=1)
        distinct[:, 0] |= ~distinct.any(axis=1)
        return np.nonzero(distinct)[0], self.corners[distinct]

    @cached_property
    def _averaging(self) -> Floats:
        """The mean over the cells round each point, weighted by their size."""
        from scipy.sparse import csr_array

        cell, point = self._corners()
        weights = self.sizes[cell] / np.bincount(point, self.sizes[cell])[point]
        matrix: Floats = csr_array((weights, (point, cell)), (len(self.rest), len(self.corners)))
        return matrix

    def _is_unchanged(self, zone: Zone) -> bool:
        if zone.point_ids is not None and self.ids is not None:
            return np.array_equal(zone.point_ids, self.ids)
        labels = _labels(zone, self.used)
        return np.array_equal(zone.points()[self.used], self.rest) and (
            labels is None or self.labels is None or np.array_equal(labels, self.labels)
        )

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.rest, self.labels)


def _labels(zone: Zone, used: Ints | slice) -> Floats | None:
    name = find_label(zone.point_fields)
    return zone.field(name)[used] if name else None
