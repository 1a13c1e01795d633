"""Nodes and displacements from an OP2 file."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from aeroloop.base.errors import InputError
from aeroloop.data.nodal_results import Analysis, NodalResults, Shape, hertz
from aeroloop.data.nodes import Nodes, ThreePoints
from aeroloop.io.reading import opening

from .analyses import analysis_of
from .records import Op2Record, Words, tables

# Any table may hold the shapes. If several do, these come first.
USUAL_TABLES = ("OUGV1", "OUG1", "OPHIG", "BOUGV1", "BOUG1", "BOPHIG")
# Laid out like the modes, these hold a superelement's basis, relative motion or a fluid's.
LOOKALIKES = re.compile(r"R.*|.*F\d?")
HEADER_WORDS, ROW_WORDS, GRID_POINT = 146, 8, 1
DISPLACEMENTS, EIGENVECTORS = 1, 7
GRID = 4501
BY_POINTS = {2101: "R", 2001: "C", 2201: "S"}
BY_NODES = {1801: "R", 1701: "C", 1901: "S"}


class _Vector(NamedTuple):
    analysis: Analysis
    number: int
    eigenvalue: float
    record: Op2Record


def read_op2(path: Path) -> NodalResults:
    if (words := Words.of(opening(path))) is None:
        raise InputError("this OP2 file is formatted as text. Write it with FORM=UNFORMATTED.")
    results, masses = NodalResults(), dict[tuple[int, float], float]()
    held: dict[Analysis, dict[str, list[_Vector]]] = {}
    with path.open("rb") as file:
        for name, records in tables(file, words):
            if name == "LAMA":
                masses |= _masses(records, words)
            elif name == "BLAMA":
                results.add("buckling")
            elif name in ("GEOM1", "GEOM1S"):
                _add_geometry(results.nodes, records, words)
            elif not LOOKALIKES.fullmatch(name):
                for vector in _vectors(records, words):
                    held.setdefault(vector.analysis, {}).setdefault(name, []).append(vector)
        for analysis, by_table in held.items():
            name = next(name for name in (*USUAL_TABLES, *by_table) if name in by_table)
            vectors = by_table[name] if analysis in ("vibration", "static") else []
            results.add(analysis, *(_shape(vector, words, masses) for vector in vectors))
            if name.startswith("B"):
                results.in_global_axes.add(analysis)
    results.eigenvalues = len(masses)
    return results


def _vectors(records: Sequence[Op2Record], words: Words) -> Iterator[_Vector]:
    """Find the displacements in a table by the headers, each of which describes the next record."""
    for header, record in zip(records[::2], records[1::2], strict=False):
        if len(header) != HEADER_WORDS * words.size:
            return
        facts = words.first(header.read(), "iiiiif" + "i" * 17)
        approach, table, _, subcase, mode, eigenvalue = facts[:6]
        sorting, content = divmod(table, 1000)
        if content not in (DISPLACEMENTS, EIGENVECTORS) or facts[22] == 1:  # 1 marks temperatures.
            continue
        analysis = analysis_of(approach // 10, content == EIGENVECTORS)
        if analysis in ("vibration", "static") and (sorting or facts[9] > ROW_WORDS):
            analysis = "complex" if analysis == "vibration" else "response"
        yield _Vector(analysis, subcase if analysis == "static" else mode, eigenvalue, record)


def _shape(vector: _Vector, words: Words, masses: dict[tuple[int, float], float]) -> Shape:
    node, kind, *columns = words.rows(vector.record.read(), "iiffffff")
    grids = kind == GRID_POINT
    rows = node[grids].astype(int) // 10, np.column_stack(columns)[grids]
    if vector.analysis == "static":
        return Shape(vector.number, *rows)
    mass = masses.get((vector.number, vector.eigenvalue), np.nan)
    return Shape(vector.number, *rows, hertz(vector.eigenvalue), mass)


def _masses(records: Sequence[Op2Record], words: Words) -> dict[tuple[int, float], float]:
    masses: dict[tuple[int, float], float] = {}
    for record in records[1::2]:
        columns = words.rows(record.read(), "iifffff")
        number, _, eigenvalue, _, _, mass, _ = (column.tolist() for column in columns)
        masses.update(zip(zip(number, eigenvalue, strict=True), mass, strict=True))
    return masses


def _add_geometry(nodes: Nodes, records: Sequence[Op2Record], words: Words) -> None:
    for record in records:
        _add_cards(nodes, record.read(), words)


def _add_cards(nodes: Nodes, record: bytes, words: Words) -> None:
    card, _, variant = words.first(record, "iii")
    # Newer versions write coordinates in double precision, under a longer key.
    real = "d" if variant > 1000 else "f"
    if card == GRID:
        number, *columns = (c.tolist() for c in words.rows(record, f"ii{real * 3}iii", 3))
        nodes.rows.update(zip(number, zip(*columns[:5], strict=True), strict=True))
    elif card in BY_POINTS:
        columns = words.rows(record, f"iiii{real * 9}", 3)
        for number, _, _, reference, *points in zip(*columns, strict=True):
            system = ThreePoints(BY_POINTS[card], int(reference), np.array(points, float))
            nodes.by_points[int(number)] = system
    elif card in BY_NODES:
        for number, _, _, *corners in zip(*words.rows(record, "iiiiii", 3), strict=True):
            nodes.by_nodes[int(number)] = BY_NODES[card], list(map(int, corners))
