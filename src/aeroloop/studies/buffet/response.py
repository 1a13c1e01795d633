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
from ...data.answer import Answer, Oracle
from ...data.run import Run
from ...learning.fields.scoring import GIVEN
from .config import Response
from .learner import Pupil
from .plan import after
from .wing import Wing

LARGEST_DISPLACEMENT = 0.25  # over the chord; at this a response has clearly diverged


@dataclass(frozen=True)
class History:
    """One coupled run, from the ROM or from the solver."""

    structure: Structure
    factor: float
    answer: Answer
    doubts: Sequence[str]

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

    def run(self, pupil: Pupil, solver: Oracle | None) -> list[History]:
        settings, static = self.settings, self._static(pupil)
        cases = [
            (self._structure(pressure, factor, static), factor)
            for factor, pressure in product(settings.frequency_factors, settings.dynamic_pressures)
        ]
        histories = []
        with track("Coupled responses", len(cases)) as advance:
            for structure, factor in cases:
                histories.append(self._predicted(structure, factor, pupil))
                advance(1)
        chosen = [case for case in cases if case[0].dynamic_pressure in settings.solve]
        answers = solver.answer([vars(structure) for structure, _ in chosen]) if solver else []
        return histories + [
            History(*case, answer, _stopped(case[0], answer))
            for case, answer in zip(chosen, answers, strict=True)
        ]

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

    def _static(self, pupil: Pupil) -> Floats:
        """The mean forces at rest: those of the warm start if the flow is steady there.

        A warm start is too short to average buffet, so then the training run is averaged.
        """
        at_rest, moving = (self.wing.loads.of(run.cp) for run in (pupil.start, pupil.runs[0]))
        still = at_rest[~np.logical_or.accumulate(pupil.start.q.any(axis=1))]
        fields = pupil.start.cp[: len(still)], pupil.runs[0].cp[:: 1 + len(moving) // 50]
        steady = len(still) and fields[0].std(axis=0).max() < 0.05 * fields[1].std(axis=0).max()
        forces: Floats = (still if steady else moving)[:, FORCES].mean(axis=0)
        return forces

    def _predicted(self, structure: Structure, factor: float, pupil: Pupil) -> History:
        rom, start = pupil.rom, pupil.start
        if start.q[-1].any():
            start = _brought_to_rest(pupil)
        values = structure.respond(rom.march(start), self.wing.loads, self.wing.domain.step)
        answer = Answer(values, "surrogate")
        doubts = [*rom.training_range.doubts(values["q"]), *_stopped(structure, answer)]
        return History(structure, factor, answer, doubts)


def _brought_to_rest(pupil: Pupil) -> Run:
    """A recorded warm start may end in motion, while the structure starts at rest."""
    q = after(pupil.start.q, np.zeros((4 * GIVEN, pupil.start.q.shape[1])))
    time = pupil.start.time[0] + pupil.start.step * np.arange(len(q))
    return pupil.rom.continued(replace(pupil.start, time=time, q=q))


def _stopped(structure: Structure, answer: Answer) -> list[str]:
    if not answer.ok:
        return [answer.reason]
    steps = len(answer.values["q"])
    return [f"it diverged and was stopped after {steps} steps"] * (steps < structure.steps)
