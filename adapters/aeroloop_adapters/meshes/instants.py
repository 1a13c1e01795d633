"""Snapshots that lie in files: their order, and the series that they make."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError
from aeroloop.data.series import Frames, Series
from aeroloop.io.reading import reading

from . import stamps
from .coefficient import require_cp
from .layout import Layout
from .zones import Getter, Zone

MOST_BYTES = 4_000_000_000  # in a file that is read whole

Value = TypeVar("Value")


@dataclass(frozen=True)
class PendingSnapshot:
    """One snapshot, not yet read."""

    path: Path
    zones: Callable[[], Sequence[Zone]]
    step: int | None = None
    time: float | None = None


def require_small(path: Path) -> None:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES // 10**9} GB. Export the wall alone.")


def title(paths: Sequence[Path]) -> str:
    first, last = paths[0], paths[-1]
    if first == last:
        return str(first)
    return f"{first} to {last.name if first.parent == last.parent else last}"


def in_order(items: Sequence[Value], keys: Sequence[Any], paths: Sequence[Path]) -> list[Value]:
    """Sort snapshots by step or time, and refuse one that comes twice."""
    order = sorted(range(len(items)), key=keys.__getitem__)
    for first, second in pairwise(order):
        if keys[first] == keys[second]:
            what = "step" if isinstance(keys[first], int) else "time"
            raise InputError(
                f"{paths[first]} and {paths[second]} both hold {what} {keys[first]}. "
                "Leave one of them out."
            )
    return [items[place] for place in order]


def in_time(instants: Sequence[PendingSnapshot]) -> tuple[list[PendingSnapshot], list[str]]:
    """Order snapshots by the times in them, or else by their names. Also return any notes."""
    paths, count = [instant.path for instant in instants], len(instants)
    named = stamps.of_files(paths) if len(set(paths)) == count else stamps.Stamps()
    steps, times = (_stated(instants, key) for key in ("step", "time"))
    steps, notes = steps or named.steps, []
    if times and len(set(times)) == 1 < count and (steps or named.order):
        times = None
    # A name is exact where a file has single precision.
    if named.times and (not times or np.allclose(times, named.times, 1e-6, 0)):
        notes = [] if times else ["Took the times, in seconds, from the names."]
        times = named.times
    keys = times if times and len(set(times)) == count else steps or named.order or times
    if not keys and count > 1:
        raise InputError(
            f"{paths[0]} and {paths[1]} have neither different step numbers in their names nor "
            "times. Give one series, numbered like surface_0001.vtu."
        )
    rows = in_order(range(count), keys or [0], paths)
    if steps and any(steps[a] >= steps[b] for a, b in pairwise(rows)):
        steps, notes = None, [*notes, "The numbers in the names are not in the order of the times."]
    ordered = [
        replace(instants[n], step=steps[n] if steps else None, time=times[n] if times else None)
        for n in rows
    ]
    return ordered, notes


def _stated(instants: Sequence[PendingSnapshot], key: str) -> list[Any] | None:
    values = [getattr(instant, key) for instant in instants]
    return None if None in values else values


def series_of(
    instants: Sequence[PendingSnapshot],
    layout: Layout,
    first: Sequence[Zone],
    cp: Callable[[Getter], Floats],
) -> Series:
    """Stream the snapshots over the layout of the first, whose zones have been read."""

    def at(row: int, of: Callable[[Sequence[Zone]], Floats]) -> Floats:
        instant = instants[row]
        with reading(instant.path):
            try:
                return of(instant.zones() if row else first)
            except InputError as error:
                if instant.time is None or instant.path != instants[row - 1].path or not row:
                    raise
                raise InputError(f"at time {instant.time:g}, {error}") from None

    def pressure(zones: Sequence[Zone]) -> Floats:
        values = layout.values(zones, cp)
        if values.size != len(values):
            raise InputError("the pressure field is a vector. Name a scalar with `field`.")
        return require_cp(values.ravel())

    grid = grid_of(title([instant.path for instant in instants]), layout, first)
    steps, times = (_stated(instants, key) for key in ("step", "time"))
    return replace(
        grid,
        cp=Frames(lambda row: at(row, pressure), (len(instants), grid.cp.shape[1])),
        steps=None if steps is None else np.array(steps),
        time=None if times is None else np.array(times, float),
        positions=None if first[0].at_rest else lambda row: at(row, layout.points),
        undeformed=first[0].at_rest,
    )


def grid_of(name: str, layout: Layout, zones: Sequence[Zone]) -> Series:
    grid = Series.at_rest(name, layout.surface(zones), layout.point_ids(zones))
    grid = grid.noting(*dict.fromkeys(note for n in layout.parts for note in zones[n].notes))
    if len(zones) > 1:
        names = ", ".join(zones[place].name for place in layout.parts)
        grid = grid.noting(f"Kept {len(layout.parts)} of {len(zones)} zones: {names}.")
    if others := [zone.name for place, zone in enumerate(zones) if place not in layout.parts]:
        grid = grid.noting(f"Left out {', '.join(others)}. --markers chooses the zones.")
    if layout.flat:
        grid = grid.noting("The 2D section became a strip in x and z, with each point twice.")
    return grid
