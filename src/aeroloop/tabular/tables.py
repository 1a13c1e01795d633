"""The forms in which users hand over a table, and the CSV that they get back."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..data.table import Table
from ..errors import InputError
from ..files.loading import read_table
from ..writing import atomic

log = logging.getLogger(__name__)

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Sourced(NamedTuple):
    """A table that has been read, and the file to name in messages about it."""

    table: Table
    path: Path


def as_table(data: Any, names: Sequence[str] | None = None, prefix: str = "x") -> Table:
    """Take a `Table`, a file, a DataFrame, a dict, or an array whose columns are `names`."""
    if isinstance(data, Sourced):
        data = data.table
    if isinstance(data, str | os.PathLike):
        data = read_table(Path(data))
    if isinstance(data, Mapping):
        data = pd.DataFrame(data, index=None if any(map(np.ndim, data.values())) else [0])
    if isinstance(data, pd.Series):
        is_row = names and len(names) > 1 and set(names) <= set(data.index)
        data = data.to_frame().T if is_row else data.to_frame(data.name or prefix)
    if not isinstance(data, Table | pd.DataFrame):
        data = _named(np.asarray(data), names, prefix)
    table = data if isinstance(data, Table) else Table(data)
    frame = table.frame.rename(columns=str)
    if not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"Two columns are named {twice!r}. Rename one.")
    for note in table.notes:
        log.info("%s", note)
    return replace(table, frame=frame, notes=())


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


def write_csv(path: Path, kind: str, frame: pd.DataFrame) -> None:
    """Write a table in which no text is a formula to a spreadsheet."""

    def inert(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell

    frame = frame.apply(lambda cells: cells if cells.dtype.kind in "biuf" else cells.map(inert))
    with atomic(path, kind) as scratch:
        frame.rename(columns=inert).to_csv(scratch, index=False, encoding="utf-8")
