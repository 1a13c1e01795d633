"""The cells of an xlsx worksheet, as lines of tab-separated text."""

import csv
import io
import warnings
import zipfile
from pathlib import Path
from typing import Any
from unicodedata import normalize

import openpyxl

from aeroloop import InputError
from aeroloop.base.errors import suggest

from .layout import Row, collect

MOST_UNPACKED_BYTES = 200_000_000


def sheet_lines(path: Path, wanted: str | None) -> tuple[list[str], list[str]]:
    """Return the lines of one sheet, and a note if the choice of that sheet was ours."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise InputError(f"it unpacks to over {MOST_UNPACKED_BYTES:,} bytes. Save as CSV.")
        # openpyxl warns about styles and extensions, which hold no data.
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {sheet.title: _rows(sheet) for sheet in _candidates(book, wanted)}
    except (InputError, OSError):
        raise
    except Exception as error:
        raise InputError(
            f"it is damaged, protected or not an xlsx workbook ({error}). Save it again as xlsx or "
            "CSV, with no password."
        ) from None
    sizes = {title: sum(len(row.filled) for row in rows) for title, rows in sheets.items()}
    title = max(sizes, key=sizes.__getitem__)
    others = [other for other, size in sizes.items() if size and other != title]
    notes = [f"Read the largest sheet, {title!r}, and not {', '.join(others)}."] if others else []
    return [_line(row.cells) for row in sheets[title]], notes


def _candidates(book: Any, wanted: str | None) -> list[Any]:
    if wanted is None:
        return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if wanted not in book.sheetnames:
        raise InputError(f"there is no sheet named {wanted!r}. {suggest(wanted, book.sheetnames)}")
    return [book[wanted]]


def _rows(sheet: Any) -> list[Row]:
    sheet.reset_dimensions()  # other programs often state them wrongly
    rows = enumerate(sheet.iter_rows(values_only=True), 1)
    return collect(Row(line, [_text(value) for value in values]) for line, values in rows)


def _text(value: object) -> str:
    text = "" if value is None else " ".join(normalize("NFC", str(value)).split())
    # A fourth decimal keeps a stored 1.234 from ever being taken for a thousand.
    return (
        text + "0" if isinstance(value, float) and text[-4:-3] == "." and "e" not in text else text
    )


def _line(cells: list[str]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerow(cells)
    return text.getvalue()
