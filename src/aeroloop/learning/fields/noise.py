"""The part of a flow that cannot be predicted, as noise with its spectrum and spatial pattern."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Self

import numpy as np
from scipy.linalg import solve_discrete_lyapunov

from ...base.arrays import Floats
from ...data.run import Snapshots
from .cycle import MeanCycle
from .scoring import rms
from .sketch import period_of

ORDERS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 36, 48)
MOST_STATES = 300
SAMPLES_PER_PERIOD = 12  # of the fastest oscillation that matters
MEMORY = 3  # the periods over which a fit must have the right autocorrelation
DRAWN_AT_ONCE = 256


@dataclass(frozen=True)
class Noise:
    """A vector autoregression, x[k] = [x[k-1], ..., x[k-p]] @ feedback + white @ shocks.

    It starts from zero, and so grows just as the memory of the warm start fades.

    Attributes:
        patterns: (rank, points). The pressure is x @ patterns.
        stride: The time steps in one of its own steps.
        delay: The time steps before it starts.
        place: Which of the trained flight conditions it belongs to.
    """

    feedback: Floats
    shocks: Floats
    patterns: Floats
    stride: int
    delay: int = 0
    place: int = 0

    @classmethod
    def like(cls, records: Sequence[Floats], patterns: Floats) -> Self:
        """Fit records (steps, rank) whose columns are uncorrelated and have zero mean."""
        longest, sizes = max(records, key=len), np.vstack(records).std(axis=0)
        stride = max(int(min(period_of(longest, 0.98) / SAMPLES_PER_PERIOD, len(longest) / 100)), 1)
        fits = _autoregressions([record / sizes for record in records], stride)
        # One step ahead, a fit that blurs two peaks into one is hardly worse. Further on it is.
        seen = _correlation(records, stride, min(MEMORY * period_of(longest), len(longest) / 4))
        chance = np.sqrt(2 * np.sum(seen**2) * stride / sum(map(len, records)))
        misfits = [rms(_own_correlation(*fit, sizes, len(seen)) - seen) for fit in fits]
        feedback, shocks = fits[np.argmax(np.array(misfits) <= max(chance / 2, min(misfits)))]
        # A fit has the right spectrum but not quite the right size, which matters most.
        whitening = _whitening(_covariance(feedback, shocks), len(sizes))
        return cls(feedback, shocks, (whitening * sizes @ patterns).astype(np.float32), stride)

    def draw(self, seed: int, last: Floats) -> Iterator[Floats]:
        """Yield x at every time step, without end. It owes nothing to the `last` snapshots."""
        random, rank = np.random.default_rng([seed, self.place]), len(self.shocks)
        past = np.zeros(len(self.feedback))
        yield from repeat(past[:rank], self.delay)
        between = np.arange(1, self.stride + 1)[:, None] / self.stride
        while True:
            for shock in random.standard_normal((DRAWN_AT_ONCE, rank)) @ self.shocks:
                last, new = past[:rank], past @ self.feedback + shock
                past = np.concatenate([new, past[:-rank]])
                yield from last + between * (new - last) if self.stride > 1 else [new]


@dataclass(frozen=True)
class RandomPart:
    """Independent noises that are added to a model's free run."""

    noises: Sequence[Noise | MeanCycle]

    @property
    def delay(self) -> int:
        """For how many steps a free run stays a prediction of the pressure at each instant."""
        return min(noise.delay for noise in self.noises)

    @property
    def patterns(self) -> Floats:
        return np.vstack([noise.patterns for noise in self.noises])

    def draw(self, seed: int, last: Floats) -> Iterator[Floats]:
        """Yield, for every step after the snapshots `last`, the amplitudes of the `patterns`."""
        draws = [noise.draw(seed, last) for noise in self.noises]
        return draws[0] if len(draws) == 1 else map(np.concatenate, zip(*draws, strict=True))

    def added_to(self, cp: Snapshots, seed: int, last: Floats) -> Snapshots:
        amplitudes = np.array(list(islice(self.draw(seed, last), cp.shape[0])), np.float32)
        return _Noisy(cp, amplitudes, self.patterns, cp.shape)


