"""The forms in which users hand over a table, and the CSV that they get back."""

import logging
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..base.errors import InputError
from ..data.table import Table
from .loading import read_table
from .writing import atomic

log = logging.getLogger(__name__)

SIGNED_NUMBER = r"[-+](-*|inf|nan|[\d.][\d.,' ]*([ed][-+]?\d+)? ?[%°a-z]*)"
# These search many cells at once, each of which stands between two NULs.
FORMULA = re.compile(rf"\0(?=[-=+@\t\r])(?!{SIGNED_NUMBER}\0)", re.IGNORECASE)
IDENTIFIER = re.compile(r"\0(0\d+|\d{16,})\0")  # digits that a number would not keep


class Sourced(NamedTuple):
    """A table that has been read, and the file to name in messages about it."""

    table: Table
    path: Path


def as_table(data: Any, names: Sequence[str] | None = None, prefix: str = "x") -> Table:
    """Take a `Table`, a file, a DataFrame, dicts, or an array whose columns are `names`."""
    if isinstance(data, Sourced):
        data = data.table
    if isinstance(data, str | os.PathLike):
        data = read_table(Path(data))
    try:
        table = data if isinstance(data, Table) else Table(_frame(data, names, prefix))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"This is no table ({error}). Give every row the same columns.") from None
    frame = table.frame.rename(columns=str)
    if not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"Two columns are named {twice!r}. Rename one.")
    for note in table.notes:
        log.warning("%s", note)
    return replace(table, frame=frame, notes=())


def _frame(data: Any, names: Sequence[str] | None, prefix: str) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, Mapping):
        return pd.DataFrame(data, index=None if any(map(np.ndim, data.values())) else [0])
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        return pd.DataFrame(list(data))
    if isinstance(data, pd.Series):
        is_row = names and len(names) > 1 and set(names) <= set(map(str, data.index))
        label = prefix if data.name is None else data.name
        return data.to_frame().T if is_row else data.to_frame(label)
    return _named(np.asarray(data), names, prefix)


def _named(array: Any, names: Sequence[str] | None, prefix: str) -> pd.DataFrame:
    if array.ndim == 1:
        array = array[None] if names and len(names) > 1 else array[:, None]
    if array.ndim != 2 or (names and array.shape[1] != len(names)):
        wanted = f"{len(names)} columns ({', '.join(names)})" if names else "a column for each name"
        raise InputError(
            f"The array has shape {array.shape}. Give a row for each design, with {wanted}."
        )
    return pd.DataFrame(array, columns=names or [f"{prefix}{n + 1}" for n in range(array.shape[1])])


@contextmanager
def naming(data: Any) -> Iterator[None]:
    """Begin the message of any `InputError` with the file that `data` names."""
    try:
        yield
    except InputError as error:
        where = data.path if isinstance(data, Sourced) else data
        where = where if isinstance(where, str | os.PathLike) else "table"
        raise InputError(f"{where}: {error}") from None


def free_name(name: str, taken: Collection[str]) -> str:
    """`name`, or if that is taken the first of ``name_2``, ``name_3``... that is not."""
    numbered = (f"{name}_{number}" for number in count(2))
    return next(other for other in numbered if other not in taken) if name in taken else name


def beside(table: Table, predicted: pd.DataFrame, *, as_written: bool = False) -> pd.DataFrame:
    """The table's columns and then the predicted ones, before which a namesake gives way.

    Args:
        as_written: Whether to copy the file's own headers and text in place of what they mean.
    """
    copied: dict[str, Any] = {}
    for name, cells in table.frame.items():
        header = name
        if written := table.written.get(name):
            text = pd.Series(written.cells, index=cells.index, dtype=object)
            cells = text if as_written or _any_is(IDENTIFIER, written.cells) else cells
            header = written.header if as_written else name
        if name in predicted or header in predicted:
            header = free_name(f"{name}_given", [*table.frame, *predicted, *copied])
            header += f" [{table.units[name]}]" if as_written and name in table.units else ""
        copied[free_name(header, copied)] = cells
    return pd.concat([pd.DataFrame(copied), predicted], axis=1)


def write_csv(path: Path, kind: str, frame: pd.DataFrame) -> None:
    """Write a table in which no text is a formula to a spreadsheet."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and _any_is(FORMULA, [cell]) else cell

    def guarded(cells: pd.Series) -> pd.Series:
        risky = cells.dtype.kind not in "biuf" and _any_is(FORMULA, map(str, cells.tolist()))
        return cells.map(inert) if risky else cells

    frame = frame.apply(guarded)
    with atomic(path, kind) as scratch:
        frame.rename(columns=inert).to_csv(scratch, index=False, encoding="utf-8")


def _any_is(pattern: re.Pattern[str], cells: Iterable[str]) -> bool:
    return bool(pattern.search("\0".join(["", *cells, ""])))
