"""The flow at rest over a range of flight conditions, shared between the ROM and the solver."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...base.arrays import Floats
from ...base.errors import InputError
from ...data.answer import Answer, Oracle, Values
from ...data.condition import CONDITIONS, Condition, free_stream
from ...data.run import Excerpt, Run
from ...execution.factory import SolverFactory
from ...learning.fields.alignment import Domain
from ...learning.fields.conditions import ConditionRange
from ...learning.fields.scoring import GIVEN, Moments, rms
from ...learning.fields.trust import judged_error
from ...learning.hierarchy import Hierarchy
from ...plugin.flow import Adjustable, FlowSolver
from ...plugin.surrogate import Parametric
from .condition_sweep import ConditionSweep
from .flow_runs import FlowRuns
from .onset import RestingFlow, onsets_in
from .plan import after
from .sweep import disagreement, distrust
from .trainer import RomTrainer
from .wing import Wing


@dataclass(frozen=True)
class ConditionRuns:
    """The flow solver, for questions that name a flight condition beside their motion."""

    runs: FlowRuns

    @classmethod
    def made(cls, make: Callable[[], Any]) -> Self:
        return cls(make())

    @classmethod
    def factory(cls, base: SolverFactory) -> SolverFactory:
        return replace(base, make=partial(cls.made, base.make))

    def fingerprint(self) -> object:
        return self.runs.fingerprint()

    def solve(self, question: Values, folder: Path) -> Answer:
        flow = solver_at(self.runs.flow, condition_in(question))
        case = replace(flow.describe(), surface=self.runs.case.surface)
        return FlowRuns(flow, case).solve({"q": question["q"]}, folder)


def solver_at(flow: FlowSolver, condition: Condition) -> FlowSolver:
    if not isinstance(flow, Adjustable):
        raise InputError(
            "conditions: this solver cannot change its flight condition. Solve each condition "
            "yourself, and list the runs under [data] in place of [solver]."
        )
    return flow.at(condition)


def check_sweepable(
    settings: ConditionSweep,
    flow: FlowSolver | None,
    surrogate: object,
    domain: Domain,
    spanned: ConditionRange | None,
) -> None:
    """Refuse, before anything is solved, conditions that neither solver nor model can reach."""
    if flow and not isinstance(surrogate, Parametric):
        raise InputError("conditions: this surrogate learns one flow condition. Use hybrid_rom.")
    for case in settings.cases:
        if flow:
            solver_at(flow, case)
        else:
            fixed = {k: v for k, v in case.stated.items() if not spanned or k not in spanned.values}
            if unknown := [name for name in fixed if getattr(domain, name) is None]:
                raise InputError(
                    f"conditions: the training runs do not state `{unknown[0]}`. Give it for each."
                )
            domain.require_same("conditions: a case", fixed)


def condition_in(question: Values) -> Condition:
    return Condition(**{name: question[name] for name in CONDITIONS if name in question})


@dataclass
class ConditionSweeper:
    """Runs the sweep: it is the ROM in the hierarchy, and says when that is good enough.

    Attributes:
        excitation: Follows the time at rest in a solved case, so that the ROM learns from it.
        flow: The solver itself, which knows each condition's speed.
    """

    settings: ConditionSweep
    wing: Wing
    trainer: RomTrainer
    excitation: Floats | None = None
    flow: FlowSolver | None = None
    steps: int = field(init=False)
    solved: dict[Condition, Answer] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.steps = round(self.settings.periods * self.trainer.rom.training_range.period)

    def run(self, solver: Oracle | None) -> list[RestingFlow]:
        q = np.zeros((GIVEN + self.steps, self.trainer.start.q.shape[1]))
        if self.excitation is not None and self.settings.policy == "auto":
            q = np.vstack([q, self.excitation])
        questions = [{"q": q, **case.stated} for case in self.settings.cases]
        if solver is None:
            answers = self.answer(questions)
        else:
            hierarchy = Hierarchy(self.settings.policy, self, solver, self)
            answers = hierarchy.answer(questions)
            if hierarchy.policy == "replace":
                worst = int(np.argmax([self._fluctuation(answer) for answer in answers]))
                solved = hierarchy.confirm([questions[worst]], "worst load", [answers[worst]])[0]
                answers[worst] = answers[worst] if solved.status == "unavailable" else solved
        return self._flows(dict(zip(self.settings.cases, answers, strict=True)))

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        return [self._predict(condition_in(question)) for question in questions]

    def choose(self, questions: Sequence[Values], predictions: Sequence[Answer]) -> dict[int, str]:
        """First the corners of the sweep, then where the ROM is least sure, then round an onset."""
        unsure = {
            i: why[0] for i, answer in enumerate(predictions) if (why := self._distrust(answer))
        }
        ends = {name: (values[0], values[-1]) for name, values in self.settings.lists.items()}
        corners = [i for i in unsure if all(questions[i][name] in ends[name] for name in ends)]
        errors = {i: predictions[i].errors.get("statistics", np.inf) for i in unsure}
        chosen = corners or sorted(errors, key=errors.__getitem__)[-1:]
        if chosen:
            return {i: unsure[i] for i in chosen}
        # No interpolation can tell where a flow turns unsteady.
        asked = [condition_in(question) for question in questions]
        flows = self._flows(self.solved | dict(zip(asked, predictions, strict=True)))
        sides = [f for o in onsets_in(self.settings.axis, flows) for f in (o.steady, o.buffeting)]
        return {asked.index(f.condition): "the onset" for f in sides if f.condition in asked}

    def compare(self, question: Values, predicted: Answer, solved: Answer) -> str:
        moments = [Moments.of(self._at_rest(answer)) for answer in (predicted, solved)]
        error = moments[0].distance(moments[1], self.wing.upper) / self._scale(predicted)
        return disagreement(error, judged_error(predicted), self.settings.tolerance)

    def learn(self, questions: Sequence[Values], answers: Sequence[Answer]) -> None:
        runs, start = [], self.trainer.start
        for question, answer in zip(questions, answers, strict=True):
            condition = condition_in(question)
            self.solved[condition] = answer
            if answer.ok and self.flow and self.settings.policy == "auto":
                case = solver_at(self.flow, condition).describe()
                time, cp = case.step * np.arange(1, len(question["q"]) + 1), answer.values["cp"]
                run = Run(start.surface, time, question["q"], cp, **free_stream(case))
                runs.append(replace(run, name=str(condition), synthetic=start.synthetic))
        if runs:
            self.trainer.add(runs)

    def _predict(self, condition: Condition) -> Answer:
        whole, base = self.trainer.rom, self.trainer.start
        kept = {
            name: base.condition.stated[name]
            for name in (whole.conditions.free if whole.conditions else ())
        }
        try:
            rom = whole.at(Condition(**kept | condition.stated))
        except InputError as refusal:
            return Answer({}, "surrogate", status="unavailable", reason=str(refusal))
        start, back = rom.start, np.argsort(whole.adopt(base)[1])
        q = after(start.q, np.zeros((self.steps, start.q.shape[1])))
        answer = rom.predict_motions(start, [q], self.trainer.seed)[0]
        if not answer.ok:
            return answer
        cp = Excerpt(answer.values["cp"], range(len(start.q) - GIVEN, len(q)), back)
        answer = replace(answer, values={"cp": cp})
        error = answer.errors["cp_statistics"] / self._scale(answer)
        return replace(answer, errors={"statistics": error, "relative": error})

    def _distrust(self, prediction: Answer) -> list[str]:
        return distrust(prediction, self.settings.tolerance)

    def _at_rest(self, answer: Answer) -> Excerpt:
        return Excerpt(answer.values["cp"], range(GIVEN + self.steps // 2, GIVEN + self.steps))

    def _fluctuation(self, answer: Answer) -> float:
        return rms(Moments.of(self._at_rest(answer)).rms[self.wing.upper]) if answer.ok else 0.0

    def _scale(self, answer: Answer) -> float:
        """A steady flow has no fluctuation to measure an error by, so the trained one serves."""
        return max(self._fluctuation(answer), self.trainer.rom.held_out.fluctuation)

    def _flows(self, answers: Mapping[Condition, Answer]) -> list[RestingFlow]:
        trained = self.trainer.rom.held_out.fluctuation
        return [RestingFlow.of(c, self._final(a), self.wing, trained) for c, a in answers.items()]

    def _final(self, answer: Answer) -> Answer:
        if not answer.ok:
            return answer
        doubts = [*answer.doubts, *(self._distrust(answer) if answer.source == "surrogate" else ())]
        return replace(
            answer, values={"cp": self._at_rest(answer)}, doubts=[*dict.fromkeys(doubts)]
        )
