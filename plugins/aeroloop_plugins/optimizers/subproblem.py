"""The best design that a model predicts within a box."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from aeroloop import Bools, Floats, Space, distinct

STEP = 1e-5  # of finite differences, in unit coordinates
DRAWS = 200
MOST_GAUGE_SETS = 6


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
    """`scores` maps designs to a cost of order one, then margins that must not be negative."""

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
        violation = np.maximum(-scores[:, 1:] - 1e-6, 0).sum(axis=1)
        return x[np.lexsort((scores[:, 0], violation))]

    def _scores(self, x: Floats) -> Floats:
        rules = self.coordinates.space.margins(x) - 1e-7  # what SLSQP may overstep
        scores = np.hstack([self.scores(x), rules])
        worst = np.where(np.arange(scores.shape[1]) == 0, 1e6, -1e6)
        return np.where(np.isfinite(scores), np.clip(scores, -1e6, 1e6), worst)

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
        """Run SLSQP on the `free` variables, with one call of the model for each gradient."""
        if not free.any():
            return start
        origin, nudges = self.coordinates.encode(start), STEP * np.eye(len(start))[free]
        seen: dict[bytes, tuple[Floats, Floats]] = {}

        def design(values: Floats) -> Floats:
            unit = origin.copy()
            unit[free] = values
            return unit

        def linearised(values: Floats) -> tuple[Floats, Floats]:
            if values.tobytes() not in seen:
                signs = np.where(values > 0.5, -1, 1)[:, None]  # never step out of bounds
                units = design(values) + np.vstack([0 * origin, signs * nudges])
                scores = self._scores(self.coordinates.decode(units))
                slopes = (scores[1:] - scores[0]) / (signs * STEP)
                seen[values.tobytes()] = scores[0], np.ascontiguousarray(slopes.T)
            return seen[values.tobytes()]

        margins = {
            "type": "ineq",
            "fun": lambda values: linearised(values)[0][1:],
            "jac": lambda values: linearised(values)[1][1:],
        }
        low, high = self.low[free], self.high[free]
        first = np.clip(origin[free], low, high)
        minimize(
            lambda values: (linearised(values)[0][0], linearised(values)[1][0]),
            first,
            jac=True,
            method="SLSQP",
            bounds=np.column_stack([low, high]),
            constraints=[margins] if len(linearised(first)[0]) > 1 else [],
            options={"maxiter": 40, "ftol": 1e-7},
        )
        # SLSQP may end on a worse point than it passed, if the margins cannot all be met.
        visited = np.array([design(np.frombuffer(key)) for key in seen])
        visited = self.coordinates.decode(visited[np.isfinite(visited).all(axis=1)])
        best: Floats = self.ranked(np.where(free, visited, start))[0]
        return best