@dataclass(frozen=True)
class _Noisy:
    cp: Snapshots
    amplitudes: Floats
    patterns: Floats
    shape: tuple[int, ...]

    def __getitem__(self, rows: slice) -> Floats:
        return self.cp[rows] + self.amplitudes[rows] @ self.patterns


def _autoregressions(records: Sequence[Floats], stride: int) -> list[tuple[Floats, Floats]]:
    """Least squares at the order that Hannan and Quinn's criterion prefers, and at higher ones."""
    rank, count = records[0].shape[1], sum(map(len, records)) / stride
    most = min(MOST_STATES, count / 8) / rank
    orders = [order for order in ORDERS if order <= most] or [1]
    reach = orders[-1] * stride
    rows = np.vstack(
        [
            np.hstack([x[reach - lag : len(x) - lag] for lag in range(0, reach + 1, stride)])
            for x in records
            if len(x) > reach
        ]
    )
    moments = rows.T @ rows / len(rows) + 1e-9 * np.eye(rows.shape[1])

    def fitted(order: int) -> tuple[float, Floats, Floats]:
        past = slice(rank, (order + 1) * rank)
        feedback = np.linalg.solve(moments[past, past], moments[past, :rank])
        left = moments[:rank, :rank] - moments[:rank, past] @ feedback
        price = 2 * np.log(np.log(count)) * order * rank**2 / count
        return np.linalg.slogdet(left)[1] + price, feedback, np.linalg.cholesky(left).T

    fits = [fitted(order) for order in orders]
    best = int(np.argmin([score for score, _, _ in fits]))
    return [(_fading(feedback, count), shocks) for _, feedback, shocks in fits[best:]]


def _fading(feedback: Floats, count: float) -> Floats:
    """No memory may outlast the records, which also makes the recursion stable."""
    radius = abs(np.linalg.eigvals(_companion(feedback))).max()
    lags = 1 + np.arange(len(feedback)) // feedback.shape[1]
    shrunk: Floats = feedback * min((1 - 2 / count) / radius, 1) ** lags[:, None]
    return shrunk


def _correlation(records: Sequence[Floats], stride: int, reach: float) -> Floats:
    """The autocorrelation of all columns together, at every stride up to `reach`."""
    lags = range(0, int(reach) + 1, stride)
    sums = [sum(np.vdot(x[lag:], x[: max(len(x) - lag, 0)]) for x in records) for lag in lags]
    return np.array([total / sums[0] for total in sums])


def _own_correlation(feedback: Floats, shocks: Floats, sizes: Floats, count: int) -> Floats:
    covariance, rank = _covariance(feedback, shocks), len(sizes)
    scaling, step = _whitening(covariance, rank) * sizes, _companion(feedback)
    lagged, sums = scaling.T @ covariance[:rank], []
    for _ in range(count):
        sums.append(np.trace(lagged[:, :rank] @ scaling))
        lagged = lagged @ step
    return np.array([total / sums[0] for total in sums])


def _covariance(feedback: Floats, shocks: Floats) -> Floats:
    forcing = np.pad(shocks.T @ shocks, (0, len(feedback) - len(shocks)))
    covariance: Floats = solve_discrete_lyapunov(_companion(feedback).T, forcing)
    return covariance


def _whitening(covariance: Floats, rank: int) -> Floats:
    variances, axes = np.linalg.eigh(covariance[:rank, :rank])
    inverse_root: Floats = axes / np.sqrt(variances) @ axes.T
    return inverse_root


def _companion(feedback: Floats) -> Floats:
    """The matrix that advances the row [x[k-1], ..., x[k-p]] by one step."""
    matrix = np.eye(len(feedback), k=feedback.shape[1])
    matrix[:, : feedback.shape[1]] = feedback
    return matrix
