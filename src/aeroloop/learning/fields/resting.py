"""What a model does when the wing is held still."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...base.arrays import Floats, Ints
from ...data.run import Excerpt, Run, Snapshots
from ...plugin.flow import Advance
from ...plugin.surrogate import FieldSurrogate
from .scoring import free_run, given_to, rms
from .sketch import at_probes, peak_period
from .stepping import stepper

SETTLING_PERIODS = 10


@dataclass(frozen=True)
class Resting:
    """The oscillation of a model at some probes, long after the motion has stopped.

    Attributes:
        power: What lasts for ever: 0 if it dies out, however slowly.
        period, fading: In steps. If it dies out, its amplitude falls by 1/e in `fading`.
    """

    power: float
    period: float
    fading: float

    @classmethod
    def of(cls, model: FieldSurrogate, run: Run, period: int, probes: Ints) -> Self:
        def powers(periods: int) -> tuple[Floats, list[float]]:
            q = np.pad(run.q[: given_to(model)], ((0, periods * period), (0, 0)), "edge")
            cp, length = free_run(model, run, q), 10 * period
            firsts = (length, cp.shape[0] // 2, cp.shape[0] - length)
            parts = [at_probes(Excerpt(cp, range(k, k + length)), probes) for k in firsts]
            return np.vstack(parts[:2]), [max(_tapered_power(part), 1e-30) for part in parts]

        early, (first, _, last) = powers(40)
        if not np.isfinite(first + last) or last > 0.995 * first:
            return cls(last, period, np.inf)
        fading = 2 * 20 * period / np.log(first / last)
        if last < 1e-6 * first or last < 1e-12:
            return cls(0.0, period, min(fading, 3 * period))
        # A limit cycle may be nearing its size from above, and then stops falling.
        _, (_, middle, end) = powers(int(np.clip(fading / period, 40, 400)))
        dies = np.log(middle / end) > 0.25 * np.log(first / middle) > 0
        return cls(0.0 if dies else end, peak_period(early), fading)


def _tapered_power(signals: Floats) -> float:
    taper = np.hanning(len(signals))
    return float(
        taper @ np.sum((signals - taper @ signals / taper.sum()) ** 2, axis=1) / taper.sum()
    )


def settled(surrogate: FieldSurrogate, start: Run, period: int) -> Run:
    """The warm start that the model comes to by itself, with the wing held as `start` ends."""
    rows, length = len(start.q), surrogate.warm_start
    q = np.pad(start.q[-length:], ((0, SETTLING_PERIODS * period + rows), (0, 0)), "edge")
    cp = surrogate.predict(start.cp[-length:], q[None])[0]
    return replace(start, q=q[-rows:], cp=cp[cp.shape[0] - rows :])


def is_steady(start: Run, still: float) -> bool:
    """Whether the wing is held and the RMS of cp is within `still`."""
    return not np.ptp(start.q, axis=0).any() and rms(start.cp[:].std(axis=0)) <= still


def anchored(models: list[Any], start: Run, period: int, still: float) -> list[Any]:
    """If the warm start is a steady flow, shift the models so that the first rests at it."""
    if is_steady(start, still) and is_steady(rest := settled(models[0], start, period), still):
        offset = start.cp[:].mean(axis=0) - rest.cp[:].mean(axis=0)
        return [_Shifted(model, offset) for model in models]
    return models


@dataclass(frozen=True)
class _Shifted:
    surrogate: FieldSurrogate
    offset: Floats

    def predict(self, cp: Floats, q: Floats) -> Sequence[Snapshots]:
        cases = self.surrogate.predict(cp - self.offset, q)
        return [_Plus(case, self.offset, case.shape) for case in cases]

    def march(self, cp: Floats, q: Floats) -> Advance:
        step = stepper(self.surrogate, cp - self.offset, q, None)
        return lambda amplitudes: step(amplitudes) + self.offset

    def march_outputs(self, cp: Floats, q: Floats, weights: Floats) -> Advance:
        step, shift = stepper(self.surrogate, cp - self.offset, q, weights), weights @ self.offset
        return lambda amplitudes: step(amplitudes) + shift


@dataclass(frozen=True)
class _Plus:
    cp: Snapshots
    offset: Floats
    shape: tuple[int, ...]

    def __getitem__(self, rows: slice) -> Floats:
        return self.cp[rows] + self.offset
