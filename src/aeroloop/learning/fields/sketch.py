"""A few points and patterns that stand for a whole surface, and the time scale of a signal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh
from scipy.signal.windows import tukey

from ...base.arrays import Floats, Ints
from ...data.run import Snapshots, blocks

MOST_PROBES = 600


def probes_among(points: Ints, most: int = MOST_PROBES) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(points)[:most])


def at_probes(cp: Snapshots, probes: Ints) -> Floats:
    return np.vstack([block[:, probes] for _, block in blocks(cp)])


@dataclass(frozen=True)
class Patterns:
    """The principal components of some signals, strongest first."""

    shapes: Floats
    variances: Floats

    @classmethod
    def of(cls, centred: Sequence[Floats], most: int, share: float = 0.999) -> Self:
        """As many as hold `share` of the variance."""
        rows = np.vstack(centred).astype(float)
        variances, shapes = (part[..., ::-1] for part in eigh(rows.T @ rows / len(rows)))
        count = min(int(np.searchsorted(np.cumsum(variances), share * variances.sum())) + 1, most)
        return cls(shapes[:, :count], variances[:count])


def power(signals: Floats) -> float:
    """The mean square of each column, summed."""
    return float(np.sum(np.square(signals), dtype=float) / max(len(signals), 1))


def spectrum_of(signals: Floats, refinement: int = 1) -> Floats:
    """The columns' periodograms, summed. Entry k is at k / `refinement` cycles in all."""
    tapered = (signals - signals.mean(axis=0)) * tukey(len(signals), 0.5)[:, None]
    energy: Floats = np.sum(
        abs(np.fft.rfft(tapered, refinement * len(signals), axis=0)) ** 2, axis=1
    )
    return energy


def period_of(signals: Floats, share: float = 0.5) -> float:
    """The period in steps of the frequency below which the columns have `share` of their power."""
    energy = np.cumsum(spectrum_of(signals))
    return len(signals) / max(int(np.searchsorted(energy, share * energy[-1])), 1)


def peak_period(signals: Floats, refinement: int = 128) -> float:
    """The period in steps of the strongest oscillation."""
    centred = signals - signals.mean(axis=0)
    energy = spectrum_of(centred @ Patterns.of([centred], 2).shapes, refinement)
    return len(signals) / max(int(energy.argmax()) / refinement, 1)


def sampled(cp: Snapshots, count: int = 48) -> Floats:
    """Some rows, the last among them, spaced by the golden ratio so that no period aliases."""
    steps = cp.shape[0]
    if steps <= 2 * count:
        return cp[:]
    rows = (steps - 1) * (1 - np.arange(count) * (5**0.5 - 1) / 2 % 1)
    return np.vstack([cp[row : row + 1] for row in np.sort(rows.astype(int))])


def lagged(signals: Floats, lags: Sequence[int] | Ints) -> Floats:
    """Earlier values side by side. Before its start, a signal holds its first value."""
    steps = np.arange(len(signals))
    return np.hstack([signals[np.maximum(steps - lag, 0)] for lag in lags])
