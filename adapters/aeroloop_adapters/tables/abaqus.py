"""The field output that Abaqus/CAE reports, and what its frames are."""

import re
from pathlib import Path
from typing import Any

from aeroloop.base.errors import InputError
from aeroloop.data.nodal_results import Analysis
from aeroloop.data.table import Table
from aeroloop.io.text import read_text

REPORT = re.compile(r"Field Output reported at nodes for part: *(.*)")
LISTING = re.compile(r"\A\s*1?\s*Abaqus .* Date .* Time ", re.IGNORECASE)
FRAME = re.compile(r" *Frame: *(.*)")
VIBRATION = re.compile(r"Mode +(\d+): +Value *= *\S+ +Freq *= *(\S+).*", re.IGNORECASE)
OTHER_FRAMES: dict[Analysis, str] = {
    "buckling": r"Mode +\d+: +EigenValue *=",
    "complex": r"Mode +\d+:",
    "response": r"Increment +\d+: +Frequency *=",
    "static": r"Increment +\d+: +(Step Time|Arc Length)|Load Case",
}


def analysis_of(frame: str) -> Analysis | None:
    """None is for the base state that comes before the modes, and for any other text."""
    if VIBRATION.fullmatch(frame):
        return "vibration"
    return next((kind for kind, sign in OTHER_FRAMES.items() if re.match(sign, frame, re.I)), None)


def is_report(start: str) -> bool:
    return bool(REPORT.search(start) or LISTING.match(start))


def read_report(path: Path) -> Table:
    """Read the annotated report (.rpt) as the table that the report in CSV would be."""
    from pandas import DataFrame

    if LISTING.match(text := read_text(path)):
        raise InputError(
            "it is Abaqus's printed output, whose tables are not read. Write U and UR for all "
            "frames with Report > Field Output in Abaqus/CAE."
        )
    rows: dict[tuple[str, str, str], dict[str, Any]] = {}
    frame, part, names = "", "", list[str]()
    for line in text.split("\n"):
        cells = line.split()
        if found := FRAME.match(line):
            frame, names = found[1].strip(), []
        elif found := REPORT.search(line):
            part = found[1].strip()
        elif cells[:1] == ["Node"]:
            names = [cell for cell in cells[1:] if cell != "Label"]
        elif names and cells and cells[0].isdecimal():
            if len(cells) != len(names) + 1:
                raise InputError(
                    f"the row of node {cells[0]} is cut short or wrapped. Write the report as CSV."
                )
            key = frame, part, cells[0]
            row = rows.setdefault(key, dict(zip(("Frame", "Part", "Node"), key, strict=True)))
            row.update(zip(names, cells[1:], strict=True))
    return Table(DataFrame(rows.values()))
