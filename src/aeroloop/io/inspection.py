"""Says what a file holds."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Floats
from ..base.errors import InputError
from ..base.progress import track
from ..data.condition import FREE_STREAM
from ..data.modes import Modes
from ..data.run import Run, blocks
from ..data.series import Series
from ..data.table import Table
from ..plugin.registry import Registry
from .loading import read
from .recognition import Paths, existing, own_kind
from .storage import open_hdf5


def inspect(paths: Paths, *, registry: Registry | None = None, **options: Any) -> dict[str, Any]:
    """Describe a surface series, mode file, table, run or model, in terms that JSON can hold.

    Several run or model files are described one by one, under `files`.

    Args:
        options: `geometry`, `plugin`, and that plugin's settings, such as `markers`.
    """
    files = existing(paths)
    kind = own_kind(files[0])
    if kind and len(files) > 1:
        each = [{"file": str(f), **inspect(f, registry=registry, **options)} for f in files]
        return {"kind": "files", "files": each}
    if kind == "model":
        return _model(files[0])
    content = read(files, registry=registry, **options)
    if isinstance(content, Run):
        return _run(content)
    if isinstance(content, Series):
        return _series(content)
    return _table(content) if isinstance(content, Table) else _modes(content)


def _model(path: Path) -> dict[str, Any]:
    # Only the tree's text is needed, and a model's arrays can be large.
    with open_hdf5(path) as file:
        try:
            tree = json.loads(file["tree"][()])
            facts = {key: tree[key] for key in ("job", "plugin", "settings")}
        except (OSError, KeyError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error}). Restore it from a copy.") from None
    return {"kind": "model", **facts, **tree.get("about", {})}


def _run(run: Run) -> dict[str, Any]:
    facts: dict[str, Any] = {**_series(Series.of(run)), "kind": "run"}
    notes = facts.pop("notes")
    if (waiting := len(run.time) - run.cp.shape[0]) > 0:
        notes.append(f"{waiting} rows have motion but no pressure: `aeroloop predict` fills them.")
    return {
        **facts,
        "motion_rows": len(run.time),
        "modes": run.q.shape[1],
        "mode_shapes": run.surface.modes is not None and bool(len(run.surface.modes)),
        "q_peak": _numbers(abs(run.q).max(axis=0, initial=0)),
        "expected_error": run.expected_error,
        "doubts": list(run.doubts),
        "notes": notes,
    }


def _series(series: Series) -> dict[str, Any]:
    count, points = series.cp.shape
    facts: dict[str, Any] = {"kind": "surface", "points": points, "snapshots": count}
    facts |= _pressure_range(series)
    notes = [*series.notes, *filter(None, [series.lack])]
    if series.surface is None:
        notes.append("These files hold no coordinates. To convert them, give --geometry GRID.")
    else:
        facts["cells"] = len(series.surface.cells)
        for axis, column in zip("xyz", series.surface.points.T, strict=True):
            facts[f"{axis}_range"] = _numbers(np.array([column.min(), column.max()]))
    if series.steps is not None and count:
        facts["step_range"] = series.steps[[0, -1]].tolist()
        facts["missing_steps"] = series.missing_steps()
    if series.time is not None and count:
        facts["time_range"] = _numbers(series.time[[0, -1]])
        facts["time_step"] = float(np.median(np.diff(series.time))) if count > 1 else None
    if series.positions and count > 1:
        facts["moves"] = series.moves()
    flow = {name: getattr(series, name) for name in (*FREE_STREAM, "predicted_from")}
    return {**facts, **flow, "synthetic": series.synthetic, "notes": notes}


def _pressure_range(series: Series) -> dict[str, float | None]:
    lows, highs = [], []
    with track("Reading snapshots", series.cp.shape[0]) as advance:
        for _, block in blocks(series.cp):
            lows.append(float(block.min(initial=np.inf)))
            highs.append(float(block.max(initial=-np.inf)))
            advance(len(block))
    return {"cp_min": min(lows, default=None), "cp_max": max(highs, default=None)}


def _table(table: Table) -> dict[str, Any]:
    means = table.frame.select_dtypes("number").mean()
    empty = table.frame.isna().sum()
    return {
        "kind": "table",
        "rows": len(table.frame),
        "columns": [str(name) for name in table.frame.columns],
        "means": dict(zip(map(str, means.index), _numbers(means.to_numpy(float)), strict=True)),
        "units": dict(table.units),
        "empty_cells": {str(name): int(count) for name, count in empty.items() if count},
        "notes": list(table.notes),
    }


def _modes(modes: Modes) -> dict[str, Any]:
    from ..aeroelastic.spline.selection import kinds_of

    facts = {
        "kind": "modes",
        "nodes": len(modes.node_ids),
        "numbers": modes.labels.tolist(),
        "frequencies": _numbers(modes.frequencies),
        "masses": None if modes.masses is None else _numbers(modes.masses),
        "kinds": kinds_of(modes),
        "rotations": modes.rotations is not None,
    }
    if modes.points is None:
        modes = modes.noting("This file holds no coordinates. To use it, give --geometry MODEL.")
    else:
        for axis, column in zip("xyz", modes.points.T, strict=True):
            facts[f"{axis}_range"] = _numbers(np.array([column.min(), column.max()]))
    return {**facts, "notes": list(modes.notes)}


def _numbers(values: Floats) -> list[float | None]:
    return [float(value) if np.isfinite(value) else None for value in values]
