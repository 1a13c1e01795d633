"""One coupled response: how long to run it, what kind of motion it is, and how large."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from ...aeroelastic.coupling import Structure
from ...aeroelastic.record import Record, Recorder
from ...aeroelastic.stability.locus import Root
from ...aeroelastic.stations import KINDS
from ...aeroelastic.statistics import Stationarity, dominant_frequency
from ...base.arrays import Floats
from ...data.answer import Answer
from .buffet_loads import BuffetLoads, Gauges, Spread

Motion: TypeAlias = Literal["buffeting", "stable", "limit cycle", "growing", "diverged"]
Roots: TypeAlias = Sequence[Mapping[str, Any]]

AIM = 0.03  # the standard error of an RMS at which a run is long enough
ROUGH = 0.08
FEWEST_PERIODS = 48
FAINT = 0.01  # of the most strain energy in a mode: one with less need not settle
MOST_TRACED = 4000
BENDING = KINDS.index("bending")


def _least_stable(roots: Roots) -> Mapping[str, Any]:
    return max(roots, key=lambda root: root["growth_rate"], default={})


def settling_of(q: Floats, structure: Structure, step: float, roots: Roots) -> Stationarity:
    """An unstable root has settled on a limit cycle only once it has had the time to grow."""
    energy = structure.masses * (structure.omega * q[len(q) // 2 :].std(axis=0)) ** 2
    found = Stationarity.of(q[:, energy >= FAINT * energy.max()], structure.period(step))
    growth = _least_stable(roots).get("growth_rate", 0) * step * len(q)
    return replace(found, settled=False) if _is_unstable(roots) and growth < 1 else found


def run_until_settled(
    recorder: Recorder, structure: Structure, step: float, roots: Roots, least: int
) -> bool:
    """Run until the RMS is known well, or to the last step. Return False if it diverges."""
    steps = max(least, round(FEWEST_PERIODS * structure.period(step)))
    while recorder.extend(min(steps, structure.steps)):
        found = settling_of(recorder.q, structure, step, roots)
        if steps >= structure.steps or (found.settled and found.uncertainty <= AIM):
            return True
        steps = round(1.5 * steps)
    return False


def is_sustained(structure: Structure, roots: Roots) -> bool:
    """Whether a motion outlasts its start: the flow drives it, or the kick sets off a growth."""
    return bool(structure.kick_at or (_is_unstable(roots) and structure.kick.any()))


def _is_unstable(roots: Roots) -> bool:
    return any(Root(complex(r["growth_rate"], 2 * np.pi * r["frequency"])).grows for r in roots)


@dataclass(frozen=True)
class Response:
    """What one coupled run showed, from the ROM or from the solver.

    Attributes:
        answer: Its source, expected errors and doubts, without the histories.
        start: The steps that were left out as a transient.
        sizes: The summary's numbers.
        trace: For pictures: the time, root bending and each mode's displacement of some steps.
        files: Its tables, by what they hold.
    """

    structure: Structure
    factor: float
    answer: Answer
    roots: Roots = ()
    motion: Motion | None = None
    start: int = 0
    sizes: Mapping[str, Any] = field(default_factory=dict)
    loads: BuffetLoads | None = None
    trace: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    files: Mapping[str, str] = field(default_factory=dict)

    def analysed(self, record: Record, stopped: bool, gauges: Gauges) -> Self:
        """Add what the record says. Where the flow excites itself, it ends before any kick."""
        structure, wing = self.structure, gauges.elastic.wing
        step, pressure = wing.domain.step, structure.dynamic_pressure
        period, settling = (
            structure.period(step),
            settling_of(record.q, structure, step, self.roots),
        )
        motion, doubts = self._motion(settling, stopped, len(record.q))
        steady = motion in ("buffeting", "limit cycle")
        start = settling.start if steady else 0
        part = record.part(start)
        moved, moment = (
            part.q * gauges.elastic.modes.peaks,
            gauges.loads(part, pressure)[:, BENDING],
        )
        loads = BuffetLoads.of(gauges, part, pressure, period) if steady else None
        if loads:
            spread, root = (
                Spread.of(moved, gauges.exposure / step, period),
                loads.loads.summary(BENDING),
            )
            peaks, extremes = spread.swing, [root["design_max"], root["design_min"]]
            doubts += gauges.elastic.mass_doubts
        else:  # the force of the kick is no load, and neither is the inertia that opposes it
            free = moment[min(round(period / 2), len(moment) - 1) :]
            peaks, extremes = abs(moved).max(axis=0), [free.max(), free.min()]
        sizes = {
            "dominant_frequency": dominant_frequency(part.q, structure.masses, step),
            "rms_displacement": moved.std(axis=0).tolist(),
            "peak_displacement": peaks.tolist(),
            "peak_root_moment": float(max(extremes, key=abs)),
            "root_moment_content": gauges.content,
            "steps": len(record.q),
            "transient_steps": start,
            "sampling_error": settling.uncertainty if steady else None,
            "exposure": gauges.exposure if steady else None,
        }
        shown = (
            slice(-round(12 * period), None)
            if steady
            else slice(None, None, 1 + len(moved) // MOST_TRACED)
        )
        trace = np.column_stack([step * (start + 1 + np.arange(len(moved))), moment, moved])[shown]
        answer = replace(self.answer, values={}, doubts=[*self.answer.doubts, *doubts])
        found = {
            "motion": motion,
            "start": start,
            "sizes": sizes,
            "loads": loads,
            "trace": trace.copy(),
        }
        return replace(self, answer=answer, **found)  # type: ignore[arg-type]

    @property
    def case(self) -> tuple[float, float]:
        return self.structure.dynamic_pressure, self.factor

    @property
    def summary(self) -> dict[str, Any]:
        answer = self.answer
        known = {
            "dynamic_pressure": self.structure.dynamic_pressure,
            "frequency_factor": self.factor,
            "source": answer.source,
            "doubts": list(dict.fromkeys(answer.doubts)) if answer.ok else [answer.reason],
        }
        if not answer.ok:
            return known
        critical = _least_stable(self.roots)
        return known | {
            "estimated_error": answer.errors.get("statistics"),
            "motion": self.motion,
            "growth_rate": critical.get("growth_rate"),
            "frequency": critical.get("frequency", self.sizes["dominant_frequency"]),
            "roots": [dict(root) for root in self.roots],
            **self.sizes,
            "loads": self.loads and self.loads.summary | dict(self.files),
        }

    def _motion(
        self, settling: Stationarity, stopped: bool, steps: int
    ) -> tuple[Motion, list[str]]:
        if stopped:
            return "diverged", [f"it diverged and was stopped after {steps} steps"]
        if not is_sustained(self.structure, self.roots):
            return "stable", []
        if _is_unstable(self.roots) and not settling.settled:
            return "growing", []
        key = "steps" if self.answer.source == "solver" else "max_steps"
        doubts = []
        if not settling.settled:
            doubts.append(f"it has not settled in {steps:,} steps. Raise `{key}` or `damping`")
        elif settling.uncertainty > ROUGH:
            doubts.append(
                f"{steps:,} steps give its RMS only to {settling.uncertainty:.0%}. Raise `{key}`"
            )
        return "limit cycle" if _is_unstable(self.roots) else "buffeting", doubts
