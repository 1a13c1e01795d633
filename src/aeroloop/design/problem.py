"""An optimizer, and the problem that it is given."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from scipy.spatial.distance import cdist

from ..base.arrays import Floats
from .goal import Goal, Results
from .space import Space

# Outputs and their standard deviations, each (designs, outputs).
Forecast: TypeAlias = tuple[Floats, Floats]
Predictor: TypeAlias = Callable[[Floats], Forecast]

BROKEN_RULE = 1e9  # ranks below any design that has been evaluated, and above a failed one


class Problem:
    """A space, a goal, and a way to get outputs. It keeps every result, so none is returned.

    Made directly, it asks `respond`. A study extends it with its hierarchy of models.

    Attributes:
        known: Results from before this search. They cost nothing.
        starts: Designs worth trying first.
        batch: How many designs can be solved at once.
        cheap: Outputs come from a model, so there is no point in modelling them.
        prior_rows: How many rows `learn` has besides those that it is given.
    """

    batch = 1
    cheap = True
    prior_rows = 0

    def __init__(
        self, space: Space, goal: Goal, respond: Callable[[Floats], Floats], evaluations: int
    ) -> None:
        self.space, self.goal = space, goal
        self.starts: Floats = np.empty((0, len(space)))
        self.known = goal.assess(self.starts, np.empty((0, len(goal.outputs))))
        self._respond, self._left = respond, evaluations
        self._seen: list[Results] = []

    @property
    def remaining(self) -> int:
        """How many more designs may be evaluated. Stop at zero."""
        return self._left

    @property
    def history(self) -> Results:
        """All results so far, the known ones first."""
        return Results.join(self.known, *self._seen)

    def evaluate(self, x: Floats) -> Results:
        """Round designs to their gauges and get their outputs, from solver or surrogate.

        A design that breaks a rule, or comes after the last evaluation, gets none.
        """
        return self._gather(x, self._respond)

    def solve(self, x: Floats) -> Results:
        """Evaluate with the solver itself, whatever the policy."""
        return self.evaluate(x)

    def learn(self, results: Results, centre: Floats) -> Predictor:
        """Have the study's surrogate fit most closely near the design `centre`, and return it.

        From then on, `evaluate` solves every design that the surrogate cannot rule out.
        """
        raise NotImplementedError("a cheap problem has no surrogate")

    def recall(self, decide: Callable[[], Any]) -> Any:
        """Return `decide()`, which is plain JSON data. A resumed study skips the call."""
        return decide()

    def _gather(self, x: Floats, respond: Callable[[Floats], Floats]) -> Results:
        if not np.isfinite(x).all():
            raise ValueError("the optimizer proposed a design that is not finite")
        x = self.space.round(x)
        breach = np.maximum(-self.space.margins(x), 0).sum(axis=1)
        asked = (breach == 0) & (np.arange(len(x)) < self._left)
        self._left = max(self._left - len(x), 0)
        y = np.full((len(x), len(self.goal.outputs)), np.nan)
        if asked.any():
            y[asked] = respond(x[asked])
        results = self.goal.assess(x, y)
        results.violation[breach > 0] = BROKEN_RULE * (1 + breach[breach > 0])
        self._seen.append(results[asked])
        return results


@runtime_checkable
class Optimizer(Protocol):
    def search(self, problem: Problem, rng: np.random.Generator) -> None:
        """Evaluate designs until none remain or nothing is left to gain.

        Draw all random numbers from `rng`: a study resumes by running this again.
        """


def clearance(space: Space, x: Floats, results: Results) -> Floats:
    """Return a margin that is negative where designs are likely to fail, as their neighbours did.

    A failed design rules out the nearer third of the way to each one that succeeded.
    """
    if results.ok.all() or not results.ok.any():
        return np.ones(len(x))
    distances = cdist(space.encode(x), space.encode(results.x))
    margin: Floats = 2 * distances[:, ~results.ok].min(axis=1) - distances[:, results.ok].min(
        axis=1
    )
    return margin
