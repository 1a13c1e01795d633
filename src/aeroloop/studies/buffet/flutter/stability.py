"""The linearised ROM as a model of stability, which learns from the solver's coupled runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from ....aeroelastic.coupling import Structure
from ....aeroelastic.motion import fade_in
from ....aeroelastic.stability.linear_flow import LinearFlow
from ....aeroelastic.stability.locus import Locus, Root
from ....aeroelastic.stability.pencil import Exponential, components
from ....aeroelastic.stability.rational import Complexes
from ....aeroelastic.stability.system import AeroelasticSystem
from ....base.arrays import Floats
from ....data.answer import Answer, Values
from ....learning.fields.trust import judged_error

ASSESSED_PERIODS = 6
EARLY_PERIODS = 6  # after a kick; later a response may have grown into a limit cycle
UNSEEN = 0.5  # the share of the forces' expected error that may remain after solved runs
TRUSTED = 0.2  # the field error up to which the model needs no solver to vouch for it
POOR_FIT = 0.05  # a misfit at which the ROM is not a linear system of modest order
DOMINANT = 0.3  # of a response; a lesser drift comes with any growing vibration
SAME_FREQUENCY, UNDAMPED = 0.02, 0.005  # how near a root must be to be the flow's own


@dataclass(frozen=True)
class CoupledRun:
    """What one run of the solver showed: the root that decides, among all of its components."""

    dynamic_pressure: float
    root: Root
    parts: Sequence[Exponential]


@dataclass
class Stability:
    """A question is ``{"structure": ...}``, and its answer has the `onset`, or None.

    Attributes:
        linearised: The ROM's own forces, and `flow` those that the solver's runs have corrected.
        assess: Gives the ROM's expected error and doubts for a motion (steps, modes).
        in_forces: The ROM's relative error in the forces, over that in the field.
    """

    linearised: LinearFlow
    assess: Callable[[Floats], Answer]
    pressures: Sequence[float]
    step: float
    in_forces: float
    flow: LinearFlow = field(init=False)
    _known: list[tuple[complex, Complexes, Complexes]] = field(default_factory=list)
    _loci: dict[bytes, Locus] = field(default_factory=dict)
    _assessed: dict[bytes, Answer] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.flow = self.linearised

    @property
    def corrected(self) -> bool:
        return bool(self._known)

    def locus(self, structure: Structure) -> Locus:
        key = np.hstack([structure.frequencies, structure.masses, structure.damping]).tobytes()
        if key not in self._loci:
            modes = structure.frequencies, structure.masses, structure.damping
            self._loci[key] = Locus.of(AeroelasticSystem(self.flow, *modes), self.pressures)
        return self._loci[key]

    def roots(self, structure: Structure) -> list[dict[str, Any]]:
        """The predicted roots at the structure's dynamic pressure, as a summary lists them."""
        locus, pressure = self.locus(structure), structure.dynamic_pressure
        error = self._error(self._alone(structure))
        return [
            _described(root, error * locus.system.sensitivity(pressure, root.value))
            for root in locus.roots(pressure)
        ]

    def solved_roots(self, structure: Structure, q: Floats) -> list[dict[str, Any]]:
        """The roots that a kicked response shows. One that dies out at once may be missing."""
        expected = self.locus(structure).roots(structure.dynamic_pressure)
        early = structure.kick_at + EARLY_PERIODS * structure.period(self.step)
        found = self.components(structure, q[: int(early)])
        distances = abs(np.subtract.outer([r.value for r in expected], [c.root for c in found]))
        modes = {
            j: expected[i].mode for i, j in zip(*linear_sum_assignment(distances), strict=True)
        }
        growing = [j for j, part in enumerate(found) if j not in modes and grows(part)]
        return [_described(Root(found[j].root, modes.get(j)), None) for j in [*modes, *growing]]

    def components(self, structure: Structure, q: Floats) -> list[Exponential]:
        """Take apart the response after the kick, and leave out the flow's own oscillation."""
        free = q[int(structure.kick_at + structure.period(self.step) / 2) + 1 :]
        sizes = self.flow.amplitudes
        found = [
            Exponential(part.root, part.shape * sizes, part.share)
            for part in components(free / sizes, self.step, self.flow.band)
        ]
        if not self.flow.oscillation:
            return found
        own = 2 * np.pi * self.flow.oscillation
        undamped = [part for part in found if abs(part.root.real) < UNDAMPED * own]
        for wave in 1j * own * np.arange(1, 4):
            near = min(undamped, key=lambda part: abs(part.root - wave), default=None)
            if near and abs(near.root - wave) < SAME_FREQUENCY * own:
                found = [part for part in found if part is not near]
        return found

    def doubts(self, structure: Structure) -> list[str]:
        """The ROM's doubts about each mode's free vibration, which hold for all of its roots."""
        return self._doubts(self._alone(structure))

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        return [self._onset(question["structure"]) for question in questions]

    def learn(self, questions: Sequence[Values], answers: Sequence[Answer]) -> None:
        for question, answer in zip(questions, answers, strict=True):
            system = self.locus(question["structure"]).system
            for run in answer.values["closest"]:
                for part in run.parts:
                    length = np.linalg.norm(part.shape / self.flow.amplitudes)
                    shape = part.shape / length * min(part.share, 1)
                    force = system.restoring(part.root) @ shape / run.dynamic_pressure
                    self._known.append((part.root, shape, force))
        if self._known:
            self.flow = self.linearised.corrected(*map(np.array, zip(*self._known, strict=True)))
            self._loci.clear()

    def _onset(self, structure: Structure) -> Answer:
        locus, assessed, errors = self.locus(structure), self._alone(structure), {}
        if onset := locus.onset:
            pressure, root = onset.dynamic_pressure, onset.root
            if root.frequency:
                shape = locus.system.shape(pressure, root.value)
                assessed.append(self._assessment(shape, root.frequency))
            growth = self._error(assessed) * locus.system.sensitivity(pressure, root.value)
            errors["dynamic_pressure"] = growth / max(abs(onset.slope), 1e-300)
        return Answer({"onset": onset}, "surrogate", errors, self._doubts(assessed))

    def _alone(self, structure: Structure) -> list[Answer]:
        pairs = zip(np.eye(len(structure.masses)), structure.frequencies, strict=True)
        return [self._assessment(shape, min(f, self.flow.band)) for shape, f in pairs]

    def _assessment(self, shape: Complexes | Floats, frequency: float) -> Answer:
        """Judge a vibration that is twice as large as those which the forces were found from."""
        key = np.append(shape, frequency).tobytes()
        if key not in self._assessed:
            period = min(1 / (frequency * self.step), 2000)
            steps = round(ASSESSED_PERIODS * period)
            wave = fade_in(steps, period) * np.exp(2j * np.pi * np.arange(steps) / period)
            q = np.outer(wave, shape).real
            self._assessed[key] = self.assess(2 * q / abs(shape / self.flow.amplitudes).max())
        return self._assessed[key]

    def _error(self, assessed: Sequence[Answer]) -> float:
        """The relative error to expect of the forces."""
        expected = self.in_forces * _field_error(assessed) * (UNSEEN if self.corrected else 1)
        return float(np.linalg.norm([expected, self.flow.misfit, self.flow.correction]))

    def _doubts(self, assessed: Sequence[Answer]) -> list[str]:
        doubts = [doubt for a in assessed for doubt in (a.doubts if a.ok else [a.reason])]
        if not self.corrected and (error := _field_error(assessed)) > TRUSTED:
            doubts.append(f"the model's expected error in the pressure is {error:.0%}")
        if (misfit := self.flow.misfit) > POOR_FIT:
            doubts.append(f"linear forces miss the model's response to a pulse by {misfit:.0%}")
        return list(dict.fromkeys(doubts))


def _field_error(assessed: Sequence[Answer]) -> float:
    return float(np.mean([judged_error(answer) if answer.ok else 1 for answer in assessed]))


def grows(part: Exponential) -> bool:
    return Root(part.root).grows and (part.root.imag > 0 or part.share > DOMINANT)


def _described(root: Root, error: float | None) -> dict[str, Any]:
    return {
        "mode": root.mode,
        "growth_rate": root.growth_rate,
        "frequency": root.frequency,
        "damping_ratio": root.damping_ratio,
        "growth_rate_error": error,
    }
