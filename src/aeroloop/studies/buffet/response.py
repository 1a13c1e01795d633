"""The coupled response of the structure, for each dynamic pressure and structural frequency."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

import numpy as np

from ...aeroelastic.coupling import Structure
from ...aeroelastic.loads import FORCES, MOMENT
from ...base.arrays import Floats
from ...base.errors import InputError
from ...base.progress import track
from ...data.answer import Answer, Model, Values
from ...data.run import Run
from ...learning.fields.scoring import GIVEN
from ...learning.hierarchy import Acceptance, Hierarchy
from .config import Response
from .plan import after
from .trainer import RomTrainer
from .wing import Wing

LARGEST_DISPLACEMENT = 0.25  # over the chord; at this a response has clearly diverged
TOLERANCE = 0.2  # of the solver's RMS response, by which the ROM's may always differ


@dataclass(frozen=True)
class History:
    """One coupled run, from the ROM or from the solver."""

    structure: Structure
    factor: float
    answer: Answer

    @property
    def doubts(self) -> list[str]:
        if not self.answer.ok:
            return [self.answer.reason]
        steps = len(self.answer.values["q"])
        stopped = [f"it diverged and was stopped after {steps} steps"] * (
            steps < self.structure.steps
        )
        return [*self.answer.doubts, *stopped]

    def summary(self, wing: Wing) -> dict[str, Any]:
        structure, step = self.structure, wing.domain.step
        case = {
            "dynamic_pressure": structure.dynamic_pressure,
            "frequency_factor": self.factor,
            "source": self.answer.source,
            "doubts": list(self.doubts),
        }
        if not self.answer.ok:
            return case
        q, loads = self.answer.values["q"], self.answer.values["loads"]
        moment = structure.dynamic_pressure * wing.loads.references[MOMENT] * loads[:, MOMENT]
        return {
            **case,
            "growth_rate": structure.growth(q, step),
            "frequency": structure.frequency(q, step),
            "peak_displacement": (abs(q).max(axis=0) * wing.loads.reach).tolist(),
            "peak_root_moment": float(moment[abs(moment).argmax()]),
        }


@dataclass(frozen=True)
class Responses:
    """The cases of a ``[response]`` table, checked before anything is solved."""

    settings: Response
    frequencies: Floats
    masses: Floats
    wing: Wing

    @classmethod
    def of(
        cls, settings: Response, wing: Wing, frequencies: Floats | None, masses: Floats | None
    ) -> Self:
        """`frequencies` and `masses` are those of the mode file, which the settings override."""
        count, known = len(wing.unit), {"frequencies": frequencies, "masses": masses}
        arrays = []
        for name, default in known.items():
            given = getattr(settings, name) or default
            if given is None or len(given) != count or not np.greater(given, 0).all():
                raise InputError(
                    f"response.{name}: give a positive number for each of {count} modes."
                )
            arrays.append(np.array(given, float))
        steps = 1 / (arrays[0].max() * max(settings.frequency_factors) * wing.domain.step)
        if steps < 10:
            raise InputError(
                f"response: the fastest mode has {steps:.2g} time steps a period, and needs 10. "
                "Leave that mode out, or use a shorter time step."
            )
        return cls(settings, arrays[0], arrays[1], wing)

    def run(self, trainer: RomTrainer, solver: Model | None) -> list[History]:
        settings, static, rom = self.settings, self._static(trainer), CoupledRom(trainer, self.wing)
        cases = [
            (self._structure(pressure, factor, static), factor)
            for factor, pressure in product(settings.frequency_factors, settings.dynamic_pressures)
        ]
        questions = [vars(structure) for structure, _ in cases]
        answers = rom.answer(questions)
        if chosen := [
            n for n, q in enumerate(questions) if q["dynamic_pressure"] in settings.solve
        ]:
            assert solver
            hierarchy = Hierarchy("verify", rom, solver, rom)
            predicted = [answers[n] for n in chosen]
            answers += hierarchy.confirm([questions[n] for n in chosen], "listed", predicted)
            cases += [cases[n] for n in chosen]
        return [History(*case, answer) for case, answer in zip(cases, answers, strict=True)]

    def _structure(self, pressure: float, factor: float, static: Floats) -> Structure:
        return Structure(
            factor * self.frequencies,
            self.masses,
            self.settings.damping,
            pressure,
            static,
            self.settings.kick * self.wing.unit,
            LARGEST_DISPLACEMENT * self.wing.unit,
            self.settings.steps,
        )

    def _static(self, trainer: RomTrainer) -> Floats:
        """The mean forces at rest: those of the warm start if the flow is steady there.

        A warm start is too short to average buffet, so then the training run is averaged.
        """
        at_rest, moving = (self.wing.loads.of(run.cp) for run in (trainer.start, trainer.runs[0]))
        still = at_rest[~np.logical_or.accumulate(trainer.start.q.any(axis=1))]
        fields = trainer.start.cp[: len(still)], trainer.runs[0].cp[:: 1 + len(moving) // 50]
        steady = len(still) and fields[0].std(axis=0).max() < 0.05 * fields[1].std(axis=0).max()
        forces: Floats = (still if steady else moving)[:, FORCES].mean(axis=0)
        return forces


@dataclass
class CoupledRom(Acceptance):
    """The ROM as a model of a structure's response, as `FlowRuns` is the solver's."""

    trainer: RomTrainer
    wing: Wing

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        rom, start, answers = self.trainer.rom, self.trainer.start, []
        start = _brought_to_rest(self.trainer) if start.q[-1].any() else start
        with track("Coupled responses", len(questions)) as advance:
            for question in questions:
                step = rom.march(start)
                values = Structure(**question).respond(step, self.wing.loads, self.wing.domain.step)
                errors = {"relative": rom.held_out.error}
                answers.append(
                    Answer(values, "surrogate", errors, rom.training_range.doubts(values["q"]))
                )
                advance(1)
        return answers

    def compare(self, question: Values, predicted: Answer, solved: Answer) -> str:
        found, true = (
            float(np.linalg.norm(a.values["q"].std(axis=0) / self.wing.unit))
            for a in (predicted, solved)
        )
        if abs(found - true) <= max(3 * predicted.errors["relative"], TOLERANCE) * true:
            return ""
        return f"the ROM's response is {found / true:.2g} times as large as this one"


def _brought_to_rest(trainer: RomTrainer) -> Run:
    """A recorded warm start may end in motion, while the structure starts at rest."""
    q = after(trainer.start.q, np.zeros((4 * GIVEN, trainer.start.q.shape[1])))
    time = trainer.start.time[0] + trainer.start.step * np.arange(len(q))
    return trainer.rom.continued(replace(trainer.start, time=time, q=q))
