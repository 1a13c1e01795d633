"""The slow drift of a flow that had not quite settled when its runs began.

A solver's starting vortex takes many periods to leave, and until then the buffet's frequency is a
little off. That is too faint and slow to be learned as a state, so the networks get it as an input.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from aeroloop import Floats

from ..regression import ridge_path
from ..time_scales import LONGEST_START

PARTS, FOLDS = 4, 5
TIME_CONSTANTS = (2, 4, 8, 16)  # in periods
PENALTIES = (1e-5, 1e-7, 1e-9)
MOST_UNEXPLAINED = 0.4


@dataclass(frozen=True)
class Settling:
    """What remains of the start: 1 where the runs begin, and then less by `decay` each snapshot.

    Attributes:
        gauge: Reads it from a warm start.
    """

    decay: float
    gauge: Floats

    @classmethod
    def find(cls, histories: Sequence[Floats], period: float, stride: int) -> Self | None:
        """Return it if snapshots left out of the fit tell how early in their run they are.

        Each history is a run's [z, u], and `period` is in snapshots.
        """
        starts = [np.arange(0, len(rows) - LONGEST_START, stride) for rows in histories]
        pairs = zip(histories, starts, strict=True)
        features = np.array([_features(h[k : k + LONGEST_START]) for h, ks in pairs for k in ks])
        age, decays = np.hstack(starts), np.exp(-1 / (period * np.array(TIME_CONSTANTS)))
        remains = decays ** age[:, None]
        fold = age // max(1.5 * period, LONGEST_START) % FOLDS
        if len(np.unique(fold)) < FOLDS:
            return None
        misses = np.zeros((len(PENALTIES), len(decays)))
        for out in fold == np.arange(FOLDS)[:, None]:
            for row, gauges in enumerate(ridge_path(features[~out], remains[~out], PENALTIES)):
                misses[row] += np.sum((features[out] @ gauges - remains[out]) ** 2, axis=0)
        misses /= len(age) * remains.var(axis=0)
        if misses.min() > MOST_UNEXPLAINED:
            return None
        row, best = divmod(int(misses.argmin()), len(decays))
        (gauge,) = ridge_path(features, remains[:, [best]], [PENALTIES[row]])
        return cls(float(decays[best]), gauge[:, 0])

    def read(self, history: Floats) -> float:
        """What remains at the first row of a history of [z, u]."""
        return float(np.clip(_features(history[:LONGEST_START]) @ self.gauge, 0, 1))


def _features(window: Floats) -> Floats:
    return np.append(window.reshape(PARTS, -1, window.shape[1]).mean(axis=1, dtype=float), 1)
