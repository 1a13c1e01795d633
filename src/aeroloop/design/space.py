"""The designs that a study may choose from: bounds, stock gauges and rules between inputs."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from ..base.arrays import Bools, Floats
from ..plugin.settings import Number, Settings

ROUND_OFF = 1e-10
MOST_VARIABLES = 1000
MOST_DRAWS = 200_000


class Variable(Settings):
    """A range, a range in steps from `min`, or a list of stock values."""

    min: Number | None = Field(None, gt=-1e100, lt=1e100)
    max: Number | None = Field(None, gt=-1e100, lt=1e100)
    step: Number | None = Field(None, gt=0)
    values: list[Number] | None = Field(None, min_length=1, max_length=10_000)
    unit: str = ""
    initial: Number | None = None

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.values is None and (self.min is None or self.max is None):
            raise ValueError("give `min` and `max`, or `values`.")
        if self.values and self.step:
            raise ValueError("give `step` or `values`, not both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g}). Swap them.")
        if self.values and not len(self.stock):
            raise ValueError("none of `values` lies between `min` and `max`. Widen the range.")
        low, high = (self.min, self.max) if not self.values else self.bounds
        if self.initial is not None and not (low or 0) <= self.initial <= (high or 0):
            raise ValueError(f"initial ({self.initial:g}) is out of bounds. Change it or them.")
        return self

    @property
    def stock(self) -> Floats:
        """The listed values that lie within any bounds given, in order."""
        values = np.unique(self.values or [])
        low, high = (-np.inf if self.min is None else self.min), self.max
        return values[(values >= low) & (values <= (np.inf if high is None else high))]

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest value that it can take."""
        if self.values or self.min is None or self.max is None:
            return float(self.stock[0]), float(self.stock[-1])
        if not self.step:
            return self.min, self.max
        low, high, step = (Decimal(repr(number)) for number in (self.min, self.max, self.step))
        return self.min, float(low + int((high - low) / step) * step)


def _spell_out(table: Any) -> Any:
    """Turn ``rib = {count = 3, ...}`` into the variables rib_1, rib_2 and rib_3."""
    if not isinstance(table, Mapping):
        return table
    variables = {}
    for name, given in table.items():
        if not isinstance(given, Mapping) or "count" not in given:
            variables[name] = given
            continue
        if type(count := given["count"]) is not int or not 1 <= count <= MOST_VARIABLES:
            raise ValueError(f"{name}.count must be a whole number from 1 to {MOST_VARIABLES:,}.")
        each = {key: value for key, value in given.items() if key != "count"}
        for numbered in (f"{name}_{number}" for number in range(1, count + 1)):
            variables[numbered] = table.get(numbered, each)  # one may have its own bounds
        if len(variables) > MOST_VARIABLES:
            raise ValueError(f"a study may have {MOST_VARIABLES:,} variables. Group some.")
    return variables


Counted = BeforeValidator(_spell_out)


