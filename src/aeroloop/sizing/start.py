"""What a study starts from: the variables' initial values, and a table of designs."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ..arrays import Floats
from ..data.goal import Results
from ..data.space import distinct
from ..data.table import Table
from ..errors import InputError, suggest
from ..files.loading import read_table
from ..registry import Registry
from .designs import Designs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Start:
    """`designs` are to be solved first. `results` were solved elsewhere, by who knows what."""

    designs: Floats
    results: Results

    @classmethod
    def read(cls, path: Path | None, designs: Designs, registry: Registry) -> Self:
        space, goal = designs.space, designs.goal
        x, results = np.empty((0, len(space))), designs.results([], [])
        if path is not None:
            table = read_table(path, registry=registry)
            rows = numbers(table, space.names, path)
            if not np.isfinite(rows).all():
                row, column = np.argwhere(~np.isfinite(rows))[0]
                raise InputError(
                    f"{path}: design {row + 1} has no number for {space.names[column]!r}. "
                    "Fill it in, or delete the row."
                )
            _check_units(table, designs, path)
            solved = [name for name in goal.outputs if name not in space.names]
            if any(find(table, name) for name in solved):
                results = goal.assess(rows, numbers(table, goal.outputs, path))
                results = results[results.ok]
            x = x if len(results) else rows
        initial = np.array([v.initial for v in space.variables.values()], dtype=float)
        if np.isfinite(initial).any():
            middle = (space.lower + space.upper) / 2
            x = np.vstack([np.where(np.isfinite(initial), initial, middle), x])
        x = distinct(space.round(x))
        if not space.allows(x).all():
            log.warning(
                "%d starting designs break a rule and are left out.", (~space.allows(x)).sum()
            )
        return cls(x[space.allows(x)], results)


def numbers(table: Table, names: Sequence[str], path: Path) -> Floats:
    """Return the named columns. An empty cell is NaN."""
    columns = []
    for name in names:
        column = heading(table, name, path)
        try:
            columns.append(table.frame[column].to_numpy(dtype=float, na_value=np.nan))
        except (TypeError, ValueError) as error:
            raise InputError(f"{path}: column {column!r} must hold numbers ({error}).") from None
    return np.column_stack(columns)


def heading(table: Table, name: str, path: Path) -> str:
    """Return the table's spelling of a column's name, or say that it has none."""
    if found := find(table, name):
        return found
    raise InputError(f"{path} has no column {name!r}. {suggest(name, table.frame.columns)}")


def find(table: Table, name: str) -> str | None:
    if name in table.frame.columns:
        return name
    alike = [c for c in table.frame.columns if c.removeprefix("'").casefold() == name.casefold()]
    return alike[0] if len(alike) == 1 else None


def _check_units(table: Table, designs: Designs, path: Path) -> None:
    for name, variable in designs.space.variables.items():
        stated = table.units.get(heading(table, name, path), "")
        if stated and variable.unit and stated.casefold() != variable.unit.casefold():
            raise InputError(
                f"{path}: {name!r} is in {stated}, but the study has it in {variable.unit}. "
                "Convert the column."
            )
