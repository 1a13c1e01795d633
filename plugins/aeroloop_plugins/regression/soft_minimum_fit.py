"""Finds the failure modes in a table.

Random starts fail on this problem. So the fit starts with one branch for each input, laid over
the data and depending on that input alone, and one for a mode of the whole structure. It then
adds branches where designs are weaker than predicted, and drops those that explain nothing.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from aeroloop import Floats
from aeroloop.base.arrays import Ints

from .kriging import factorise
from .soft_minimum import SoftMinimum, freedoms, soft_minimum, terms

EXPONENTS = (2.5, 1.0)  # of buckling and of stress, in a thickness
HEADROOM = 0.4  # a mode that no design has shown is taken to lie this far above all of them
TAIL = 4  # degrees of freedom of the Student likelihood
WORTH = 4.0  # the log likelihood that a branch must gain
MOST_ROWS = 600
ROWS_TO_GROW = 100
STEPS = np.array([1.0, 0.5, 0.2, 0.05, 0.0])


def fit_soft_minimum(u: Floats, z: Floats, weights: Floats, reverse: bool) -> SoftMinimum:
    """Fit the minimum or maximum that `natural_side` suggests, or with `reverse` the other."""
    side = natural_side(u, z) * (-1 if reverse else 1)
    everything = _Designs(u, side * z, weights)
    designs = everything[np.arange(min(len(z), MOST_ROWS))]
    starts = [designs.refined(designs.guess(side, power), 11) for power in EXPONENTS]
    minimum = min(starts, key=lambda start: start[1])[0]
    if len(z) > MOST_ROWS:
        # Rare modes show only in the rows that fit worst.
        order = np.argsort(-np.abs(everything.misfit(minimum)))
        designs = everything[np.union1d(order[: MOST_ROWS // 4], np.arange(MOST_ROWS * 3 // 4))]
    if len(z) >= ROWS_TO_GROW:
        minimum = designs.grown(minimum)
    minimum = designs.pruned(designs.refined(minimum, 6)[0])
    return designs.refined(minimum, 8)[0]


@dataclass(frozen=True)
class _Designs:
    """The rows to fit, turned so that the fit is a minimum."""

    u: Floats
    z: Floats
    weights: Floats

    def __getitem__(self, rows: Ints) -> "_Designs":
        return _Designs(self.u[rows], self.z[rows], self.weights[rows])

    @cached_property
    def known(self) -> Floats:
        return terms(self.u)

    @cached_property
    def size(self) -> float:
        return max(float(self.z.std()), 1e-6)

    @cached_property
    def rises(self) -> Floats:
        """For each input, a law that has an exponent of 1 or -1 in it and no other term."""
        signs = signs_of_slopes(self.u, self.z)
        return signs[:, None] * np.eye(len(signs), self.known.shape[1], 1)

    def misfit(self, minimum: SoftMinimum) -> Floats:
        return self.z - soft_minimum(minimum.branches(self.known), minimum.softness)[0]

    def loss(self, misfits: Floats, scatter: float) -> Floats:
        """The negative log likelihood of each row of `misfits`, up to a constant."""
        loss: Floats = np.log1p(self.weights * misfits**2 / (TAIL * scatter**2)).sum(axis=-1)
        return (TAIL + 1) / 2 * loss

    def guess(self, side: float, exponent: float) -> SoftMinimum:
        inputs = self.u.shape[1]
        laws = np.vstack([exponent * self.rises, np.zeros((2, 1 + 2 * inputs))])
        laws[inputs, 1 : 1 + inputs] = _power_law(self.u, self.z)[0] / 2
        laws[:-1, 0] = np.quantile(self.z - laws[:-1] @ self.known.T, 0.98, axis=1)
        start = laws.copy()
        start[:-1, 0] += HEADROOM
        freedom = freedoms(inputs)[[*range(inputs + 1), inputs]]
        return SoftMinimum(side, laws, start, freedom, 0.2 * self.size, 0.3 * self.size)

    def refined(self, minimum: SoftMinimum, iterations: int) -> tuple[SoftMinimum, float]:
        """Take robust Gauss-Newton steps, while the creases sharpen and the scatter falls.

        Returns the soft minimum and its negative log evidence, by Laplace's approximation.
        """
        floor, spare_rows = 0.4 * self.size / len(self.z) ** 0.75, len(self.z) / 2
        for _ in range(iterations):
            value, shares = soft_minimum(minimum.branches(self.known), minimum.softness)
            misfit = self.z - value
            found = min(float(np.sqrt(self.weights @ misfit**2 / spare_rows)), minimum.scatter)
            scatter = max(found, 0.8 * minimum.scatter, floor)
            noise = (TAIL * scatter**2 / self.weights + misfit**2) / (TAIL + 1)
            # The softness is one more unknown, once the branches have had time to part.
            free = minimum.softness < 0.07 * self.size or scatter > 0.8 * minimum.scatter
            by_softness = 0.3 * free * minimum.softness * np.sum(shares * np.log(shares), axis=1)
            everywhere = np.column_stack([shares, np.ones(len(shares))])
            gram, variances = self._gram(everywhere, minimum.variances(), by_softness)
            root = lapack.dtrtri(factorise(gram, noise), lower=True)[0]
            away = minimum.laws - minimum.start
            alpha = root @ (misfit + np.sum(everywhere * (self.known @ away.T), axis=1)) @ root
            spare_rows = noise @ np.einsum("ij,ij->j", root, root)  # MacKay (1992)
            change = np.clip(0.3 * alpha @ by_softness, -0.3, 0.3) if free else -0.22
            softness = max(minimum.softness * np.exp(change), scatter)
            minimum = replace(minimum, softness=float(softness), scatter=float(scatter))
            step = variances * (alpha * everywhere.T @ self.known) - away
            minimum = self._descended(minimum, step, noise)
        surprise = np.log1p(((minimum.laws - minimum.start) / minimum.freedom) ** 2).sum()
        occam = -np.log(root.diagonal() * np.sqrt(noise)).sum()
        fit = self.loss(self.misfit(minimum), scatter) + len(self.z) * np.log(scatter)
        return minimum, float(fit + surprise + occam)

    def grown(self, minimum: SoftMinimum) -> SoftMinimum:
        """Add branches for as long as the evidence keeps rising."""
        minimum, cost = self.refined(minimum, 11)
        untried, misses = np.ones(len(self.z), bool), 0
        for _ in range(10):
            misfit = self.misfit(minimum)
            weak = np.flatnonzero(untried & (misfit < -2 * minimum.scatter))
            if misses == 3 or not len(weak):
                break
            offers = [
                self._branch_through(row, minimum) for row in weak[misfit[weak].argsort()[:8]]
            ]
            _, row, law, freedom = min(offers, key=lambda offer: offer[0])
            untried[row] = False
            larger, its_cost = self.refined(minimum.with_branch(law, freedom), 6)
            if its_cost < cost - WORTH:
                minimum, cost = larger, its_cost
            else:
                misses += 1
        return minimum

    def pruned(self, minimum: SoftMinimum) -> SoftMinimum:
        while len(minimum.laws) > 2:
            value, shares = soft_minimum(minimum.branches(self.known), minimum.softness)
            without = value - minimum.softness * np.log(np.maximum(1 - shares.T, 1e-15))
            losses = self.loss(self.z - without, minimum.scatter)
            if losses.min() > self.loss(self.z - value, minimum.scatter) + WORTH:
                break
            minimum = minimum.without_branch(int(losses.argmin()))
        return minimum

    def _branch_through(self, row: int, minimum: SoftMinimum) -> tuple[float, int, Floats, Floats]:
        """The best new branch through one design: of one input, or its own branch tilted."""
        value, shares = soft_minimum(minimum.branches(self.known), minimum.softness)
        parent, own = shares[row].argmax(), freedoms(self.u.shape[1])[:-1]
        laws = [power * self.rises for power in (1, 2, 3)]
        laws += [minimum.laws[parent] + tilt * self.rises for tilt in (0.5, -0.5)]
        freedom = np.vstack([own] * 3 + [np.maximum(own, minimum.freedom[parent])] * 2)
        offered = np.vstack(laws)
        offered[:, 0] += self.z[row] - (offered + minimum.laws[-1]) @ self.known[row]
        lowest = np.minimum(value, (offered + minimum.laws[-1]) @ self.known.T)
        losses = self.loss(self.z - lowest, max(minimum.scatter, 0.1 * self.size))
        return losses.min(), row, offered[losses.argmin()], freedom[losses.argmin()]

    def _gram(self, shares: Floats, variances: Floats, extra: Floats) -> tuple[Floats, Floats]:
        """The prior covariance of the linearised soft minimum, and the variances that it rests on.

        Most coefficients of a term have about the same variance. Taking them as equal turns their
        sum into one product of two small Gram matrices, so only the rest need a column each.
        """
        usual = variances.min(axis=0)
        excess = np.where(variances > 1.3 * usual, variances - usual, 0)
        branch, term = excess.nonzero()
        columns = shares[:, branch] * self.known[:, term] * np.sqrt(excess[branch, term])
        columns = np.column_stack([columns, extra])
        gram = (shares @ shares.T) * (self.known * usual @ self.known.T)
        gram += columns @ columns.T
        return gram, usual + excess

    def _descended(self, minimum: SoftMinimum, step: Floats, noise: Floats) -> SoftMinimum:
        tried = minimum.laws + STEPS[:, None, None] * step
        branches = self.known @ (tried[:, :-1] + tried[:, -1:]).mT
        misfit = self.z - soft_minimum(branches, minimum.softness)[0]
        surprise = np.sum((tried - minimum.start) ** 2 / minimum.variances(), axis=(1, 2))
        return replace(minimum, laws=tried[np.argmin(misfit**2 @ (1 / noise) + surprise)])


def natural_side(u: Floats, z: Floats) -> float:
    """What grows with size, as strength does, is a minimum (1); what falls is a maximum (-1)."""
    # By effect, not by exponent: that of an input which hardly varies is mostly noise.
    return 1.0 if _power_law(u, z)[0] @ u.var(axis=0) >= 0 else -1.0


def signs_of_slopes(u: Floats, z: Floats) -> Floats:
    """Which way each input moves the output: its own way if that is clear, else as most do."""
    slopes, certainty = _power_law(u, z)
    return np.where(certainty > 3, np.sign(slopes), natural_side(u, z))


def _power_law(u: Floats, z: Floats) -> tuple[Floats, Floats]:
    """One power law's exponents by ridge regression, and how many deviations each is from 0."""
    u, z = u - u.mean(axis=0), z - z.mean()
    inverse = np.linalg.inv(u.T @ u + 0.5 * max(z.var(), 1e-9) * np.eye(u.shape[1]))
    slopes = inverse @ u.T @ z
    variance = (np.sum((z - u @ slopes) ** 2) + z.var() + 1e-18) / max(len(z) - u.shape[1], 1)
    return slopes, np.abs(slopes) / np.sqrt(variance * inverse.diagonal())
