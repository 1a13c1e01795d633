"""A periodic buffet, kept up for a model whose own oscillation dies out."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Self

import numpy as np

from ...base.arrays import Floats
from ...data.run import Snapshots, blocks

HARMONICS, PHASES, AT_ONCE = 8, 128, 256


@dataclass(frozen=True)
class MeanCycle:
    """The mean cycle of a run. It goes on in phase with the warm start, as the model's fades.

    Attributes:
        patterns: (2 harmonics, points), those of the cosines and then of the sines.
        period, fading: In steps. The model's own amplitude falls by 1/e in `fading`.
        delay: The time steps before it starts.
    """

    patterns: Floats
    mean: Floats
    period: float
    fading: float
    delay: int

    @classmethod
    def of(cls, cp: Snapshots, phase: Floats, period: float, fading: float, delay: int) -> Self:
        waves = _waves(phase, min(HARMONICS, int((period - 1) / 2)))
        inverse = np.linalg.pinv(np.column_stack([np.ones(len(phase)), waves]))
        fitted = np.sum([inverse[:, rows] @ block for rows, block in blocks(cp)], axis=0)
        return cls(
            fitted[1:].astype(np.float32), fitted[0].astype(np.float32), period, fading, delay
        )

    def draw(self, seed: int, last: Floats) -> Iterator[Floats]:
        """Yield the amplitudes of the patterns at every step after the snapshots `last`."""
        harmonics, pace = len(self.patterns) // 2, 2 * np.pi / self.period
        trials = np.linspace(0, 2 * np.pi, PHASES, endpoint=False)
        waves = _waves(trials[:, None] + pace * np.arange(1 - len(last), 1), harmonics)
        overlaps = (last - self.mean) @ self.patterns.T
        phase = trials[np.einsum("ptk,tk->p", waves, overlaps).argmax()]
        for first in count(1, AT_ONCE):
            steps = np.arange(first, first + AT_ONCE)
            begun = np.sin(np.pi / 2 * np.clip((steps - self.delay) / self.period, 0, 1)) ** 2
            share = begun * -np.expm1(-steps / self.fading)
            yield from share[:, None] * _waves(phase + pace * steps, harmonics)


def _waves(phase: Floats, harmonics: int) -> Floats:
    angles = phase[..., None] * np.arange(1, harmonics + 1)
    return np.concatenate([np.cos(angles), np.sin(angles)], axis=-1)
