"""Free runs on motions that were not trained on, beside the solver's answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ...base.arrays import Floats
from ...data.answer import Answer, Values
from ...data.run import Run, Snapshots
from ...learning.fields.rom import Rom
from ...learning.fields.scoring import FreeRunScore, Moments, rms, spectrum_error, statistics_error
from ...learning.fields.sketch import at_probes, probes_among
from ...learning.fields.trust import by_statistics, judged_error
from ...learning.hierarchy import Acceptance, Hierarchy
from .wing import Wing


@dataclass(frozen=True)
class Side:
    """The solver's or the ROM's side of a trial, after the warm start."""

    cp: Snapshots
    moments: Moments
    loads: Floats

    @classmethod
    def of(cls, run: Run, given: int, wing: Wing) -> Self:
        cp = run.excerpt(given).cp
        return cls(
            cp, Moments.of(cp), wing.loads.of(cp) if wing.frame else np.empty((cp.shape[0], 0))
        )


@dataclass(frozen=True)
class Trial:
    """One test run.

    Attributes:
        run: As solved, and `forecast` as predicted; both include the warm start of `given` rows.
        baseline: The linear model's score, unless it diverged or the flow is random.
        failure: How it fails the study, if it does.
    """

    run: Run
    forecast: Run
    given: int
    answer: Answer
    solved: Side
    predicted: Side
    score: FreeRunScore
    baseline: FreeRunScore | None
    failure: str

    def headline(self, wing: Wing) -> str:
        found = self.summary(wing)
        if not by_statistics(self.answer):
            linear = f" (linear model {self.baseline.error:.3f})" if self.baseline else ""
            return f"{self.run.name}: free-run error {self.score.error:.3f}{linear}"
        ratios = [
            f", RMS {name.lower()} {ratio:.0%} of the true"
            for name, ratio in found["rms_load_ratios"].items()
        ]
        return (
            f"{self.run.name}: judged by statistics, as its phase cannot be predicted: error of "
            f"the mean and RMS maps {found['error']:.3f}{''.join(ratios[:1])}, "
            f"{found['spectrum_error']:.0%} of the variance in the wrong octave"
        )

    def summary(self, wing: Wing) -> dict[str, Any]:
        upper, true, found = wing.upper, self.solved.moments, self.predicted.moments
        extent, scale = true.highest - true.lowest, max(self.score.fluctuation, 1e-6)
        statistics = found.distance(true, upper) / scale
        probes, sides = probes_among(np.flatnonzero(upper)), (self.predicted, self.solved)
        ratios = self.predicted.loads.std(axis=0) / np.maximum(self.solved.loads.std(axis=0), 1e-12)
        return {
            "judged_by": "statistics" if by_statistics(self.answer) else "history",
            "error": statistics if by_statistics(self.answer) else self.score.error,
            "estimated_error": judged_error(self.answer),
            "free_run_error": self.score.error,
            "spectrum_error": spectrum_error(*(at_probes(side.cp, probes) for side in sides)),
            "rms_load_ratios": dict(
                zip(wing.loads.names if wing.frame else [], ratios.tolist(), strict=True)
            ),
            "baseline_error": self.baseline and self.baseline.error,
            "mean_error": rms((found.mean - true.mean)[upper]) / scale,
            "rms_error": rms((found.rms - true.rms)[upper]) / scale,
            "scaled_mse": self.score.scaled_mse(extent),
            "scaled_mse_worst_point": float((2 * np.max(self.score.by_point[upper]) / extent) ** 2),
            "baseline_scaled_mse": self.baseline and self.baseline.scaled_mse(extent),
            "mean_field_scaled_mse": (2 * self.score.fluctuation / extent) ** 2,
            "steps": len(self.score.by_step),
            "doubts": list(self.answer.doubts),
        }


class Recorded:
    """The solver of runs that were solved before."""

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        return [Answer({"cp": question["run"].cp}, "recorded") for question in questions]


@dataclass
class Tests(Acceptance):
    """The ROM as a model of whole runs, each of which is verified against its record."""

    rom: Rom
    baseline: Rom | None
    wing: Wing
    max_error: float
    trials: list[Trial] = field(default_factory=list)

    def run(self, runs: Sequence[Run]) -> list[Trial]:
        Hierarchy("verify", self, Recorded(), self).answer([{"run": run} for run in runs])
        return self.trials

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        return [self.rom.predict(question["run"]) for question in questions]

    def compare(self, question: Values, predicted: Answer, solved: Answer) -> str:
        run, wing = question["run"], self.wing
        given = self.rom.given_rows(run)
        forecast = replace(run, cp=predicted.values["cp"], predicted_from=given)
        true, found = Side.of(run, given, wing), Side.of(forecast, given, wing)
        score, baseline = FreeRunScore.of(found.cp, true.cp, wing.upper), None
        linear = self.baseline and self.baseline.predict_motions(run.excerpt(0, given), [run.q])[0]
        if linear and linear.ok and not by_statistics(predicted):
            cp = replace(run, cp=linear.values["cp"]).excerpt(given).cp
            baseline = FreeRunScore.of(cp, true.cp, wing.upper)
        kind, error = "free-run error", score.error
        if by_statistics(predicted):
            kind, error = (
                "error of the mean and RMS",
                statistics_error(found.cp, true.cp, wing.upper),
            )
        failure = f"{run.name}: the {kind} {error:.2f} is over {self.max_error:g}"
        failure *= error > self.max_error
        self.trials.append(
            Trial(run, forecast, given, predicted, true, found, score, baseline, failure)
        )
        return failure
