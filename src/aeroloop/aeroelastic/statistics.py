"""What a long history says: when it has settled, how well its RMS is known, and its peaks."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.signal import periodogram, welch
from scipy.stats import linregress

from ..base.arrays import Floats

BATCHES = 24
DRIFT = 0.02  # of the mean square, over the later half of a settled history
BLOCKS = 40


@dataclass(frozen=True)
class Stationarity:
    """Judges a history by the mean squares of its batches.

    Attributes:
        start: The first step after the transient.
        settled: Whether the later half has stopped growing or decaying.
        uncertainty: The relative standard error of the RMS from `start` on, in the worst column.
    """

    start: int
    settled: bool
    uncertainty: float

    @classmethod
    def of(cls, signals: Floats, period: float) -> Self:
        """`signals` is (steps, columns), and no batch is shorter than two periods of `period`."""
        count = int(min(BATCHES, len(signals) / (2 * period)))
        if count < 8:
            return cls(len(signals) // 2, False, 1.0)
        length, half = len(signals) // count, count // 2
        batches = (signals - signals[len(signals) // 2 :].mean(axis=0))[-count * length :]
        # Tapered, so that a batch need not hold whole periods.
        taper = np.sin(np.pi * (np.arange(length) + 0.5) / length)
        squares = taper @ batches.reshape(count, length, -1) ** 2
        first, settled, uncertainty = 1, True, 0.0
        for column in squares.T[squares[half:].any(axis=0)]:
            level = column / column[half:].mean()
            trend = linregress(np.linspace(0, 1, count - half), np.log(level[half:] + 1e-300))
            settled &= abs(trend.slope) < max(DRIFT, 3 * trend.stderr)
            usual = abs(level[1:] - 1) <= max(DRIFT, 2 * level[half:].std())
            start = min(1 + int(usual.argmax()), half)
            first = max(first, start)
            error = level[start:].std(ddof=1) / level[start:].mean() / np.sqrt(count - start) / 2
            uncertainty = max(uncertainty, float(error))
        return cls(len(signals) - (count - first) * length, bool(settled), uncertainty)


def design_peak(swings: Floats, exposure: float, period: float) -> Floats:
    """The highest value to expect of each column of `swings`, in `exposure` steps.

    The squares of the peaks of a Gaussian signal have an exponential tail, so the squares of its
    maxima over equal blocks follow Gumbel's law, which carries them to any length. For such a
    signal this is Davenport's peak factor. A periodic one has equal maxima, and so its amplitude.

    Args:
        swings: (steps, columns) about their means.
        period: The longest, in steps. A block holds at least two.
    """
    length = min(max(min(len(swings) / BLOCKS, exposure), 2 * period), len(swings))
    count, length = len(swings) // int(length), int(length)
    blocks = _crests(swings)[-count * length :].reshape(count, length, -1)
    squares = np.maximum(blocks.max(axis=1), 0) ** 2
    spread = np.sqrt(6) / np.pi * squares.std(axis=0, ddof=min(count - 1, 1))
    peak: Floats = np.sqrt(squares.mean(axis=0) + spread * np.log(max(exposure / length, 1)))
    return peak


def spectrum(signals: Floats, step: float) -> tuple[Floats, Floats]:
    """Welch's one-sided power spectral density of each column, by cycles per unit of time."""
    length = max(len(signals) // 8, min(len(signals), 1024))
    frequency, density = welch(signals, 1 / step, nperseg=length, axis=0)
    return frequency, density


def dominant_frequency(q: Floats, masses: Floats, step: float) -> float:
    """The frequency that holds most of a response's kinetic energy."""
    rates = np.gradient(q, axis=0)
    size = max(min(64 * len(q), 2**18), len(q))
    frequency, power = periodogram(rates, 1 / step, ("tukey", 0.2), size, axis=0)
    return float(frequency[(power @ masses).argmax()])


def _crests(signals: Floats) -> Floats:
    """Raise each local maximum to the top of the parabola through it and its neighbours."""
    before, here, after = signals[:-2], signals[1:-1], signals[2:]
    bend = np.where((here > before) & (here >= after), 2 * here - before - after, np.inf)
    return np.vstack([signals[:1], here + (after - before) ** 2 / (8 * bend), signals[-1:]])
