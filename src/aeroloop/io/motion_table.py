"""A table of modal amplitudes, matched to the snapshots of a series."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.errors import InputError, suggest
from ..data.series import JITTER, places
from ..data.table import Table
from ..data.units import factor, ratio, split_header

log = logging.getLogger(__name__)

TIME = re.compile(r"t|(physical|solution|flow|cur)?time(s|sec)?|seconds|zeit")
STEP = re.compile(r"i|n|it|(time)?(step|iter|iteration)(no|number)?")
NUMBERED = re.compile(r"(?:q|mode|eta|xi)(\d+)")


@dataclass(frozen=True)
class MotionTable:
    """Amplitudes `q` (rows, modes), with the time and step of each row where the table has them."""

    path: Path
    q: Floats
    time: Floats | None
    steps: Ints | None

    @classmethod
    def of(cls, path: Path, table: Table, names: Sequence[str] | None = None) -> Self:
        """Tell the columns apart. Those named q1, q2... are the amplitudes, or else all others."""
        bare = {re.sub(r"[(\[].*|[\W_]", "", str(name)).lower(): name for name in table.frame}
        time, step = (
            next((name for key, name in bare.items() if pattern.fullmatch(key)), None)
            for pattern in (TIME, STEP)
        )
        numbered = {int(hit[1]): bare[key] for key in bare if (hit := NUMBERED.fullmatch(key))}
        others = [name for name in table.frame if name not in (time, step)]
        chosen = names or [numbered[number] for number in sorted(numbered)] or others
        if not chosen or not len(table.frame):
            raise InputError(f"{path} has no amplitudes. Add a column for each mode, q1, q2...")
        q = np.column_stack([_amplitude(path, table, name) for name in chosen])
        if time is None and not (names or numbered) and _is_ramp(q[:, 0]) and q.shape[1] > 1:
            raise InputError(
                f"{path}: {chosen[0]!r} rises evenly and may be the time. Head the columns "
                "time, q1, q2..."
            )
        seconds = None if time is None else _seconds(path, table, time)
        steps = None if step is None else _rising(path, table, step).round().astype(np.int64)
        return cls(path, q, seconds, steps)

    def at(self, count: int, steps: Ints | None, time: Floats | None) -> Floats:
        """Return the amplitudes of `count` snapshots: by step, by time, or else row for row."""
        if time is not None and self.time is not None and (steps is None or self.steps is None):
            return self.at_times(time)
        return self.q[self.rows(count, steps)]

    def rows(self, count: int, steps: Ints | None) -> slice | Ints:
        if steps is None or self.steps is None:
            if len(self.q) != count:
                raise InputError(
                    f"{self.path} has {len(self.q)} rows for {count} snapshots. Add a `step` "
                    "column, or a `time` column and --time-step, so that they can be matched."
                )
            return slice(None)
        if (absent := np.setdiff1d(steps, self.steps)).size:
            raise InputError(f"{self.path} has no row for step {absent[0]:.0f}. Add it.")
        return places(steps, self.steps)

    def at_times(self, time: Floats) -> Floats:
        from scipy.interpolate import CubicSpline

        if self.time is None:
            raise InputError(f"{self.path} has no `time` column. Add one.")
        strides = np.diff(time if len(time) > 1 else self.time)
        slack = JITTER * (strides.min() if strides.size else abs(time[0]))
        if time[0] < self.time[0] - slack or time[-1] > self.time[-1] + slack:
            raise InputError(
                f"{self.path} runs from {self.time[0]:g} to {self.time[-1]:g} s, and the snapshots "
                f"from {time[0]:g} to {time[-1]:g} s. Give the motion for all of them, or a `step` "
                "column."
            )
        nearest = np.interp(time, self.time, np.arange(len(self.time))).round().astype(int)
        if (abs(self.time[nearest] - time) <= slack).all():
            return np.asarray(self.q[nearest])
        gaps = np.diff(self.time)
        wide = gaps > 1.5 * max(np.median(gaps), strides.min())
        if (holes := wide & (self.time[1:] > time[0]) & (self.time[:-1] < time[-1])).any():
            row = holes.argmax()
            raise InputError(
                f"{self.path} has no rows between {self.time[row]:g} and {self.time[row + 1]:g} s. "
                "Add them."
            )
        return np.asarray(CubicSpline(self.time, self.q)(time))


def _is_ramp(values: Floats) -> bool:
    steps = np.diff(values)
    return len(steps) > 2 and bool(np.ptp(steps) < JITTER * steps.mean())


def _numbers(path: Path, table: Table, name: str) -> Floats:
    from pandas import to_numeric

    if name not in table.frame:
        raise InputError(f"{path} has no column {name!r}. {suggest(name, table.frame)}")
    values: Floats = to_numeric(table.frame[name], errors="coerce").to_numpy(float)
    if (broken := np.flatnonzero(~np.isfinite(values))).size:
        raise InputError(
            f"{path}: {name!r} lacks a number in data row {broken[0] + 1}. Fill it in, or name "
            "the columns to use with `amplitudes`."
        )
    return values


def _rising(path: Path, table: Table, name: str) -> Floats:
    values = _numbers(path, table, name)
    if (stalled := np.flatnonzero(np.diff(values) <= 0)).size:
        raise InputError(
            f"{path}: {name!r} does not increase in data row {stalled[0] + 2}. Sort the rows and "
            "remove repeated ones."
        )
    return values


def _unit(table: Table, name: str) -> str:
    return table.units.get(name) or split_header(name)[1]


def _seconds(path: Path, table: Table, name: str) -> Floats:
    stated = re.search(r"[(\[](.*)[)\]]", name)
    unit = _unit(table, name) or (stated[1] if stated else "")
    return _rising(path, table, name) * factor(unit, "time", name=f"{path}: {name}")


def _amplitude(path: Path, table: Table, name: str) -> Floats:
    values, unit = _numbers(path, table, name), _unit(table, name) or "1"
    for usual in ("1", "m", "rad"):
        if size := ratio(unit, usual):
            if size != 1:
                log.info("%s: converted %r from %s to %s.", path, name, unit, usual)
            return size * values
    raise InputError(
        f"{path}: {name!r} is in {unit!r}, but an amplitude is a length, an angle or a pure "
        "number. Name the columns to use with `amplitudes`."
    )
