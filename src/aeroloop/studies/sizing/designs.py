"""Between the rows that optimizers work on and the questions and answers of oracles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Floats
from ...data.answer import Answer, Values
from ...design.goal import Goal, Results
from ...design.problem import Forecast
from ...design.space import Space
from ...execution.ledger import Call


@dataclass(frozen=True)
class Designs:
    space: Space
    goal: Goal

    def questions(self, x: Floats) -> list[Values]:
        return [dict(zip(self.space.names, row, strict=True)) for row in x.tolist()]

    def rows(self, questions: Sequence[Values]) -> Floats:
        rows = [[question[name] for name in self.space.names] for question in questions]
        return np.array(rows, dtype=float).reshape(-1, len(self.space))

    def outputs(self, questions: Sequence[Values], answers: Sequence[Answer]) -> Floats:
        """Return `y`, with NaN where there is no value. A variable may serve as an output."""
        y = np.full((len(answers), len(self.goal.outputs)), np.nan)
        for row, (question, answer) in enumerate(zip(questions, answers, strict=True)):
            if answer.ok:
                values = {**question, **answer.values}
                y[row] = [values.get(name, np.nan) for name in self.goal.outputs]
        return y

    def deviations(self, answers: Sequence[Answer]) -> Floats:
        rows = [[answer.errors.get(name, 0) for name in self.goal.outputs] for answer in answers]
        return np.array(rows, dtype=float).reshape(-1, len(self.goal.outputs))

    def results(self, questions: Sequence[Values], answers: Sequence[Answer]) -> Results:
        return self.goal.assess(self.rows(questions), self.outputs(questions, answers))

    def solved(self, calls: Sequence[Call]) -> Results:
        answers = [call.answer for call in calls if call.answer]
        return self.results([call.question for call in calls if call.answer], answers)

    def predictions(self, forecast: Forecast) -> list[Answer]:
        def named(row: list[float]) -> dict[str, float]:
            return dict(zip(self.goal.outputs, row, strict=True))

        return [
            Answer(named(mean), "surrogate", named(deviation))
            if np.isfinite([mean, deviation]).all()
            else Answer({}, "surrogate", status="failed", reason="designs like it have failed")
            for mean, deviation in zip(forecast[0].tolist(), forecast[1].tolist(), strict=True)
        ]
