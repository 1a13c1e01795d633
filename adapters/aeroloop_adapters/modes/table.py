"""The mode source `mode_table`: a row for each node, or for each node of each mode."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop import Floats, InputError, Modes, Settings, read_table

from .shapes import Shape, only_nodes, opening, reading, stacked

TRANSLATIONS, ROTATIONS = ("dx", "dy", "dz"), ("rx", "ry", "rz")
FACTS = ("frequency", "mass")
SPELLINGS = {
    "node": "node(id|no|number)?|id|nid|grid(id)?",
    "mode": "mode(id|no|number)?",
    "frequency": "f|freq(uency)?(hz)?|hz",
    "mass": "(modal|gen|generali[sz]ed)?mass",
    **{
        axis: f"{axis}|(coord|loc)(inate|ation)?{axis}|{axis}(coord|loc)(inate|ation)?"
        for axis in "xyz"
    },
    **{f"d{axis}": f"(d|u|t|disp|phi){axis}|[tu]{n}" for n, axis in enumerate("xyz", 1)},
    **{f"r{axis}": f"(r|rot|theta){axis}|u?r{n}" for n, axis in enumerate("xyz", 1)},
}
# The mode's number stands before or after the name of a column: mode2_dz, dz_2.
NUMBERED = re.compile(r"(?:mode|m)[\W_]*(\d+)[\W_]*(.+)|(.+?)[\W_]*(?:mode)?[\W_]*(\d+)")


class ModeTable:
    def __init__(self, settings: Settings) -> None:
        pass

    def recognises(self, path: Path) -> bool:
        start = opening(path).replace(b"\0", b"")
        if not re.search(rb"(?i)^PK|\bz\b|node|grid|mode|coord", start):
            return False
        try:
            columns = _columns(read_table(path, plugin="table").frame)
        except InputError:
            return False
        roles = {role for role, _ in columns}
        placed = roles >= {*"xyz"} or roles >= {"node", "mode"}
        return bool(placed and roles & {*TRANSLATIONS}) or roles == {"node", *"xyz"}

    def modes(self, path: Path | None) -> Modes:
        with reading(path) as path:
            table = read_table(path)
            named = _columns(table.frame)
            columns = {key: _numbers(key[0], column) for key, column in named.items()}
            common = {role: column for (role, mode), column in columns.items() if mode is None}
            count = len(table.frame)
            modes_of_rows = common.get("mode", np.ones(count))
            if "node" not in common:
                rank = table.frame.groupby(modes_of_rows).cumcount()
                common["node"] = rank.to_numpy() + 1
            node_ids, shapes = common["node"].astype(int), _shapes(columns, common, modes_of_rows)
            placed = common.keys() >= {*"xyz"}
            points = np.column_stack([common[axis] for axis in "xyz"]) if placed else None
            if not shapes and points is None:
                raise InputError(
                    "this table has no modes. Name its columns node, x, y, z, dx, dy, dz."
                )
            if not shapes and points is not None:
                return only_nodes(node_ids, points)
            modes = stacked(shapes).noting(*table.notes)
            if unused := table.frame.columns.difference([c.name for c in named.values()]).tolist():
                modes = modes.noting(f"Left out the columns {', '.join(unused)}.")
            return modes if points is None else modes.at(node_ids, points)


def _columns(frame: Any) -> dict[tuple[str, int | None], Any]:
    """Find each column's role, and the mode that it belongs to if its name says so."""
    found: dict[tuple[str, int | None], Any] = {}
    for name in frame.columns:
        label = re.sub(r"[(\[].*", "", str(name)).strip().lower()
        role, mode = _role(label), None
        if role is None and (parts := NUMBERED.fullmatch(label)):
            role, mode = _role(parts[2] or parts[3]), int(parts[1] or parts[4])
        if role and (role, mode) in found:
            raise InputError(f"{name!r} and {found[role, mode].name!r} mean the same. Remove one.")
        if role:
            found[role, mode] = frame[name]
    return found


def _role(label: str) -> str | None:
    bare = re.sub(r"[\W_]", "", label)
    return next((role for role, pattern in SPELLINGS.items() if re.fullmatch(pattern, bare)), None)


def _numbers(role: str, column: Any) -> Floats:
    from pandas import to_numeric

    # A spreadsheet often states a mode's number, frequency and mass on its first row only.
    column = column.ffill() if role == "mode" else column
    values: Floats = to_numeric(column, errors="coerce").to_numpy(float)
    optional = column.isna().to_numpy() & (role in FACTS)
    if (broken := np.flatnonzero(~np.isfinite(values) & ~optional)).size:
        raise InputError(f"{column.name!r} lacks a number in data row {broken[0] + 1}. Fill it in.")
    return values


def _shapes(
    columns: dict[tuple[str, int | None], Floats], common: dict[str, Floats], modes_of_rows: Floats
) -> list[Shape]:
    if numbers := sorted(
        {mode for role, mode in columns if mode is not None and role in TRANSLATIONS}
    ):
        parts = [{r: column for (r, mode), column in columns.items() if mode == n} for n in numbers]
    else:
        numbers = np.unique(modes_of_rows).tolist() if common.keys() & {*TRANSLATIONS} else []
        parts = [{r: column[modes_of_rows == n] for r, column in common.items()} for n in numbers]
    shapes = []
    for number, part in zip(numbers, parts, strict=True):
        node_ids = part.get("node", common["node"]).astype(int)
        roles = TRANSLATIONS + (ROTATIONS if part.keys() & {*ROTATIONS} else ())
        values = np.column_stack([part.get(role, np.zeros(len(node_ids))) for role in roles])
        facts = (float(np.fmax.reduce(part.get(role, [np.nan]))) for role in FACTS)
        shapes.append(Shape(int(number), node_ids, values, *facts))
    return shapes
