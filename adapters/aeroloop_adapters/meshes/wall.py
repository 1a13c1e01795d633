"""Tells the wall from the other boundaries, and from the flow itself."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError, suggest
from aeroloop.data.surface import Surface

from .names import bare
from .part import MeshPart
from .zones import Getter, Zone

OPEN = re.compile(
    r"\b(far( ?field)?|free ?stream|(in|out) ?(let|flow)|symm?|symmetry(plane)?|periodic|cyclic"
    r"|interior|internal|overset|front ?(and)? ?back|(proc|processor) boundary)\b"
)
SOLID = re.compile(r"wall|wing|nacelle")
FLOWING = re.compile(r"[uvw]|[xyz]?(velocity|momentum)([xyz]|magnitude)?|mach(number)?")
CALM = 0.02  # the mean size of cp, below which a boundary hardly feels the wing
FAR = 5  # times the size of the loaded zones


def walls(zones: Sequence[Zone]) -> list[int]:
    """The zones that neither their file nor their name calls something else."""

    def is_wall(zone: Zone) -> bool:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W\d_]+", " ", zone.name.rpartition("/")[2]).lower()
        by_name = bool(SOLID.search(spaced) or not OPEN.search(spaced)) or len(zones) == 1
        return by_name if zone.wall is None else zone.wall

    if found := [place for place, zone in enumerate(zones) if is_wall(zone)]:
        return found
    names = ", ".join(zone.name for zone in zones)
    raise InputError(f"no zone is a wall. Export the wall, or choose --markers from: {names}.")


def named(zones: Sequence[Zone], markers: Sequence[int | str]) -> list[int]:
    """The zones with this name or pattern; or else this number; or else this end or start."""

    def matching(pattern: str) -> set[int]:
        return {
            place
            for place, zone in enumerate(zones)
            for name in (zone.name.lower(), *zone.name.lower().split("/"))
            if name == pattern or fnmatchcase(name, pattern)
        }

    places: set[int] = set()
    for marker in (str(marker).lower() for marker in markers):
        found = matching(marker)
        if not found and marker.isdecimal():
            found = {int(marker) - 1} & {*range(len(zones))}
        if not (found := found or matching(f"*_{marker}") or matching(f"{marker}*")):
            raise InputError(
                f"there is no zone {marker!r}. {suggest(marker, (z.name for z in zones))}"
            )
        places |= found
    return sorted(places)


def far_field(
    parts: Mapping[int, MeshPart], zones: Sequence[Zone], cp: Callable[[Getter], Floats]
) -> set[int]:
    """The zones, whatever their names, that are far larger than the wing and in the free stream."""

    def is_calm(place: int, part: MeshPart) -> bool:
        if zones[place].wall or not part.corners.size:
            return False
        load = abs(cp(part.getter(zones[place])).ravel())[part.corners].min(axis=1)
        return bool(np.average(load, weights=part.sizes) < CALM)

    calm = {place for place, part in parts.items() if len(parts) > 1 and is_calm(place, part)}
    if not calm or len(calm) == len(parts):
        return set()
    reach = FAR * _size(part for place, part in parts.items() if place not in calm)
    return {place for place in calm if _size([parts[place]]) > reach}


def refuse_flow_field(surface: Surface, flat: bool, fields: Iterable[str], get: Getter) -> None:
    """Refuse a plane through the flow: one with a velocity, or with a hole for the body."""
    points, speeds = surface.points, (name for name in fields if FLOWING.fullmatch(bare(name)))
    if len(surface.cells):
        plane = not flat and _is_plane(points)
        found = plane and (any(np.any(get(name)) for name in speeds) or _has_hole(surface))
    else:
        found = flat and _fills_an_area(points[: len(points) // 2, ::2])
    if found:
        raise InputError(
            "this is a 2D flow field or a cut through the flow, and no wall. Export the wall by "
            "itself. If it is a flat wall, say so with --markers 1."
        )


def _fills_an_area(points: Floats) -> bool:
    """Whether points in two dimensions are those of a flow field, and not of a section."""
    from scipy.spatial import KDTree

    if len(points) < 200:
        return False
    near = points[KDTree(points).query(points[:: len(points) // 100], 16)[1]]
    spreads = np.linalg.svd(near - near.mean(axis=1, keepdims=True), compute_uv=False)
    return bool(np.mean(spreads[:, 1] > 0.6 * spreads[:, 0]) > 0.4)


def _size(parts: Iterable[MeshPart]) -> float:
    return float(np.ptp(np.vstack([part.rest for part in parts]), axis=0).max())


def _is_plane(points: Floats) -> bool:
    spreads = np.linalg.eigvalsh(np.cov(points.T))
    return bool(spreads[0] < 1e-12 * spreads[2])


def _has_hole(surface: Surface) -> bool:
    """By Euler's formula, points - edges + faces counts the pieces less the holes."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    triangles, count = surface.triangles, len(surface.points)
    ends = np.sort([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()], axis=0)
    edges = coo_array((np.ones(ends.shape[1]), tuple(ends)), (count, count)).tocsr()
    return bool(count - edges.nnz + len(triangles) < connected_components(edges, False)[0])
