"""The motions that a model has seen, and how another departs from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from ...base.arrays import Floats
from .sketch import lagged

MARGIN = 1.1
LAGS = (0, 1 / 16, 1 / 8, 1 / 4, 1 / 2)  # the periods back that show what the wing has been doing
MOST_SAMPLES = 4000
TIED = 0.2  # a mode is tied to the others if they leave less than this of its RMS unexplained


@dataclass(frozen=True)
class TrainingRange:
    """The motions of the training runs.

    Attributes:
        lowest, highest: (M,) extremes of each modal amplitude.
        fastest: (M,) largest change of each in one step.
        band: (M,) cycles per step, below which each mode has 95 % of its rate's energy.
        samples: Short stretches of the motion, in units of each mode's range.
        period: Of the flow, in steps. A stretch covers half of it.
    """

    lowest: Floats
    highest: Floats
    fastest: Floats
    band: Floats
    samples: Floats
    period: float = 48

    @classmethod
    def of(cls, motions: Sequence[Floats], period: float = 48) -> Self:
        q = np.vstack(motions)
        lowest, highest = q.min(axis=0), q.max(axis=0)
        rates = [np.diff(motion, axis=0) for motion in motions]
        fastest = abs(np.vstack(rates)).max(axis=0)
        band = np.max([_band(rate, 0.95) for rate in rates], axis=0)
        samples = np.vstack([_stretches(motion, highest - lowest, period) for motion in motions])
        return cls(
            lowest, highest, fastest, band, samples[:: 1 + len(samples) // MOST_SAMPLES], period
        )

    def doubts(self, q: Floats) -> list[str]:
        """Say in which ways a motion leaves the trained range."""
        found = []
        slack = (MARGIN - 1) * (self.highest - self.lowest) / 2
        bands, rates = _band(q, 0.9), abs(np.diff(q, axis=0)).max(axis=0)
        for mode, amplitude in enumerate(q.T):
            low, high = self.lowest[mode], self.highest[mode]
            if amplitude.min() < low - slack[mode] or amplitude.max() > high + slack[mode]:
                found.append(
                    f"mode {mode + 1} moves from {amplitude.min():.3g} to {amplitude.max():.3g}, "
                    f"outside the trained amplitudes ({low:.3g} to {high:.3g})"
                )
            elif rates[mode] > MARGIN * self.fastest[mode]:
                found.append(
                    f"mode {mode + 1} moves {rates[mode] / self.fastest[mode]:.1f} times as fast "
                    "as it ever did in training, outside the trained frequencies for its amplitude"
                )
            if bands[mode] > MARGIN * self.band[mode] > 0 and np.ptp(amplitude) > slack[mode] / 5:
                found.append(
                    f"mode {mode + 1} moves with a period of {1 / bands[mode]:.3g} steps, outside "
                    f"the trained frequencies (periods down to {1 / self.band[mode]:.3g} steps)"
                )
        return found + self._unseparated(q)

    def novelty(self, q: Floats) -> float:
        """The RMS distance from the stretches of a motion to the nearest trained ones."""
        if not q.shape[1]:
            return 0.0
        stretches = _stretches(q, self.highest - self.lowest, self.period)
        distance = KDTree(self.samples).query(stretches[:: 1 + len(stretches) // 500])[0]
        return float(np.sqrt(np.mean(distance**2)))

    def activity(self, q: Floats) -> Floats:
        """At each step, the squares of the displacement and of its rate, in trained units."""
        rate = np.diff(q, axis=0, prepend=q[:1]) / np.where(self.fastest > 0, self.fastest, 1)
        extent = np.where(self.highest > self.lowest, self.highest - self.lowest, 1)
        offset = (q - np.clip(0, self.lowest, self.highest)) / extent
        return np.column_stack([np.sum(offset**2, axis=1), np.sum(rate**2, axis=1)])

    def _unseparated(self, q: Floats) -> list[str]:
        """A model cannot tell apart the effects of modes that only ever moved together."""
        stretches = _stretches(q, self.highest - self.lowest, self.period)
        trained, asked = (abs(rows @ self._own_parts) for rows in (self.samples, stretches))
        size = np.sqrt(np.mean(self.samples[:, : q.shape[1]] ** 2, axis=0))
        tied = np.sqrt(np.mean(trained**2, axis=0)) < TIED * size
        apart = asked.max(axis=0) > MARGIN * trained.max(axis=0) + 0.01
        if not (modes := np.flatnonzero(tied & apart) + 1).size:
            return []
        return [
            f"training never moved mode{'s' * (len(modes) > 1)} {', '.join(map(str, modes))} "
            "independently, and this motion mixes the modes in another way"
        ]

    @cached_property
    def _own_parts(self) -> Floats:
        """Stretches times this give the part of each mode that the other modes do not explain."""
        count, width = len(self.lowest), self.samples.shape[1]
        moments = self.samples.T @ self.samples / len(self.samples)
        precision = np.linalg.inv(moments + 1e-6 * np.eye(width))
        parts = np.zeros((width, count))
        for mode in range(count):
            own = precision[:, mode::count]
            parts[:, mode] = own @ np.linalg.inv(own[mode::count])[:, 0]
        return parts


def _band(signals: Floats, share: float) -> Floats:
    """The frequency below which each column has `share` of its energy."""
    tapered = (signals - signals.mean(axis=0)) * np.hanning(len(signals))[:, None]
    frequency = np.fft.rfftfreq(4 * len(signals))
    energy = np.cumsum(abs(np.fft.rfft(tapered, 4 * len(signals), axis=0)) ** 2, axis=0)
    limit: Floats = frequency[(energy >= share * energy[-1]).argmax(axis=0)]
    return limit


def _stretches(q: Floats, extent: Floats, period: float) -> Floats:
    return lagged(q / np.where(extent > 0, extent, 1), [ceil(lag * period) for lag in LAGS])
