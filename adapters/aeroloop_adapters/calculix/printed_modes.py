"""Modes from CalculiX's .dat file, as *NODE PRINT writes them."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from aeroloop.base.errors import InputError
from aeroloop.data.nodal_results import Analysis, NodalResults, Shape

SPACED = re.compile(r" *(?:[A-Z] {1,4}){4}")
DISPLACEMENTS = re.compile(r" displacements \(.*\) for set (\S+) and time +(\S+)")
WHOLE_NUMBER = re.compile(r"(-?\d\.\d+)E?([-+]\d{2,3})")  # Fortran drops the E before three digits.
EIGENPROBLEMS: dict[str, Analysis] = {
    "EIGENVALUEOUTPUT": "vibration",
    "BUCKLINGFACTOROUTPUT": "buckling",
}


@dataclass
class _Mode:
    """The rows that are printed under one mode's heading, by node set and time."""

    number: int
    frequency: float
    tables: dict[tuple[str, ...], dict[int, list[float]]] = field(default_factory=dict)

    def shape(self) -> Shape:
        rows = {node: row for table in self.tables.values() for node, row in table.items()}
        # CalculiX scales every mode to unit generalised mass.
        return Shape(self.number, np.array([*rows]), np.array([*rows.values()]), self.frequency, 1)


def read_printed_modes(path: Path) -> NodalResults:
    listing = _Listing()
    with path.open(encoding="utf-8", errors="replace") as file:
        for line in filter(str.strip, file):
            listing.take(line)
    listing.results.add("vibration", *(mode.shape() for mode in listing.modes if mode.tables))
    return listing.results


class _Listing:
    def __init__(self) -> None:
        self.results = NodalResults()
        self.modes: list[_Mode] = []
        self.analysis: Analysis = "static"
        self.heading = ""
        self.frequencies: dict[int, float] = {}
        self.first: _Mode | None = None
        self.mode: _Mode | None = None
        self.rows: dict[int, list[float]] | None = None

    def take(self, line: str) -> None:
        cells = line.split()
        if not cells[0].isdecimal():
            self.rows = None
            if SPACED.match(line):
                self._start_section("".join(cells))
            elif found := DISPLACEMENTS.match(line):
                self._start_table(found.groups())
        elif self.rows is not None:
            self.rows[int(cells[0])] = _values(cells)
        elif self.heading == "EIGENVALUEOUTPUT" and len(cells) == 5:
            self.frequencies[int(cells[0])] = float(cells[3])
            self.results.eigenvalues += 1
        elif self.heading == "EIGENVALUEOUTPUT":
            self.analysis = "complex"  # The table of a damped or cyclic model has other columns.

    def _start_section(self, heading: str) -> None:
        self.heading, self.mode = heading, None
        if heading in EIGENPROBLEMS:
            self.analysis, self.frequencies, self.first = EIGENPROBLEMS[heading], {}, None
        elif heading in ("REALPART", "IMAGINARYPART"):
            self.analysis = "complex"
        elif heading.startswith("PARTICIPATIONFACTORSFORFREQUENCY"):
            self.analysis = "response"
        elif heading.startswith("STEP"):
            self.analysis = "static"
        elif heading.startswith("EIGENVALUENUMBER") and self.analysis == "vibration":
            number = int(heading.removeprefix("EIGENVALUENUMBER"))
            self.mode = _Mode(number, self.frequencies[number])
            self.first = self.first or self.mode
            self.modes.append(self.mode)

    def _start_table(self, key: tuple[str, ...]) -> None:
        """The next step's tables follow the last mode's with no heading, but differ from them."""
        if self.mode and self.first and key not in self.mode.tables:
            times = {time for _, time in self.first.tables} or {key[1]}
            if key in self.first.tables or (self.mode is self.first and key[1] in times):
                self.rows = self.mode.tables[key] = {}
                return
        self.results.add("static" if self.analysis == "vibration" else self.analysis)


def _values(cells: list[str]) -> list[float]:
    if cells[-1] == "L":
        raise InputError(
            f"node {cells[0]} is printed in the local axes of a *TRANSFORM. Run again with "
            "GLOBAL=YES on *NODE PRINT, or give the .frd file."
        )
    numbers = [WHOLE_NUMBER.fullmatch(cell) for cell in cells[1:]]
    if len(numbers) not in (3, 6) or not all(numbers):
        raise InputError(f"the row of node {cells[0]} is cut short. Copy the file again.")
    return [float(f"{number[1]}E{number[2]}") for number in numbers if number]
