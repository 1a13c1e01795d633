"""What the optimizer searches in place of the solver: the surrogate, or a cheaper solver."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Any, Protocol

import numpy as np

from ...base.arrays import Floats
from ...design.goal import Goal, Results
from ...design.problem import Forecast, Problem, clearance
from ...execution.calls import SolverCalls
from .correction import Correction
from .learner import Learner
from .problems import SolverProblem, steps

ROUND_SHARE = 0.3  # of the guide's calls that are left, for one search of it


class StandIn(Protocol):
    def propose(self, goal: Goal, checked: Results) -> tuple[Floats, Forecast]:
        """Return its best design for `goal` and what it expects there, each as one row.

        It first corrects itself to agree with the `checked` designs.
        """


@dataclass
class SurrogateStandIn:
    learner: Learner
    solver: SolverCalls
    optimise: Callable[[Problem], Results]
    evaluations: int
    refit: bool

    def __post_init__(self) -> None:
        self._step = steps(self.solver, "optimum")

    def propose(self, goal: Goal, checked: Results) -> tuple[Floats, Forecast]:
        if self.refit and len(checked):
            self.learner.renew()
        x, mean, deviation = map(np.array, self._step(lambda: self._search(goal, checked)))
        return x, (mean, deviation)

    def _search(self, goal: Goal, checked: Results) -> list[Any]:
        learner, space = self.learner, self.learner.designs.space
        rough = learner.model.predict(checked.x)[0] if len(checked) else checked.y
        correct = Correction(space, checked.x, rough, checked.y)
        problem = Problem(
            space, goal, lambda x: correct(x, learner.predict(x)[0]), self.evaluations
        )
        problem.starts = learner.solved[space.allows(learner.solved.x)].best(3).x
        best = self.optimise(problem)
        deviation = learner.model.predict(best.x)[1] if len(best) else best.y
        return [part.tolist() for part in (best.x, best.y, deviation)]


@dataclass
class GuideStandIn:
    learner: Learner
    guide: SolverCalls
    optimise: Callable[[Problem], Results]
    starts: Floats

    def __post_init__(self) -> None:
        self.learner.add(self.learner.designs.solved(self.guide.inherited))
        self._round = 0

    def propose(self, goal: Goal, checked: Results) -> tuple[Floats, Forecast]:
        space, self._round = self.learner.designs.space, self._round + 1
        correct = Correction(space, checked.x, self.solve(checked.x), checked.y)

        def corrected(x: Floats, rough: Floats) -> Floats:
            doomed = clearance(space, x, Results.join(checked, apart)) < 0
            return np.where(doomed[:, None], np.nan, correct(x, rough))

        known = self.learner.solved
        # Until the solver has succeeded somewhere, the guide's successes measure out its failures.
        apart = known[known.ok & (np.arange(len(known)) <= len(space))]
        problem = SolverProblem(
            self.learner,
            self.guide,
            lambda x: corrected(x, self.solve(x)),
            ceil(ROUND_SHARE * self.guide.remaining),
            f"round {self._round}",
        )
        problem.goal, problem.starts = goal, self.starts
        problem.known = goal.assess(known.x, corrected(known.x, known.y))
        best = self.optimise(problem)
        return best.x, (best.y, np.zeros(best.y.shape))

    def solve(self, x: Floats) -> Floats:
        designs = self.learner.designs
        questions = designs.questions(x)
        answers = self.guide.answer(questions)
        results = designs.results(questions, answers)
        self.learner.add(
            results[np.array([a.status != "unavailable" for a in answers], dtype=bool)]
        )
        return results.y
