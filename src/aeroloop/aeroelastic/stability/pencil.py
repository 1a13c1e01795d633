"""The roots that a recorded free response holds, by the matrix pencil (Hua and Sarkar 1990)."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...base.arrays import Floats
from .rational import Complexes

NOISE = 1e-3  # singular values below this share of the largest are left out
SIGNIFICANT = 1e-3  # the share of the response's variance that a root must carry
FEWEST_SAMPLES, USUAL_SAMPLES, MOST_SAMPLES = 12, 400, 1500


@dataclass(frozen=True)
class Exponential:
    """The motion `shape` exp(`root` t), which carries a `share` of the response's variance."""

    root: complex
    shape: Complexes
    share: float


def components(signals: Floats, step: float, highest: float = np.inf) -> list[Exponential]:
    """Take (steps, channels) apart, keeping one root of each pair. An offset is no root.

    A long record is thinned as far as its `highest` frequency allows, and then cut short.
    """
    if len(signals) < FEWEST_SAMPLES or not np.ptp(signals, axis=0).any():
        return []
    stride = int(np.clip(1 / (4 * highest * step), 1, 1 + len(signals) // USUAL_SAMPLES))
    signals, step = signals[::stride][:MOST_SAMPLES], step * stride
    windows = sliding_window_view(signals, len(signals) // 3, axis=0)
    hankel = np.vstack(list((windows - windows.mean(axis=0)).swapaxes(0, 1)))
    _, sizes, rows = np.linalg.svd(hankel, full_matrices=False)
    basis = rows[sizes > NOISE * sizes[0]][: len(sizes) // 2].T
    multipliers = np.linalg.eigvals(np.linalg.lstsq(basis[:-1], basis[1:])[0]).astype(complex)
    roots = np.log(multipliers[multipliers != 0])
    exponents = np.outer(np.arange(len(signals)), roots)
    waves = np.exp(exponents - exponents.real.max(axis=0))
    waves -= waves.mean(axis=0)
    amplitudes = np.linalg.lstsq(waves, signals - signals.mean(axis=0))[0]
    shares = waves.var(axis=0) * (abs(amplitudes) ** 2).sum(axis=1) / signals.var(axis=0).sum()
    return [
        Exponential(complex(root) / step, shape, float(share) * (2 if root.imag else 1))
        for root, shape, share in zip(roots, amplitudes, shares, strict=True)
        if share > SIGNIFICANT and root.imag >= 0
    ]
