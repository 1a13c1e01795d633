"""The F06 listing of Nastran or MYSTRAN."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from aeroloop.base.errors import InputError
from aeroloop.data.nodal_results import Analysis, NodalResults, hertz

from .analyses import STATEMENT, TRANSIENT, eigenproblem
from .bulk import Line, cards
from .grids import NODE_CARDS, nodes_of
from .printed import Rows, facts_in

# After the node, Nastran prints its type and MYSTRAN the system of its results.
ROW = re.compile(r"[ 0] *(\d+) +(?:G|\d+) +(-?\d\..*)")
WHOLE_ROW = re.compile(r"(E[-+]\d\d| 0\.0) *$")
ECHOED = re.compile(r" +\d+- {8}(.*)")
EIGENVALUE_ROW = re.compile(r"[ 0] *(\d+) +\d+((?: +-?\d\.\S+){5})\s*$")
HEADING = re.compile(r"(?:[A-Z] {1,3}){6}")
VECTOR = re.compile(r"R E A L +E I G E N V E C T O R +N O \. +(\d+)")
FATAL = re.compile(r"FATAL MESSAGE|^ \*ERROR +\d")


def read_f06(path: Path) -> NodalResults:
    listing = _F06(path)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for listing.line_number, line in enumerate(file, 1):
            if not line.endswith("\n") and ROW.match(line) and not WHOLE_ROW.search(line):
                raise InputError("the last row is cut short. Copy the file again.")
            listing.take(line)
    if listing.fatal and not listing.vectors:
        raise InputError(
            f"the run stopped with {listing.fatal}. Correct the deck and run it again."
        )
    results = listing.results
    results.nodes = nodes_of(cards(listing.echo, NODE_CARDS))
    results.eigenvalues = len({number for number, _ in listing.masses})
    for key, rows in listing.vectors.items():
        results.add(rows.analysis, rows.shape(listing.masses.get(key[1:], np.nan)))
    for rows in listing.static.values():
        results.add("static", rows.shape())
    return results


class _F06:
    """Follows an F06 line by line. Each heading says where the rows below it belong."""

    def __init__(self, path: Path) -> None:
        self.path, self.line_number = path, 0
        self.results = NodalResults()
        self.control, self.fatal = "", ""
        self.echo: list[Line] = []
        self.eigenvalues: dict[int, float] = {}
        self.masses: dict[tuple[int, float], float] = {}
        self.vectors: dict[tuple[float, int, float], Rows] = {}
        self.static: dict[tuple[float, float], Rows] = {}
        self.stated = {"SUBCASE": 1.0, "EIGENVALUE": np.nan}
        self.latest: tuple[float, int, float] | None = None
        self.rows: Rows | None = None
        self.table: Callable[[str], None] | None = None

    def take(self, line: str) -> None:
        if self.rows and (row := ROW.match(line)):
            self.rows.add(row[1], row[2].split())
        elif line.startswith("1"):
            self.rows = self.table = None
            self.stated = {key: self.stated[key] for key in ("SUBCASE", "EIGENVALUE")}
        elif STATEMENT.match(line):
            self.control += line
        elif "=" in line or "SUBCASE" in line or "OUTPUT FOR" in line:
            self.stated.update(facts_in(line))
            self._heading(line)
        elif "*" in line and FATAL.search(line):
            self.fatal = self.fatal or line.strip(" *\n").lstrip("0* ").rstrip(".")
        else:
            if self.table:
                self.table(line)
            self._heading(line)

    def _heading(self, line: str) -> None:
        if "   " not in line or not HEADING.search(line):
            return
        words, subcase = line.replace(" ", "").strip("0\n"), self.stated["SUBCASE"]
        self.rows = self.table = None
        if vector := VECTOR.search(line):
            cycles = self.stated.get("CYCLES", self.stated.get("CYCLIC FREQUENCY"))
            self.rows = self._vector(int(vector[1]), self.stated["EIGENVALUE"], cycles)
        elif words == "EIGENVECTOR":
            # MYSTRAN states the frequency in its table alone, which has none for buckling.
            number = int(self.stated.get("FOR EIGENVECTOR", 0))
            eigenvalue = self.eigenvalues.get(number, np.nan)
            cycles = hertz(eigenvalue) if number in self.eigenvalues else None
            self.rows = self._vector(number, eigenvalue, cycles)
        elif "COMPLEXEIGENVECTOR" in words:
            self.results.add("complex")
        elif words.endswith(("DISPLACEMENTVECTOR", "DISPLACEMENTS")):
            if words.startswith("DISPLACEMENT") and not TRANSIENT.search(self.control):
                step = subcase, self.stated.get("TIME", 0)
                self.rows = self.static.setdefault(step, Rows("static", int(subcase)))
            else:
                self.results.add("response")
        elif "REALEIGENVALUES" in words:
            self.table = self._eigenvalue
        elif "SORTEDBULKDATAECHO" in words:
            self.table = self._card

    def _vector(self, number: int, eigenvalue: float, cycles: float | None) -> Rows | None:
        key = self.stated["SUBCASE"], number, eigenvalue
        # A flutter run prints each mode once more, for the aerodynamic points.
        if key in self.vectors and key != self.latest:
            self.latest = None
            return None
        self.latest = key
        frequency = hertz(eigenvalue) if cycles is None else cycles
        return self.vectors.setdefault(key, Rows(self._analysis(cycles), number, frequency))

    def _analysis(self, cycles: float | None) -> Analysis:
        """A buckling shape is printed as a mode is, but with no frequency above it."""
        stated = eigenproblem(self.control)
        if cycles is None:
            return stated or "buckling"
        mixed = "ANAL" in self.control.upper()  # Each subcase has an analysis of its own.
        return "vibration" if mixed else stated or "vibration"

    def _eigenvalue(self, line: str) -> None:
        if row := EIGENVALUE_ROW.match(line):
            eigenvalue, _, _, mass, _ = map(float, row[2].split())
            self.eigenvalues[int(row[1])] = eigenvalue
            self.masses[int(row[1]), eigenvalue] = mass
            if eigenproblem(self.control) == "buckling":
                self.results.add("buckling")

    def _card(self, line: str) -> None:
        if card := ECHOED.match(line):
            self.echo.append(Line(card[1], self.path, self.line_number))
