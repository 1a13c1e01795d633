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
from aeroloop.data.units import is_unit, split_header

from .numerals import is_number, readings, split_unit
from .summaries import LABEL, named_summaries

SEPARATORS = "\t;,| "
SAMPLE = 200  # rows from which the layout is judged
MOST_COLUMNS = 5_000
MOST_CELLS = 20_000_000
COMMENT = re.compile(
    r"""\s*"?(#(?![A-Z/0]+[!?]|N/A)|%|!|//|sep=|```|(?i:(title|variables) *=|zone +[a-z]+ *=))"""
)
# Fixed columns leave no room before a minus sign.
DECIMAL = r"\d*\.\d+(?:[eEdD][-+]?\d+)?"
GLUED = re.compile(rf"(?<!\S)[-+]?(?:\d+|{DECIMAL})(?:-{DECIMAL})+(?!\S)")
MAY_BE_GLUED = re.compile(r"-(?<=\d-)")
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
    separator: str = ","

    def note_left_out(self, what: str, lines: Iterable[int]) -> None:
        if ordered := sorted(lines):
            listed = ", ".join(map(str, ordered[:10])) + ", ..." * (len(ordered) > 10)
            self.notes.append(f"Left out {what}: {len(ordered)} (line {listed}).")


def split(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[Row]:
    """The rows that are not blank. A quoted cell may span lines."""
    if separator == " ":
        lines = map(_spaced, lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = first
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, _with_units(cells) if separator == " " else cells)
            line = reader.line_num + first
    except csv.Error as error:
        raise InputError(f"line {line}: {error}. Look for a quote that is not closed.") from None


def _spaced(line: str) -> str:
    line = line.replace("\t", " ").strip()
    if MAY_BE_GLUED.search(line):
        return GLUED.sub(lambda run: re.sub(r"(?<=\d)-", " -", run[0]), line)
    return line


def _with_units(cells: list[str]) -> list[str]:
    """Join ``skin`` and ``[mm]`` again, which a space has parted."""
    if cells[0][:1] in "-0123456789[(":
        return cells
    joined = cells[:1]
    for cell in cells[1:]:
        header = f"{joined[-1]} {cell}"
        if (
            cell[:1] in ("[", "(")
            and joined[-1][-1:] not in "])"
            and split_header(header)[0] != header
        ):
            joined[-1] = header
        else:
            joined.append(cell)
    return joined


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
        re.sub(r"^[\s#%!/]*(?i:variables *=)?", "", line) if COMMENT.match(line) else ""
        for line in lines[:SAMPLE]
    ]
    spare = [row for at, text in enumerate(comments) for row in split([text], separator, at + 1)]
    rows = collect(split(("" if COMMENT.match(line) else line for line in lines), separator))
    block = find_block(rows, spare, aligned=separator != " ")
    block.separator = separator
    # A design may be named "#2" or "% thinner", and nothing tells it from a row commented out.
    marked = [at for at, line in enumerate(lines, 1) if at > rows[0].line and COMMENT.match(line)]
    parted = {at: lines[at - 1].split(separator.strip() or None) for at in marked}
    block.note_left_out(
        "rows that begin like comments (#, %, !)",
        (at for at, cells in parted.items() if any(is_number(cell.strip()) for cell in cells[1:])),
    )
    return block


def require_few_cells(count: int) -> None:
    if count > MOST_CELLS:
        raise InputError(f"there are over {MOST_CELLS:,} cells. Export fewer rows or columns.")


def collect(rows: Iterable[Row]) -> list[Row]:
    kept, cells = [], 0
    for row in rows:
        cells += len(row.cells)
        require_few_cells(cells)
        if len(row.cells) > MOST_COLUMNS:
            raise InputError(f"there are over {MOST_COLUMNS:,} columns. Export fewer.")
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
    spare = [row for row in comments if row.line < typical[0].line and len(row.cells) == width]
    if header is None:
        header, units = _heading(spare, numeric, width)
    elif units is None:
        units = next((row for row in spare if row.line > header.line and _states_units(row)), None)
    if header and units and not aligned and len(units.cells) != width:
        raise _ragged(units, header)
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
    titles = [row.line for row in top if row.line < header.line]
    block.note_left_out("lines above the header", titles)
    if not block.rows:
        raise InputError("there are no rows of numbers below the header. Export the table again.")
    require_even(block, header, aligned)
    return block


def _heading(top: list[Row], numeric: set[int], width: int | None) -> tuple[Row | None, Row | None]:
    """The last of the rows that put most text above numbers, and a row of units below it."""

    def labels(row: Row) -> int:
        return _labels(row, numeric) if width in (None, len(row.cells)) else 0

    units = None
    if len(top) > 1 and _states_units(top[-1]) and labels(top[-2]) >= max(labels(top[-1]), 1):
        # Names such as t, h and m may stand under titles of groups, which unlike names repeat.
        above, below = (len(set(row.filled)) == len(row.filled) for row in top[-2:])
        if above or not below or any(len(cell) > 1 for cell in top[-1].filled):
            top, units = top[:-1], top[-1]
    header = max(reversed(top), key=labels, default=None)
    if header is None or not labels(header):
        return None, None
    return header, units


def _states_units(row: Row) -> bool:
    """One letter may as well be a name, and a dash a failed solve, so these count for less."""
    words = [cell for cell in row.filled if not readings(cell)]
    units = [cell for cell in words if UNIT.fullmatch(cell) or is_unit(cell)]
    if not units or any(is_number(cell) and cell != "1" for cell in row.filled):
        return set(row.filled) == {"-"}
    return 2 * len(units) > len(words) or 3 * sum(len(cell) > 1 for cell in units) >= len(words)


def _labels(row: Row, numeric: set[int]) -> int:
    cells = [row.cells[at].strip() for at in numeric if at < len(row.cells)]
    return sum(not readings(split_unit(cell)[0]) for cell in cells)


def _drop_remarks(block: Block, numeric: set[int]) -> None:
    """Leave out summaries, and lines of text among or below the data."""
    labels = {}
    for at, row in enumerate(block.rows):
        first = next(text for cell in row.cells if (text := cell.strip()))
        if not (first[-1].isdigit() and first[0] in "-0123456789" and " " not in first):
            labels[at] = first

    def is_remark(row: Row, first: str) -> bool:
        if LABEL.fullmatch(first) and [cell.strip() for cell in row.cells].index(first) in numeric:
            return True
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

    remarks = named_summaries(labels, len(block.rows))
    remarks |= {at for at in labels.keys() - remarks if is_remark(block.rows[at], labels[at])}
    block.note_left_out("rows of summaries or text", (block.rows[at].line for at in remarks))
    block.rows = [row for at, row in enumerate(block.rows) if at not in remarks]


def require_even(block: Block, header: Row, aligned: bool) -> None:
    width = len(block.names)
    for row in block.rows:
        if any(map(str.strip, row.cells[width:])) or (len(row.cells) < width and not aligned):
            raise _ragged(row, header)


def _ragged(row: Row, header: Row) -> InputError:
    return InputError(
        f"line {row.line} has {len(row.cells)} cells and the header has {len(header.cells)}. Put "
        "quotes round names and numbers that hold the separator, and write nan for an empty cell."
    )
