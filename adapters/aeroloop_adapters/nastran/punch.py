"""Nastran's punch file."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from aeroloop.base.errors import InputError
from aeroloop.data.nodal_results import Analysis, NodalResults, hertz

from .printed import Rows, facts_in


def read_punch(path: Path, eigenproblem: Analysis | None) -> NodalResults:
    """Buckling shapes are punched just as modes are, so only the deck's `eigenproblem` can tell."""
    results = NodalResults()
    for rows in list(_blocks(path, eigenproblem or "vibration")):
        results.add(rows.analysis, rows.shape())
    if eigenproblem is None and "vibration" in results.shapes:
        if "static" in results.shapes:
            raise InputError(
                "its eigenvectors come with a static case, so they may be buckling shapes, and a "
                "punch file does not say. Put the run's deck or F06 beside it, under the same name."
            )
        results.notes.append(
            "The eigenvectors are taken to be vibration modes. A punch file does not tell them "
            "from buckling shapes without its deck."
        )
    return results


def _blocks(path: Path, eigenproblem: Analysis) -> Iterator[Rows]:
    """Yield each shape as it starts. It is whole once the file has been read."""
    header, rows, first = "", None, list[str]()
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line in file:
            if not line.endswith("\n") and line.strip() and len(line) < 72:
                raise InputError("the last line is cut short. Copy the file again.")
            line = line[:72]
            if line.startswith("$"):
                titled = line.startswith(("$TITLE", "$SUBTITLE", "$LABEL"))
                header = " " if titled else header + line.strip() + " "
                continue
            if header:
                rows, header = _announced(header, eigenproblem), ""
                if rows:
                    yield rows
                    rows = rows if rows.analysis in ("vibration", "static") else None
            if rows and line.startswith("-CONT-") and first[1:2] == ["G"]:
                rows.add(first[0], first[2:] + line.split()[1:])
            first = line.split()
    if rows and first[1:2] == ["G"]:
        rows.add(first[0], first[2:])


def _announced(header: str, eigenproblem: Analysis) -> Rows | None:
    if not re.search(r"\$(EIGENVECTOR|DISPLACEMENTS)", header):
        return None
    stated, real = dict(facts_in(header)), "$REAL OUTPUT" in header
    if "$EIGENV" in header:
        analysis = eigenproblem if real else "complex"
    else:
        analysis = "static" if real and not re.search(r"\$(TIME|POINT ID)", header) else "response"
    number = int(stated.get("MODE", stated.get("SUBCASE ID", 1)))
    return Rows(analysis, number, hertz(stated.get("EIGENVALUE", np.nan)))
