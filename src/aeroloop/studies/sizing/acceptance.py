"""When a sizing study believes its surrogate."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...data.answer import Answer, Values
from ...execution.calls import SolverCalls
from .learner import Learner

SURPRISE = 4  # standard deviations that make a disagreement
RESERVE = 0.3  # the share of the budget that is kept for checking the surrogate's optimum


class SizingJudge:
    """A prediction stands if its design loses to the best solved one, or if its error is small."""

    def __init__(self, learner: Learner, solver: SolverCalls, tolerance: float) -> None:
        self.learner, self.solver, self.tolerance = learner, solver, tolerance
        self.designs = learner.designs
        self.batches_trusted, self._next_spot_check = 0, 1

    def choose(
        self, questions: Sequence[Values], predictions: Sequence[Answer]
    ) -> Mapping[int, str]:
        batch = self.solver.recall(f"batch {self.solver.spent}", lambda: self.solver.batch)
        if not self.learner.ready:
            wanted = max(len(self.designs.space) + 2 - self.learner.successes, batch)
            return dict.fromkeys(range(min(wanted, len(questions))), "no model yet")
        if self.solver.remaining > RESERVE * self.solver.budget:
            expected = self.designs.results(questions, predictions)
            errors = self.designs.deviations(predictions)
            rough = errors > self.tolerance * np.abs(expected.y)
            goal = self.designs.goal
            near = np.abs(goal.margins(expected.y) / goal.slopes) < 2 * errors[:, goal.columns]
            unsure = rough[:, 0] | (rough[:, goal.columns] & near).any(axis=1)
            doubted = unsure & expected.beats(self.learner.solved.best())
            ranked = expected.order()
            if doubted.any():
                return dict.fromkeys(ranked[doubted[ranked]][:batch].tolist(), "may be the best")
            if self.batches_trusted >= self._next_spot_check:
                self._next_spot_check *= 2
                return {int(ranked[0]): "spot check"}
        self.batches_trusted += 1
        return {}

    def compare(self, question: Values, predicted: Answer, solved: Answer) -> str:
        for name, expected in predicted.values.items():
            value = solved.values.get(name, expected)
            allowed = max(SURPRISE * predicted.errors[name], self.tolerance * abs(value))
            if abs(value - expected) > allowed:
                return (
                    f"{name} was solved as {value:.4g}, but predicted as "
                    f"{expected:.4g} \N{PLUS-MINUS SIGN} {predicted.errors[name]:.2g}"
                )
        return ""

    def learn(self, questions: Sequence[Values], answers: Sequence[Answer]) -> None:
        self.learner.add(self.designs.results(questions, answers))
