"""What makes one design better than another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..data.answer import Answer, Values

PENALTY = 1000.0


@dataclass(frozen=True)
class Limit:
    output: str
    side: Literal["min", "max"]
    value: float
    scale: float = 0

    @property
    def slope(self) -> float:
        """The margin gained for each unit of the output. Margins are fractions of the limit."""
        return (1 if self.side == "min" else -1) / (self.scale or abs(self.value) or 1)


@dataclass(frozen=True)
class Results:
    """Designs and their outputs, one to a row. The better has less violation, then less cost.

    A design that failed, or was not evaluated, has NaN outputs and infinite violation and cost.
    """

    x: Floats
    y: Floats
    cost: Floats
    violation: Floats

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, rows: slice | Ints | Bools | list[int]) -> Self:
        return type(self)(self.x[rows], self.y[rows], self.cost[rows], self.violation[rows])

    @classmethod
    def join(cls, *parts: Self) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(column) for column in columns))

    @property
    def ok(self) -> Bools:
        return np.asarray(np.isfinite(self.y).all(axis=1))

    def order(self) -> Ints:
        """Return the row numbers, best first."""
        return np.lexsort((self.cost, self.violation))

    def best(self, count: int = 1) -> Self:
        return self[self.order()[:count]]

    def beats(self, other: Self) -> Bools:
        """Compare row with row, or every row with a single one."""
        tied = self.violation == other.violation
        return np.where(tied, self.cost < other.cost, self.violation < other.violation)


@dataclass(frozen=True)
class Goal:
    """An objective and limits. The columns of `y` are the `outputs`, the objective first.

    Attributes:
        sign: 1 to minimise, -1 to maximise.
        target: If given, designs rank by a penalty cost alone: the objective as a fraction of
            the target, or 1000 if it misses the target, and 1000 more for each broken limit.
    """

    objective: str
    limits: Sequence[Limit] = ()
    sign: int = 1
    target: float | None = None

    @cached_property
    def outputs(self) -> list[str]:
        return list(dict.fromkeys([self.objective, *(limit.output for limit in self.limits)]))

    @cached_property
    def columns(self) -> Ints:
        """The column of `y` that each limit applies to."""
        return np.array([self.outputs.index(limit.output) for limit in self.limits], dtype=int)

    @cached_property
    def slopes(self) -> Floats:
        return np.array([limit.slope for limit in self.limits])

    def margins(self, y: Floats) -> Floats:
        """Return (designs, limits), negative where a limit is broken."""
        margins: Floats = (
            y[:, self.columns] - [limit.value for limit in self.limits]
        ) * self.slopes
        return margins

    def row(self, question: Values, answer: Answer) -> list[float]:
        """Return the outputs, NaN where there is none. Of many entries, the worst one counts."""
        return [
            self._worst(name, answer) if name in answer.values else question.get(name, np.nan)
            for name in self.outputs
        ]

    def _worst(self, name: str, answer: Answer) -> float:
        if isinstance(value := answer.values[name], float | int):
            return value
        entries = np.array(list(answer.entries_of(name).values()))
        margins = [(entries - a.value) * a.slope for a in self.limits if a.output == name]
        ranks = np.min(margins, axis=0) if margins else -self.sign * entries
        return float(entries[ranks.argmin()]) if len(entries) else np.nan

    def scaled(self, y: Floats) -> Self:
        """Measure the margins on limits of 0 by how large those outputs are in `y`."""
        sizes = np.median(np.abs(y[:, self.columns]), axis=0).tolist()
        limits = zip(self.limits, sizes, strict=True)
        return replace(
            self, limits=[a if a.value else replace(a, scale=size) for a, size in limits]
        )

    def tightened(self, shares: Floats) -> Self:
        """Move each limit inwards by its share."""
        limits = zip(self.limits, shares.tolist(), strict=True)
        return replace(self, limits=[replace(a, value=a.value + s / a.slope) for a, s in limits])

    def assess(self, x: Floats, y: Floats) -> Results:
        cost, shortfall = self.sign * y[:, 0], np.maximum(-self.margins(y), 0)
        violation = shortfall.sum(axis=1)
        if self.target is not None:
            cost = np.where(cost < self.sign * self.target, cost / abs(self.target), PENALTY)
            cost, violation = cost + PENALTY * (shortfall > 0).sum(axis=1), 0 * violation
        ok = np.isfinite(y).all(axis=1)
        return Results(x, y, np.where(ok, cost, np.inf), np.where(ok, violation, np.inf))
