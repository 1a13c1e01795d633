"""The problem that a search gives to its optimizer."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from ...base.arrays import Floats
from ...data.answer import Answer, Values
from ...design.goal import Results
from ...design.problem import Predictor, Problem
from ...execution.calls import SolverCalls
from ...learning.hierarchy import Hierarchy
from ...learning.tables.learner import UNTRAINED, DesignLearner


def steps(solver: SolverCalls, name: str) -> Callable[[Callable[[], Any]], Any]:
    """Return a function that recalls a sequence of decisions, each by its place in it."""
    numbers = count()
    return lambda decide: solver.recall(f"{name} {next(numbers)}", decide)


class HierarchyProblem(Problem):
    """A hierarchy answers, with `learner` as its cheap model and at the expense of `solver`."""

    cheap = False

    def __init__(
        self,
        hierarchy: Hierarchy,
        learner: DesignLearner,
        solver: SolverCalls,
        evaluations: int,
        name: str = "",
    ) -> None:
        designs = learner.designs
        super().__init__(designs.space, designs.goal, designs.asking(hierarchy.answer), evaluations)
        self.hierarchy, self.learner, self.solver = hierarchy, learner, solver
        self.known, self.batch, self.prior_rows = (
            learner.solved,
            solver.batch,
            int(learner.table.ok.sum()),
        )
        self._step, learner.recall = (
            steps(solver, f"{name}step"),
            steps(solver, f"{name}prediction"),
        )

    @property
    def remaining(self) -> int:
        predicting = self.hierarchy.predicted and self.solver.remaining
        return self._left if predicting else min(self._left, self.solver.remaining)

    def solve(self, x: Floats) -> Results:
        def sample(questions: Sequence[Values]) -> list[Answer]:
            return self.hierarchy.confirm(questions, "sample", [UNTRAINED] * len(questions))

        return self._gather(x, self.learner.designs.asking(sample))

    def learn(self, results: Results, centre: Floats) -> Predictor:
        self.learner.focus(centre)
        return lambda x: self.learner.model(x)

    def recall(self, decide: Callable[[], Any]) -> Any:
        return self._step(decide)
