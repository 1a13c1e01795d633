"""The plain rule for when a prediction of numbers may stand in for a solve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...data.answer import Answer, Values
from ...execution.calls import SolverCalls

SURPRISE = 4  # standard deviations that make a disagreement


@dataclass
class WithinTolerance:
    """A prediction stands if no expected error is over `tolerance`, as a share of its value."""

    solver: SolverCalls
    tolerance: float

    @property
    def batch(self) -> int:
        """How many calls are made at once, as it was when the study first came this far."""
        return self.solver.recall(f"batch {self.solver.spent}", lambda: self.solver.batch)

    def choose(
        self, questions: Sequence[Values], predictions: Sequence[Answer]
    ) -> Mapping[int, str]:
        unsure = [place for place, answer in enumerate(predictions) if self._unsure(answer)]
        return dict.fromkeys(unsure[: self.batch] if self.solver.remaining else unsure, "unsure")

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

    def _unsure(self, prediction: Answer) -> bool:
        errors, values = prediction.errors.items(), prediction.values
        rough = any(error > self.tolerance * abs(values[name]) for name, error in errors)
        return rough or bool(prediction.doubts) or not prediction.ok
