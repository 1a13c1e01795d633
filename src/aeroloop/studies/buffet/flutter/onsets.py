"""Which onsets the solver confirms, and the record of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ....data.answer import Answer, Values
from ....learning.hierarchy import Acceptance, Hierarchy
from .bracket import SolvedOnsets
from .stability import Stability


def onsets(
    questions: Sequence[Values], stability: Stability, solver: SolvedOnsets | None
) -> list[dict[str, Any]]:
    """Answer each structure under the policy, as a summary lists it."""
    if solver is None:
        pairs = zip(questions, stability.answer(questions), strict=True)
        return [_described(question, answer) for question, answer in pairs]
    policy, acceptance = solver.settings.policy, LowestFirst(stability, solver.settings.tolerance)
    hierarchy = Hierarchy(policy, stability, solver, acceptance)
    answers = hierarchy.answer(questions)
    if policy == "replace":
        lowest = int(np.argmin([pressure_of(answer) for answer in answers]))
        (solved,) = hierarchy.confirm([questions[lowest]])
        answers = stability.answer(questions)
        answers[lowest] = solved
    rows = [_described(q, answer) for q, answer in zip(questions, answers, strict=True)]
    for check in hierarchy.checks:
        row = rows[check.question["number"]]
        if row["source"] == "solver":
            onset = check.predicted.values["onset"]
            row["predicted_dynamic_pressure"] = onset and onset.dynamic_pressure
            row["disagreement"] = check.disagreement
    return rows


@dataclass
class LowestFirst(Acceptance):
    """Solve the lowest onset, each doubted one, and the next one while the last check disagrees.

    One is chosen at a time, since each corrects the forces from which the rest are predicted.
    """

    stability: Stability
    tolerance: float
    lowest: float = np.inf
    verdicts: list[str] = field(default_factory=list)

    def choose(
        self, questions: Sequence[Values], predictions: Sequence[Answer]
    ) -> Mapping[int, str]:
        for place in np.argsort([pressure_of(answer) for answer in predictions]).tolist():
            if pressure_of(predictions[place]) < self.lowest:
                return {place: "lowest"}
            if self.verdicts and self.verdicts[-1]:
                return {place: "the last check disagreed"}
            if predictions[place].doubts:
                return {place: "doubted"}
            if not self.verdicts and self._is_marginal(questions[place]):
                return {place: "stable by less than its error"}
        return {}

    def compare(self, question: Values, predicted: Answer, solved: Answer) -> str:
        found, true = pressure_of(predicted), pressure_of(solved)
        self.lowest, verdict = min(self.lowest, true), ""
        if np.isinf(found) != np.isinf(true):
            verdict = f"the ROM predicted {'no' if np.isinf(found) else 'an'} onset"
        elif found != true and abs(found - true) > self.tolerance * true:
            verdict = f"the ROM's prediction was off by {found / true - 1:+.1%}"
        self.verdicts += [verdict] * (solved.source == "solver")
        return verdict

    def _is_marginal(self, question: Values) -> bool:
        roots = self.stability.roots(question["structure"])
        return any(root["growth_rate"] + 2 * root["growth_rate_error"] > 0 for root in roots)


def pressure_of(answer: Answer) -> float:
    onset = answer.values["onset"]
    return float(onset.dynamic_pressure) if onset else np.inf


def _described(question: Values, answer: Answer) -> dict[str, Any]:
    onset = answer.values["onset"]
    runs = [
        {
            "dynamic_pressure": run.dynamic_pressure,
            "growth_rate": run.root.growth_rate,
            "frequency": run.root.frequency,
        }
        for run in answer.values.get("runs", ())
    ]
    return {
        **question["labels"],
        "kind": onset and onset.kind,
        "dynamic_pressure": onset and float(onset.dynamic_pressure),
        "dynamic_pressure_error": answer.errors.get("dynamic_pressure"),
        "frequency": onset and onset.frequency,
        "mode": onset and onset.root.mode,
        "source": answer.source,
        "doubts": list(answer.doubts),
        "runs": runs,
    }
