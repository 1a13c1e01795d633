"""The one place that chooses who answers a question: a cheap model, or the one above it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, TypeAlias, runtime_checkable

from ..data.answer import Answer, Oracle, Values

Policy: TypeAlias = Literal["replace", "verify", "auto"]


@runtime_checkable
class Learner(Oracle, Protocol):
    """A cheap model that improves. With nothing to say yet, its status is ``unavailable``."""

    def learn(self, questions: Sequence[Values], answers: Sequence[Answer]) -> None:
        """Take in one batch of the solver's answers, failed ones included."""


class Acceptance(Protocol):
    """When a prediction is good enough, which only the study can tell."""

    def choose(
        self, questions: Sequence[Values], predictions: Sequence[Answer]
    ) -> Mapping[int, str]:
        """Under ``auto``, pick by position the questions to solve, each with its reason.

        After those are solved and learned, it is asked about the rest, until it picks none.
        """
        return {}

    def compare(self, question: Values, predicted: Answer, solved: Answer) -> str:
        """Say how the two answers disagree, or return "" if they agree."""


@dataclass(frozen=True)
class Comparison:
    """A question that both answered, the cheap model before it had seen the solver's answer."""

    question: Values
    predicted: Answer
    solved: Answer
    reason: str
    disagreement: str


@dataclass
class Hierarchy:
    """Two models, the cheaper first. It is a model itself, so it can be the `solver` of another.

    ``replace``: the cheap model answers, and the study has its result solved with `confirm`.
    ``verify``: the solver answers, and an answer that the cheap model disagrees with is doubted.
    ``auto``: the cheap model answers, but for the questions that `acceptance` gives to the solver.

    Attributes:
        predicted: How many questions the cheap model has answered.
    """

    policy: Policy
    cheap: Oracle
    solver: Oracle
    acceptance: Acceptance
    checks: list[Comparison] = field(default_factory=list)
    predicted: int = 0

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        if self.policy == "verify":
            return self.confirm(questions, "verified")
        if self.policy == "auto":
            return self._share(questions)
        self.predicted += len(questions)
        return self.cheap.answer(questions)

    def confirm(
        self,
        questions: Sequence[Values],
        reason: str = "result",
        predictions: Sequence[Answer] | None = None,
    ) -> list[Answer]:
        """Have the solver answer, whatever the policy, and compare with the prediction."""
        if predictions is None:
            predictions = self.cheap.answer(questions)
        return self._solve(questions, predictions, [reason] * len(questions))

    def _share(self, questions: Sequence[Values]) -> list[Answer]:
        answers: dict[int, Answer] = {}
        while rest := [index for index in range(len(questions)) if index not in answers]:
            asked = [questions[index] for index in rest]
            predictions = self.cheap.answer(asked)
            reasons = self.acceptance.choose(asked, predictions)
            if not reasons:
                self.predicted += len(rest)
                answers.update(zip(rest, predictions, strict=True))
                break
            solved = self._solve(
                [asked[place] for place in reasons],
                [predictions[place] for place in reasons],
                list(reasons.values()),
            )
            for place, answer in zip(reasons, solved, strict=True):
                if answer.status == "unavailable":
                    doubt = f"not solved ({reasons[place]}): {answer.reason}"
                    answer = _doubted(predictions[place], doubt)
                answers[rest[place]] = answer
        return [answers[index] for index in range(len(questions))]

    def _solve(
        self, questions: Sequence[Values], predictions: Sequence[Answer], reasons: Sequence[str]
    ) -> list[Answer]:
        answers = self.solver.answer(questions)
        for place, (question, predicted) in enumerate(zip(questions, predictions, strict=True)):
            solved = answers[place]
            if predicted.ok and solved.ok:
                disagreement = self.acceptance.compare(question, predicted, solved)
                self.checks.append(
                    Comparison(question, predicted, solved, reasons[place], disagreement)
                )
                if disagreement and self.policy == "verify":
                    answers[place] = _doubted(solved, disagreement)
        given = [place for place, answer in enumerate(answers) if answer.status != "unavailable"]
        if given and isinstance(self.cheap, Learner):
            self.cheap.learn([questions[i] for i in given], [answers[i] for i in given])
        return answers


def _doubted(answer: Answer, doubt: str) -> Answer:
    return replace(answer, doubts=(*answer.doubts, doubt))
