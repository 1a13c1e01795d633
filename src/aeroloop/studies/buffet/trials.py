"""Free runs on motions that were not trained on, beside the solver's answer."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...base.arrays import Floats
from ...data.answer import Answer
from ...data.run import Run, Snapshots
from ...learning.fields.rom import Rom
from ...learning.fields.scoring import FreeRunScore, Moments, rms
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
        baseline: The linear model's score, unless it diverged.
    """

    run: Run
    forecast: Run
    given: int
    answer: Answer
    solved: Side
    predicted: Side
    score: FreeRunScore
    baseline: FreeRunScore | None

    @classmethod
    def of(cls, run: Run, rom: Rom, baseline: Rom, wing: Wing) -> Self:
        given, upper = rom.given_rows(run), wing.upper
        answer = rom.predict(run)
        forecast = replace(run, cp=answer.values["cp"], predicted_from=given)
        solved, predicted = Side.of(run, given, wing), Side.of(forecast, given, wing)
        linear = baseline.predict_motions(run.excerpt(0, given), [run.q])[0]
        linear_score = None
        if linear.ok:
            cp = replace(run, cp=linear.values["cp"]).excerpt(given).cp
            linear_score = FreeRunScore.of(cp, solved.cp, upper)
        score = FreeRunScore.of(predicted.cp, solved.cp, upper)
        return cls(run, forecast, given, answer, solved, predicted, score, linear_score)

    def summary(self, wing: Wing) -> dict[str, Any]:
        upper, true, found = wing.upper, self.solved.moments, self.predicted.moments
        extent, scale = true.highest - true.lowest, max(self.score.fluctuation, 1e-6)
        return {
            "error": self.score.error,
            "estimated_error": self.answer.errors["relative"],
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
