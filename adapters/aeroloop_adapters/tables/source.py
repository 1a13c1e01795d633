"""The data source for tables."""

import io
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from aeroloop import InputError, Table
from aeroloop.files.text import read_text

from . import TableSettings
from .columns import as_table
from .layout import find_separator, text_block
from .workbench import workbench_block

TEXT = {".csv", ".tsv", ".tab", ".txt", ".dat", ".prn", ".out"}
WORKBOOKS = {".xlsx", ".xlsm"}
OTHER_SPREADSHEETS = {".xls", ".xlsb", ".ods", ".numbers"}
MOST_BYTES = 200_000_000


class TableSource:
    def __init__(self, settings: TableSettings) -> None:
        self.settings = settings

    def recognises(self, path: Path) -> bool:
        return path.is_file() and path.suffix.lower() in TEXT | WORKBOOKS | OTHER_SPREADSHEETS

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
        )

    def _read_one(self, path: Path) -> Table:
        if path.suffix.lower() in OTHER_SPREADSHEETS:
            raise InputError(f"{path.suffix} spreadsheets are not read. Save it as xlsx or CSV.")
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"it is over {MOST_BYTES:,} bytes. Export fewer rows or columns.")
        if path.suffix.lower() in WORKBOOKS:
            from .workbook import sheet_lines

            sheet = self.settings.sheet
            lines, notes = sheet_lines(path, None if sheet is None else str(sheet))
            separator = "\t"
        else:
            lines, notes = _text_lines(path), []
            separator = find_separator(lines)
        block = workbench_block(lines, separator, self.settings.invalidated)
        block = block or text_block(lines, separator)
        block.notes += notes
        return as_table(block, self.settings.decimal)


def _text_lines(path: Path) -> list[str]:
    text = read_text(path)
    if "\0" in text:
        raise InputError("it is not text in UTF-8 or a Western encoding. Save it as UTF-8 CSV.")
    return io.StringIO(normalize("NFC", text).rstrip("\x1a"), newline=None).readlines()


def _require_alike(first: Table, other: Table, first_path: Path, other_path: Path) -> None:
    differing = set(first.frame.columns) ^ set(other.frame.columns)
    differing |= {name for name, unit in other.units.items() if first.units.get(name, unit) != unit}
    if differing:
        raise InputError(
            f"{first_path} and {other_path} differ in the column or unit of "
            f"{', '.join(sorted(differing))}. Give tables with the same columns."
        )
