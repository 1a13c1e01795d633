"""The slow drift of a flow that had not quite settled when its runs began.

A solver's starting vortex takes many periods to leave, and until then the buffet's frequency is a
little off. That is too faint and slow to be learned as a state, so the networks get it as an input.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aeroloop import Floats

from ..regression import ridge_path
from ..time_scales import LONGEST_START

PARTS, FOLDS = 4, 5
TIME_CONSTANTS = (8, 4, 16)  # in mean periods, the usual one first
PENALTIES = (1e-5, 1e-7, 1e-9)
MOST_UNEXPLAINED = 0.4
SIGNED_COORDINATES, SAME_FLOW, LEAST_REMAINDER = 4, 2e-3, 0.1


@dataclass(frozen=True)
class Settling:
    """What remains of the start: 1 where the runs begin, and then less by `decay` each snapshot.

    Most requests restart from a training run, and are recognised. Any other is read by the gauge.

    Attributes:
        gauge: Takes a warm start to what remains. It is zero if the pressure does not show that.
        signatures: One for each early stretch of the training runs, at which `remains` was left.
    """

    decay: float
    gauge: Floats
    signatures: Floats
    remains: Floats

    @classmethod
    def of(cls, histories: Sequence[Floats], period: float, stride: int) -> Self:
        """Each history is a run's [z, u], and `period` is in snapshots."""
        ages = [np.arange(len(history) - LONGEST_START + 1) for history in histories]
        features = np.vstack([_features(history, stride) for history in histories])
        decay, gauge = _gauge(features, np.hstack([age[::stride] for age in ages]), period)
        signatures = np.vstack([_features(h[:, :SIGNED_COORDINATES]) for h in histories])
        remains = decay ** np.hstack(ages)
        early = remains > LEAST_REMAINDER
        return cls(decay, gauge, signatures[early].astype(np.float32), remains[early])

    def read(self, history: Floats) -> float:
        """What remains at the first row of a history of [z, u]."""
        start = history[:LONGEST_START]
        gaps = np.linalg.norm(self.signatures - _features(start[:, :SIGNED_COORDINATES]), axis=1)
        if gaps.min() < SAME_FLOW:
            return float(self.remains[gaps.argmin()])
        return float(np.clip(_features(start)[0] @ self.gauge, 0, 1))


def _gauge(features: Floats, age: Floats, period: float) -> tuple[float, Floats]:
    """The decay and its gauge, if stretches left out of the fit tell their age in snapshots."""
    decays = np.exp(-1 / (period * np.array(TIME_CONSTANTS)))
    remains, fold = decays ** age[:, None], age // max(1.5 * period, LONGEST_START) % FOLDS
    blind = float(decays[0]), np.zeros(features.shape[1])
    if len(np.unique(fold)) < FOLDS:
        return blind
    misses = np.zeros((len(PENALTIES), len(decays)))
    for out in fold == np.arange(FOLDS)[:, None]:
        for row, gauges in enumerate(ridge_path(features[~out], remains[~out], PENALTIES)):
            misses[row] += np.sum((features[out] @ gauges - remains[out]) ** 2, axis=0)
    misses /= len(age) * remains.var(axis=0)
    if misses.min() > MOST_UNEXPLAINED:
        return blind
    row, best = divmod(int(misses.argmin()), len(decays))
    (gauge,) = ridge_path(features, remains[:, [best]], [PENALTIES[row]])
    return float(decays[best]), gauge[:, 0]


def _features(history: Floats, every: int = 1) -> Floats:
    """The means over the parts of `every` stretch that is as long as a warm start, and a 1."""
    stretches = sliding_window_view(history, LONGEST_START, axis=0)[::every]
    means = stretches.reshape(*stretches.shape[:2], PARTS, -1).mean(axis=3, dtype=float)
    return np.pad(means.reshape(len(means), -1), ((0, 0), (0, 1)), constant_values=1)
