"""The sweep of frequency and amplitude, shared between the ROM and the solver by the policy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...aeroelastic.harmonics import Harmonics, steady_period
from ...base.arrays import Floats
from ...data.answer import Answer, Oracle, Source, Values
from ...data.run import Excerpt, Snapshots
from ...learning.fields.scoring import GIVEN, free_run_error, statistics_error
from ...learning.fields.trust import by_statistics, judged_error
from ...learning.hierarchy import Comparison, Hierarchy
from .config import Sweep
from .plan import Case, after
from .trainer import RomTrainer
from .trials import Trial
from .wing import Wing

TOO_FAR = 3  # an error so many times the expected one is a disagreement


@dataclass(frozen=True)
class SweepResult:
    """One case of a sweep.

    Attributes:
        harmonics: Of the answer that counts; None if there is no answer.
        predicted: For a solved case, what the ROM said before it had seen the solver's answer.
        error: The free-run error of that prediction.
    """

    case: Case
    source: Source
    harmonics: Harmonics | None
    doubts: Sequence[str]
    steps: int
    estimated_error: float | None = None
    reason: str = ""
    predicted: Harmonics | None = None
    error: float | None = None

    @property
    def checked(self) -> bool:
        return self.source != "surrogate"

    def summary(self, wing: Wing) -> dict[str, Any]:
        return {
            "mode": self.case.mode + 1,
            "frequency": self.case.frequency,
            "amplitude": self.case.amplitude,
            "source": self.source,
            "checked": self.checked,
            "reason": self.reason,
            "doubts": list(self.doubts),
            "estimated_error": self.estimated_error,
            "error": self.error,
            "result": self.harmonics and _numbers(self.harmonics, self.case, wing),
            "prediction": self.predicted and _numbers(self.predicted, self.case, wing),
        }


def _numbers(harmonics: Harmonics, case: Case, wing: Wing) -> dict[str, Any]:
    statistics = zip(wing.loads.names, harmonics.mean, harmonics.rms, harmonics.peak, strict=True)
    return {
        "loads": {name: {"mean": a, "rms": b, "peak": c} for name, a, b, c in statistics},
        "force_amplitude": abs(harmonics.forces).tolist(),
        "force_phase": np.angle(harmonics.forces, deg=True).tolist(),
        "aerodynamic_damping": -harmonics.forces[case.mode].imag,
        "locked": harmonics.locked,
    }


def distrust(prediction: Answer, tolerance: float) -> list[str]:
    """The reasons not to take a prediction in place of the solver's answer."""
    if not prediction.ok:
        return [prediction.reason]
    expected = judged_error(prediction)
    poor = f"the expected error, {expected:.2g}, is over the tolerance of {tolerance:g}"
    return [*prediction.doubts, *[poor] * (expected > tolerance)]


def disagreement(error: float, expected: float, tolerance: float) -> str:
    if error <= max(TOO_FAR * expected, tolerance):
        return ""
    return f"the solver's run is {error:.2g} from the ROM's, where {expected:.2g} was expected"


def analyse(case: Case, q: Floats, cp: Snapshots, wing: Wing) -> Harmonics:
    displacement = q[GIVEN:, case.mode] / wing.unit[case.mode]
    return Harmonics.of(_free(cp), displacement, wing.period(case.frequency), wing.loads)


def _free(cp: Snapshots) -> Snapshots:
    return Excerpt(cp, range(GIVEN, cp.shape[0]))


