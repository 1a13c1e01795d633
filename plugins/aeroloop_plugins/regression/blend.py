"""The model of one output: one or more members, weighted by their held-out errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from aeroloop import Floats

from .curved_law import CurvedLaw
from .ensemble import Ensemble
from .kriging_model import KrigingModel
from .polynomials import ExactLaw
from .trees import Trees

LEAST_SHARE = 0.15


@dataclass(frozen=True)
class Blend:
    """The first member gives the error bar its shape, and `width` its size."""

    members: Sequence[CurvedLaw | Ensemble | ExactLaw | KrigingModel | Trees]
    shares: Sequence[float] = (1.0,)
    width: float = 1.0

    @property
    def name(self) -> str:
        used = [pair for pair in zip(self.shares, self.members, strict=True) if pair[0]]
        return " + ".join(f"{s:.0%} {m.name}" if s < 1 else m.name for s, m in used)

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        means, deviations = np.stack([member.predict(x) for member in self.members], axis=1)
        mean, deviation = blended(np.array(self.shares), means, deviations)
        return mean, self.width * deviation


def blended(shares: Floats, means: Floats, deviations: Floats) -> tuple[Floats, Floats]:
    """Where the members disagree, the error bar grows."""
    mean = shares @ means
    return mean, np.sqrt(deviations[0] ** 2 + shares @ (means - mean) ** 2)


def stacked_shares(errors: Floats) -> Floats:
    """The shares, summing to 1, that give the least held-out error (Breiman 1996)."""
    # Damp the rows that every member gets badly wrong, or a handful would decide.
    size = np.sqrt(np.mean(errors**2, axis=0))
    scaled = errors / np.maximum(size, 2 * np.sqrt(np.mean(size**2)) + np.finfo(float).tiny)
    used = np.ones(len(errors), bool)
    while True:
        shares = np.zeros(len(errors))
        matrix = np.vstack([scaled[used].T, np.ones(used.sum())])
        shares[used] = nnls(matrix, np.eye(1, len(matrix), len(matrix) - 1)[0])[0]
        shares /= shares.sum()
        if shares[used].min() >= LEAST_SHARE:
            return shares
        used[np.where(used, shares, np.inf).argmin()] = False
