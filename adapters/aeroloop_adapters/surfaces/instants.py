"""Snapshots that lie in files: their order, and the series that they make."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from aeroloop import Floats, Frames, InputError, Series

from .zones import Getter, Layout, Zone

MOST_BYTES = 4_000_000_000  # in a file that is read whole
NUMBER = re.compile(r"(?<![a-su-z\d.])\d+\.\d+(?:e[-+]?\d+)?|\d+", re.IGNORECASE)
UNSET = 1e30  # NetCDF fills what was never written with 9.97e36

Value = TypeVar("Value")


@dataclass(frozen=True)
class Instant:
    """One snapshot, not yet read."""

    path: Path
    zones: Callable[[], Sequence[Zone]]
    step: int | None = None
    time: float | None = None


def opening(path: Path, count: int = 8192) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(count)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong while it is read."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    except (ValueError, LookupError, RuntimeError, SyntaxError) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Write it again.") from None


def require_small(path: Path) -> None:
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES // 10**9} GB. Export the wall alone.")


def require_finite(cp: Floats) -> Floats:
    if not abs(cp).max(initial=0) < UNSET:
        raise InputError(
            "the pressure holds NaN or unset values, so the solver diverged or was stopped. "
            "Keep the earlier steps with --steps FIRST:LAST."
        )
    return cp


def title(paths: Sequence[Path]) -> str:
    return str(paths[0]) if len(set(paths)) == 1 else f"{paths[0]} to {paths[-1].name}"


def numbers_in(paths: Sequence[Path]) -> list[int | float] | None:
    """Return the number by which the names differ: a step or, with a point in it, a time."""
    for text in (lambda path: path.stem, lambda path: f"{path.parent}/{path.stem}"):
        found = [NUMBER.findall(text(path)) for path in paths]
        if not all(found):
            continue
        alike = len({len(tokens) for tokens in found}) == 1 and len(paths) > 1
        columns = list(zip(*found, strict=True)) if alike else [[tokens[-1] for tokens in found]]
        column = max(columns, key=lambda column: len(set(column)))
        if len(set(column)) > 1 or len({path.parent for path in paths}) == 1:
            whole = all(token.isdecimal() for token in column)
            return [int(token) if whole else float(token) for token in column]
    return None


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


def series_of(
    instants: Sequence[Instant],
    layout: Layout,
    first: Sequence[Zone],
    cp: Callable[[Getter], Floats],
) -> Series:
    """Stream the snapshots over the layout of the first, whose zones have been read."""

    def zones(row: int) -> Sequence[Zone]:
        return instants[row].zones() if row else first

    def pressure(row: int) -> Floats:
        with reading(instants[row].path):
            values = layout.values(zones(row), cp)
            if values.size != len(values):
                raise InputError("the pressure field is a vector. Name a scalar with `field`.")
            return require_finite(values.ravel())

    def positions(row: int) -> Floats:
        with reading(instants[row].path):
            return layout.points(zones(row))

    grid = grid_of(title([instant.path for instant in instants]), layout, first)
    steps, times = ([getattr(each, key) for each in instants] for key in ("step", "time"))
    return replace(
        grid,
        cp=Frames(pressure, (len(instants), grid.cp.shape[1])),
        steps=None if None in steps else np.array(steps),
        time=None if None in times else np.array(times, float),
        positions=positions,
        undeformed=False,
    )


def grid_of(name: str, layout: Layout, zones: Sequence[Zone]) -> Series:
    grid = Series.at_rest(name, layout.surface(zones), layout.point_ids(zones))
    if len(zones) > 1:
        names = ", ".join(zones[place].name for place in layout.parts)
        grid = grid.noting(f"Kept {len(layout.parts)} of {len(zones)} zones: {names}.")
    if layout.flat:
        grid = grid.noting("The 2D section became a strip in x and z, with each point twice.")
    return grid
