"""How far a predicted pressure history is from the solved one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...base.arrays import Bools, Floats
from ...data.run import Run, Snapshots, blocks
from ...plugin.surrogate import FieldSurrogate
from .sketch import period_of, spectrum_of

# A free run is given this many solved snapshots, and is scored on all that follow.
GIVEN = 32


def given_to(surrogate: FieldSurrogate) -> int:
    return max(GIVEN, surrogate.warm_start)


def free_run(surrogate: FieldSurrogate, run: Run, q: Floats | None = None) -> Snapshots:
    """What follows the first snapshots of a run, under its own motion or under `q`."""
    given = given_to(surrogate)
    first = given - surrogate.warm_start
    return surrogate.predict(run.cp[first:given], (run.q if q is None else q)[None, first:])[0]


@dataclass(frozen=True)
class Moments:
    """The time mean and the RMS about it, and the extremes, at each point."""

    mean: Floats
    rms: Floats
    lowest: float
    highest: float

    @classmethod
    def of(cls, snapshots: Snapshots) -> Self:
        first = snapshots[:1][0].astype(float)
        total, square, lowest, highest = np.zeros_like(first), np.zeros_like(first), np.inf, -np.inf
        for _, block in blocks(snapshots):
            change = block - first
            total += change.sum(axis=0)
            square += np.einsum("tn,tn->n", change, change)
            lowest, highest = min(lowest, block.min()), max(highest, block.max())
        shift = total / snapshots.shape[0]
        variance = np.maximum(square / snapshots.shape[0] - shift**2, 0)
        return cls(first + shift, np.sqrt(variance), float(lowest), float(highest))

    def distance(self, other: "Moments", upper: Bools) -> float:
        """The error of the mean and RMS maps together, which no drift of phase changes."""
        return rms(np.hypot(self.mean - other.mean, self.rms - other.rms)[upper])


@dataclass(frozen=True)
class FreeRunScore:
    """One free run against the truth, over the suction side.

    Attributes:
        by_point: RMS error at every point of the surface.
        by_step: RMS error over the suction side at each step.
        fluctuation: RMS of the true cp about its own time mean.
    """

    by_point: Floats
    by_step: Floats
    fluctuation: float

    @classmethod
    def of(cls, predicted: Snapshots, true: Snapshots, upper: Bools) -> Self:
        by_point, by_step = np.zeros(len(upper)), np.zeros(true.shape[0])
        for rows, block in blocks(true):
            square = (predicted[rows] - block).astype(float) ** 2
            by_point += square.sum(axis=0)
            by_step[rows] = square @ upper / upper.sum()
        fluctuation = rms(Moments.of(true).rms[upper])
        return cls(np.sqrt(by_point / len(by_step)), np.sqrt(by_step), fluctuation)

    @property
    def error(self) -> float:
        """0 is exact, and the true mean field scores 1."""
        return rms(self.by_step) / max(self.fluctuation, 1e-6)

    def scaled_mse(self, cp_range: float) -> float:
        """The published measure: the mean square error of cp scaled to [-1, 1]."""
        return (2 * rms(self.by_step) / cp_range) ** 2


def statistics_error(predicted: Snapshots, true: Snapshots, upper: Bools) -> float:
    """The error of the mean and RMS maps, on the scale of the free-run error."""
    solved = Moments.of(true)
    return Moments.of(predicted).distance(solved, upper) / max(rms(solved.rms[upper]), 1e-6)


def spectrum_error(predicted: Floats, true: Floats) -> float:
    """The share of the variance of some signals that lies in the wrong octave, from 0 to 1."""
    shares = []
    centre = len(true) / period_of(true)
    octaves = np.rint(np.log2(np.maximum(np.arange(len(true) // 2 + 1), 1) / centre)).clip(-3, 3)
    for signals in (predicted, true):
        energy = np.bincount((octaves + 3).astype(int), spectrum_of(signals))
        shares.append(energy / max(energy.sum(), 1e-300))
    return float(abs(shares[0] - shares[1]).sum() / 2)


def rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def free_run_error(predicted: Snapshots, true: Snapshots, upper: Bools) -> float:
    """RMS(predicted - true) / RMS(true - its own time mean), over the points marked `upper`."""
    return FreeRunScore.of(predicted, true, upper).error
