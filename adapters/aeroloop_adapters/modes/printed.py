"""Nastran's results as text: the F06 listing and the punch file."""

import re
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from aeroloop import InputError

from .bulk import model_of
from .results import Results
from .shapes import Shape, hertz

ROW = re.compile(r"[ 0] *(\d+) +G +(.*)")
WHOLE_ROW = re.compile(r"(E[-+]\d\d| 0\.0) *$")
ECHOED = re.compile(r" +\d+- {8}(.*)")
EIGENVALUE_ROW = re.compile(r"[ 0] *(\d+) +\d+((?: +-?\d\.\S+){5})\s*$")
HEADING = re.compile(r"(?:[A-Z] {1,3}){6}")
VECTOR = re.compile(r"R E A L +E I G E N V E C T O R +N O \. +(\d+)")
STATED = re.compile(r"(EIGENVALUE|CYCLES|SUBCASE|SUBCASE ID|MODE) *=? +([-+\d.E]+)(?!\S)")


@dataclass
class _Rows:
    """The rows of one shape, gathered across page breaks."""

    number: int
    frequency: float = np.nan
    values: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, node: str, numbers: list[str]) -> None:
        if len(numbers) != 6:
            raise InputError(f"the row of node {node} is cut short. Copy the file again.")
        self.values.extend(map(float, (node, *numbers)))

    def shape(self, mass: float = np.nan) -> Shape:
        table = np.reshape(self.values, (-1, 7))
        return Shape(self.number, table[:, 0].astype(int), table[:, 1:], self.frequency, mass)


def read_f06(path: Path) -> Results:
    listing = _Listing()
    for line in _whole_lines(path):
        listing.take(line)
    if listing.fatal and not listing.vectors:
        raise InputError(
            f"Nastran stopped with {listing.fatal}. Correct the deck and run it again."
        )
    return Results(
        [rows.shape(listing.masses.get(key[1:], np.nan)) for key, rows in listing.vectors.items()],
        [rows.shape() for rows in listing.static.values()],
        model_of(listing.echo),
        len({number for number, _ in listing.masses}),
        listing.complex,
    )


class _Listing:
    """Follows an F06 line by line. Each heading says where the rows below it belong."""

    def __init__(self) -> None:
        self.echo: list[str] = []
        self.masses: dict[tuple[int, float], float] = {}
        self.vectors: dict[tuple[float, int, float], _Rows] = {}
        self.static: dict[float, _Rows] = {}
        self.stated = {"SUBCASE": 1.0, "EIGENVALUE": np.nan}
        self.complex, self.fatal = False, ""
        self.latest: tuple[float, int, float] | None = None
        self.rows: _Rows | None = None
        self.table: Callable[[str], None] | None = None

    def take(self, line: str) -> None:
        if self.rows and (row := ROW.match(line)):
            self.rows.add(row[1], row[2].split())
        elif line.startswith("1"):
            self.rows = self.table = None
            self.stated.pop("CYCLES", None)
        elif "=" in line or "SUBCASE" in line:
            self.stated.update((key, _number(text)) for key, text in STATED.findall(line))
            self._heading(line)
        elif "FATAL MESSAGE" in line:
            self.fatal = self.fatal or line.strip(" 0*\n")
        else:
            if self.table:
                self.table(line)
            self._heading(line)

    def _heading(self, line: str) -> None:
        if "   " not in line or not HEADING.search(line):
            return
        words, subcase = line.replace(" ", ""), self.stated["SUBCASE"]
        self.rows = self.table = None
        self.complex |= "COMPLEXEIGENVECTOR" in words
        if vector := VECTOR.search(line):
            self.rows = self._vector(subcase, int(vector[1]), self.stated["EIGENVALUE"])
        elif words.strip("0\n") == "DISPLACEMENTVECTOR":
            self.rows = self.static.setdefault(subcase, _Rows(int(subcase)))
        elif "REALEIGENVALUES" in words:
            self.table = self._eigenvalue
        elif "SORTEDBULKDATAECHO" in words:
            self.table = self._card

    def _vector(self, subcase: float, number: int, eigenvalue: float) -> _Rows | None:
        key = subcase, number, eigenvalue
        # A flutter run prints each mode once more, for the aerodynamic points.
        if key in self.vectors and key != self.latest:
            self.latest = None
            return None
        self.latest = key
        frequency = self.stated.get("CYCLES", hertz(eigenvalue))
        return self.vectors.setdefault(key, _Rows(number, frequency))

    def _eigenvalue(self, line: str) -> None:
        if row := EIGENVALUE_ROW.match(line):
            eigenvalue, _, _, mass, _ = map(float, row[2].split())
            self.masses[int(row[1]), eigenvalue] = mass

    def _card(self, line: str) -> None:
        if card := ECHOED.match(line):
            self.echo.append(card[1])


def read_punch(path: Path) -> Results:
    blocks: dict[str, list[_Rows]] = {"$EIGENVECTOR": [], "$DISPLACEMENTS": []}
    results, header, rows, first = Results(), "", None, list[str]()
    for line in _whole_lines(path):
        if not line.endswith("\n") and line.strip() and len(line) < 72:
            raise InputError("the last line is cut short. Copy the file again.")
        line = line[:72]
        if line.startswith("$"):
            header = "" if line.startswith("$TITLE") else header + line.strip() + " "
            continue
        if header:
            results.complex |= "$EIGENVECTOR" in header and "$REAL OUTPUT" not in header
            rows, header = _punched(header, blocks), ""
        if rows and line.startswith("-CONT-") and first[1:2] == ["G"]:
            rows.add(first[0], first[2:] + line.split()[1:])
        first = line.split()
    if rows and first[1:2] == ["G"]:
        rows.add(first[0], first[2:])
    results.modes, results.static = ([r.shape() for r in found] for found in blocks.values())
    return results


def _punched(header: str, blocks: dict[str, list[_Rows]]) -> _Rows | None:
    """Start the shape that a header announces, unless it announces something else."""
    kind = next((name for name in blocks if name in header), None)
    if kind is None or "$REAL OUTPUT" not in header or re.search(r"\$(TIME|POINT ID)", header):
        return None
    stated = {key: _number(text) for key, text in STATED.findall(header)}
    number = int(stated.get("MODE", stated.get("SUBCASE ID", 1)))
    rows = _Rows(number, hertz(stated.get("EIGENVALUE", np.nan)))
    blocks["$EIGENVECTOR" if "EIGENVALUE" in stated else kind].append(rows)
    return rows


def _number(text: str) -> float:
    """Titles are free text, in which a keyword may be followed by anything."""
    try:
        return float(text)
    except ValueError:
        return np.nan


def _whole_lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line in file:
            if not line.endswith("\n") and ROW.match(line) and not WHOLE_ROW.search(line):
                raise InputError("the last row is cut short. Copy the file again.")
            yield line
