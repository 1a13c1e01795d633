"""Smooth functions of the flow condition, of which a model's coefficients are sums."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from aeroloop.base.arrays import Floats

MOST_FUNCTIONS = 6
LENGTH = 2.0  # the width of the range of conditions


@dataclass(frozen=True)
class ConditionBasis:
    """The leading eigenfunctions of a Gaussian kernel on the trained conditions (Nystrom).

    They resemble a constant, a slope, a parabola and so on, each fainter than the last, so a ridge
    penalty prefers coefficients that vary little. With one condition there is only the constant 1.
    """

    trained: Floats
    mixtures: Floats

    @classmethod
    def of(cls, conditions: Floats) -> Self:
        trained = np.unique(conditions, axis=0)
        strength, mixtures = np.linalg.eigh(_kernel(trained, trained))
        kept = np.flatnonzero(strength > 1e-6 * strength[-1])[::-1][:MOST_FUNCTIONS]
        return cls(trained, mixtures[:, kept] / np.sqrt(strength[kept]))

    def __call__(self, conditions: Floats) -> Floats:
        """(..., quantities) to (..., functions)."""
        values: Floats = _kernel(conditions, self.trained) @ self.mixtures
        return values

    @property
    def probes(self) -> Floats:
        """The trained conditions, and those half way between each and its nearest neighbours."""
        nearest = np.argsort(-_kernel(self.trained, self.trained))[:, :3]
        halves = (self.trained[:, None] + self.trained[nearest]) / 2
        return np.unique(np.vstack(list(halves)), axis=0)


def _kernel(conditions: Floats, trained: Floats) -> Floats:
    squares = np.sum((conditions[..., None, :] - trained) ** 2, axis=-1)
    likeness: Floats = np.exp(-squares / (2 * LENGTH**2))
    return likeness
