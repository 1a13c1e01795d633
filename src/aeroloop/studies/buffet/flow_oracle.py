"""The flow solver as a study sees it: behind the ledger, with a count of what it has cost."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from ...data.answer import Answer, Values
from ...data.run import Run
from ...execution.calls import OVER_BUDGET, PausedError, SolverCalls
from ...io.storage import digest
from ...learning.fields.scoring import GIVEN
from .plan import Plan, after
from .wing import Wing


class Cost(NamedTuple):
    """The time of one call, and its steps if it was a prescribed motion that succeeded."""

    seconds: float
    steps: int


@dataclass
class FlowOracle:
    """An oracle of the questions that `FlowRuns` answers.

    Attributes:
        used: The cost of each distinct call, whether it was made now or found in the ledger.
        remaining: How many more calls may be used; None for any number.
    """

    calls: SolverCalls
    wing: Wing
    synthetic: bool
    used: dict[str, Cost] = field(default_factory=dict)
    remaining: int | None = None

    def limited(self, budget: int | None) -> Self:
        return replace(self, remaining=budget)

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        allowed = questions[: self.remaining]
        answers = self.calls.answer(allowed)
        if self.remaining is not None:
            self.remaining -= len(allowed)
        for question, answer in zip(allowed, answers, strict=True):
            steps = answer.values["cp"].shape[0] if "cp" in answer.values else 0
            self.used[digest(dict(question))] = Cost(answer.seconds, steps)
        return answers + [OVER_BUDGET] * (len(questions) - len(allowed))

    def first_runs(self, plan: Plan) -> tuple[Run, list[Run], list[Run], dict[str, str]]:
        """Solve the excitation and the named motions together, each after a lead-in at rest.

        Returns the lead-in, the training runs, the tests, and why any motion has no answer.
        """
        rest = np.zeros((GIVEN, self.wing.domain.mode_count))
        first = rest if plan.excitation is None else after(rest, plan.excitation)
        motions = {name: after(rest, q) for name, q in plan.motions.items()}
        head, *answers = self.answer([{"q": q} for q in (first, *motions.values())])
        if not head.ok:
            self.calls.forget_if_none_succeeded()
            raise PausedError(
                f"The solver failed on the training run: {head.reason} Mend its set-up, or "
                "lower `amplitude` in [excitation]."
            )
        taught = self.wing.run("excitation", first, head.values["cp"], self.synthetic)
        tests, unsolved = [], {}
        for (name, q), answer in zip(motions.items(), answers, strict=True):
            if answer.ok:
                tests.append(self.wing.run(name, q, answer.values["cp"], self.synthetic))
            else:
                unsolved[name] = answer.reason
        return taught.excerpt(0, GIVEN), [taught] * (first is not rest), tests, unsolved