class Space:
    """Designs are rows, in the user's units. `decode` reaches them from the unit cube.

    Args:
        rules: Each maps designs to a column of numbers that must not be negative.
    """

    def __init__(
        self, variables: Mapping[str, Variable], rules: Sequence[Callable[[Floats], Floats]] = ()
    ) -> None:
        self.variables, self.names, self.rules = variables, list(variables), rules
        each = list(variables.values())
        self.lower, self.upper = np.array([variable.bounds for variable in each]).T
        self.discrete: Bools = np.array([bool(v.step or v.values) for v in each])
        self._width = np.where(self.upper > self.lower, self.upper - self.lower, 1)
        self._stock = {column: v.stock for column, v in enumerate(each) if v.values}
        self._steps = {
            column: (v.step, max(_decimals(v.step), _decimals(v.bounds[0])))
            for column, v in enumerate(each)
            if v.step
        }
        probe = self.decode(np.random.default_rng(0).random((64, len(each))))
        spreads = [np.ptp(np.nan_to_num(rule(probe), posinf=0, neginf=0)) for rule in rules]
        self._rule_scales = [spread or 1.0 for spread in spreads]

    def __len__(self) -> int:
        return len(self.names)

    def round(self, x: Floats) -> Floats:
        """Return the nearest designs that are within bounds and on the gauges."""
        x = np.clip(x, self.lower, self.upper)
        for column, (step, decimals) in self._steps.items():
            low = self.lower[column]
            x[:, column] = np.round(low + np.rint((x[:, column] - low) / step) * step, decimals)
        for column, stock in self._stock.items():
            x[:, column] = stock[np.searchsorted((stock[1:] + stock[:-1]) / 2, x[:, column])]
        return x + 0.0  # -0.0 is the same design as 0.0

    def shift(self, x: Floats, notches: Floats) -> Floats:
        """Move each discrete variable of rounded designs by a whole number of gauges."""
        x = x + np.zeros(notches.shape)
        for column, (step, _) in self._steps.items():
            x[:, column] += step * notches[:, column]
        for column, stock in self._stock.items():
            places = np.searchsorted(stock, x[:, column]) + notches[:, column].astype(int)
            x[:, column] = stock.take(places, mode="clip")
        return self.round(x)

    def decode(self, unit: Floats) -> Floats:
        """Map the unit cube onto designs. Each stock value gets an equal share."""
        x = self.lower + unit * (self.upper - self.lower)
        for column, stock in self._stock.items():
            x[:, column] = stock.take((unit[:, column] * len(stock)).astype(int), mode="clip")
        return self.round(x)

    def encode(self, x: Floats) -> Floats:
        """Map designs into the unit cube: the inverse of `decode`."""
        unit: Floats = (x - self.lower) / self._width
        for column, stock in self._stock.items():
            shares = (np.arange(len(stock)) + 0.5) / len(stock)
            unit[:, column] = np.interp(x[:, column], stock, shares)
        return unit

    def margins(self, x: Floats) -> Floats:
        """Return (designs, rules), negative where a rule is broken or cannot be worked out."""
        margins = np.empty((len(x), len(self.rules)))
        for column, (rule, scale) in enumerate(zip(self.rules, self._rule_scales, strict=True)):
            margins[:, column] = np.nan_to_num(rule(x) / scale, nan=-1, posinf=1, neginf=-1)
        return margins + ROUND_OFF

    def allows(self, x: Floats) -> Bools:
        """Say which designs are within bounds, on the gauges and within the rules."""
        allowed: Bools = (self.round(x) == x).all(axis=1) & (self.margins(x) >= 0).all(axis=1)
        return allowed

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw a Latin hypercube, and more for the designs that repeat or break a rule.

        Fewer come back if the gauges or the rules leave no more.
        """
        found: Floats = np.empty((0, len(self)))
        draws = count
        while len(found) < count and draws <= max(count, MOST_DRAWS):
            strata = _strata(draws, len(self), rng)
            x = self.decode((strata + rng.random(strata.shape)) / draws)
            found, draws = distinct(np.vstack([found, x[self.allows(x)]])), draws * 8
        if len(found) < count and self.rules:
            found = self._walk(np.vstack([found, self.sample_box(256, rng)]), count, rng)
        return found[:count]

    def sample_box(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw designs at random, heeding no rule."""
        return self.decode(rng.random((count, len(self))))

    def _walk(self, x: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Reach a region too small to hit by chance, by random steps that break rules no worse."""

        def breach(designs: Floats) -> Floats:
            total: Floats = np.maximum(-self.margins(designs), 0).sum(axis=1)
            return total

        x = np.resize(x, (max(len(x), 2 * count), len(self)))
        for _ in range(400):
            moves = rng.normal(size=x.shape) * 10 ** rng.uniform(-3, -0.5, (len(x), 1))
            moved = self.decode(self.encode(x) + moves * (rng.random(x.shape) < 3 / len(self)))
            x = np.where((breach(moved) <= breach(x))[:, None], moved, x)
        return distinct(x[self.allows(x)])


def _strata(count: int, width: int, rng: np.random.Generator) -> Floats:
    """Shuffle each column's strata so that the first three rows lie in different thirds of it.

    Three failures in a row then point at the set-up, not at one end of a variable's range.
    """
    strata = rng.permuted(np.tile(np.arange(count), (width, 1)), axis=1)
    for column in strata:
        first = np.sort(np.unique(3 * column // count, return_index=True)[1])
        column[:] = np.r_[column[first], np.delete(column, first)]
    return strata.T


def distinct(x: Floats) -> Floats:
    """Drop repeated rows, keeping the order."""
    return x[np.sort(np.unique(x, axis=0, return_index=True)[1])]


def among(x: Floats, others: Floats) -> Bools:
    """Say which rows of `x` are also rows of `others`."""
    known = {row.tobytes() for row in others}
    return np.array([row.tobytes() in known for row in x], dtype=bool)


def _decimals(number: float) -> int:
    return -int(Decimal(repr(number)).as_tuple().exponent)
