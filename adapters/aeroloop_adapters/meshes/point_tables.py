"""Tables of points: what SU2, Fluent, STAR-CCM+, OpenFOAM and ParaView export, and taps."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from aeroloop.arrays import Bools, Floats, Ints
from aeroloop.data.units import factor
from aeroloop.errors import InputError
from aeroloop.files.loading import read_table
from aeroloop.files.reading import opening, reading

from . import MeshSettings, stamps
from .instants import Instant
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
    parted,
    pascals,
)
from .taps import Taps
from .zones import Zone, no_cells

SU2_IDS = ("pointid", "globalindex")
STEPS = ("step", "timestep", "iteration", "iter", "frame", "snapshot", "sample")
SIDES = {"upper": True, "top": True, "suction": True, "u": True}
SIDES |= {"lower": False, "bottom": False, "pressure": False, "l": False}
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
        if not axes and settings.geometry and find_time(names) and len(names) > 1:
            return True
    return False


def table_instants(paths: Sequence[Path], settings: MeshSettings) -> list[Instant]:
    """List the snapshots: one for each file, unless the first has times of its own."""
    instants: list[Instant] = []
    for path in paths:
        if instants and instants[0].time is None and instants[0].step is None:
            instants.append(Instant(path, partial(read_points, path)))
        else:
            with reading(path):
                instants += _Columns(path).instants(settings)
    return instants


def read_points(path: Path) -> list[Zone]:
    return _Columns(path).zones()


def _headers(path: Path) -> Iterator[list[str]]:
    """The ways in which the lines above the numbers might name columns."""
    start = opening(path, 65_536)
    if start.startswith(b"PK"):
        with suppress(InputError):
            yield _Columns(path).names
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


class _Columns:
    """A table whose columns have their units in their names."""

    def __init__(self, path: Path) -> None:
        table = read_table(path, plugin="table")
        self.path, self.notes = path, list(table.notes)
        self.names = [
            f"{name} [{table.units[name]}]" if name in table.units else str(name)
            for name in table.frame
        ]
        self.frame = table.frame.set_axis(self.names, axis=1)
        self.axes, self.label = find_axes(self.names), find_label(self.names)
        self.numeric = [name for name in self.names if self.frame[name].dtype.kind in "fiu"]
        self.cache: dict[str, Floats] = {}

    def instants(self, settings: MeshSettings) -> list[Instant]:
        clock = find_time(self.names)
        step = next((name for name in self.names if bare(name) in STEPS), None)
        if clock and not self.axes:
            return self._of_taps(clock, settings)
        if clock or step:
            return self._long(clock, step)
        if len(columns := _at_times(self.names)) > 1:
            return self._across(columns)
        return [Instant(self.path, self.zones)]

    def zones(self) -> list[Zone]:
        if len(self.axes) < 2:
            raise InputError("this table has no columns x and y. Export the wall's surface.")
        missing = self.frame[self.numeric].isna().to_numpy()
        if (missing[-1] & ~missing[:-1].any(axis=0)).any():
            raise InputError("the last row is cut short, or holds NaN. Write the file again.")
        points = coordinates(self.axes.values(), self.complete)
        ids = [self.complete(name).astype(np.int64) for name in self.names if _is_su2([name])]
        zone = self._zone(points, slice(None))
        return [replace(zone, point_ids=ids[0] if ids else None, upper=self._upper())]

    def column(self, name: str) -> Floats:
        if name not in self.cache:
            if name in self.numeric:
                self.cache[name] = self.frame[name].to_numpy(float)
            elif name == self.label:
                self.cache[name] = self.frame[name].factorize(sort=True)[0].astype(float)
            else:
                raise InputError(f"{name!r} holds text. {' '.join(self.notes)} Give it numbers.")
        return self.cache[name]

    def complete(self, name: str) -> Floats:
        if (empty := np.flatnonzero(~np.isfinite(values := self.column(name)))).size:
            raise InputError(f"{name!r} lacks a number in data row {empty[0] + 1}. Fill it in.")
        return values

    def taps(self) -> Taps:
        """The rows as taps. A coordinate that the table lacks is 0."""
        if not self.axes:
            raise InputError("it has no positions. Give a table of tap, x, y and z.")
        points = np.zeros((len(self.frame), 3))
        points[:, ["xyz".index(axis) for axis in self.axes]] = coordinates(
            self.axes.values(), self.complete
        )
        lacking = [f"There is no {axis}, so it is 0." for axis in "xyz" if axis not in self.axes]
        words = [name for name in self.names[:1] if name not in self.numeric and name != self._side]
        label = self.label or next(iter(words), None)
        names = self._words(label) if label else []
        return Taps(names, points, self._upper(), [*self.notes, *lacking])

    def _zone(self, points: Floats, rows: Ints | slice) -> Zone:
        def field(name: str) -> Floats:
            return self.column(name)[rows]

        own, count = points[rows], b"%d" % len(points[rows])
        return Zone("", lambda: own, no_cells, count, self.names, (), field, notes=self.notes)

    def _words(self, name: str) -> list[str]:
        return [f"{v:.15g}" if isinstance(v, float) else str(v) for v in self.frame[name].tolist()]

    @property
    def _side(self) -> str | None:
        return next((name for name in self.names if bare(name) in ("side", "surface")), None)

    def _upper(self) -> Bools | None:
        sides = [SIDES.get(word.lower()) for word in self._words(self._side)] if self._side else []
        return np.array(sides) if sides and None not in sides else None

    def _seconds(self, name: str) -> Floats:
        return self.complete(name) * factor(parted(name)[1], "time", name=name)

    def _long(self, clock: str | None, step: str | None) -> list[Instant]:
        """A row for each point at each time."""
        taps, keys = self.taps(), self._seconds(clock) if clock else self.complete(str(step))
        order = np.argsort(keys, kind="stable")
        values, starts = np.unique(keys[order], return_index=True)

        def zones(rows: Ints) -> list[Zone]:
            upper = None if taps.upper is None else taps.upper[rows]
            return [replace(self._zone(taps.points, rows), upper=upper, notes=taps.notes)]

        return [
            Instant(self.path, partial(zones, rows), *((None, key) if clock else (int(key), None)))
            for key, rows in zip(values.tolist(), np.split(order, starts[1:]), strict=True)
        ]

    def _across(self, columns: list[str]) -> list[Instant]:
        """A row for each point, and a column of cp for each time."""
        named = stamps.of_names(columns)
        if not named.steps and not named.times:
            raise InputError("the columns of cp name no times. Head them like `cp t=0.01`.")
        taps = self.taps()
        taps = replace(taps, names=taps.names or [str(n + 1) for n in range(len(taps.points))])
        values = np.array([self.column(name) for name in columns])
        found = taps.instants(self.path, "cp", np.array(named.times or named.steps), values)
        if named.times:
            return found
        return [replace(each, step=int(each.time or 0), time=None) for each in found]

    def _of_taps(self, clock: str, settings: MeshSettings) -> list[Instant]:
        """Times without places: a column for each tap, or a row for each tap at each time."""
        if not settings.geometry:
            raise InputError("it has no positions. Give a table of tap, x, y, z as --geometry.")
        with reading(settings.geometry):
            taps = _Columns(settings.geometry).taps()
        time = self._seconds(clock)
        others = [name for name in self.names if name not in (clock, self.label)]
        if self.label and len(np.unique(time)) < len(time):
            field = settings.field or find_cp(others) or find_pressure(others) or others[-1]
            field = find_field(field, others)
            names, time, values = self._pivoted(time, field)
            taps, places = taps.among(names)
            return taps.instants(self.path, field, time, values[:, places])
        taps, places = taps.among(others)
        columns = [others[place] for place in places]
        values = np.column_stack([self.column(name) * pascals(name) for name in columns])
        scaled = settings.dynamic_pressure and not bare(columns[0]).startswith("cp")
        field = "pressure" if scaled or any(map(has_dimension, columns)) else "cp"
        return taps.instants(self.path, field, time, values)

    def _pivoted(self, time: Floats, field: str) -> tuple[list[str], Floats, Floats]:
        labels = self._words(str(self.label))
        names = {name: place for place, name in enumerate(dict.fromkeys(labels))}
        times, rows = np.unique(time, return_inverse=True)
        cells = rows * len(names) + np.array([names[label] for label in labels])
        if len(times) * len(names) > 2 * len(cells):
            raise InputError("its taps are not sampled at the same times. Resample them.")
        if (twice := np.flatnonzero(np.bincount(cells)[cells] > 1)).size:
            row = twice[0]
            raise InputError(f"tap {labels[row]} comes twice at time {time[row]:g}. Remove one.")
        values = np.full((len(times), len(names)), np.nan)
        values.flat[cells] = self.column(field)
        return list(names), times, values
