"""The mode source `mode_table`: a row for each node, or for each node of each mode."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import aeroloop
from aeroloop import Plugin, hookimpl
from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import InputError
from aeroloop.data.modes import StatedUnits
from aeroloop.data.nodal_results import Analysis, NodalResults, Shape
from aeroloop.data.nodes import Nodes
from aeroloop.data.table import Table
from aeroloop.io.mode_reader import ModeReader
from aeroloop.io.reading import opening, opening_text
from aeroloop.plugin.mode_source import ModeFileSettings

from . import abaqus
from .mode_columns import ROTATIONS, TRANSLATIONS, ModeColumn, bare, mode_columns

Values = dict[tuple[str, int | None], Floats]

FACTS = ("frequency", "mass")
LIKELY = re.compile(r"(?i)(?<![a-z])z(?![a-z])|node|grid|mode|coor")
FLOW_FIELD = re.compile(r"^c?p$|pressure|velocity|shear|mach|density|yplus|friction|coef|turb")
# Columns that show a table to hold something else. The last two count only where no mode is named.
OTHER_RESULTS: dict[Analysis, str] = {
    "buckling": r".*(buckl|loadfactor|loadmultiplier).*",
    "complex": r".*(imag|phase).*|im[dutr][xyz1-3]\d*|[dutr][xyz1-3]\d*im\d*",
    "static": r"(load|sub)case(id)?",
    "response": r"time(step|s)?",
}


@hookimpl
def aeroloop_mode_shapes() -> list[Plugin]:
    summary = "A table of nodes and their motion, such as an Abaqus field report."
    return [Plugin("mode_table", summary, ModeTable, ModeFileSettings)]


class ModeTable(ModeReader):
    remedy = (
        "Give a table of vibration modes, with columns such as mode, node, x, y, z, dx, dy, dz."
    )

    def recognises(self, path: Path) -> bool:
        start = opening_text(path, 8192)
        if abaqus.is_report(start):
            return True
        if not LIKELY.search(start) and opening(path, 2) != b"PK":
            return False
        try:
            table = _table(path)
        except InputError:
            return False
        columns = mode_columns(table)
        roles, others = {column.role for column in columns}, _unused(table, columns)
        # Nastran's CP and CD are coordinate systems.
        names = {bare(name) for name in others}
        flow = any(map(FLOW_FIELD.search, names - {"cp"} if "cd" in names else names))
        if flow and not _names_modes(columns):
            return False
        if roles & {*TRANSLATIONS}:
            return roles >= {*"xyz"} or ("node" in roles and bool(roles & {"mode", "frame"}))
        return roles - {"part"} == {"node", *"xyz"}

    def results(self, path: Path) -> NodalResults:
        table = _table(path)
        results = NodalResults(notes=list(table.notes))
        table = _by_abaqus_frames(table, results)
        columns = mode_columns(table)
        if other := _other_result(table, columns):
            results.add(other)
        if other or table.frame.empty:
            return results
        values, results.units = _values(table, columns)
        modes_of_rows = values.get(("mode", None), np.ones(len(table.frame)))
        node_ids = _node_ids(table, columns, values, modes_of_rows, results.notes)
        if all((axis, None) in values for axis in "xyz"):
            points = np.column_stack([values[axis, None] for axis in "xyz"])
            results.nodes = _nodes(node_ids, points, results.units.points)
        shapes = list(_shapes(values, node_ids, modes_of_rows))
        results.add("vibration", *shapes)
        results.is_model = not shapes and bool(results.nodes.rows)
        if unused := _unused(table, columns):
            results.notes.append(f"Left out the columns {', '.join(sorted(unused))}.")
        return results


def _table(path: Path) -> Table:
    if abaqus.is_report(opening_text(path, 8192)):
        return abaqus.read_report(path)
    return aeroloop.read_table(path, plugin="table")


def _unused(table: Table, columns: Sequence[ModeColumn]) -> set[str]:
    return {*map(str, table.frame.columns)} - {column.name for column in columns}


def _names_modes(columns: Sequence[ModeColumn]) -> bool:
    return any(column.role in ("mode", "frame", "frequency") for column in columns) or any(
        column.role in TRANSLATIONS and column.mode is not None for column in columns
    )


def _other_result(table: Table, columns: Sequence[ModeColumn]) -> Analysis | None:
    names = [bare(name) for name in _unused(table, columns)]
    for analysis, sign in list(OTHER_RESULTS.items())[: 2 if _names_modes(columns) else None]:
        if any(re.fullmatch(sign, name) for name in names):
            return analysis
    return None


def _by_abaqus_frames(table: Table, results: NodalResults) -> Table:
    """Keep the rows of vibration modes, and give them columns of mode and frequency."""
    columns = mode_columns(table)
    name = next((column.name for column in columns if column.role == "frame"), None)
    if name is None or any(column.role == "mode" for column in columns):
        return table
    frames = table.frame[name].astype(str).str.strip()
    analyses = {frame: abaqus.analysis_of(frame) for frame in frames.unique()}
    if not any(analyses.values()):
        raise InputError(
            f"{name!r} does not show which rows are vibration modes. Keep the text that Abaqus "
            "writes there, or name the column `mode`."
        )
    for analysis in filter(None, analyses.values()):
        results.add(analysis)
    kept = frames.map(analyses) == "vibration"
    facts = frames[kept].str.extract(abaqus.VIBRATION)
    # Two steps may both have a mode 1.
    apart = frames[kept].nunique() > facts[0].nunique()
    stated = {"mode": frames[kept].factorize()[0] + 1 if apart else facts[0]}
    if not any(column.role == "frequency" for column in columns):
        stated["frequency"] = facts[1]
    return replace(table, frame=table.frame[kept].assign(**stated))


def _values(table: Table, columns: Sequence[ModeColumn]) -> tuple[Values, StatedUnits]:
    """Read frequencies in Hz, angles in radians, masses in kg and lengths in their first unit."""
    position, motion = (
        next((size for c in columns if c.role in roles and (size := c.size)), None)
        for roles in ((*"xyz",), TRANSLATIONS)
    )
    motion = motion or position
    targets = dict.fromkeys("xyz", position) | dict.fromkeys(TRANSLATIONS, motion)
    values, names, weighed = Values(), dict[tuple[str, int | None], str](), False
    for column in columns:
        key = column.role, column.mode
        if names.setdefault(key, column.name) != column.name:
            raise InputError(f"{column.name!r} and {names[key]!r} mean the same. Remove one.")
        if column.role in ("part", "frame"):
            continue
        if column.inertia and not motion:
            raise InputError(f"{column.name!r} is in {column.unit}. Give the shapes a unit too.")
        size = column.inertia / motion**2 if column.inertia and motion else column.size
        weighed |= column.role == "mass" and size is not None
        scale = size / (targets.get(column.role) or 1) if size else 1
        values[key] = scale * _numbers(column.role, table.frame[column.name])
    return values, StatedUnits(position, motion, 1.0 if weighed else None)


def _numbers(role: str, column: Any) -> Floats:
    from pandas import to_numeric

    # A spreadsheet often states a mode's number, frequency and mass on its first row only.
    column = column.ffill() if role == "mode" else column
    values: Floats = to_numeric(column, errors="coerce").to_numpy(float)
    optional = column.isna().to_numpy() & (role in FACTS)
    broken = ~np.isfinite(values) & ~optional
    if role in ("node", "mode"):
        broken |= values != values.round()
    if broken.any():
        what = "a whole number" if role in ("node", "mode") else "a number"
        row = column.index[broken.argmax()] + 1
        cell = column.iloc[broken.argmax()]
        fault = f"has {cell!r} for" if isinstance(cell, str) else "lacks"
        raise InputError(f"{column.name!r} {fault} {what} in data row {row}. Write one there.")
    return values


def _node_ids(
    table: Table, columns: Sequence[ModeColumn], values: Values, modes: Floats, notes: list[str]
) -> Ints:
    if ("node", None) not in values:
        return np.asarray(table.frame.groupby(modes).cumcount() + 1)
    node_ids = values["node", None].astype(int)
    if parts := [column.name for column in columns if column.role == "part"]:
        apart = table.frame.groupby([parts[0], node_ids], sort=False, dropna=False).ngroup()
        if apart.nunique() > len(np.unique(node_ids)):
            if ("x", None) not in values:
                raise InputError("its parts repeat node numbers. Give it columns x, y and z.")
            notes.append(
                "Numbered the nodes in the order of the file, as its parts repeat numbers."
            )
            return np.asarray(apart + 1)
    return node_ids


def _nodes(node_ids: Ints, points: Floats, unit: float | None) -> Nodes:
    listed, first, place = np.unique(node_ids, return_index=True, return_inverse=True)
    shift = abs(points - points[first][place]).max(axis=1)
    if shift.max() > 1e-3 * np.ptp(points, axis=0).max():
        raise InputError(
            f"node {node_ids[shift.argmax()]} lies at two places. Give every node a number of its "
            "own, and its coordinates at rest."
        )
    return Nodes.of(listed, points[first], unit)


def _shapes(values: Values, node_ids: Ints, modes_of_rows: Floats) -> Iterator[Shape]:
    moving = {mode for role, mode in values if role in TRANSLATIONS}
    wide = sorted(mode for mode in moving if mode is not None)
    for number in wide or (np.unique(modes_of_rows).tolist() if moving else []):
        rows = np.full(len(node_ids), True) if wide else modes_of_rows == number
        own = number if wide else None
        part = {role: column[rows] for (role, mode), column in values.items() if mode == own}
        roles = TRANSLATIONS + (ROTATIONS if part.keys() & {*ROTATIONS} else ())
        shape = np.column_stack([part.get(role, np.zeros(rows.sum())) for role in roles])
        facts = (float(np.fmax.reduce(part.get(role, [np.nan]))) for role in FACTS)
        yield Shape(int(number), node_ids[rows], shape, *facts)
