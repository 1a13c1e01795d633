"""What an `Optimizer` promises."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ..base.arrays import Floats
from ..design.goal import Goal, Limit, Results
from ..design.problem import Optimizer, Predictor, Problem
from ..design.space import Space, Variable
from .subject import Subject, require, require_same

EVALUATIONS = 400
VARIABLES = {"wide": Variable(min=-1e3, max=1e3), "gauge": Variable(min=1, max=5, step=0.5)}


class _Watched(Problem):
    """Stops a search that goes on after its last evaluation, or strays out of bounds."""

    refused = 0

    def evaluate(self, x: Floats) -> Results:
        self.refused += not self.remaining
        require(self.refused < 3, "It goes on although `problem.remaining` is 0.")
        require(np.isfinite(x).all(), "It proposed a design that is not finite.")
        slack = 1e-9 * (self.space.upper - self.space.lower)
        inside = (self.space.lower - slack <= x) & (x <= self.space.upper + slack)
        require(inside.all(), "It proposed a design outside the bounds.")
        return super().evaluate(x)

    def learn(self, results: Results, centre: Floats) -> Predictor:
        def terms(x: Floats) -> Floats:
            return np.hstack([np.ones((len(x), 1)), unit := self.space.encode(x), unit**2])

        fit = np.linalg.lstsq(terms(results.x[results.ok]), results.y[results.ok])[0]
        return lambda x: (terms(x) @ fit, np.full((len(x), 2), 0.01))


def _bowl(x: Floats) -> Floats:
    """Least at (200, 3) within the limit, where it is 2."""
    return np.column_stack([1 + ((x[:, 0] - 200) / 500) ** 2 + (x[:, 1] - 2) ** 2, x[:, 1]])


def _searches(subject: Subject, respond: Callable[[Floats], Floats] = _bowl) -> Iterator[Results]:
    """Search as on a surrogate, and then as on a solver, where `learn` gives a surrogate."""
    for cheap in (True, False):
        goal = Goal("cost", [Limit("size", "min", 3)])
        problem = _Watched(Space(VARIABLES), goal, respond, EVALUATIONS)
        problem.cheap = cheap
        subject.new(Optimizer).search(problem, np.random.default_rng(0))
        require(len(problem.history), "It evaluated nothing.")
        yield problem.history


def finds_the_minimum(subject: Subject, folder: Path) -> None:
    """In 400 evaluations it must come within 5 % of a constrained minimum in two variables."""
    for best in (history.best() for history in _searches(subject)):
        require(best.violation[0] == 0, "It found no feasible design.")
        require(best.cost[0] < 2.1, f"It reached {best.cost[0]:.3g}, and the minimum is 2.")


def is_seeded(subject: Subject, folder: Path) -> None:
    """It must draw all random numbers from `rng`, since a study resumes by replaying it."""
    for first, second in zip(_searches(subject), _searches(subject), strict=True):
        require_same(first.x, second.x, 0)


def survives_failures(subject: Subject, folder: Path) -> None:
    """It must end normally when some solves fail, and when all do."""
    list(_searches(subject, lambda x: np.where(x[:, :1] < 0, np.nan, _bowl(x))))
    list(_searches(subject, lambda x: np.full((len(x), 2), np.nan)))


PROMISES = [finds_the_minimum, is_seeded, survives_failures]
