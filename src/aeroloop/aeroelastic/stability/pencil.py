"""The roots that a recorded free response holds, by the matrix pencil (Hua and Sarkar 1990)."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...base.arrays import Floats

NOISE = 1e-3  # singular values below this share of the largest are left out
SIGNIFICANT = 1e-3  # the share of the response's variance that a root must carry
MOST_SAMPLES = 1200


def roots_in(signals: Floats, step: float) -> NDArray[np.complex128]:
    """Return the roots of (steps, channels), one of each pair. An offset is no root."""
    stride = 1 + len(signals) // MOST_SAMPLES
    signals, step = signals[::stride], step * stride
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
    variances = waves.var(axis=0) * (abs(amplitudes) ** 2).sum(axis=1)
    kept = (variances > SIGNIFICANT * signals.var(axis=0).sum()) & (roots.imag >= 0)
    found: NDArray[np.complex128] = roots[kept] / step
    return found
