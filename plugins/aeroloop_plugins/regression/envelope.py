"""The lowest of several power laws.

A structure fails in whichever mode is weakest, and each mode's strength is close to a power law
in a few of the sizes. In logarithms that is a soft minimum of nearly linear branches (the
softmax-affine form of Hoburg, Kirschen and Abbeel, 2016). There is one branch for each input,
which starts out depending on that input alone, and one for a mode of the whole structure.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import cho_solve

from aeroloop import Floats

from .kriging import factorise

# Prior deviations of the constant, the exponents and their curvatures, in a branch's own input,
# in its other inputs, and in the law that all branches share.
OWN = (1.0, 0.7, 0.25)
OTHER = (1.0, 0.12, 0.04)
SHARED = (1.0, 0.12, 0.04)
TAIL = 2.0  # degrees of freedom of the Student priors, which let a few exponents grow large
HEADROOM = 0.3  # a mode that no design has shown is taken to lie this far above all of them
STEPS = np.array([1.0, 0.5, 0.2, 0.05, 0.0])


def terms(u: Floats) -> Floats:
    return np.column_stack([np.ones(len(u)), u, u**2 / 2])


def soft_minimum(branches: Floats, softness: float) -> tuple[Floats, Floats]:
    """The soft minimum along the last axis, and each branch's share in it."""
    lowest = branches.min(axis=-1, keepdims=True)
    shares = np.exp(np.maximum((lowest - branches) / softness, -30))
    total = shares.sum(axis=-1, keepdims=True)
    return (lowest - softness * np.log(total))[..., 0], shares / total


@dataclass(frozen=True)
class Envelope:
    """A soft minimum of branches, or with a negative `side` a soft maximum.

    Attributes:
        laws: The coefficients of `terms` in each branch. The last row is added to all the others.
        start: The prior mean of `laws`.
        freedom: The prior deviation of `laws`.
        scatter: The typical misfit of a design.
    """

    side: float
    laws: Floats
    start: Floats
    freedom: Floats
    softness: float
    scatter: float

    @classmethod
    def guess(cls, u: Floats, z: Floats, side: float, exponent: float) -> Self:
        """Lay each branch over the data, with `exponent` in its own input."""
        inputs, z = u.shape[1], side * z
        slopes, certainty = _power_law(u, z)
        signs = np.where(certainty > 3, np.sign(slopes), np.sign(slopes.sum()) or 1.0)
        own = np.arange(inputs)
        laws = np.zeros((inputs + 2, 1 + 2 * inputs))
        laws[own, 1 + own] = exponent * signs
        laws[inputs, 1 : 1 + inputs] = slopes / 2
        clearance = z[:, None] - terms(u) @ laws[:-1].T
        laws[:-1, 0] = np.quantile(clearance, 0.98, axis=0)
        start = laws.copy()
        start[:-1, 0] += HEADROOM
        freedom = np.tile(np.repeat(OTHER, [1, inputs, inputs]), (inputs + 2, 1))
        freedom[own, 1 + own], freedom[own, 1 + inputs + own] = OWN[1:]
        freedom[-1] = np.repeat(SHARED, [1, inputs, inputs])
        size = max(float(z.std()), 1e-6)
        return cls(side, laws, start, freedom, 0.2 * size, 0.3 * size)

    def linearised(self, u: Floats) -> tuple[Floats, Floats, Floats]:
        """Return an offset, a basis and the branches' shares, to first order about `laws`."""
        value, shares, basis = self._evaluate(terms(u))
        offset = value - basis @ (self.laws - self.start).ravel()
        return self.side * offset, basis * np.sqrt(self._variances()).ravel(), shares

    def fitted(self, u: Floats, z: Floats, weights: Floats, iterations: int) -> tuple[Self, float]:
        """Refine by robust Gauss-Newton steps, while the creases sharpen and the scatter falls.

        Returns the envelope and its negative log evidence, by Laplace's approximation.
        """
        known, z = terms(u), self.side * z
        floor = 0.3 * max(float(z.std()), 1e-6) / len(z) ** 0.75
        fit = self
        for _ in range(iterations):
            value, _, basis = fit._evaluate(known)
            misfit = z - value
            typical = 1.5 * float(np.median(np.abs(misfit) * np.sqrt(weights)))
            scatter = max(0.8 * fit.scatter, min(typical, fit.scatter), floor)
            noise = (4 * scatter**2 / weights + misfit**2) / 5
            variances, away = fit._variances().ravel(), (fit.laws - fit.start).ravel()
            scaled = basis * np.sqrt(variances)
            factor = factorise(scaled @ scaled.T, noise)
            target = misfit + basis @ away
            alpha = cho_solve((factor, True), target, check_finite=False)
            step = (variances * (alpha @ basis) - away).reshape(fit.laws.shape)
            laws = fit._descend(step, known, z, noise)
            softness = max(min(fit.softness, scatter), 0.8 * fit.softness)
            fit = replace(fit, laws=laws, softness=softness, scatter=scatter)
        return fit, float(0.5 * target @ alpha + np.log(factor.diagonal()).sum())

    def _variances(self) -> Floats:
        return (TAIL * self.freedom**2 + (self.laws - self.start) ** 2) / (TAIL + 1)

    def _evaluate(self, known: Floats) -> tuple[Floats, Floats, Floats]:
        value, shares = soft_minimum(known @ (self.laws[:-1] + self.laws[-1]).T, self.softness)
        everywhere = np.column_stack([shares, np.ones(len(known))])
        basis = (everywhere[:, :, None] * known[:, None, :]).reshape(len(known), -1)
        return value, shares, basis

    def _descend(self, step: Floats, known: Floats, z: Floats, noise: Floats) -> Floats:
        tried = self.laws + STEPS[:, None, None] * step
        branches = known @ (tried[:, :-1] + tried[:, -1:]).transpose(0, 2, 1)
        misfit = z - soft_minimum(branches, self.softness)[0]
        cost = misfit**2 @ (1 / noise) + ((tried - self.start) ** 2 / self._variances()).sum((1, 2))
        best: Floats = tried[cost.argmin()]
        return best


def natural_side(u: Floats, z: Floats) -> float:
    """Strengths grow with size and are minima (1); stresses fall with it and are maxima (-1)."""
    return 1.0 if _power_law(u, z)[0].sum() >= 0 else -1.0


def _power_law(u: Floats, z: Floats) -> tuple[Floats, Floats]:
    """The exponents of one power law by ridge regression, and how many deviations each is from 0."""
    inverse = np.linalg.inv(u.T @ u + 0.5 * max(z.var(), 1e-9) * np.eye(u.shape[1]))
    slopes = inverse @ u.T @ (z - z.mean())
    variance = np.sum((z - z.mean() - u @ slopes) ** 2) + z.var() + 1e-18
    variance /= max(len(z) - u.shape[1], 1)
    return slopes, np.abs(slopes) / np.sqrt(variance * inverse.diagonal())
