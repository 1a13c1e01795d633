"""Tecplot files, ASCII or binary: ordered, finite-element and polygonal zones."""

from collections import defaultdict
from functools import partial
from pathlib import Path

from aeroloop.base.errors import InputError
from aeroloop.io.reading import opening

from ..instants import PendingSnapshot, require_small
from ..names import find_axes
from ..zones import Zone
from .binary import read_binary_records
from .text import first_time, read_text_records, variables

BINARY = (b"#!TDV", b"#!SZPLT")
HEADER = 65_536  # bytes, which hold the names of the variables and the first zone's keys


def is_tecplot(path: Path) -> bool:
    """Whether this is a Tecplot file of a mesh. A convergence history has no coordinates."""
    start = opening(path, HEADER)
    if start.startswith(BINARY):
        return True
    return b"\0" not in start and len(find_axes(variables(start))) > 1 and b"ZONE" in start.upper()


def tecplot_instants(path: Path, alone: bool) -> list[PendingSnapshot]:
    """List a file's snapshots. Only a file that is given alone may hold several times."""
    if alone:
        timed = _by_time(path)
        return [
            PendingSnapshot(path, partial(list, zones), time=time) for time, zones in timed.items()
        ]
    start = opening(path, HEADER)
    time = next(iter(_by_time(path))) if start.startswith(BINARY) else first_time(start)
    return [PendingSnapshot(path, partial(read_tecplot, path), time=time)]


def read_tecplot(path: Path) -> list[Zone]:
    first, *others = _by_time(path).values()
    if others:
        raise InputError("this file holds several times. Convert it by itself.")
    return first


def _by_time(path: Path) -> dict[float | None, list[Zone]]:
    """The zones at each solution time. One that has no time is there at all times."""
    if opening(path, 8).startswith(BINARY):
        records = read_binary_records(path)
    else:
        require_small(path)
        records = read_text_records(path)
    if not records:
        raise InputError("this Tecplot file has no zone. Export the wall's surface.")
    strands = any(record.moving for record in records)
    places: dict[float | None, list[int]] = defaultdict(list)
    for place, record in enumerate(records):
        places[None if strands and not (record.moving or record.time) else record.time].append(
            place
        )
    zones = [record.zone(f"zone {n}") for n, record in enumerate(records, 1)]
    always = places.pop(None, [])
    timed = {time: [zones[n] for n in sorted(always + own)] for time, own in places.items()}
    return timed or {None: zones}
