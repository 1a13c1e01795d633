"""Design-point tables and logs of ANSYS Workbench.

The header holds only parameter numbers; a comment above it gives their labels and units. A log
starts a new header when parameters change, and marks the point at which an edit to the model made
all earlier rows describe another model.
"""

import re
from collections.abc import Sequence

from aeroloop import InputError

from .layout import COMMENT, SAMPLE, Block, Row, collect, split
from .numerals import is_number

NUMBER = re.compile(r"P\d+")
ENTRY = re.compile(r"\b(P\d+) - (.+?)(?=[,;\t][\s\"]*P\d+ - |$)")
INVALIDATION = "invalidated design point results"


def workbench_block(lines: Sequence[str], separator: str, keep_invalidated: bool) -> Block | None:
    """Join the file's blocks by parameter number; return None if it is not from Workbench."""
    if not any(_is_comment(line) and ENTRY.search(line.strip()) for line in lines[:SAMPLE]):
        return None
    legend: dict[str, str] = {}
    designs: list[tuple[int, dict[str, str]]] = []
    header: list[str] = []
    invalidated = 0
    comments = [Row(at, []) for at, line in enumerate(lines, 1) if _is_comment(line)]
    rows = collect(split(("" if _is_comment(line) else line for line in lines), separator))
    for row in sorted(comments + rows):
        if not row.cells:
            comment = lines[row.line - 1].strip()
            legend |= _legend(comment)
            if INVALIDATION in comment.lower() and not keep_invalidated:
                invalidated, designs = invalidated + len(designs), []
        elif any(map(NUMBER.fullmatch, row.filled)) and not any(map(is_number, row.filled)):
            header = [cell.strip() for cell in row.cells]
        elif header and any(map(is_number, row.filled)):
            designs.append((row.line, _design(row, header, legend)))
    return _joined(designs, invalidated) if header else None


def _is_comment(line: str) -> bool:
    return bool(COMMENT.match(line))


def _legend(comment: str) -> dict[str, str]:
    return {number: label.strip(' \t,;"') for number, label in ENTRY.findall(comment)}


def _design(row: Row, numbers: list[str], legend: dict[str, str]) -> dict[str, str]:
    """The row's cells by full label, so that a parameter whose unit changes is a new column."""
    if any(map(str.strip, row.cells[len(numbers) :])):
        raise InputError(f"line {row.line} has more cells than its header. Export the table again.")
    labels = [f"{number} - {legend[number]}" if number in legend else number for number in numbers]
    return dict(zip(labels, row.cells + [""] * len(labels), strict=False))


def _joined(designs: list[tuple[int, dict[str, str]]], invalidated: int) -> Block:
    if not designs:
        cause = f"only {invalidated} invalidated" if invalidated else "no"
        raise InputError(f"it holds {cause} design points. Update them and export the table again.")
    names = list(dict.fromkeys(name for _, cells in reversed(designs) for name in cells))
    rows = [Row(line, [cells.get(name, "") for name in names]) for line, cells in designs]
    notes = []
    if invalidated:
        notes.append(f"Left out {invalidated} rows that a later change to the model invalidated.")
    if partial := sum(len(cells) < len(names) for _, cells in designs):
        notes.append(f"The parameters change within the file, so {partial} rows lack some columns.")
    return Block(names, rows, [], notes)
