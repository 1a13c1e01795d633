"""Finds the table in a file: its separator, its header and the rows that hold data."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import median_low
from typing import NamedTuple

from aeroloop import InputError

from .numerals import is_number, readings, split_unit

SEPARATORS = "\t;,| "
SAMPLE = 200  # rows from which the layout is judged
MOST_COLUMNS = 5_000
MOST_CELLS = 20_000_000
COMMENT = re.compile(
    r"""\s*"?(#(?![A-Z/0]+[!?]|N/A)|%|!|//|sep=|```|(TITLE|VARIABLES) *=|ZONE [A-Z]+ *=)"""
)
TOTALS = re.compile(r"(grand |sub)?(totals?|summe?|gesamt|mean|average|mittelwert):?", re.I)
UNIT = re.compile(
    r"[\[(].*[\])]|[-%]|°.?|deg|rad|(?:[kmcMGµμ]?(?:m|g|s|N|Pa|Hz|W|J|K|t|bar)|in|ft|lbf?|[pk]si|dB)"
    r"(?:[-\d^²³*·/ ].*|m)?"
)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [text for cell in self.cells if (text := cell.strip())]


@dataclass
class Block:
    """Named columns of cells that are still text."""

    names: list[str]
    rows: list[Row]
    units: list[str]
    notes: list[str] = field(default_factory=list)


def split(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[Row]:
    """The rows that are not blank. A quoted cell may span lines."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = reader.line_num + first
    except csv.Error as error:
        raise InputError(f"line {line}: {error}. Look for a quote that is not closed.") from None


def find_separator(lines: Sequence[str]) -> str:
    """The separator that gives the largest share of numbers, in rows of one length."""
    top = list(islice((line for line in lines if line.strip() and not COMMENT.match(line)), SAMPLE))
    sample = [line[:20_000] for line in top[:1] + top[len(top) // 2 :][-30:]]

    def merit(separator: str) -> tuple[bool, float, int]:
        rows = [row for line in sample for row in split([line], separator)]
        lengths = Counter(len(row.cells) for row in rows)
        length = max(lengths, key=lambda length: (lengths[length], length), default=0)
        cells = [cell for row in rows for cell in row.filled]
        share = sum(map(is_number, cells)) / max(len(cells), 1)
        return length > 1, round(share, 1), lengths[length]

    return max(SEPARATORS, key=merit)


def text_block(lines: Sequence[str], separator: str) -> Block:
    """Read a delimited table. A comment names the columns only if nothing else does."""
    comments = [
        re.sub(r"^[\s#%!/]*(VARIABLES *=)?", "", line) if COMMENT.match(line) else ""
        for line in lines[:SAMPLE]
    ]
    spare = [row for at, text in enumerate(comments) for row in split([text], separator, at + 1)]
    rows = collect(split(("" if COMMENT.match(line) else line for line in lines), separator))
    return find_block(rows, spare, aligned=separator != " ")


def collect(rows: Iterable[Row]) -> list[Row]:
    kept, cells = [], 0
    for row in rows:
        cells += len(row.cells)
        if len(row.cells) > MOST_COLUMNS or cells > MOST_CELLS:
            raise InputError(
                f"there are over {MOST_COLUMNS:,} columns or {MOST_CELLS:,} cells. Export fewer."
            )
        kept.append(row)
    return kept


def find_block(rows: list[Row], comments: Sequence[Row] = (), aligned: bool = True) -> Block:
    """Tell titles, header, units, data and footer apart.

    Args:
        aligned: Whether an empty cell keeps its place, which it does not between spaces.
    """
    counts = [sum(map(is_number, row.filled)) for row in rows[:SAMPLE]]
    if not any(counts):
        raise InputError(
            "there are no rows of numbers. Export a table with a column for each name."
        )
    usual = median_low(count for count in [*counts[len(counts) // 2 :], max(counts)] if count)
    typical = [row for row, count in zip(rows, counts, strict=False) if count >= usual]
    numeric = {at for row in typical[-20:] for at, cell in enumerate(row.cells) if is_number(cell)}
    width = median_low(len(row.cells) for row in typical)
    top = [row for row in rows[:SAMPLE] if row.line < typical[0].line]
    header, units = _heading(top, numeric, None if aligned else width)
    if header is None:
        spare = [row for row in comments if row.line < typical[0].line and len(row.cells) == width]
        header, units = _heading(spare, numeric, width)
    if header is None:
        if top and not is_number(top[-1].filled[0]) and len(top[-1].filled) > 1:
            raise _ragged(typical[0], top[-1])
        header = Row(0, [""] * width)
    repeated = [row.cells for row in (header, units) if row]
    body = [row for row in rows if row.line > (units or header).line and row.cells not in repeated]
    block = Block(header.cells, body, units.cells if units else [])
    if not header.line:
        block.notes.append("There is no header, so the columns are named by their places.")
    _drop_remarks(block, numeric)
    _require_even(block, header, aligned)
    return block


def _heading(top: list[Row], numeric: set[int], width: int | None) -> tuple[Row | None, Row | None]:
    """The last of the rows that put most text above numbers, and a row of units below it."""

    def labels(row: Row) -> int:
        return _labels(row, numeric) if width in (None, len(row.cells)) else 0

    def states_units(row: Row) -> bool:
        return 4 * sum(bool(UNIT.fullmatch(cell)) for cell in row.filled) > 2 * len(row.filled)

    units = None
    if len(top) > 1 and states_units(top[-1]) and labels(top[-2]) >= max(labels(top[-1]), 1):
        top, units = top[:-1], top[-1]
    header = max(reversed(top), key=labels, default=None)
    if header is None or not labels(header):
        return None, None
    return header, units


def _labels(row: Row, numeric: set[int]) -> int:
    cells = [row.cells[at].strip() for at in numeric if at < len(row.cells)]
    return sum(not readings(split_unit(cell)[0]) for cell in cells)


def _drop_remarks(block: Block, numeric: set[int]) -> None:
    """Leave out rows of totals, and lines of text among or below the data."""

    def is_remark(row: Row) -> bool:
        first = next(text for cell in row.cells if (text := cell.strip()))
        if first[-1].isdigit() and first[0] in "-0123456789" and " " not in first:
            return False
        if TOTALS.fullmatch(first):
            return row.line >= block.rows[-3:][0].line
        if (
            len(numeric) > 1
            and _labels(row, numeric) == len(numeric)
            and row != block.rows[-1]
            and len(row.cells) == len(block.names)
        ):
            raise InputError(
                f"line {row.line} has text in every column of numbers, like the header of a second "
                "table. Keep one table in the file."
            )
        named = row.cells[0].strip() and 0 not in numeric and len(row.cells) == len(block.names)
        wordy = not readings(first) and not any(map(is_number, row.filled))
        return wordy and (not named or (len(row.filled) == 1 and first.count(" ") > 1))

    if remarks := {row.line for row in block.rows if is_remark(row)}:
        block.rows = [row for row in block.rows if row.line not in remarks]
        lines = ", ".join(map(str, sorted(remarks)[:10]))
        block.notes.append(f"Left out {len(remarks)} rows of totals or text (line {lines}).")


def _require_even(block: Block, header: Row, aligned: bool) -> None:
    width = len(block.names)
    for row in block.rows:
        if any(map(str.strip, row.cells[width:])) or (len(row.cells) < width and not aligned):
            raise _ragged(row, header)


def _ragged(row: Row, header: Row) -> InputError:
    return InputError(
        f"line {row.line} has {len(row.cells)} cells and the header has {len(header.cells)}. Put "
        "quotes round names and numbers that hold the separator, and write nan for an empty cell."
    )
