"""A trust-region search: fit the surrogate near the best design, solve its optimum, and repeat."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from aeroloop import Floats, Predictor, Problem, Results, clearance

from . import TrustRegionSettings
from .subproblem import Coordinates, Subproblem

FEWEST_ROWS = 3
SMALLEST_RADIUS = 1e-3
LEAST_MARGIN = 1e-4
K = dict(n0=2, kappa=(0.0, 0.5), shrink=0.7, grow=1.5, pen=1.0, fails=2)


class TrustRegion:
    def __init__(self, settings: TrustRegionSettings) -> None:
        self.settings = settings

    def search(self, problem: Problem, rng: np.random.Generator) -> None:
        if problem.cheap:
            _search_directly(problem, rng)
            return
        # Each step has its own seed, since a resumed study recalls proposals and draws nothing.
        seeds = partial(rng.integers, 2**62)
        _sample(problem, seeds)
        radius, idle, missed = self.settings.radius, 0, 0
        while problem.remaining and radius > SMALLEST_RADIUS and idle < 3:
            history = problem.history
            kappa = K["kappa"][min(missed, len(K["kappa"]) - 1)]
            step = Step(problem, history, radius, kappa, np.random.default_rng(seeds()))
            x, mean, deviation = map(np.array, problem.recall(step.propose))
            if not len(x):
                return
            before = step.centre()
            results = problem.solve(x, (mean, deviation))
            after = Step(problem, problem.history, radius, kappa, rng).centre()
            missed = 0 if results.violation.min() == 0 else missed + 1
            best = history.best()
            promise = problem.goal.assess(x, mean)
            small = best.violation[0] == 0 and (
                best.cost[0] - promise.cost[0] <= self.settings.tolerance * abs(best.cost[0])
            )
            idle = idle + 1 if small else 0
            if (after == before).all():
                radius *= K["shrink"]
            else:
                radius = min(radius * K["grow"], self.settings.radius)


@dataclass(frozen=True)
class Step:
    problem: Problem
    history: Results
    radius: float
    caution: float
    rng: np.random.Generator

    def centre(self) -> Floats:
        goal, space, history = self.problem.goal, self.problem.space, self.history
        usable = history[history.ok]
        cost = goal.sign * usable.y[:, 0]
        violation = np.maximum(-goal.margins(usable.y), 0).sum(axis=1)
        merit = cost + K["pen"] * 3 * cost.std() * violation
        centre: Floats = np.clip(usable.x[merit.argmin()], space.lower, space.upper)
        return centre

    def propose(self) -> list[Any]:
        space = self.problem.space
        coordinates, centre = Coordinates(space), self.centre()
        predict = self.problem.learn(self.history, centre)
        unit = coordinates.encode(centre)
        taken = coordinates.encode(self.history.x)
        x = np.empty((0, len(space)))
        for place in range(min(self.problem.batch, self.problem.remaining)):
            low, high = np.clip([unit - self.radius, unit + self.radius], 0, 1)
            scores = partial(self._scores, predict, self.caution + place)
            for design in Subproblem(coordinates, scores, low, high).candidates(centre, self.rng):
                if np.abs(taken - coordinates.encode(design)).max(axis=1).min() > 1e-5:
                    x, taken = (
                        np.vstack([x, design]),
                        np.vstack([taken, coordinates.encode(design)]),
                    )
                    break
        return [part.tolist() for part in (x, *(predict(x) if len(x) else (x, x)))]

    def _scores(self, predict: Predictor, caution: float, x: Floats) -> Floats:
        goal, history = self.problem.goal, self.history
        mean, deviation = predict(x)
        spread = history.y[history.ok, 0].std() or 1.0
        margins = goal.margins(mean) - caution * deviation[:, goal.columns] * np.abs(goal.slopes)
        room = clearance(self.problem.space, x, history)
        return np.column_stack([goal.sign * mean[:, 0] / spread, margins - LEAST_MARGIN, room])


def _sample(problem: Problem, seeds: Any) -> None:
    space = problem.space
    wanted = max(min(len(space) + K["n0"], problem.remaining // 2), FEWEST_ROWS)
    rng = np.random.default_rng(seeds())
    problem.solve(space.sample(wanted, rng))


def _search_directly(problem: Problem, rng: np.random.Generator) -> None:
    pass
