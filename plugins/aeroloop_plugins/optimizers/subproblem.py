"""The best design that a model predicts within a box."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from aeroloop import Floats
from aeroloop.base.arrays import Bools
from aeroloop.design.space import Space, distinct

from .descent import descend

DRAWS = 200
RULE_WEIGHT = 1e3  # a design may break a limit, but never a rule
MOST_GAUGE_SETS = 4


class Coordinates:
    """The unit cube, logarithmic in positive variables, as sizes act through their ratios."""

    def __init__(self, space: Space) -> None:
        self.space, self._logged = space, space.lower > 0
        self._low = self._warp(space.lower)
        self._width = self._warp(space.upper) - self._low

    def encode(self, x: Floats) -> Floats:
        unit: Floats = (self._warp(x) - self._low) / np.where(self._width > 0, self._width, 1)
        return unit

    def decode(self, unit: Floats) -> Floats:
        """Return designs that are not rounded to gauges, and lie exactly on a bound near one."""
        warped = self._low + unit * self._width
        x = np.where(self._logged, np.exp(warped * self._logged), warped)
        x = np.where(np.abs(unit) < 1e-9, self.space.lower, x)
        return np.where(np.abs(unit - 1) < 1e-9, self.space.upper, x)

    def _warp(self, x: Floats) -> Floats:
        return np.where(self._logged, np.log(np.where(self._logged & (x > 0), x, 1)), x)


@dataclass(frozen=True)
class Subproblem:
    """`scores` maps designs to a cost, then margins that must not be negative."""

    coordinates: Coordinates
    scores: Callable[[Floats], Floats]
    low: Floats
    high: Floats

    def candidates(self, centre: Floats, rng: np.random.Generator) -> Floats:
        """Return designs on the gauges and within the rules, best first."""
        space, decode = self.coordinates.space, self.coordinates.decode
        drawn = decode(rng.uniform(self.low, self.high, (DRAWS, len(space))))
        free = self.high > self.low
        found = np.array([self._descend(start, free) for start in (centre, self.ranked(drawn)[0])])
        best = self.ranked(found)[0]
        if space.discrete.any():
            found = self._on_gauges(best, rng)
        x = distinct(space.round(np.vstack([found, drawn])))
        return self.ranked(x[space.allows(x)])

    def ranked(self, x: Floats) -> Floats:
        if not len(x):
            return x
        scores = self._scores(x)
        violation = np.maximum(-scores[:, 1:], 0).sum(axis=1)
        return x[np.lexsort((scores[:, 0], violation))]

    def _scores(self, x: Floats) -> Floats:
        rules = self.coordinates.space.margins(x)
        scores = np.hstack([self.scores(x), RULE_WEIGHT * rules])
        worst = np.where(np.arange(scores.shape[1]) == 0, 1e30, -1e30)
        return np.where(np.isfinite(scores), scores, worst)

    def _on_gauges(self, x: Floats, rng: np.random.Generator) -> Floats:
        """Try the gauges around `x`, and fit the continuous variables to the best sets of them."""
        space = self.coordinates.space
        nearest = space.round(x[None])
        towards = np.sign(x - nearest)
        flips = towards * (rng.random((4 * DRAWS, len(x))) < rng.random((4 * DRAWS, 1)))
        tried = self.ranked(distinct(space.shift(nearest, np.vstack([0 * towards, flips]))))
        if not space.discrete.all():
            sets = distinct(np.vstack([nearest, tried]))[:MOST_GAUGE_SETS]
            free = (self.high > self.low) & ~space.discrete
            tried = self.ranked(np.vstack([[self._descend(start, free) for start in sets], tried]))
        for _ in range(4):
            moves = rng.choice([-1, 0, 1], (DRAWS, len(x))) * (rng.random((DRAWS, len(x))) < 0.4)
            moved = space.shift(tried[:1], moves)
            tried = self.ranked(distinct(np.vstack([tried[:DRAWS], moved])))
        return tried

    def _descend(self, start: Floats, free: Bools) -> Floats:
        """Return the best design on a descent in the `free` variables."""
        if not free.any():
            return start
        origin = self.coordinates.encode(start)

        def designs(values: Floats) -> Floats:
            unit = np.tile(origin, (len(values), 1))
            unit[:, free] = values
            return np.where(free, self.coordinates.decode(unit), start)

        path = descend(
            lambda values: self._scores(designs(values)),
            origin[free],
            self.low[free],
            self.high[free],
            hard=len(self.coordinates.space.rules),
        )
        best: Floats = self.ranked(designs(path))[0]
        return best
