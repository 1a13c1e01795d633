"""The lowest of several power laws.

A structure fails in whichever mode is weakest, and each mode's strength is close to a power law
in a few of the sizes. In logarithms that is a soft minimum of nearly linear branches: the
softmax-affine form of Hoburg, Kirschen and Abbeel (2016), with square terms added.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from aeroloop import Floats

# Prior deviations of a branch's constant, exponents and curvatures: in the input that is the
# branch's own, and in the others.
OWN = (1.0, 0.7, 0.25)
OTHER = (1.0, 0.12, 0.04)


def terms(u: Floats) -> Floats:
    return np.column_stack([np.ones(len(u)), u, u**2 / 2])


def freedoms(inputs: int) -> Floats:
    """The prior deviations of a branch that belongs to each input, then of one that has none."""
    table = np.tile(np.repeat(OTHER, [1, inputs, inputs]), (inputs + 1, 1))
    own = np.arange(inputs)
    table[own, 1 + own], table[own, 1 + inputs + own] = OWN[1:]
    return table


def soft_minimum(branches: Floats, softness: float) -> tuple[Floats, Floats]:
    """The soft minimum along the last axis, and each branch's share in it."""
    lowest = branches.min(axis=-1, keepdims=True)
    shares = np.exp(np.maximum((lowest - branches) / softness, -30))
    total = shares.sum(axis=-1, keepdims=True)
    return (lowest - softness * np.log(total))[..., 0], shares / total


@dataclass(frozen=True)
class SoftMinimum:
    """A soft minimum of branches, or with a negative `side` a soft maximum.

    Attributes:
        laws: The coefficients of `terms` in each branch. The last row is added to all the others.
        start: The prior mean of `laws`.
        freedom: The prior scale of `laws`. Cauchy priors let a few coefficients grow large.
        scatter: The typical misfit of a design.
    """

    side: float
    laws: Floats
    start: Floats
    freedom: Floats
    softness: float
    scatter: float

    def __call__(self, u: Floats) -> tuple[Floats, Floats, Floats]:
        """The value, its sensitivity to a likely change of each coefficient, and the shares."""
        known = terms(u)
        value, shares = soft_minimum(self.branches(known), self.softness)
        everywhere = np.column_stack([shares, np.ones(len(u))])
        basis = everywhere[:, :, None] * known[:, None, :] * np.sqrt(self.variances())
        return self.side * value, basis.reshape(len(u), -1), shares

    def learned(self, basis: Floats) -> Floats:
        """The part of the value that came from the data and not from the prior, to first order."""
        moved = (self.laws - self.start) / np.sqrt(self.variances())
        part: Floats = self.side * basis @ moved.ravel()
        return part

    def branches(self, known: Floats) -> Floats:
        values: Floats = known @ (self.laws[:-1] + self.laws[-1]).T
        return values

    def variances(self) -> Floats:
        """Of the normal priors that stand in for the Cauchy ones near the present `laws`."""
        return (self.freedom**2 + (self.laws - self.start) ** 2) / 2

    def with_branch(self, law: Floats, freedom: Floats) -> Self:
        return replace(
            self,
            laws=np.vstack([law, self.laws]),
            start=np.vstack([law, self.start]),
            freedom=np.vstack([freedom, self.freedom]),
        )

    def without_branch(self, branch: int) -> Self:
        kept = np.arange(len(self.laws)) != branch
        return replace(
            self, laws=self.laws[kept], start=self.start[kept], freedom=self.freedom[kept]
        )
