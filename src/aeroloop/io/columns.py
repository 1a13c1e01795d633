"""Finds a model's columns in a table, and turns them into the numbers that a surrogate takes."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ..base.arrays import Bools, Floats
from ..base.errors import InputError, suggest
from ..data.table import Table
from ..data.units import ratio, split_header

log = logging.getLogger(__name__)

MOST_CATEGORIES = 30
COUNTED = "run|case|call|design|eval(uation)?|sample|trial|point|dp|job|experiment|test|versuch|row"
COUNTER = re.compile(
    rf"column 1|unnamed: 0|idx|index|{COUNTED}|(.*\W|{COUNTED}|)(id|no\.?|nr\.?|#)"
    rf"|({COUNTED}) ?(number|num|index)"
)
ROWS_THAT_SHOW_A_COUNTER = 10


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
        column = cls(name, heading, split_header(name)[1] or _unit(table, heading))
        cells = table.frame[heading].dropna()
        if not allow_text or not _is_text(cells):
            return column
        categories = sorted(set(map(_plain, cells)))
        if not 0 < len(categories) <= MOST_CATEGORIES:
            raise InputError(
                f"{name!r} holds {len(categories)} different texts. An input takes numbers, or up "
                f"to {MOST_CATEGORIES} categories: leave it out."
            )
        return replace(column, categories=categories)

    def encode(self, table: Table) -> Floats:
        """Numbers in this column's unit, or a 0 or 1 for each category. An empty cell gives NaN."""
        heading = find(table, self.name, self.heading)
        cells = table.frame[heading]
        if self.categories:
            words = np.array([_plain(cell) for cell in cells], dtype=object)
            shares = words[:, None] == np.array(self.categories, dtype=object)
            # An unseen category is taken for an even mixture of the known ones.
            shares = np.where(shares.any(axis=1)[:, None], shares, 1 / max(shares.shape[1], 2))
            return np.where(cells.notna().to_numpy()[:, None], shares, np.nan)
        numbers: Floats = _as_numbers(cells).to_numpy(float, na_value=np.nan)
        if (strange := cells.notna().to_numpy() & np.isnan(numbers)).any():
            row = int(strange.argmax())
            raise InputError(
                f"row {row + 1} of {heading!r} holds {cells.iloc[row]!r}. Write a plain number, or "
                "leave the cell empty."
            )
        return self._factor(heading, _unit(table, heading)) * numbers[:, None]

    def trained_on(self, table: Table) -> Self:
        if self.categories:
            return replace(self, categories=sorted(set(map(_plain, table.frame[self.heading]))))
        numbers = self.encode(table)
        return replace(self, span=[float(numbers.min()), float(numbers.max())])

    def outside(self, numbers: Floats) -> Bools:
        """Which rows of the encoded column lie beyond its span, or are of an unseen category."""
        if self.categories:
            unseen: Bools = numbers.max(axis=1) < 1
            return unseen
        low, high = self.span or (-np.inf, np.inf)
        # Converting a unit may change the last digits.
        low, high = low - 1e-12 * abs(low), high + 1e-12 * abs(high)
        beyond: Bools = (numbers[:, 0] < low) | (numbers[:, 0] > high)
        return beyond

    def _factor(self, heading: str, unit: str) -> float:
        own = self.unit or split_header(self.name)[1]
        factor = ratio(unit, own) if unit and own else 1.0
        if factor is None:
            raise InputError(f"{heading!r} is in {unit}, and is needed in {own}. Convert it.")
        if factor != 1:
            log.debug("Converted %r from %s to %s.", heading, unit, own)
        return factor


def find(table: Table, *names: str) -> str:
    """The column that one of `names` means, by heading or alias, in any case, spacing or unit."""
    known = {**table.aliases, **{heading: heading for heading in table.frame.columns}}
    for spelling in (str, _plain, _bare):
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
    rest = table.frame.drop(columns=named)
    others = [] if inputs and outputs else _defaults(table, rest, "outputs" if inputs else "inputs")
    return (
        [Column.of(table, name, allow_text=True) for name in inputs or others],
        [Column.of(table, name) for name in outputs or others],
    )


def _defaults(table: Table, rest: pd.DataFrame, role: str) -> list[str]:
    """The columns of numbers, less those that only count the rows."""
    numeric = [name for name in rest if _as_numbers(rest[name]).notna().mean() >= 0.5]
    counters = [name for name in numeric if _counts_rows(table, name, rest[numeric])]
    if numeric == counters:
        raise InputError("no other column holds numbers. Name both --inputs and --outputs.")
    for name in (name for name in rest if name in counters or name not in numeric):
        if name in counters:
            log.warning("Left out %r, which counts the rows. To use it, give --%s.", name, role)
        elif role == "inputs" and 1 < rest[name].nunique() <= min(MOST_CATEGORIES, len(rest) / 2):
            log.warning("Left out %r, which holds categories. To use it, give --inputs.", name)
        else:
            log.info("Left out %r, which holds few numbers or none.", name)
    return [name for name in numeric if name not in counters]


def _counts_rows(table: Table, heading: str, numeric: pd.DataFrame) -> bool:
    """By its name, or else by coming first and counting up beside designs that all differ."""
    cells, others = _as_numbers(numeric[heading]).dropna(), numeric.drop(columns=heading)
    if _unit(table, heading) or (cells % 1).any():
        return False
    if COUNTER.fullmatch(_plain(heading)):
        return bool(cells.is_unique or _starts_again(cells))
    first = heading == table.frame.columns[0] and len(cells) >= ROWS_THAT_SHOW_A_COUNTER
    counts = first and cells.iloc[0] in (0, 1) and (cells.diff().iloc[1:] == 1).all()
    # A sweep of plies or ribs counts up too, but then the other columns follow it.
    steps = others.apply(_as_numbers).diff().iloc[1:]
    follows = ((steps >= 0).all() | (steps <= 0).all()) & steps.any()
    return bool(counts and others.size and not others.duplicated().any() and not follows.any())


def _starts_again(cells: pd.Series) -> bool:
    """As a counter does where several files were joined."""
    return bool((cells.diff() == 1).mean() > 0.8)


def _is_text(cells: pd.Series) -> bool:
    """Whether words are the rule here, as among alloys 2024, 7075 and Ti64, and not slips."""
    words = _as_numbers(cells).isna()
    repeated = cells.nunique() <= len(cells) / 2 and words.sum() > max(1, len(cells) / 10)
    return bool(repeated or not words.mean() <= 0.5)


def _as_numbers(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells, errors="coerce")


def _unit(table: Table, heading: str) -> str:
    return table.units.get(heading) or split_header(heading)[1]


def _plain(text: object) -> str:
    text = int(text) if isinstance(text, float) and text.is_integer() else text
    return " ".join(str(text).replace("_", " ").split()).casefold()


def _bare(name: object) -> str:
    """A header that begins like a comment loses that mark when it is read."""
    return _plain(split_header(str(name))[0]).lstrip("'#%! ")


def numbers(table: Table, names: Sequence[str]) -> Floats:
    """Return the named columns. An empty cell is NaN."""
    return np.hstack([Column(name, f"'{name}").encode(table) for name in names])


def has(table: Table, name: str) -> bool:
    try:
        return bool(find(table, name, f"'{name}"))
    except InputError:
        return False
