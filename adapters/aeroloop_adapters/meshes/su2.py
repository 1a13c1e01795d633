"""SU2's mesh, its conserved variables and the times of its files."""

import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import InputError, suggest
from aeroloop.data.series import Series
from aeroloop.io.reading import opening

from ..su2.config import Config
from .zones import Cells, Getter, Zone, padded

CORNERS = {"3": 2, "5": 3, "9": 4}


def is_su2(fields: list[str]) -> bool:
    return "Pressure_Coefficient" in fields or {"Density", "Energy"} <= {*fields}


def pressure_from_state(get: Getter, fields: list[str], gamma: float) -> Floats:
    """SU2's compact output has only the conserved variables."""
    momentum = np.column_stack([get(name) for name in fields if name.startswith("Momentum")])
    kinetic = (momentum.astype(float) ** 2).sum(axis=1) / (2 * get("Density"))
    return np.asarray((gamma - 1) * (get("Energy") - kinetic))


def with_its_times(series: Series, config: Config | None, first: Path) -> Series:
    """SU2's file number n holds the state after n + 1 steps, though its Tecplot time says n."""
    step = config.time_step if config else None
    steps, time = series.steps, series.time
    own_files = steps is not None and bool(re.search(r"_\d{5,}$", first.stem))
    if steps is not None and own_files:
        if time is not None and steps[-1] and b"STRANDID" in opening(first):
            stated = time[-1] / steps[-1]
            step, time = (step if step and np.isclose(step, stated, 1e-4, 0) else stated), None
        if step and time is None:
            time = step * (steps + 1)
        series = replace(series, time=time, step_offset=1)
    if config is None:
        return series
    return replace(series, **config.flow()).noting(
        f"Took the flow and the time step from {config.path.name}."
    )


def is_grid(path: Path) -> bool:
    return path.suffix.lower() == ".su2" or bool(re.search(rb"(?m)^NDIME *=", opening(path)))


def read_grid(path: Path, markers: list[str]) -> Zone:
    """Read the named boundaries of a ``.su2`` mesh, with their points in SU2's output order."""
    boundaries = _boundaries(path)
    by_case = {name.lower(): name for name in boundaries}
    for marker in markers:
        if marker.lower() not in by_case:
            raise InputError(f"there is no marker {marker!r}. {suggest(marker, boundaries)}")
    if not markers and len(boundaries) != 1:
        raise InputError(f"choose the wall with --markers, from: {', '.join(boundaries)}.")
    corners = np.vstack([boundaries[by_case[name.lower()]] for name in markers or boundaries])
    ids, local = np.unique(corners, return_inverse=True)
    points, cells = _points(path, ids), Cells(local.reshape(corners.shape), np.arange(len(corners)))
    return Zone("", lambda: points, lambda: cells, b"", (), (), lambda name: points[:, 0], ids)


def _value(file: TextIO, key: str) -> str | None:
    """Skip to the next line that sets `key`."""
    return next((line.partition("=")[2].strip() for line in file if line.startswith(key)), None)


def _boundaries(path: Path) -> dict[str, Ints]:
    boundaries = {}
    with path.open(encoding="utf-8", errors="replace") as file:
        while name := _value(file, "MARKER_TAG"):
            count = int(_value(file, "MARKER_ELEMS") or "")
            rows = [line.split() for line in islice(file, count)]
            corners = [row[1 : 1 + CORNERS[row[0]]] for row in rows if row[0] in CORNERS]
            if len(rows) < count:
                raise InputError(f"marker {name!r} is cut short. Copy the mesh again.")
            if corners:
                wide = [row + row[-1:] if len(row) == 3 else row for row in corners]
                boundaries[name] = padded(np.array(wide, np.int64))
    return boundaries


def _points(path: Path, ids: Ints) -> Floats:
    wanted = set(ids.tolist())
    with path.open(encoding="utf-8", errors="replace") as file:
        dimension = int(_value(file, "NDIME") or "")
        lines = enumerate(islice(file, int((_value(file, "NPOIN") or "").split()[0])))
        rows = [line.split()[:dimension] for number, line in lines if number in wanted]
    return np.array(rows, float)
