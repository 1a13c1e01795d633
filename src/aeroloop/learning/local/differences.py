"""Derivatives by finite differences, for when guessed or given ones do not serve."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...base.arrays import Floats
from ...data.answer import Answer, Oracle, Values
from ...design.designs import Designs
from .laws import Chart

# In the chart. The first are long enough for printed results, and the last fit inside an equality.
STEPS = np.array([5e-3, -5e-3, 1e-4, -1e-4])
NEAR = 0.02  # so close to where slopes were measured, they still hold
SPARE_CALLS = 2  # to make use of the slopes


@dataclass
class Differences:
    """A solver that, once `on`, has its derivatives measured at one call for each variable.

    Attributes:
        remaining: Counts the solver's calls. If they are too few, an answer has no derivatives.
        place: Where they were last measured.
    """

    designs: Designs
    solver: Oracle
    remaining: Callable[[], int]
    on: bool = False
    place: Floats | None = None

    @property
    def affordable(self) -> bool:
        space = self.designs.space
        return bool(self.remaining() >= (space.upper > space.lower).sum() + SPARE_CALLS)

    def hold_at(self, x: Floats) -> bool:
        distances = (
            np.inf if self.place is None else Chart(self.designs.space).encode(x) - self.place
        )
        return bool(np.abs(distances).max() < NEAR)

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        answers = self.solver.answer(questions)
        if not self.on:
            return answers
        return [
            self._measured(*pair)
            for pair in zip(self.designs.rows(questions), answers, strict=True)
        ]

    def _measured(self, x: Floats, answer: Answer) -> Answer:
        if not answer.ok or self.hold_at(x) or not self.affordable:
            return replace(answer, gradients={})
        space, chart = self.designs.space, Chart(self.designs.space)
        probes, self.place = {}, chart.encode(x)
        for column, own in enumerate(np.eye(len(x), dtype=bool)):
            tried = np.where(own, chart.decode(self.place + STEPS[:, None]), x)
            if space.discrete[column]:
                tried = space.shift(x[None], np.outer([1, -1], own))
            if len(tried := tried[space.allows(tried) & (tried[:, column] != x[column])]):
                probes[column] = tried[0]
        nearby = self.solver.answer(self.designs.questions(np.array([*probes.values()])))
        gradients: dict[str, dict[str, list[float]]] = {}
        for name in set(self.designs.goal.outputs) & {*answer.values}:
            entries, gradients[name] = answer.entries_of(name), {}
            for (column, probe), other in zip(probes.items(), nearby, strict=True):
                moved = other.entries_of(name) if name in other.values else {}
                run = (chart.encode(probe) - self.place)[column] * chart.rates(x)[column]
                gradients[name][space.names[column]] = [
                    (moved.get(label, value) - value) / run for label, value in entries.items()
                ]
        return replace(answer, gradients=gradients)
