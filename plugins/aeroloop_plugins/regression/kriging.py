"""Gaussian-process regression about a trend (Rasmussen and Williams 2006, chapters 2 and 5).

The covariance is a sum of parts, each with its own learned variance:

- a smooth (squared-exponential) and a rough (Matern 3/2) part, each with a length for each input;
- where the trend has failure modes, a smooth part that only designs of the same mode share;
- one part for each block of the trend's basis functions, whose coefficients are integrated out;
- noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import LinAlgError, cho_solve, cholesky, lapack, solve_triangular
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from aeroloop import Floats

JITTER = 1e-11  # of the prior variance, which keeps the matrix positive definite
LEAST_VARIANCE = 1e-10
ROWS_AT_ONCE = 250


@dataclass(frozen=True)
class Features:
    """Points as the covariance sees them.

    Attributes:
        u: Coordinates of unit spread.
        bases: Blocks of basis functions, each scaled to a plausible coefficient of 1.
        shares: How far each failure mode governs each point, if the trend has modes.
    """

    u: Floats
    bases: Sequence[Floats]
    shares: Floats | None = None

    def part(self, start: int) -> "Features":
        rows = slice(start, start + ROWS_AT_ONCE)
        shares = None if self.shares is None else self.shares[rows]
        return Features(self.u[rows], [basis[rows] for basis in self.bases], shares)


class Covariance:
    """The covariance between two sets of sites, for any hyperparameters.

    These are logarithms, in order: the smooth part's inverse lengths; the rough part's, relative
    to those; the variances of the noise, the smooth part, the rough part and the other parts.
    """

    def __init__(self, left: Features, right: Features) -> None:
        self.left, self.right = left.u, right.u
        self.products = [a @ b.T for a, b in zip(left.bases, right.bases, strict=True)]
        self.same_mode = None
        if left.shares is not None and right.shares is not None:
            self.same_mode = left.shares @ right.shares.T

    def __call__(self, hyper: Floats) -> Floats:
        self.rates, self.variances = unpack(hyper, self.left.shape[1])
        smooth, rough = (cdist(self.left * r, self.right * r, "sqeuclidean") for r in self.rates)
        smooth = np.exp(-0.5 * np.minimum(smooth, 200))
        reach = np.sqrt(3 * np.minimum(rough, 3000))
        self.decay = np.exp(-reach)
        self.parts = [smooth, (1 + reach) * self.decay, *self.products]
        if self.same_mode is not None:
            self.parts.append(smooth * self.same_mode)
        total: Floats = self.variances[1] * smooth
        for variance, part in zip(self.variances[2:], self.parts[1:], strict=True):
            total += variance * part
        return total

    def gradient(self, pull: Floats, noise: Floats) -> Floats:
        """Contract `pull` with the derivatives of the matrix that the last call returned."""

        def by_rates(by_distance: Floats, rates: Floats) -> Floats:
            v = self.left * rates
            slope: Floats = 4 * (by_distance.sum(axis=1) @ v**2 - (by_distance @ v * v).sum(axis=0))
            return slope

        smooth = self.variances[1] * self.parts[0]
        if self.same_mode is not None:
            smooth += self.variances[-1] * self.parts[-1]
        rough = -1.5 * self.variances[2] * by_rates(self.decay * pull, self.rates[1])
        both = rough - 0.5 * by_rates(smooth * pull, self.rates[0])
        parts = [pull.diagonal() @ noise, *(np.vdot(pull, part) for part in self.parts)]
        return np.concatenate([both, rough, self.variances * parts])


def unpack(hyper: Floats, inputs: int) -> tuple[Floats, Floats]:
    """The inverse lengths of the smooth and the rough part, and the variances."""
    return np.exp(hyper[: 2 * inputs].reshape(2, -1).cumsum(axis=0)), np.exp(hyper[2 * inputs :])


def factorise(matrix: Floats, noise: Floats) -> Floats:
    """The lower Cholesky factor of `matrix` with `noise` on its diagonal, which it overwrites."""
    diagonal = np.einsum("ii->i", matrix)
    diagonal += noise + JITTER * diagonal.mean()
    factor: Floats = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return factor


def invert(factor: Floats) -> Floats:
    lower: Floats = lapack.dpotri(factor, lower=True)[0]
    whole = lower.T + lower
    np.fill_diagonal(whole, lower.diagonal())
    return whole


def prior(sites: Features, z: Floats, unexplained: float) -> tuple[Floats, Floats]:
    """The mean and deviation of each hyperparameter, given the variance that the trend leaves."""
    inputs = sites.u.shape[1]
    left = np.log(unexplained + LEAST_VARIANCE)
    rows = [(-np.log(1.2 * np.sqrt(inputs)), 1.3)] * inputs
    rows += [(0.0, min(len(z) / (20 * inputs), 1.5))] * inputs
    rows += [(left - 7, 5.0), (left, 4.0), (left - 2, 4.0)]
    if sites.shares is None:
        rows += [(np.log(z.var() + LEAST_VARIANCE), 4.0)] * len(sites.bases)
    else:
        rows += [(0.0, 0.7)] * len(sites.bases) + [(left, 3.0)]
    mean, deviation = np.array(rows).T
    return mean, deviation


def first_guess(mean: Floats, inputs: int) -> Floats:
    """Start noisier and rougher than the prior: from a smooth start, lengths often collapse."""
    start = mean.copy()
    start[2 * inputs : 2 * inputs + 3] += (3, -1, 1)
    return start


def most_probable(
    sites: Features,
    z: Floats,
    noise: Floats,
    belief: tuple[Floats, Floats],
    start: Floats,
    evaluations: int,
) -> Floats:
    """Maximise the marginal likelihood (equations 5.8 and 5.9) times the prior."""
    covariance, (mean, deviation) = Covariance(sites, sites), belief
    stride = np.minimum(deviation, 2.5)

    def cost(scaled: Floats) -> tuple[float, Floats]:
        hyper = scaled * stride
        try:
            factor = factorise(covariance(hyper), covariance.variances[0] * noise)
        except LinAlgError:
            return 1e10, np.zeros_like(hyper)
        inverse = invert(factor)
        alpha = cho_solve((factor, True), z, check_finite=False)
        away = (hyper - mean) / deviation
        value = 0.5 * (z @ alpha + away @ away) + np.log(factor.diagonal()).sum()
        slope = 0.5 * covariance.gradient(inverse - np.outer(alpha, alpha), noise)
        return value / len(z), (slope + away / deviation) * stride / len(z)

    limits = np.column_stack([mean - 6 * deviation, mean + 3 * deviation]) / stride[:, None]
    options = {"maxfun": evaluations, "ftol": 2e-4, "gtol": 1e-3, "maxcor": 20}
    found = minimize(
        cost, start / stride, jac=True, method="L-BFGS-B", bounds=limits, options=options
    )
    best: Floats = found.x * stride
    return best


@dataclass(frozen=True)
class Posterior:
    """The process after seeing `z` at `sites`, each with its relative `noise` variance."""

    sites: Features
    z: Floats
    noise: Floats
    hyper: Floats

    @cached_property
    def _variances(self) -> Floats:
        return unpack(self.hyper, self.sites.u.shape[1])[1]

    @cached_property
    def _solved(self) -> tuple[Floats, Floats]:
        blocks = range(0, len(self.z), ROWS_AT_ONCE)  # the parts of a whole matrix would be large
        matrix = np.vstack([self._cross(self.sites.part(start)) for start in blocks])
        factor = factorise(matrix, self._variances[0] * self.noise)
        return factor, cho_solve((factor, True), self.z, check_finite=False)

    def predict(self, sites: Features) -> tuple[Floats, Floats]:
        """The mean and the standard deviation of a new observation (algorithm 2.1)."""
        factor, alpha = self._solved
        cross = self._cross(sites)
        mean = cross @ alpha
        known = solve_triangular(factor, cross.T, lower=True, check_finite=False)
        blocks = [*sites.bases] if sites.shares is None else [*sites.bases, sites.shares]
        before = self._variances[1:3].sum() + self._variances[3:] @ [_norms(b) for b in blocks]
        return mean, np.sqrt(np.maximum(before - _norms(known.T), 0) + self._variances[0])

    def _cross(self, sites: Features) -> Floats:
        return Covariance(sites, self.sites)(self.hyper)

    def left_out(self, z: Floats) -> tuple[Floats, Floats]:
        """The error and the deviation at each site, had it been left out of `z` (equation 5.12)."""
        root = lapack.dtrtri(self._solved[0], lower=True)[0]
        precision = _norms(root.T)
        return -(root @ z @ root) / precision, precision**-0.5


def _norms(rows: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->i", rows, rows)
    return squares
