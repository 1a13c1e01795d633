"""Whether a warm start comes from the flow that a model was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ...base.arrays import Floats, Ints
from ...data.run import Run
from .sketch import at_probes

MOST_PROBES, MOST_STRETCHES = 256, 2500
USUAL_LENGTH = 16
FOLDS = 5
RIDGE = 0.01
MARGIN = 1.6


@dataclass(frozen=True)
class FlowLikeness:
    """How the pressure at some points goes with that at the others, and with the motion.

    Buffet swings cp further than a change of incidence does, so each point's range says little.
    But within one flow each point follows from the rest, and in another flow it no longer does.

    Attributes:
        probes: The points that are looked at.
        length: The snapshots over which they are averaged.
        centre, misfit: (features - centre) @ misfit is what the other features leave unexplained of
            each, in units of its RMS in training.
        usual: The distance within which nine in ten stretches lay when left out of the fit.
    """

    probes: Ints
    length: int
    centre: Floats
    misfit: Floats
    usual: float = 1.0

    @classmethod
    def of(cls, runs: Sequence[Run], length: int) -> Self:
        probes = np.random.default_rng(0).permutation(runs[0].cp.shape[1])[:MOST_PROBES]
        rows = np.vstack([_features(run, probes, length) for run in runs])
        rows = rows[:: 1 + len(rows) // MOST_STRETCHES]

        def fitted(known: Floats) -> FlowLikeness:
            return cls(probes, length, *_regression(known, len(probes)))

        folds = np.array_split(np.arange(len(rows)), FOLDS)
        left_out = [fitted(np.delete(rows, fold, axis=0))._distance(rows[fold]) for fold in folds]
        usual = max(float(np.quantile(np.hstack(left_out), 0.9)), 1.0)
        return cls(probes, length, *_regression(rows, len(probes)), usual)

    def doubts(self, start: Run) -> list[str]:
        last = _features(start.excerpt(-self.length), self.probes, self.length)
        ratio = self._distance(last)[0] / self.usual
        doubt = (
            f"the warm start is {ratio:.3g} times as unlike the training fields as they are unlike "
            "each other. It may be of another flow, such as another incidence, for which neither "
            "the model nor its expected error holds"
        )
        return [doubt] if ratio > MARGIN else []

    def _distance(self, features: Floats) -> Floats:
        # A shock at a new place upsets a few points greatly; another flow, most a little.
        distance: Floats = np.median(abs((features - self.centre) @ self.misfit), axis=1)
        return distance


def likenesses(runs: Sequence[Run], warm_start: int) -> list[FlowLikeness]:
    """One for a usual warm start, and a less keen one if the model accepts a shorter start."""
    lengths = {USUAL_LENGTH, min(warm_start, USUAL_LENGTH)}
    return [FlowLikeness.of(runs, length) for length in sorted(lengths, reverse=True)]


def _features(run: Run, probes: Ints, length: int) -> Floats:
    """For each stretch of snapshots: its mean cp at the probes, its mean q, and the change of q."""
    values = np.hstack([at_probes(run.cp, probes), run.q])
    sums = np.cumsum(np.pad(values, ((1, 0), (0, 0))), axis=0, dtype=float)
    means = (sums[length:] - sums[:-length]) / length
    return np.hstack([means, run.q[length - 1 :] - run.q[: len(means)]])


def _regression(rows: Floats, probes: int) -> tuple[Floats, Floats]:
    """Regress each column on all the others at once, by the inverse of their covariance."""
    centre, scale = rows.mean(axis=0), rows.std(axis=0)
    scale[:probes] = np.maximum(scale[:probes], max(0.3 * np.median(scale[:probes]), 1e-4))
    scale[scale == 0] = 1
    scaled = (rows - centre) / scale
    precision = np.linalg.inv(scaled.T @ scaled / len(rows) + RIDGE * np.eye(len(centre)))
    misfit = precision / np.diag(precision)
    misfit /= np.maximum((scaled @ misfit).std(axis=0), RIDGE / 10)
    return centre, (misfit / scale[:, None]).astype(np.float32)
