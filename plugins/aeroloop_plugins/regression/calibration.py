"""Held-out rows, and error bars scaled to what happened on them."""

import numpy as np

from aeroloop import Floats
from aeroloop.base.arrays import Ints
from aeroloop.learning.tables.scoring import NORMAL_QUANTILE

LEVEL = 0.9


def folds(rows: int, count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Shuffled (training, held-out) rows. Each row is held out once; a lone row is in both."""
    order = np.random.default_rng(seed).permutation(rows)
    parts = np.array_split(order, min(count, rows))
    return [(np.setdiff1d(order, part) if rows > 1 else part, part) for part in parts]


def widening(errors: Floats, deviations: Floats, weights: Floats | None = None) -> float:
    """The factor on `deviations` at which the 90 % interval holds 90 % of held-out `errors`."""
    scores = np.abs(errors) / np.maximum(deviations, np.finfo(float).tiny)
    level = min(LEVEL * (1 + 1 / len(scores)), 1.0)  # split conformal prediction's correction
    score = np.quantile(scores, level, weights=weights, method="inverted_cdf")
    return float(score / NORMAL_QUANTILE)


def merge_repeats(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Average rows with equal inputs, so that none is tested on its own twin.

    Returns the distinct inputs in sorted order, their mean outputs and weights, and each output's
    scatter between repeats, averaged over all rows.
    """
    distinct, group, counts = np.unique(x, axis=0, return_inverse=True, return_counts=True)
    means, heaviest = np.zeros((2, len(distinct), y.shape[1]))
    np.add.at(means, group.ravel(), y)
    np.maximum.at(heaviest, group.ravel(), weights)
    means /= counts[:, None]
    return distinct, means, heaviest, np.sqrt(np.mean((y - means[group.ravel()]) ** 2, axis=0))
