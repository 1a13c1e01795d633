"""The ROM and the solver as models of one question: how a `Structure` responds to the flow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...aeroelastic.coupling import Structure
from ...aeroelastic.loads import FORCES
from ...aeroelastic.statistics import Stationarity
from ...base.arrays import Floats
from ...base.errors import InputError
from ...data.answer import Answer, Oracle, Values
from ...data.run import Excerpt, Run, Snapshots
from ...learning.fields.rom import Rom
from ...learning.fields.scoring import GIVEN, Moments, rms
from ...learning.hierarchy import Acceptance
from ...plugin.flow import Advance
from .elastic_wing import ElasticWing
from .plan import after

REST_STEPS = 1500  # to settle in, and again to average over
STEADY = 0.05  # of the fluctuation in training: a flow that keeps less at rest is steady
DRIFT = 0.03  # of the RMS, between the halves of that average
TOLERANCE = 0.2  # of the solver's RMS response, by which the ROM's may always differ


@dataclass(frozen=True)
class CoupledRom(Acceptance):
    """It starts from the ROM's own rest, and balances the ROM's own static force."""

    rom: Rom
    start: Run
    elastic: ElasticWing
    seed: int = 0

    @cached_property
    def rest(self) -> Run:
        """The warm start after the flow has settled on the wing at rest, in the ROM's units."""
        return self._rested(REST_STEPS)

    @property
    def static(self) -> Floats:
        """(M,) the mean generalised force coefficients at rest."""
        return self._at_rest[0]

    @property
    def buffets(self) -> bool:
        """Whether the flow excites itself."""
        swaying = self._at_rest[1][0] > STEADY * self.rom.held_out.fluctuation
        return swaying or self.rom.random is not None

    @property
    def drifts(self) -> bool:
        """Whether the model fails to keep its buffet at one strength, as a linear one may."""
        early, late = self._at_rest[1]
        return self.buffets and self.rom.random is None and abs(late / early - 1) > DRIFT

    def march(self, seed: int | None = None) -> Advance:
        """Step on from rest under the structure's amplitudes; with a seed, with random buffet."""
        fresh = seed is not None and (self.rom.random is not None or self.drifts)
        return self.elastic.driving(self.rom.march(self._fresh if fresh else self.rest, seed=seed))

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        wing, answers = self.elastic.wing, []
        for question in questions:
            structure = replace(Structure(**question), static=self.static)
            values = structure.respond(self.march(self.seed), wing.loads, wing.domain.step)
            answers.append(self.judged(values))
        return answers

    def judged(self, values: Values) -> Answer:
        """Add the model's expected error and its doubts to a history of `q`."""
        found = self.rom.assess(values["q"] @ self.elastic.to_trained, self.rest)
        doubts = [*(found.doubts if found.ok else [found.reason]), *self.elastic.doubts]
        return Answer(values, "surrogate", found.errors, doubts)

    def compare(self, question: Values, predicted: Answer, solved: Answer) -> str:
        structure, wing = Structure(**question), self.elastic.wing
        quiet = slice(int(structure.kick_at) or None)
        found, true = (a.values["q"][quiet] / wing.unit for a in (predicted, solved))
        sizes = [float(np.linalg.norm(q.std(axis=0))) for q in (found, true)]
        error = predicted.errors.get("statistics", 0)
        if self.rom.is_random:  # the two are different samples of the buffet
            error += Stationarity.of(found, structure.period(wing.domain.step)).uncertainty
        if abs(sizes[0] - sizes[1]) <= max(3 * error, TOLERANCE) * sizes[1] or not sizes[1]:
            return ""
        return f"the ROM's response is {sizes[0] / sizes[1]:.2g} times as large as this one"

    @cached_property
    def _fresh(self) -> Run:
        """A rest in which the buffet has not yet faded."""
        return self._rested(2 * GIVEN) if self.start.q.any() else self.start

    @cached_property
    def _at_rest(self) -> tuple[Floats, list[float]]:
        """The static forces, and the RMS by which cp still fluctuates, first and later."""
        cp, taper = self._still(self.rest, REST_STEPS), np.hanning(REST_STEPS)
        forces, upper = (
            self.elastic.wing.loads.of(cp)[-REST_STEPS:, FORCES],
            self.elastic.wing.upper,
        )
        halves = (
            Excerpt(cp, range(cp.shape[0])[rows])
            for rows in np.s_[: REST_STEPS // 2, -REST_STEPS // 2 :]
        )
        return taper @ forces / taper.sum(), [rms(Moments.of(half).rms[upper]) for half in halves]

    def _rested(self, steps: int) -> Run:
        cp = self._still(self.start, steps)[steps:]
        return replace(self.start, q=np.zeros_like(self.start.q), cp=cp)

    def _still(self, start: Run, steps: int) -> Snapshots:
        q = after(start.q, np.zeros((steps, start.q.shape[1])))
        answer = self.rom.predict_motions(start, [q])[0]
        if not answer.ok:
            raise InputError(
                "The model diverges even on a wing at rest, so it has no response. Train it on a "
                "longer run, or choose another surrogate."
            )
        cp: Snapshots = answer.values["cp"]
        return cp


@dataclass(frozen=True)
class CoupledSolver:
    """It puts each question in the units of the flow, and the answer back in the structure's."""

    calls: Oracle
    rom: CoupledRom
    training: Sequence[Run]

    @cached_property
    def static(self) -> Floats:
        """Its own mean forces at rest. They depend on no fit, so the ledger knows its questions.

        A warm start is too short to average buffet, so then a training run is averaged. A saved
        model has none: the solver is asked for its rest, or in buffet the model's is taken.
        """
        rom, loads = self.rom, self.rom.elastic.wing.loads
        if not self.training:
            question = vars(rom.elastic.structure(0, np.zeros_like(rom.static), steps=1))
            rest = None if rom.buffets else self._answer([question])[0]
            return _rounded(rest.values["loads"][0, FORCES] if rest and rest.ok else rom.static)
        still = rom.start.cp[: int(np.argmax(np.r_[rom.start.q.any(axis=1), True]))]
        moving = self.training[0].cp
        sample = moving[:: 1 + moving.shape[0] // 50]
        steady = len(still) and still.std(axis=0).max() < STEADY * sample.std(axis=0).max()
        return _rounded(loads.of(still if steady else moving)[:, FORCES].mean(axis=0))

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        return self._answer([{**question, "static": self.static} for question in questions])

    def _answer(self, questions: Sequence[Values]) -> list[Answer]:
        length, time = self.rom.elastic.size, self.rom.elastic.pace
        forth = {"frequencies": time, "masses": 1 / (length * time**2)}
        forth |= {"kick": 1 / length, "limit": 1 / length}
        back = {"q": length, "acceleration": length / time**2, "loads": 1.0}
        asked = [
            {**q, **{key: _rounded(k * q[key]) for key, k in forth.items()}} for q in questions
        ]

        def scaled(answer: Answer) -> Answer:
            values = {key: k * answer.values[key][:] for key, k in back.items() if answer.ok}
            return replace(answer, values={**answer.values, **values})

        return [scaled(answer) for answer in self.calls.answer(asked)]


def _rounded(values: Floats) -> Floats:
    """Splined modes differ in their last digits from one machine to the next."""
    return np.array([float(f"{value:.6g}") for value in values])