def recorded(trials: Sequence[Trial], wing: Wing) -> Iterator[SweepResult]:
    """The test runs in which one mode moves harmonically, as checked cases."""
    assert wing.reduced_step
    for trial in trials:
        q = trial.run.q
        moving = np.flatnonzero(np.ptp(q[len(q) // 2 :], axis=0))
        if len(moving) != 1 or not (period := steady_period(q[GIVEN:, moving[0]])):
            continue
        mode = int(moving[0])
        amplitude = np.ptp(q[len(q) // 2 :, mode]) / 2 / wing.unit[mode]
        case = Case(mode, 2 * np.pi / period / wing.reduced_step, float(f"{amplitude:.3g}"))
        yield SweepResult(
            case,
            "recorded",
            analyse(case, q, trial.run.cp, wing),
            doubts=(),
            steps=0,
            estimated_error=judged_error(trial.answer),
            reason=trial.run.name,
            predicted=analyse(case, q, trial.forecast.cp, wing),
            error=trial.summary(wing)["error"],
        )


@dataclass
class Sweeper:
    """Runs a sweep: it is the ROM in the hierarchy, and says when that is good enough."""

    settings: Sweep
    motions: Mapping[Case, Floats]
    wing: Wing
    trainer: RomTrainer
    worst_solved: float = -np.inf
    surprised: bool = False
    questions: dict[Case, Values] = field(init=False)

    def __post_init__(self) -> None:
        self.questions = {c: {"q": after(self.trainer.start.q, q)} for c, q in self.motions.items()}
        self._cases = {id(question): case for case, question in self.questions.items()}

    def run(self, solver: Oracle | None) -> list[SweepResult]:
        questions = list(self.questions.values())
        if solver is None:
            answers, checks = self.trainer.answer(questions), []
        else:
            hierarchy = Hierarchy(self.settings.policy, self, solver, self)
            answers, checks = hierarchy.answer(questions), hierarchy.checks
            if (
                hierarchy.policy == "replace"
                and (worst := self._worst(questions, answers)) is not None
            ):
                solved = hierarchy.confirm([questions[worst]], "worst load", [answers[worst]])[0]
                answers[worst] = answers[worst] if solved.status == "unavailable" else solved
        by_question = {id(check.question): check for check in checks}
        return [
            self._result(question, answer, by_question.get(id(question)))
            for question, answer in zip(questions, answers, strict=True)
        ]

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        return self.trainer.answer(questions)

    def distrust(self, prediction: Answer) -> list[str]:
        return distrust(prediction, self.settings.tolerance)

    def choose(self, questions: Sequence[Values], predictions: Sequence[Answer]) -> dict[int, str]:
        chosen = {i: why[0] for i, p in enumerate(predictions) if (why := self.distrust(p))}
        if (worst := self._worst(questions, predictions)) is not None:
            # First, so that a small budget is sure to cover it.
            chosen = {worst: chosen.get(worst, "worst load"), **chosen}
        self.surprised = any(reason != "worst load" for reason in chosen.values())
        return chosen

    def compare(self, question: Values, predicted: Answer, solved: Answer) -> str:
        error, expected = self._error(predicted, solved), judged_error(predicted)
        found = disagreement(error, expected, self.settings.tolerance)
        self.surprised |= bool(found)
        return found

    def learn(self, questions: Sequence[Values], answers: Sequence[Answer]) -> None:
        runs = []
        for question, answer in zip(questions, answers, strict=True):
            if answer.ok:
                self.worst_solved = max(self.worst_solved, self._analyse(question, answer).severity)
                name, synthetic = self._cases[id(question)].name, self.trainer.start.synthetic
                runs.append(self.wing.run(name, question["q"], answer.values["cp"], synthetic))
        # After one retraining, a check that merely agrees is not worth another.
        if (
            runs
            and self.settings.policy == "auto"
            and (self.surprised or not self.trainer.added_runs)
        ):
            self.trainer.add(runs)

    def _worst(self, questions: Sequence[Values], predictions: Sequence[Answer]) -> int | None:
        """The case that is predicted to load the root more than any solved one, and the most."""
        severity = [
            self._analyse(question, prediction).severity if prediction.ok else -np.inf
            for question, prediction in zip(questions, predictions, strict=True)
        ]
        return int(np.argmax(severity)) if max(severity) > self.worst_solved else None

    def _analyse(self, question: Values, answer: Answer) -> Harmonics:
        return analyse(self._cases[id(question)], question["q"], answer.values["cp"], self.wing)

    def _error(self, predicted: Answer, solved: Answer) -> float:
        fields = (_free(answer.values["cp"]) for answer in (predicted, solved))
        measure = statistics_error if by_statistics(predicted) else free_run_error
        return measure(next(fields), next(fields), self.wing.planform.upper)

    def _result(self, question: Values, answer: Answer, check: Comparison | None) -> SweepResult:
        case, steps = self._cases[id(question)], len(question["q"])
        if not answer.ok:
            return SweepResult(case, answer.source, None, [answer.reason], steps)
        harmonics = self._analyse(question, answer)
        if answer.source == "surrogate":
            doubts, expected = self.distrust(answer), judged_error(answer)
            return SweepResult(case, "surrogate", harmonics, doubts, steps, expected)
        if check is None:
            return SweepResult(case, "solver", harmonics, answer.doubts, steps)
        return SweepResult(
            case,
            "solver",
            harmonics,
            answer.doubts,
            steps,
            judged_error(check.predicted),
            check.reason,
            self._analyse(question, check.predicted),
            self._error(check.predicted, answer),
        )
