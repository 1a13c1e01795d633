"""Nastran's binary results: OP2 through pyYeti's record reader, and MSC's HDF5."""

import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from aeroloop import InputError

from .results import Results
from .shapes import Shape, hertz
from .systems import Model

# Shapes are in the nodes' own systems, or, in the tables that start with B, in the basic one.
VECTOR_TABLES = ("OUGV1", "OUG1", "OPHIG", "BOUGV1", "BOUG1", "BOPHIG")
GRID = 4501
BY_POINTS = {2101: "R", 2001: "C", 2201: "S"}
BY_NODES = {1801: "R", 1701: "C", 1901: "S"}
STATIC, REAL_MODES, COMPLEX_MODES = 1, 2, 9
DISPLACEMENTS, EIGENVECTORS = 1, 7


def read_op2(path: Path) -> Results:
    from pyyeti.nastran.op2 import OP2

    with path.open("rb") as file:
        marker = file.read(4)
    order = "<" if marker[0] else ">"
    words = _Words(order, struct.unpack(f"{order}i", marker)[0])
    results, masses = Results(), dict[tuple[int, float], float]()
    try:
        with OP2(str(path)) as op2:
            tables = sorted(op2.dblist, key=lambda table: table.name != "LAMA")
            vectors = next((n for n in VECTOR_TABLES if n in op2.dbdct), None)
            for table in tables:
                if table.name == "LAMA":
                    masses |= _masses(list(_records(op2, table)), words)
                elif table.name in ("GEOM1", "GEOM1S"):
                    for record in _records(op2, table):
                        _add_geometry(results.model, record, words)
                elif table.name == vectors:
                    _add_vectors(results, _records(op2, table), words, masses)
                    results.local = not table.name.startswith("B")
    except (struct.error, OSError, MemoryError) as error:
        raise InputError(f"this OP2 file is cut short ({error}). Copy it again.") from None
    results.eigenvalues = len(masses)
    return results


class _Words:
    """Reads records in a file's byte order and word size."""

    def __init__(self, order: str, size: int) -> None:
        self.types = {"i": f"{order}i{size}", "f": f"{order}f{size}", "d": f"{order}f8"}
        self.size = size

    def rows(self, record: bytes, layout: str, skip: int = 0) -> list[Any]:
        """Return the columns of a record that repeats a layout such as ``iifff``."""
        row = np.dtype([("", self.types[letter]) for letter in layout])
        table = np.frombuffer(record, row, offset=skip * self.size)
        return [table[name] for name in row.names or ()]

    def first(self, record: bytes, layout: str) -> list[Any]:
        return [column.item() for column in self.rows(record[: len(layout) * self.size], layout)]


def _records(op2: Any, table: Any) -> Iterator[bytes]:
    op2.set_position(table.start)
    op2.rdop2nt()
    while (record := op2.rdop2record("bytes")) is not None:
        yield record


def _masses(records: Sequence[bytes], words: _Words) -> dict[tuple[int, float], float]:
    masses: dict[tuple[int, float], float] = {}
    for record in records[1::2]:
        number, _, eigenvalue, _, _, mass, _ = (c.tolist() for c in words.rows(record, "iifffff"))
        masses.update(zip(zip(number, eigenvalue, strict=True), mass, strict=True))
    return masses


def _add_geometry(model: Model, record: bytes, words: _Words) -> None:
    card, _, variant = words.first(record, "iii")
    # Newer versions write coordinates in double precision, under a longer key.
    real = "d" if variant > 1000 else "f"
    if card == GRID:
        number, *columns = (c.tolist() for c in words.rows(record, f"ii{real * 3}iii", 3))
        model.nodes.update(zip(number, zip(*columns[:5], strict=True), strict=True))
    elif card in BY_POINTS:
        columns = words.rows(record, f"iiii{real * 9}", 3)
        for number, _, _, reference, *points in zip(*columns, strict=True):
            model.by_points[int(number)] = BY_POINTS[card], int(reference), np.array(points, float)
    elif card in BY_NODES:
        for number, _, _, *nodes in zip(*words.rows(record, "iiiiii", 3), strict=True):
            model.by_nodes[int(number)] = BY_NODES[card], list(map(int, nodes))


def _add_vectors(
    results: Results,
    records: Iterator[bytes],
    words: _Words,
    masses: dict[tuple[int, float], float],
) -> None:
    for header, record in zip(records, records, strict=False):
        approach, content, _, subcase, number, eigenvalue = words.first(header, "iiiiif")
        analysis = approach // 10
        results.complex |= analysis == COMPLEX_MODES
        if analysis not in (STATIC, REAL_MODES) or content not in (DISPLACEMENTS, EIGENVECTORS):
            continue
        node, kind, *columns = words.rows(record, "iiffffff")
        rows = node[kind == 1].astype(int) // 10, np.column_stack(columns)[kind == 1]
        if analysis == STATIC:
            results.static.append(Shape(subcase, *rows))
        else:
            mass = masses.get((number, eigenvalue), np.nan)
            results.modes.append(Shape(number, *rows, hertz(eigenvalue), mass))


def read_hdf5(path: Path) -> Results:
    with h5py.File(path, "r", locking=False) as file:

        def table(name: str) -> Any:
            return file[f"NASTRAN/{name}"][...] if f"NASTRAN/{name}" in file else []

        results = Results(complex="NASTRAN/RESULT/NODAL/EIGENVECTOR_CPLX" in file)
        for row in table("INPUT/NODE/GRID"):
            x, y, z = row["X"]
            results.model.nodes[int(row["ID"])] = int(row["CP"]), x, y, z, int(row["CD"])
        for kind in "RCS":
            for row in table(f"INPUT/COORDINATE_SYSTEM/CORD2{kind}"):
                results.model.by_points[int(row[0])] = kind, int(row[1]), np.array(row.item()[2:11])
            for row in table(f"INPUT/COORDINATE_SYSTEM/CORD1{kind}"):
                results.model.by_nodes[int(row[0])] = kind, [int(row[f"G{n}"]) for n in "123"]
        domains = {row["ID"]: row for row in table("RESULT/DOMAINS")}
        # An eigenvalue and its vector lie in different domains, which share subcase and mode.
        summary = table("RESULT/SUMMARY/EIGENVALUE")
        by_mode = {row["MODE"]: row for row in summary}
        by_case = {(domains[row["DOMAIN_ID"]]["SUBCASE"], row["MODE"]): row for row in summary}
        for domain, rows in _by_domain(table("RESULT/NODAL/EIGENVECTOR")):
            subcase, number, eigenvalue = domains[domain][
                ["SUBCASE", "MODE", "TIME_FREQ_EIGR"]
            ].item()
            listed = by_case.get((subcase, number), by_mode.get(number))
            facts = (hertz(eigenvalue),) if listed is None else listed[["FREQ", "MASS"]].item()
            results.modes.append(Shape(number, *rows, *facts))
        for domain, rows in _by_domain(table("RESULT/NODAL/DISPLACEMENT")):
            results.static.append(Shape(int(domains[domain]["SUBCASE"]), *rows))
        results.eigenvalues = len(summary)
    return results


def _by_domain(vectors: Any) -> Iterator[tuple[int, tuple[Any, Any]]]:
    if len(vectors):
        for rows in np.split(vectors, np.flatnonzero(np.diff(vectors["DOMAIN_ID"])) + 1):
            values = np.column_stack([rows[name] for name in ("X", "Y", "Z", "RX", "RY", "RZ")])
            yield rows["DOMAIN_ID"][0], (rows["ID"], values)
