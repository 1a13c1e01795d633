"""The problems that a study gives to its optimizer: the real one, and its stand-ins."""

from collections.abc import Callable
from itertools import count
from typing import Any

from ...base.arrays import Floats
from ...design.goal import Results
from ...design.problem import Forecast, Predictor, Problem
from ...execution.calls import SolverCalls
from ...learning.hierarchy import Policy
from .learner import UNTRAINED, Learner


def steps(solver: SolverCalls, name: str) -> Callable[[Callable[[], Any]], Any]:
    """Return a function that recalls a sequence of decisions, each by its place in it."""
    numbers = count()
    return lambda decide: solver.recall(f"{name} {next(numbers)}", decide)


class SolverProblem(Problem):
    """A problem whose evaluations are paid for from a solver's budget."""

    cheap = False

    def __init__(
        self,
        learner: Learner,
        solver: SolverCalls,
        respond: Callable[[Floats], Floats],
        evaluations: int,
        name: str,
    ) -> None:
        super().__init__(learner.designs.space, learner.designs.goal, respond, evaluations)
        self.learner, self.solver, self._step = learner, solver, steps(solver, name)
        self.batch, self.prior_rows = solver.batch, int(learner.table.ok.sum())

    @property
    def remaining(self) -> int:
        return min(super().remaining, self.solver.remaining)

    def learn(self, results: Results, centre: Floats) -> Predictor:
        return self.learner.fit_near(results, centre).predict

    def recall(self, decide: Callable[[], Any]) -> Any:
        return self._step(decide)


class PolicyProblem(SolverProblem):
    """The study's own problem. The policy chooses who answers."""

    def __init__(
        self, learner: Learner, solver: SolverCalls, policy: Policy, evaluations: int
    ) -> None:
        # Repeated designs are free, so the budget alone would not end a search that has settled.
        super().__init__(learner, solver, self._ask, max(evaluations, 5 * solver.budget), "step")
        self.policy, self.designs = policy, learner.designs
        self.predicted = 0

    @property
    def remaining(self) -> int:
        shared = self.policy.mode == "auto" and self.predicted and self.solver.remaining
        return self._left if shared else super().remaining

    def solve(self, x: Floats, forecast: Forecast | None = None) -> Results:
        expected = {}
        if forecast is not None:
            keys = (design.tobytes() for design in self.space.round(x))
            expected = dict(zip(keys, self.designs.predictions(forecast), strict=True))

        def confirm(allowed: Floats) -> Floats:
            questions = self.designs.questions(allowed)
            predictions = [expected.get(design.tobytes(), UNTRAINED) for design in allowed]
            answers = self.policy.confirm(questions, "proposed", predictions)
            return self.designs.outputs(questions, answers)

        return self._gather(x, confirm)

    def _ask(self, x: Floats) -> Floats:
        questions = self.designs.questions(x)
        answers = self.policy.answer(questions)
        self.predicted += sum(answer.source == "surrogate" for answer in answers)
        return self.designs.outputs(questions, answers)
