"""Nodes and displacements from MSC Nastran's HDF5 file."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from aeroloop.data.nodal_results import NodalResults, Shape, hertz
from aeroloop.data.nodes import Nodes, ThreePoints

from .analyses import analysis_of


def is_nastran_hdf5(path: Path) -> bool:
    try:
        with h5py.File(path, "r", locking=False) as file:
            return "NASTRAN" in file
    except OSError:
        return False


def read_hdf5(path: Path) -> NodalResults:
    with h5py.File(path, "r", locking=False) as file:

        def table(name: str) -> Any:
            return file[f"NASTRAN/{name}"][...] if f"NASTRAN/{name}" in file else []

        summary = table("RESULT/SUMMARY/EIGENVALUE")
        results = NodalResults(nodes=_nodes(table), eigenvalues=len(summary))
        domains = {row["ID"]: row for row in table("RESULT/DOMAINS")}
        # An eigenvalue and its vector lie in different domains, which share subcase and mode.
        by_mode = {row["MODE"]: row for row in summary}
        by_case = {(domains[row["DOMAIN_ID"]]["SUBCASE"], row["MODE"]): row for row in summary}
        for domain, rows in _by_domain(table("RESULT/NODAL/EIGENVECTOR")):
            code, subcase, number, eigenvalue = domains[domain][
                ["ANALYSIS", "SUBCASE", "MODE", "TIME_FREQ_EIGR"]
            ].item()
            listed = by_case.get((subcase, number), by_mode.get(number))
            facts = (hertz(eigenvalue),) if listed is None else listed[["FREQ", "MASS"]].item()
            results.add(analysis_of(code, eigenvector=True), Shape(number, *rows, *facts))
        for domain, rows in _by_domain(table("RESULT/NODAL/DISPLACEMENT")):
            code, subcase = domains[domain][["ANALYSIS", "SUBCASE"]].item()
            results.add(analysis_of(code, eigenvector=False), Shape(subcase, *rows))
        if "NASTRAN/RESULT/NODAL/EIGENVECTOR_CPLX" in file:
            results.add("complex")
        if "NASTRAN/RESULT/NODAL/DISPLACEMENT_CPLX" in file:
            results.add("response")
    return results


def _nodes(table: Callable[[str], Any]) -> Nodes:
    nodes = Nodes()
    for row in table("INPUT/NODE/GRID"):
        x, y, z = row["X"]
        nodes.rows[int(row["ID"])] = int(row["CP"]), x, y, z, int(row["CD"])
    for kind in "RCS":
        for row in table(f"INPUT/COORDINATE_SYSTEM/CORD2{kind}"):
            nodes.by_points[int(row[0])] = ThreePoints(
                kind, int(row[1]), np.array(row.item()[2:11])
            )
        for row in table(f"INPUT/COORDINATE_SYSTEM/CORD1{kind}"):
            nodes.by_nodes[int(row[0])] = kind, [int(row[f"G{n}"]) for n in "123"]
    return nodes


def _by_domain(vectors: Any) -> Iterator[tuple[int, tuple[Any, Any]]]:
    if len(vectors):
        for rows in np.split(vectors, np.flatnonzero(np.diff(vectors["DOMAIN_ID"])) + 1):
            values = np.column_stack([rows[name] for name in ("X", "Y", "Z", "RX", "RY", "RZ")])
            yield rows["DOMAIN_ID"][0], (rows["ID"], values)
