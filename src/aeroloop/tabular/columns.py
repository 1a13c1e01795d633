"""Finds a model's columns in a table, and turns them into the numbers that a surrogate takes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats
from ..data.table import Table
from ..errors import InputError, suggest

MOST_CATEGORIES = 30
MARGIN = 0.05  # of the trained range, since samples never quite reach their bounds


@dataclass(frozen=True)
class Column:
    """One input or output.

    Attributes:
        name: As the user gave it.
        heading: What the training table called it.
        span: The least and greatest number seen in training.
        categories: For an input of text, such as a material, the words seen in training.
    """

    name: str
    heading: str
    unit: str = ""
    span: Sequence[float] = ()
    categories: Sequence[str] = ()

    @classmethod
    def of(cls, table: Table, name: str, *, allow_text: bool = False) -> Self:
        heading = find(table, name)
        column = cls(name, heading, table.units.get(heading, ""))
        cells = table.frame[heading].dropna()
        if not allow_text or pd.to_numeric(cells, errors="coerce").notna().mean() >= 0.5:
            return column
        categories = sorted(set(map(_plain, cells)))
        if not 0 < len(categories) <= MOST_CATEGORIES:
            raise InputError(
                f"{name!r} holds {len(categories)} different texts. An input takes numbers, or up "
                f"to {MOST_CATEGORIES} categories: leave it out."
            )
        return replace(column, categories=categories)

    def encode(self, table: Table) -> Floats:
        """One column of numbers, or one of 0 and 1 for each category. An empty cell gives NaN."""
        heading = find(table, self.name, self.heading)
        cells, unit = table.frame[heading], table.units.get(heading, "")
        if unit and self.unit and unit != self.unit:
            raise InputError(
                f"{heading!r} is in {unit}, and the model takes {self.unit}. Convert it."
            )
        if self.categories:
            words = np.array([_plain(cell) for cell in cells], dtype=object)
            numbers = (words[:, None] == np.array(self.categories, dtype=object)).astype(float)
            understood = numbers.any(axis=1)
            remedy = f"The model knows: {', '.join(self.categories)}."
        else:
            numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)[
                :, None
            ]
            understood = ~np.isnan(numbers[:, 0])
            remedy = "Write a plain number, or leave the cell empty."
        if (strange := cells.notna().to_numpy() & ~understood).any():
            row = int(strange.argmax())
            raise InputError(f"row {row + 1} of {heading!r} holds {cells.iloc[row]!r}. {remedy}")
        return np.where(understood[:, None], numbers, np.nan)

    def trained_on(self, table: Table) -> Self:
        if self.categories:
            return replace(self, categories=sorted(set(map(_plain, table.frame[self.heading]))))
        numbers = self.encode(table)
        return replace(self, span=[float(numbers.min()), float(numbers.max())])

    def outside(self, numbers: Floats) -> Bools:
        """Which rows of the encoded column lie beyond what was trained on."""
        low, high = self.span or (0.0, 1.0)
        slack = MARGIN * (high - low) + 1e-9 * abs(high)
        beyond: Bools = (numbers[:, 0] < low - slack) | (numbers[:, 0] > high + slack)
        return beyond


def find(table: Table, *names: str) -> str:
    """The column that one of `names` means, by heading or alias, in any case or spacing."""
    known = {**table.aliases, **{heading: heading for heading in table.frame.columns}}
    for spelling in (str, _plain):
        for name in names:
            found = {heading for key, heading in known.items() if spelling(key) == spelling(name)}
            if len(found) == 1:
                return str(found.pop())
    raise InputError(f"there is no column {names[0]!r}. {suggest(names[0], table.frame.columns)}")


def choose(
    table: Table, inputs: Sequence[str] | None, outputs: Sequence[str] | None
) -> tuple[list[Column], list[Column]]:
    """Resolve inputs and outputs. Either one defaults to the other named columns of numbers."""
    if not inputs and not outputs:
        raise InputError(
            "nothing marks a column as an input or a result. Name them with --inputs and "
            f"--outputs. The columns are: {', '.join(table.frame.columns)}."
        )
    named = [find(table, name) for name in [*(inputs or ()), *(outputs or ())]]
    if twice := [heading for heading in named if named.count(heading) > 1]:
        raise InputError(f"{twice[0]!r} is named twice. Give each column once, as input or output.")
    rest = [heading for heading in table.frame.columns if heading not in named]
    numeric = [
        h for h in rest if pd.to_numeric(table.frame[h], errors="coerce").notna().mean() >= 0.5
    ]
    numeric = [heading for heading in numeric if not _numbers_the_rows(table.frame[heading])]
    if not (inputs and outputs) and not numeric:
        raise InputError("no other column holds numbers. Name both --inputs and --outputs.")
    return (
        [Column.of(table, name, allow_text=True) for name in inputs or numeric],
        [Column.of(table, name) for name in outputs or numeric],
    )


def _numbers_the_rows(cells: pd.Series) -> bool:
    label = re.fullmatch(
        r"column_1|unnamed: 0|id|index|row|run|case|call|design|no\.?|#", _plain(cells.name)
    )
    return bool(label) and cells.is_monotonic_increasing and cells.is_unique


def _plain(text: object) -> str:
    return " ".join(str(text).replace("_", " ").split()).casefold()
