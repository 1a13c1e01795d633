"""A surrogate's error on rows that it has not seen."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Floats
from ...plugin.surrogate import TableSurrogate

FOLDS = 5
ENOUGH_ROWS = 40  # to hold out; a small table takes further folds to get there
NORMAL_QUANTILE = 1.6449  # half the width of the 90 % interval, in standard deviations


@dataclass(frozen=True)
class Score:
    """Held-out errors of one output.

    Attributes:
        percent: `rms` as a percentage of the output's mean magnitude.
        coverage: The share of results inside the 90 % interval.
    """

    rows: int
    mae: float
    rms: float
    percent: float
    coverage: float


def scores(actual: Floats, mean: Floats, deviation: Floats) -> list[Score]:
    errors, size = np.abs(mean - actual), np.abs(actual).mean(axis=0)
    rms = np.sqrt(np.mean(errors**2, axis=0))
    percent = 100 * rms / np.where(size > 0, size, 1)
    inside = errors <= NORMAL_QUANTILE * deviation + 1e-12 * size
    figures = np.column_stack([errors.mean(axis=0), rms, percent, inside.mean(axis=0)])
    return [Score(len(actual), *row) for row in figures.tolist()]


def held_out_scores(
    build: Callable[[], TableSurrogate], x: Floats, y: Floats, seed: int
) -> list[Score]:
    """Fit without a fifth of the designs and test on that fifth. Repeats stay together."""
    design = np.unique(x, axis=0, return_inverse=True)[1].ravel()
    fold = np.random.default_rng(seed).permutation(design.max() + 1)[design] % FOLDS
    tested = np.zeros(len(x), bool)
    mean, deviation = np.empty((2, *y.shape))
    for held in (fold == number for number in np.unique(fold)):
        surrogate = build()
        surrogate.fit(x[~held], y[~held], seed=seed)
        mean[held], deviation[held] = surrogate.predict(x[held])
        tested |= held
        if tested.sum() >= ENOUGH_ROWS:
            break
    return scores(y[tested], mean[tested], deviation[tested])
