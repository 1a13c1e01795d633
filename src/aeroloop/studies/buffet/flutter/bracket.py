"""The solver as a model of the onset: coupled runs on either side of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ....aeroelastic.coupling import Structure
from ....aeroelastic.stability.locus import Onset, Root
from ....data.answer import Answer, Oracle, Values
from .config import Flutter
from .stability import CoupledRun, Stability, grows

MOST_RUNS = 8  # for one onset
WIDEST = 4  # the bracket within which the onset is interpolated, in tolerances
LONGEST_STRIDE = 1.6
LINEAR_RANGE = 20  # in kicks; a run that grows beyond it has shown enough


class UnfinishedError(Exception):
    """A search that cannot go on. Its message says why."""


@dataclass
class Bracket:
    """The runs of one search, and what they say."""

    predicted: Onset | None
    runs: list[CoupledRun] = field(default_factory=list)

    @property
    def above(self) -> CoupledRun | None:
        growing = (run for run in self.runs if run.root.growth_rate > 0)
        return min(growing, key=lambda run: run.dynamic_pressure, default=None)

    @property
    def below(self) -> CoupledRun | None:
        top = self.above.dynamic_pressure if self.above else np.inf
        stable = (run for run in self.runs if run.dynamic_pressure < top)
        return max(stable, key=lambda run: run.dynamic_pressure, default=None)

    @property
    def closest(self) -> list[CoupledRun]:
        return [run for run in (self.below, self.above) if run]

    def interpolated(self) -> Onset:
        (low, first), (high, last) = ((r.dynamic_pressure, r.root) for r in self.closest)
        slope = (last.growth_rate - first.growth_rate) / (high - low)
        pressure = low - first.growth_rate / slope
        frequency = np.interp(pressure, [low, high], [first.value.imag, last.value.imag])
        mode = self.predicted.root.mode if self.predicted else None
        return Onset(pressure, Root(1j * frequency * bool(last.frequency), mode), slope)

    def next_pressure(self, tolerance: float, lowest: float) -> float | None:
        """A little past where the onset now seems to be, or None once it is enclosed."""
        if not self.runs:
            start = self.predicted.dynamic_pressure if self.predicted else np.inf
            return start * (1 - tolerance) or lowest / 4
        if self.below and self.above:
            low, high = self.below.dynamic_pressure, self.above.dynamic_pressure
            if high - low <= WIDEST * tolerance * low:
                return None
            guess = self.interpolated().dynamic_pressure
            return guess * (1 + tolerance if high - guess > guess - low else 1 - tolerance)
        last = self.closest[0]
        pressure, growth = last.dynamic_pressure, last.root.growth_rate
        if growth > 0 and self.predicted and not self.predicted.dynamic_pressure:
            raise UnfinishedError(f"the solver too is unstable at {pressure:g}, its lowest run")
        slope = self.predicted.slope if self.predicted else 0
        if len(self.runs) > 1:
            slope = (growth - self.runs[-2].root.growth_rate) / (
                pressure - self.runs[-2].dynamic_pressure
            )
        guess = pressure - growth / slope if slope > 0 else np.inf * -np.sign(growth or -1)
        guess = np.clip(guess, pressure / LONGEST_STRIDE, pressure * LONGEST_STRIDE)
        return float(guess * (1 - tolerance if growth > 0 else 1 + tolerance))


@dataclass
class SolvedOnsets:
    """Answers the questions of `Stability`, whose prediction is where each search starts.

    An onset that the runs do not enclose stays a predicted one, and is doubted.

    Attributes:
        solver: Answers the fields of a `Structure` with its response `q`.
        buffets: Whether the flow moves the wing by itself. Then an unkicked run is subtracted.
    """

    stability: Stability
    solver: Oracle
    settings: Flutter
    buffets: bool
    spent: int = 0
    steps: int = 0
    failures: list[str] = field(default_factory=list)

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        return [self._search(question) for question in questions]

    def _search(self, question: Values) -> Answer:
        (predicted,), pressures = self.stability.answer([question]), self.stability.pressures
        bracket, top = Bracket(predicted.values["onset"]), max(pressures)
        try:
            while pressure := bracket.next_pressure(self.settings.tolerance, min(pressures)):
                if not bracket.above and any(run.dynamic_pressure >= top for run in bracket.runs):
                    return self._answered(bracket, None)
                if len(bracket.runs) == MOST_RUNS:
                    raise UnfinishedError(f"{MOST_RUNS} runs did not enclose the onset")
                # Three digits, so that a refitted model finds its runs in the ledger.
                pressure = min(float(f"{pressure:.3g}"), top)
                bracket.runs.append(self._run(question["structure"], pressure, bracket))
        except UnfinishedError as error:
            return _unconfirmed(predicted, bracket, str(error))
        return self._answered(bracket, bracket.interpolated())

    def _answered(self, bracket: Bracket, onset: Onset | None) -> Answer:
        return Answer({"onset": onset, "runs": bracket.runs, "closest": bracket.closest})

    def _run(self, structure: Structure, pressure: float, bracket: Bracket) -> CoupledRun:
        stability, count = self.stability, 1 + self.buffets
        if self.settings.budget is not None and self.spent + count > self.settings.budget:
            raise UnfinishedError(f"the budget of {self.settings.budget} runs is spent")
        kick = np.array([float(f"{size:.2g}") for size in stability.flow.amplitudes])
        share = 1 if self.buffets else min(LINEAR_RANGE * (kick / structure.limit).max(), 1)
        kicked = replace(
            structure,
            dynamic_pressure=pressure,
            kick=kick,
            kick_at=0,
            limit=share * structure.limit,
            steps=round(self.settings.periods * structure.period(stability.step)),
        )
        answers = self.solver.answer([vars(kicked), vars(replace(kicked, kick=0 * kick))][:count])
        self.spent += count
        if reason := next((answer.reason for answer in answers if not answer.ok), ""):
            self.failures.append(f"flutter run at {pressure:g}: {reason}")
            raise UnfinishedError(f"the run at {pressure:g} failed: {reason}")
        q, *calm = (answer.values["q"] for answer in answers)
        self.steps += sum(map(len, (q, *calm)))
        for unkicked in calm:
            q = q[: len(unkicked)] - unkicked[: len(q)]
        found = stability.components(kicked, q)
        if not found:
            raise UnfinishedError(f"the run at {pressure:g} shows no root")
        growing = [part for part in found if grows(part)]
        known = bracket.above or bracket.predicted
        if growing or not known:
            vibrating = [part for part in found if part.root.imag]
            part = max(growing or vibrating or found, key=lambda part: part.root.real)
        else:
            part = min(found, key=lambda part: abs(part.root - known.root.value))
        return CoupledRun(pressure, Root(part.root), [part] if self.buffets else found)


def _unconfirmed(predicted: Answer, bracket: Bracket, reason: str) -> Answer:
    """Keep the prediction, but not where a run has shown it to be too high."""
    onset, doubts = bracket.predicted, [f"not confirmed: {reason}"]
    if (above := bracket.above) and not (onset and onset.dynamic_pressure < above.dynamic_pressure):
        onset = Onset(above.dynamic_pressure, Root(1j * above.root.value.imag), 0.0)
        doubts.append("the solver is unstable here, so the onset may be lower still")
    elif onset and bracket.below and bracket.below.dynamic_pressure > onset.dynamic_pressure:
        doubts.append(f"the solver is still stable at {bracket.below.dynamic_pressure:g}")
    values = {"onset": onset, "runs": bracket.runs, "closest": []}
    return replace(predicted, values=values, doubts=[*predicted.doubts, *doubts])
