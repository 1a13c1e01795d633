"""A trust-region search: fit the surrogate near the best design, solve its optimum, and repeat."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtr

from aeroloop import Floats, Problem
from aeroloop.design.goal import Results
from aeroloop.design.problem import Predictor, clearance
from aeroloop.design.space import among
from aeroloop.learning.tables.learner import FEWEST_ROWS

from . import EvolutionSettings, TrustRegionSettings
from .evolution import LShade
from .subproblem import Coordinates, Subproblem

SMALLEST_RADIUS = 0.05
GROW, SHRINK = 1.5, 0.7
# Standard deviations kept from each limit, after so many infeasible proposals in a row. The first
# oversteps on purpose: only a design past a limit shows which failure mode sets it.
CAUTION = (-0.3, 0.2, 0.6, 1.0)
LEAST_MARGIN = 1e-4
VIOLATION_PRICE = 9  # deviations of the objective, for missing a limit by its whole value
APART = 1e-5
PROBE_LENGTHS = (0.1, 0.2, 0.4)  # of a variable's range
PROBE_WORTH = 0.2  # a probe also teaches, so it need expect only this share of a step's gain
NEAR_MISS = 0.03  # of a limit: a miss that the other variables can make up for
MOST_IDLE = 6
HOPE = 2  # deviations of the objective, by which an idle search hopes to be surprised


class TrustRegion:
    def __init__(self, settings: TrustRegionSettings) -> None:
        self.settings = settings

    def search(self, problem: Problem, rng: np.random.Generator) -> None:
        if problem.cheap:
            LShade(EvolutionSettings.model_validate({})).search(problem, rng)
        elif _sample(problem, rng):
            problem.goal = problem.goal.scaled(problem.history[problem.history.ok].y)
            self._iterate(problem, rng)

    def _iterate(self, problem: Problem, rng: np.random.Generator) -> None:
        radius, idle, missed = self.settings.radius, 0, 0
        while problem.remaining and idle < MOST_IDLE:
            history = problem.history
            # A step has a generator of its own, since a resumed study recalls it and draws nothing.
            centre = _centre(problem, history)
            predict = problem.learn(history, centre)
            step = Step(problem, history, centre, predict, radius, missed, rng.spawn(1)[0])
            if idle and idle % 2 == 0:  # before giving up, look where the model is unsure
                step = replace(step, radius=self.settings.radius * idle / 4, missed=0, hope=HOPE)
            x, mean = map(np.array, problem.recall(step.propose))
            if not len(x):
                return
            results = problem.evaluate(x)
            missed = 0 if _violation(problem, results).min() == 0 else missed + 1
            hoped = np.vstack([mean, results.y[_violation(problem, results) == 0]])
            idle = 0 if self._promising(problem, history, hoped) else idle + 1
            moved = (_centre(problem, problem.history) != centre).any()
            radius *= GROW if moved else SHRINK
            radius = min(max(radius, SMALLEST_RADIUS), self.settings.radius)

    def _promising(self, problem: Problem, history: Results, expected: Floats) -> bool:
        feasible = (_violation(problem, history) == 0) & problem.space.allows(history.x)
        if not feasible.any():
            return True
        best, hope = ((problem.goal.sign * y[:, 0]).min() for y in (history.y[feasible], expected))
        return bool(best - hope > self.settings.tolerance * abs(best))


@dataclass(frozen=True)
class Step:
    problem: Problem
    history: Results
    centre: Floats
    predict: Predictor
    radius: float
    missed: int
    rng: np.random.Generator
    hope: float = 0

    def propose(self) -> list[Any]:
        """Return a batch of new designs, and their predicted outputs."""
        problem, centre, predict = self.problem, self.centre, self.predict
        coordinates = Coordinates(problem.space)
        x, unit = self.history.x, coordinates.encode(centre)
        for place in range(min(problem.batch, problem.remaining)):
            last = problem.remaining == place + 1
            caution = CAUTION[-1 if last else (self.missed + place) % len(CAUTION)]
            scores = partial(self._scores, predict, caution)
            # The others of a batch look in boxes of random shape, so that they differ.
            shape = self.rng.uniform(0.2, 2, (2, len(unit))) if place > 1 else np.ones((2, 1))
            for reach in (self.radius * shape, np.ones((2, 1))):
                low, high = np.clip(unit + reach * [[-1], [1]], 0, 1)
                found = Subproblem(coordinates, scores, low, high).candidates(centre, self.rng)
                if caution < 0 and len(found):
                    found = np.vstack([self._probes(predict, coordinates, found[0]), found])
                taken = coordinates.encode(x)
                new = (
                    d for d in found if np.abs(taken - coordinates.encode(d)).max(1).min() > APART
                )
                if (design := next(new, None)) is not None:
                    x = np.vstack([x, design])
                    break
        x = x[len(self.history) :]
        return [x.tolist(), predict(x)[0].tolist() if len(x) else []]

    def _probes(self, predict: Predictor, coordinates: Coordinates, design: Floats) -> Floats:
        """Return long moves of one variable that are expected to gain more than `design` does.

        A model supposes an unseen failure mode just past the data, so small steps would creep
        along a variable that has room to spare. One long move finds the mode or rules it out.
        """
        space, goal = self.problem.space, self.problem.goal
        feasible = _violation(self.problem, self.history) == 0
        moves = np.vstack([length * np.eye(len(space)) for length in PROBE_LENGTHS])
        unit = coordinates.encode(design) + np.vstack([moves, -moves])
        x = space.round(coordinates.decode(np.clip(unit, 0, 1)))
        x = x[space.allows(x) & (clearance(space, x, self.history) > 0)]
        if not feasible.any() or not len(x):
            return x[:0]
        mean, deviation = predict(np.vstack([design, x]))
        cost, spread = goal.sign * mean[:, 0], deviation[:, goal.columns] * np.abs(goal.slopes)
        chance = ndtr((goal.margins(mean) + NEAR_MISS) / np.maximum(spread, 1e-12)).prod(axis=1)
        step = np.abs(coordinates.encode(x) - coordinates.encode(design)).max(axis=1)
        gains = ((cost[0] - cost) * chance)[1:] * (step > PROBE_LENGTHS[0] / 2)
        promise = max((goal.sign * self.history.y[feasible, 0]).min() - cost[0], 0)
        ranked = np.argsort(-gains, kind="stable")
        worthwhile: Floats = x[ranked[gains[ranked] > PROBE_WORTH * promise]]
        return worthwhile

    def _scores(self, predict: Predictor, caution: float, x: Floats) -> Floats:
        goal = self.problem.goal
        mean, deviation = predict(x)
        margins = goal.margins(mean) - caution * deviation[:, goal.columns] * np.abs(goal.slopes)
        # A stock design may lie exactly on a limit; a continuous one would miss it by round-off.
        bold = caution < 0 and self.problem.space.discrete.all()
        margins += LEAST_MARGIN if bold else -LEAST_MARGIN
        room = clearance(self.problem.space, x, self.history)
        return np.column_stack(
            [goal.sign * mean[:, 0] - self.hope * deviation[:, 0], margins, room]
        )


def _violation(problem: Problem, results: Results) -> Floats:
    """Measure by the limits themselves: a penalty cost has no slope to follow."""
    shortfall = np.maximum(-problem.goal.margins(results.y), 0).sum(axis=1)
    return np.where(results.ok, shortfall, np.inf)


def _centre(problem: Problem, history: Results) -> Floats:
    """Return the best design. Once one is feasible, a far lighter one that nearly is may win."""
    space, allowed = problem.space, history.ok & problem.space.allows(history.x)
    usable = history[allowed if allowed.any() else history.ok]
    cost, violation = problem.goal.sign * usable.y[:, 0], _violation(problem, usable)
    cost = cost / (np.abs(cost).max() or 1)  # its square may overflow
    merit = cost + VIOLATION_PRICE * cost.std() * violation if violation.min() == 0 else violation
    centre: Floats = np.clip(usable.x[merit.argmin()], space.lower, space.upper)
    return centre


def _sample(problem: Problem, rng: np.random.Generator) -> bool:
    """Solve designs all over the space, and say whether they are enough for a model."""
    space = problem.space
    problem.solve(problem.starts[~among(problem.starts, problem.history.x)])
    half = (problem.remaining + len(problem.history)) // 2
    wanted = max(min(len(space) + 1, half), FEWEST_ROWS)
    while problem.remaining:
        history = problem.history
        solved = int(history.ok.sum())
        lacking = max(wanted - solved - problem.prior_rows, 1 - solved)
        if lacking <= 0:
            return True
        count = problem.recall(partial(_whole_batches, problem, lacking))
        drawn = space.sample(count, rng)
        if among(drawn, history.x).any():
            drawn = space.sample(len(history) + count, rng)
        if not len(problem.solve(drawn[~among(drawn, history.x)][:count])):
            break
    return False


def _whole_batches(problem: Problem, count: int) -> int:
    return -(-count // problem.batch) * problem.batch
