"""The data source for tables."""

import io
import re
import zipfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from aeroloop import InputError, Table
from aeroloop.data.table import Written
from aeroloop.io.text import decode

from . import TableSettings
from .columns import as_table
from .layout import COMMENT, MOST_CELLS, Block, find_separator, require_few_cells, text_block
from .numerals import is_number
from .tecplot_table import tecplot_block
from .workbench import workbench_block

# A file that claims to be a table is told why it is none.
CLAIMS = {".csv", ".tsv", ".tab", ".txt", ".dat", ".prn", ".out"}
WORKBOOKS = {".xlsx", ".xlsm"}
OTHER_SPREADSHEETS = {".xls", ".xlsb", ".ods", ".numbers"}
MOST_BYTES = 200_000_000
OPENING = 2**18  # bytes from which a file is judged
# No Western word has three such letters in a row. Another alphabet read as Western has no others.
GARBLED = re.compile("[\xa1-\xffŒœŠšŸŽžƒ]{3}")


class TableSource:
    def __init__(self, settings: TableSettings) -> None:
        self.settings = settings

    def recognises(self, path: Path) -> bool:
        if not path.is_file():
            return False
        claims = path.suffix.lower() in CLAIMS | WORKBOOKS | OTHER_SPREADSHEETS
        return claims or _is_workbook(path) or _holds_rows(path)

    def read(self, paths: Sequence[Path]) -> Table:
        """Read tables with the same columns, one below the other."""
        tables = []
        for path in paths:
            try:
                tables.append(self._read_one(path))
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
            _require_alike(tables[0], tables[-1], paths[0], path)
        return Table(
            pd.concat([table.frame for table in tables], ignore_index=True),
            {name: unit for table in tables for name, unit in table.units.items()},
            [note for table in tables for note in table.notes],
            tables[0].aliases,
            {
                name: Written(header, [c for table in tables for c in table.written[name].cells])
                for name, (header, _) in tables[0].written.items()
            },
        )

    def _read_one(self, path: Path) -> Table:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"it is over {MOST_BYTES:,} bytes. Export fewer rows or columns.")
        suffix = path.suffix.lower()
        if _is_workbook(path) or (suffix in WORKBOOKS and not _holds_rows(path)):
            from .workbook import sheet_lines

            sheet = self.settings.sheet
            lines, notes = sheet_lines(path, None if sheet is None else str(sheet))
            block = self._block(lines, "\t")
            block.notes[:0] = notes
        elif suffix in OTHER_SPREADSHEETS and not _holds_rows(path):
            raise InputError(f"{path.suffix} spreadsheets are not read. Save it as xlsx or CSV.")
        else:
            _require_small(path)
            text, encoding = decode(path.read_bytes())
            lines = _lines(text)
            block = self._block(lines, find_separator(lines))
            if not encoding.startswith("utf"):
                _check_western(block)
        return as_table(block, self.settings.decimal)

    def _block(self, lines: Sequence[str], separator: str) -> Block:
        block = workbench_block(lines, separator, self.settings.invalidated)
        return block or tecplot_block(lines) or text_block(lines, separator)


def _is_workbook(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError):
        return False


def _opening(path: Path) -> list[str]:
    """The first whole lines, or none if the file is not text."""
    with path.open("rb") as file:
        data = file.read(OPENING)
    try:
        lines = _lines(decode(data).text)
    except InputError:
        return []
    return lines[:-1] if len(data) == OPENING else lines


def _lines(text: str) -> list[str]:
    if "\0" in text:
        raise InputError("it is not text in UTF-8 or a Western encoding. Save it as UTF-8 CSV.")
    return io.StringIO(normalize("NFC", text).rstrip("\x1a"), newline=None).readlines()


def _holds_rows(path: Path) -> bool:
    """Whether most of the file's opening is a table, and a good part of that is numbers."""
    lines = _opening(path)
    try:
        block = tecplot_block(lines) or text_block(lines, find_separator(lines))
    except InputError:
        return False
    cells = [cell for row in block.rows[-20:] for cell in row.filled]
    used = sum(1 for line in lines if line.strip() and not COMMENT.match(line))
    tabular = len(block.names) > 1 and 2 * len(block.rows) >= used and "=" not in cells
    return tabular and 3 * sum(map(is_number, cells)) >= len(cells)


def _require_small(path: Path) -> None:
    """Count a large file's cells before any of them is held in memory."""
    if path.stat().st_size <= MOST_CELLS:
        return
    separator, cells = find_separator(_opening(path)).encode(), 0
    with path.open("rb") as file:
        for part in iter(partial(file.read, 2**20), b""):
            if separator == b" ":
                cells += len(part.replace(b"\0", b"").split()) - 1
            else:
                cells += part.count(separator) + part.count(b"\n")
            require_few_cells(cells)


def _check_western(block: Block) -> None:
    """A file that is not Unicode does not say which alphabet it is in."""
    names = [name for name in [*block.names, *block.units] if not name.isascii()]
    if garbled := next(filter(GARBLED.search, names), None):
        raise InputError(
            f"it is neither Unicode nor Western text, so a name reads as {garbled!r}. Save it as "
            "UTF-8 CSV."
        )
    block.notes.append(
        "It is not Unicode and was read as Western text. If letters look wrong"
        + (f" in {', '.join(names[:5])}" if names else "")
        + ", save it as UTF-8."
    )


def _require_alike(first: Table, other: Table, first_path: Path, other_path: Path) -> None:
    differing = set(first.frame.columns) ^ set(other.frame.columns)
    differing |= {name for name, unit in other.units.items() if first.units.get(name, unit) != unit}
    if differing:
        raise InputError(
            f"{first_path} and {other_path} differ in the column or unit of "
            f"{', '.join(sorted(differing))}. Give tables with the same columns."
        )
