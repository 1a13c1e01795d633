"""A matrix function as polynomial and lag terms, by vector fitting (Gustavsen and Semlyen 1999)."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import block_diag

from ...base.arrays import Floats

Complexes: TypeAlias = NDArray[np.complex128]

ORDERS = (0, 1, 2, 3, 4, 6, 8, 10, 12, 16)
CLOSE = 3e-4  # a relative misfit that is not worth another pole
ITERATIONS = 12
# Over the highest sample. A farther pole mimics the polynomial, with huge terms that cancel.
FASTEST_POLE = 1.5
# Over the lowest sample. The samples cannot place a slower pole, which would decide the value at 0.
SLOWEST_POLE = 0.25


@dataclass(frozen=True)
class Rational:
    """f(s) = D0 + D1 s + D2 s^2 + sum over n of x_n(s) R_n, where x(s) = (s - lags)^-1 gains.

    Attributes:
        polynomial: (3, rows, columns), the matrices D.
        lags, gains: (n, n) and (n,), a real and stable filter that all entries share.
        residues: (n, rows, columns), the matrices R.
    """

    polynomial: Floats
    lags: Floats
    gains: Floats
    residues: Floats

    @classmethod
    def fit(cls, s: Complexes, samples: Complexes) -> tuple[Self, float]:
        """Return the fit of lowest order that is nearly the best, and its relative RMS misfit."""
        top, flat = abs(s).max(), samples.reshape(len(s), -1)
        sizes = np.linalg.norm(flat, axis=0)
        sizes = np.maximum(sizes, 0.05 * sizes.max() + 1e-300)
        weights = 1 / np.maximum(np.linalg.norm(flat / sizes, axis=1, keepdims=True), 1e-9)
        scaled, fits = flat / sizes, []
        for order in ORDERS:
            lags, gains = _relocated(s / top, scaled, weights, order)
            basis, target = _real(weights * _basis(s / top, lags, gains)), _real(weights * scaled)
            terms = np.linalg.lstsq(basis, target)[0]
            misfit = float(np.linalg.norm(basis @ terms - target) / np.sqrt(len(s)))
            terms = (terms * sizes).reshape(-1, *samples.shape[1:])
            polynomial = terms[:3] / top ** np.arange(3)[:, None, None]
            fits.append((cls(polynomial, top * lags, top * gains, terms[3:]), misfit))
            if misfit < CLOSE:
                return fits[-1]
        best = min(misfit for _, misfit in fits)
        return next(fit for fit in fits if fit[1] <= 1.5 * best)

    def __call__(self, s: ArrayLike) -> Complexes:
        basis = _basis(np.ravel(s), self.lags, self.gains)
        values = np.tensordot(basis, np.vstack([self.polynomial, self.residues]), 1)
        return values.reshape(np.shape(s) + values.shape[1:]).astype(complex)

    def state_space(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Return A, B, C and D, for an input u followed by its first and second derivatives."""
        _, rows, columns = self.polynomial.shape
        drive = np.kron(self.gains[:, None], np.eye(columns))
        return (
            np.kron(self.lags, np.eye(columns)),
            np.pad(drive, ((0, 0), (0, 2 * columns))),
            self.residues.swapaxes(0, 1).reshape(rows, -1),
            np.hstack(list(self.polynomial)),
        )


def _relocated(
    s: Complexes, samples: Complexes, weights: Floats, order: int
) -> tuple[Floats, Floats]:
    """Move the poles to the zeros of the weight function with which the samples fit best."""
    lags, gains = _filter(-np.geomspace(0.05, 1, order).astype(complex))
    for _ in range(ITERATIONS * bool(order)):
        basis = weights * _basis(s, lags, gains)
        known = np.linalg.qr(_real(basis))[0]
        products = samples[:, :, None] * np.hstack([basis[:, 3:], -weights])[:, None]
        rest = _real(products.reshape(len(s), -1))
        rest = (rest - known @ (known.T @ rest)).reshape(-1, order + 1)
        weight = np.linalg.lstsq(rest[:, :-1], rest[:, -1])[0]
        zeros = np.linalg.eigvals(lags - np.outer(gains, weight))
        zeros = zeros / abs(zeros) * np.clip(abs(zeros), SLOWEST_POLE * abs(s).min(), FASTEST_POLE)
        lags, gains = _filter(-np.maximum(abs(zeros.real), 1e-6) + 1j * zeros.imag)
    return lags, gains


def _filter(poles: Complexes) -> tuple[Floats, Floats]:
    blocks = [
        [[pole.real, pole.imag], [-pole.imag, pole.real]] if pole.imag else [[pole.real]]
        for pole in poles[poles.imag >= 0]
    ]
    lags = block_diag(np.zeros((0, 0)), *blocks)
    return lags, np.array([gain for block in blocks for gain in (1.0, 0.0)[: len(block)]])


def _basis(s: Complexes, lags: Floats, gains: Floats) -> Complexes:
    lagged = np.linalg.solve(s[:, None, None] * np.eye(len(gains)) - lags, gains)
    return np.hstack([s[:, None] ** np.arange(3), lagged])


def _real(values: Complexes) -> Floats:
    return np.vstack([values.real, values.imag])
