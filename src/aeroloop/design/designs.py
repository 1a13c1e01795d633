"""Between the rows that optimizers work on and the questions and answers of models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats
from ..data.answer import Answer, Source, Values
from .goal import Goal, Results
from .problem import Forecast
from .space import Space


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
                y[row] = self.goal.row(question, answer)
        return y

    def asking(
        self, answer: Callable[[Sequence[Values]], list[Answer]]
    ) -> Callable[[Floats], Floats]:
        """Return a function from designs to their outputs, as `answer` gives them."""
        return lambda x: self.outputs(questions := self.questions(x), answer(questions))

    def deviations(self, answers: Sequence[Answer]) -> Floats:
        rows = [[answer.errors.get(name, 0) for name in self.goal.outputs] for answer in answers]
        return np.array(rows, dtype=float).reshape(-1, len(self.goal.outputs))

    def results(self, questions: Sequence[Values], answers: Sequence[Answer]) -> Results:
        return self.goal.assess(self.rows(questions), self.outputs(questions, answers))

    def predictions(self, forecast: Forecast, source: Source = "surrogate") -> list[Answer]:
        def named(row: list[float]) -> dict[str, float]:
            return dict(zip(self.goal.outputs, row, strict=True))

        return [
            Answer(named(mean), source, named(deviation))
            if np.isfinite([mean, deviation]).all()
            else Answer({}, source, status="failed", reason="designs like it have failed")
            for mean, deviation in zip(forecast[0].tolist(), forecast[1].tolist(), strict=True)
        ]
