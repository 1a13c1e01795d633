"""The policy: which of the solver and the surrogate answers each question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, TypeAlias

from ..data.answer import Answer, Oracle, Values

Mode: TypeAlias = Literal["replace", "verify", "auto"]


class Judge(Protocol):
    """The judgement that each job brings to the policy."""

    def choose(
        self, questions: Sequence[Values], predictions: Sequence[Answer]
    ) -> Mapping[int, str]:
        """Pick by position the questions to solve, spot checks included, each with its reason.

        After those are solved and learned, it is asked about the rest, until it picks none.
        """

    def compare(self, question: Values, predicted: Answer, solved: Answer) -> str:
        """Say how the two answers disagree, or return "" if they agree."""

    def learn(self, questions: Sequence[Values], answers: Sequence[Answer]) -> None:
        """Take in one batch of the solver's answers, failed ones included."""


@dataclass(frozen=True)
class Check:
    """A question that both answered, the surrogate before it had seen the solver's answer."""

    question: Values
    predicted: Answer
    solved: Answer
    reason: str
    disagreement: str


@dataclass
class Policy:
    """An oracle over two oracles.

    ``replace``: the surrogate answers, and the loop has its final result solved with `confirm`.
    ``verify``: the solver answers, and the surrogate flags the answers that disagree with it.
    ``auto``: the surrogate answers, but for the questions that the judge gives to the solver.

    A surrogate with nothing to say yet answers with the status ``unavailable``.
    """

    mode: Mode
    solver: Oracle
    surrogate: Oracle
    judge: Judge
    checks: list[Check] = field(default_factory=list)

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        if self.mode == "replace":
            return self.surrogate.answer(questions)
        if self.mode == "verify":
            return self.confirm(questions, "verified")
        return self._share(questions)

    def confirm(
        self,
        questions: Sequence[Values],
        reason: str = "result",
        predictions: Sequence[Answer] | None = None,
    ) -> list[Answer]:
        """Have the solver answer, whatever the mode, and compare with the prediction."""
        if predictions is None:
            predictions = self.surrogate.answer(questions)
        return self._solve(questions, predictions, [reason] * len(questions))

    def _share(self, questions: Sequence[Values]) -> list[Answer]:
        answers: dict[int, Answer] = {}
        while rest := [index for index in range(len(questions)) if index not in answers]:
            asked = [questions[index] for index in rest]
            predictions = self.surrogate.answer(asked)
            reasons = self.judge.choose(asked, predictions)
            if not reasons:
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
                disagreement = self.judge.compare(question, predicted, solved)
                self.checks.append(Check(question, predicted, solved, reasons[place], disagreement))
                if disagreement and self.mode == "verify":
                    answers[place] = _doubted(solved, disagreement)
        given = [place for place, answer in enumerate(answers) if answer.status != "unavailable"]
        if given:
            self.judge.learn([questions[i] for i in given], [answers[i] for i in given])
        return answers


def _doubted(answer: Answer, doubt: str) -> Answer:
    return replace(answer, doubts=(*answer.doubts, doubt))
