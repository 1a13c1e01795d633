"""Tables of points: what SU2, Fluent, STAR-CCM+, OpenFOAM and ParaView export, and taps."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import InputError
from aeroloop.io.reading import opening, reading

from . import MeshSettings, stamps
from .columns import Columns
from .instants import PendingSnapshot
from .names import (
    bare,
    coordinates,
    find_axes,
    find_cp,
    find_field,
    find_label,
    find_pressure,
    find_time,
    has_dimension,
    pascals,
)
from .zones import Zone, no_cells

SU2_IDS = ("pointid", "globalindex")
STEPS = ("step", "timestep", "iteration", "iter", "frame", "snapshot", "sample")
AT_TIME = re.compile(r"(c_?p\W*_?(t|time|step)?\W*_?)[\d.]+(e[-+]?\d+)? ?m?s?\W*", re.IGNORECASE)
OPENFOAM_RAW = re.compile(rb"#.*\b(FACE|POINT)_DATA\b")


def is_point_table(path: Path, settings: MeshSettings, in_series: bool = False) -> bool:
    """Whether a table has places and cp, or times and taps whose places the geometry has.

    Places with pressures could be a table of designs, so they count only if the settings or the
    other files make them a surface.
    """
    scaled = (settings.reference_pressure, settings.dynamic_pressure) != (None, None)
    meant = in_series or scaled or OPENFOAM_RAW.match(opening(path))
    for names in _headers(path):
        axes = find_axes(names)
        loaded = find_cp(names) or _is_su2(names) or len(_at_times(names)) > 1
        if len(axes) > 1 and (loaded or settings.field or (meant and find_pressure(names))):
            return True
        placed = (loaded and find_label(names)) if axes else settings.geometry
        if placed and find_time(names) and len(names) > 1:
            return True
    return False


def table_instants(paths: Sequence[Path], settings: MeshSettings) -> list[PendingSnapshot]:
    """List the snapshots: one for each file, unless the first has times of its own."""
    instants: list[PendingSnapshot] = []
    for path in paths:
        if instants and instants[0].time is None and instants[0].step is None:
            instants.append(PendingSnapshot(path, partial(read_points, path)))
        else:
            with reading(path):
                instants += _instants(Columns(path), settings)
    return instants


def read_points(path: Path) -> list[Zone]:
    return _zones(Columns(path))


def _headers(path: Path) -> Iterator[list[str]]:
    """The ways in which the lines above the numbers might name columns."""
    start = opening(path, 65_536)
    if start.startswith(b"PK") and b"xl/" in start:
        with suppress(InputError):
            yield Columns(path).names
        return
    lines = start.replace(b"\0", b"").decode("ascii", "ignore").splitlines()
    for line in lines[:50]:
        # The comments of a Nastran deck name its columns too, among them CP.
        if re.match(r"(?!\$).*[a-df-zA-DF-Z]", line) and line.expandtabs().isprintable():
            line = re.sub(r"^[\s#%!]*(VARIABLES *=)?", "", line)
            yield re.split(r"[,;\t|]", line)
            yield re.findall(r'"[^"]*"|[^\s",;]+', line)


def _is_su2(names: Collection[str]) -> bool:
    return any(bare(name) in SU2_IDS for name in names)


def _at_times(names: Collection[str]) -> list[str]:
    return [name for name in names if AT_TIME.fullmatch(name.strip(' "'))]


def _instants(table: Columns, settings: MeshSettings) -> list[PendingSnapshot]:
    clock = find_time(table.names)
    step = next((name for name in table.names if bare(name) in STEPS), None)
    if clock and not table.axes:
        return _of_taps(table, clock, settings)
    if clock or step:
        return _long(table, clock, step)
    if len(columns := _at_times(table.names)) > 1:
        return _across(table, columns)
    return [PendingSnapshot(table.path, partial(_zones, table))]


def _zones(table: Columns) -> list[Zone]:
    if len(table.axes) < 2:
        raise InputError("this table has no columns x and y. Export the wall's surface.")
    missing = table.frame[table.numeric].isna().to_numpy()
    if (missing[-1] & ~missing[:-1].any(axis=0)).any():
        raise InputError("the last row is cut short, or holds NaN. Write the file again.")
    points = coordinates(table.axes.values(), table.complete)
    ids = [table.complete(name).astype(np.int64) for name in table.names if _is_su2([name])]
    zone = _zone(table, points, slice(None))
    return [replace(zone, point_ids=ids[0] if ids else None, upper=table.upper())]


def _zone(table: Columns, points: Floats, rows: Ints | slice) -> Zone:
    def field(name: str) -> Floats:
        return table.column(name)[rows] if name == table.label else table.complete(name, rows)

    own, count = points[rows], b"%d" % len(points[rows])
    return Zone("", lambda: own, no_cells, count, table.names, (), field, notes=table.notes)


def _long(table: Columns, clock: str | None, step: str | None) -> list[PendingSnapshot]:
    """A row for each point at each time."""
    taps, keys = table.taps(), table.seconds(clock) if clock else table.complete(str(step))
    order = np.argsort(keys, kind="stable")
    values, starts = np.unique(keys[order], return_index=True)

    def zones(rows: Ints) -> list[Zone]:
        upper = None if taps.upper is None else taps.upper[rows]
        return [replace(_zone(table, taps.points, rows), upper=upper, notes=taps.notes)]

    return [
        PendingSnapshot(
            table.path, partial(zones, rows), *((None, key) if clock else (int(key), None))
        )
        for key, rows in zip(values.tolist(), np.split(order, starts[1:]), strict=True)
    ]


def _across(table: Columns, columns: list[str]) -> list[PendingSnapshot]:
    """A row for each point, and a column of cp for each time."""
    named = stamps.of_names(columns)
    if not named.steps and not named.times:
        raise InputError("the columns of cp name no times. Head them like `cp t=0.01`.")
    taps = table.taps()
    taps = replace(taps, names=taps.names or [str(n + 1) for n in range(len(taps.points))])
    values = np.array([table.column(name) for name in columns])
    found = taps.instants(table.path, "cp", np.array(named.times or named.steps), values)
    if named.times:
        return found
    return [replace(each, step=int(each.time or 0), time=None) for each in found]


def _of_taps(table: Columns, clock: str, settings: MeshSettings) -> list[PendingSnapshot]:
    """Times without places: a column for each tap, or a row for each tap at each time."""
    if not settings.geometry:
        raise InputError("it has no positions. Give a table of tap, x, y, z as --geometry.")
    with reading(settings.geometry):
        taps = Columns(settings.geometry).taps()
    time = table.seconds(clock)
    others = [name for name in table.names if name not in (clock, table.label)]
    if table.label and len(np.unique(time)) < len(time):
        field = settings.field or find_cp(others) or find_pressure(others) or others[-1]
        field = find_field(field, others)
        names, time, values = _pivoted(table, time, field)
        taps, places = taps.among(names)
        return taps.instants(table.path, field, time, values[:, places])
    taps, places = taps.among(others)
    columns = [others[place] for place in places]
    values = np.column_stack([table.column(name) * pascals(name) for name in columns])
    scaled = settings.dynamic_pressure and not bare(columns[0]).startswith("cp")
    field = "pressure" if scaled or any(map(has_dimension, columns)) else "cp"
    return taps.instants(table.path, field, time, values)


def _pivoted(table: Columns, time: Floats, field: str) -> tuple[list[str], Floats, Floats]:
    labels = table.words(str(table.label))
    names = {name: place for place, name in enumerate(dict.fromkeys(labels))}
    times, rows = np.unique(time, return_inverse=True)
    cells = rows * len(names) + np.array([names[label] for label in labels])
    if len(times) * len(names) > 2 * len(cells):
        raise InputError("its taps are not sampled at the same times. Resample them.")
    if (twice := np.flatnonzero(np.bincount(cells)[cells] > 1)).size:
        row = twice[0]
        raise InputError(f"tap {labels[row]} comes twice at time {time[row]:g}. Remove one.")
    values = np.full((len(times), len(names)), np.nan)
    values.flat[cells] = table.column(field)
    return list(names), times, values
