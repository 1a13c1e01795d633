"""Proper orthogonal decomposition of runs that need not fit in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh, qr

from aeroloop import Floats, InputError, Run
from aeroloop.data.run import blocks

OVERSAMPLING = 16


@dataclass(frozen=True)
class Pod:
    """cp ~ mean + coordinates @ modes.

    Attributes:
        modes: (rank, points), orthonormal.
        spread: (rank,) RMS of each coordinate over the snapshots.
    """

    mean: Floats
    modes: Floats
    spread: Floats

    @classmethod
    def of(cls, runs: Sequence[Run], rank: int) -> Self:
        """Randomised SVD with one power iteration (Halko, Martinsson and Tropp 2011, alg. 4.4)."""
        count = sum(run.cp.shape[0] for run in runs)
        mean = sum(b.sum(axis=0, dtype=float) for run in runs for _, b in blocks(run.cp)) / count
        mean = np.asarray(mean, np.float32)

        def fluctuations() -> Iterator[Floats]:
            return (np.asarray(b, np.float32) - mean for run in runs for _, b in blocks(run.cp))

        def combine(weights: Floats) -> Floats:
            total, start = np.zeros((weights.shape[1], len(mean)), np.float32), 0
            for block in fluctuations():
                total += weights[start : start + len(block)].T @ block
                start += len(block)
            return total.T

        width = min(rank + OVERSAMPLING, count, len(mean))
        mixtures = np.random.default_rng(0).standard_normal((count, width), np.float32)
        fields = _directions(combine(mixtures))[0]
        mixtures = qr(np.vstack([block @ fields for block in fluctuations()]), mode="economic")[0]
        del fields
        modes, singular = _directions(combine(mixtures))
        if singular[0] <= 1e-6 * np.sqrt(count) * np.linalg.norm(mean):
            raise InputError("The pressure never changes, so there is nothing to learn from it.")
        rank = min(rank, int((singular > 1e-4 * singular[0]).sum()))
        return cls(mean, modes[:, :rank].T.copy(), singular[:rank] / np.float32(np.sqrt(count)))

    def coordinates(self, cp: Floats) -> Floats:
        projected: Floats = (cp - self.mean) @ self.modes.T
        return projected

    def history(self, run: Run) -> Floats:
        return np.vstack([self.coordinates(block) for _, block in blocks(run.cp)])

    def fields(self, coordinates: Floats) -> Floats:
        cp: Floats = coordinates.astype(np.float32) @ self.modes[: coordinates.shape[-1]]
        cp += self.mean
        return cp


def _directions(tall: Floats) -> tuple[Floats, Floats]:
    """Left singular vectors and values by the Gram matrix, several times quicker than by SVD."""
    tall = tall.astype(float)
    squares, mixtures = eigh(tall.T @ tall)
    singular = np.sqrt(np.maximum(squares[::-1], 1e-14 * squares[-1] + 1e-60))
    return (tall @ (mixtures[:, ::-1] / singular)).astype(np.float32), singular.astype(np.float32)


@dataclass(frozen=True)
class PodSnapshots:
    """Fields that are kept as coordinates, and expanded only when they are read."""

    pod: Pod
    coordinates: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.coordinates), len(self.pod.mean)

    def __getitem__(self, rows: slice) -> Floats:
        return self.pod.fields(self.coordinates[rows])
