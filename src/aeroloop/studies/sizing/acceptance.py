"""When a search believes its surrogate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...base.arrays import Bools, Floats
from ...data.answer import Answer, Values
from ...design.goal import Results
from ...learning.tables.acceptance import WithinTolerance
from ...learning.tables.learner import DesignLearner

RESERVE = 0.3  # the share of the budget that is kept for checking the surrogate's optimum
HOPE = 2  # standard deviations by which a prediction may turn out better
LEAST_GAIN = 2e-4  # of the objective: less is not worth a solve


@dataclass
class SearchAcceptance(WithinTolerance):
    """A prediction stands if its design loses to the best solved one, or if its error is small."""

    learner: DesignLearner
    trusted: int = 0
    next_spot_check: int = 1

    def choose(
        self, questions: Sequence[Values], predictions: Sequence[Answer]
    ) -> Mapping[int, str]:
        designs, solver = self.learner.designs, self.solver
        if not self.learner.ready:
            wanted = max(len(designs.space) + 2 - self.learner.successes, self.batch)
            return dict.fromkeys(range(min(wanted, len(questions))), "no model yet")
        expected, errors = designs.results(questions, predictions), designs.deviations(predictions)
        if self.learner.centre is not None:  # the optimizer has already chosen by this model
            return dict.fromkeys(
                np.flatnonzero(~self._hopeless(expected, errors)).tolist(), "proposed"
            )
        if solver.remaining > RESERVE * solver.budget:
            goal, rough = designs.goal, errors > self.tolerance * np.abs(expected.y)
            near = np.abs(goal.margins(expected.y) / goal.slopes) < HOPE * errors[:, goal.columns]
            unsure = rough[:, 0] | (rough[:, goal.columns] & near).any(axis=1)
            doubted, ranked = unsure & expected.beats(self.learner.solved.best()), expected.order()
            if doubted.any():
                return dict.fromkeys(
                    ranked[doubted[ranked]][: self.batch].tolist(), "may be the best"
                )
            if self.trusted >= self.next_spot_check:
                self.next_spot_check *= 2
                return {int(ranked[0]): "spot check"}
        self.trusted += 1
        return {}

    def compare(self, question: Values, predicted: Answer, solved: Answer) -> str:
        goal = self.learner.designs.goal
        worst = dict(zip(goal.outputs, goal.row(question, solved), strict=True))
        return super().compare(question, predicted, replace(solved, values=worst))

    def _hopeless(self, expected: Results, errors: Floats) -> Bools:
        """Say which designs would gain nothing on a feasible one, even if the model errs."""
        solved = self.learner.solved
        best = solved[self.learner.designs.space.allows(solved.x)].best()
        if not len(best) or best.violation[0] > 0:
            return np.zeros(len(expected), bool)
        gain = best.cost[0] - expected.cost + HOPE * errors[:, 0]
        hopeless: Bools = expected.ok & (gain <= LEAST_GAIN * abs(best.cost[0]))
        return hopeless
