"""Outputs as power laws of the variables, exact in value and slope at one design."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...design.space import Space

STEEPEST = 10  # an entry with a larger exponent is passing through zero, and is no power law
FLAT = 1e-3  # stands for a curvature of 0, by which the formulas would divide
CURVATURES = (-1.0, 4.0)


class Chart:
    """The coordinates of the laws: logarithms of positive variables, and shares of other ranges."""

    def __init__(self, space: Space) -> None:
        self.space, self.logarithmic = space, space.lower > 0
        self._unit = np.where(space.upper > space.lower, space.upper - space.lower, 1) / 2
        self.low, self.high = self.encode(space.lower), self.encode(space.upper)

    def encode(self, x: Floats) -> Floats:
        return np.where(self.logarithmic, np.log(np.where(self.logarithmic, x, 1)), x / self._unit)

    def decode(self, u: Floats) -> Floats:
        x = np.where(self.logarithmic, np.exp(u * self.logarithmic), u * self._unit)
        space = self.space
        return np.asarray(
            np.select([u < self.low + 1e-7, u > self.high - 1e-7], [space.lower, space.upper], x)
        )

    def rates(self, x: Floats) -> Floats:
        """The change of each variable for a unit of its coordinate; none if it is fixed."""
        rates: Floats = np.where(self.logarithmic, x, self._unit) * (self.high > self.low)
        return rates


@dataclass(frozen=True)
class Laws:
    """One law for each entry of an output, as a function of a step in the `Chart`.

    An entry on its limit's side of zero is a power of a weighted mean of powers of the variables.
    That is exact for a member that depends on one thickness, for scaling all thicknesses alike
    and, at a curvature of 1, for a deflection that is a sum of reciprocals. Any other entry is a
    sum of powers, which at a curvature of 1 is exact for a mass (Fleury's convex linearisation).

    Attributes:
        slopes: (entries, variables).
        worse: 1 where a larger value is worse, and -1 where a smaller one is.
        limits: What each entry may reach. 0 for the objective.
        scales: What an entry that is no power law is measured in.
        curvatures: The power of the variables within the mean or the sum.
    """

    labels: np.ndarray
    values: Floats
    slopes: Floats
    worse: Floats
    limits: Floats
    scales: Floats
    curvatures: Floats
    powers: Bools

    @classmethod
    def of(
        cls, entries: dict[str, float], slopes: Floats, worse: int, limit: float, scale: float
    ) -> Self:
        values, each = np.array(list(entries.values()), dtype=float), np.ones(len(entries))
        # A limit that is small beside its scale is the tolerance about 0.
        powers = (np.sign(values) * np.sign(limit) > 0) & (abs(limit) > scale / 2)
        powers &= np.abs(slopes).sum(axis=1) < STEEPEST * np.abs(values)
        labels = np.array(list(entries), dtype=object)
        return cls(labels, values, slopes, worse * each, limit * each, scale * each, each, powers)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(column) for column in columns))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Ints | Bools | list[int]) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    @property
    def excess(self) -> Floats:
        """How far each entry is beyond its limit, as a share: negative where the limit is met."""
        ratios = np.where(self.powers, self.values, 1) / np.where(self.powers, self.limits, 1)
        plain = (self.values - self.limits) / self.scales
        excess: Floats = self.worse * np.where(
            self.powers, np.sign(self.limits) * np.log(ratios), plain
        )
        return excess

    @property
    def gradients(self) -> Floats:
        """The slopes of `excess`."""
        sizes = np.where(self.powers, np.abs(self.values), self.scales)
        gradients: Floats = self.slopes * (self.worse / sizes)[:, None]
        return gradients

    def change(self, step: Floats) -> tuple[Floats, Floats]:
        """Return the growth of `excess`, and its slopes, after one step or one for each law."""
        gradients, power = self.gradients, self.curvatures
        total = np.maximum(np.abs(gradients).sum(axis=1), 1e-300)
        terms = np.expm1(np.clip(power[:, None] * np.sign(gradients) * step, -30, 30))
        mean = (np.abs(gradients) * terms).sum(axis=1) / total
        growth = total / power * np.where(self.powers, np.log1p(mean * self.powers), mean)
        return growth, gradients * (1 + terms) / (1 + mean * self.powers)[:, None]

    def moved(self, step: Floats) -> Self:
        """The same laws, counted from the design that `step` leads to."""
        growth, gradients = self.change(step)
        factors = np.exp(np.clip(self.worse * np.sign(self.limits) * growth, -50, 50))
        shifted = self.values + self.worse * self.scales * growth
        values = np.where(self.powers, self.values * factors, shifted)
        sizes = np.where(self.powers, np.abs(values), self.scales)
        return replace(self, values=values, slopes=gradients * (self.worse * sizes)[:, None])

    def valued(self, values: Floats) -> Self:
        """Pass through other values: a power law by their ratio, and any other by an offset."""
        powers = self.powers & (np.sign(values) == np.sign(self.values))
        ratios = np.where(powers, values, 1) / np.where(powers, self.values, 1)
        return replace(self, values=values, slopes=self.slopes * ratios[:, None], powers=powers)

    def curved(self, curvature: float) -> Self:
        return replace(self, curvatures=np.full(len(self), curvature or FLAT))

    def bent_through(self, step: Floats, growth: Floats) -> Self:
        """Choose each curvature so that `step` gives this `growth`, as far as the step can tell."""
        flat = self.curved(0).change(step)[0]
        bend = self.curved(1).change(step)[0] - flat
        noise = 1e-6 + 2e-3 * np.abs(self.gradients) @ np.abs(step)
        fitted = ((growth - flat) * bend + self.curvatures * noise**2) / (bend**2 + noise**2)
        fitted = np.clip(fitted, *CURVATURES)
        return replace(self, curvatures=np.where(np.abs(fitted) < FLAT, FLAT, fitted))

    @property
    def directions(self) -> Floats:
        """The gradients at unit length, which tell one failure mode from another."""
        lengths = np.linalg.norm(self.gradients, axis=1, keepdims=True)
        directions: Floats = self.gradients / np.maximum(lengths, 1e-300)
        return directions

    def worst(self, count: int) -> Self:
        return self[np.sort(np.argsort(-self.excess, kind="stable")[:count])]

    def pairs(self, other: Self) -> tuple[Ints, Ints]:
        """Return the rows, here and in `other`, of the entries that both have in the same form."""
        rows = {label: row for row, label in enumerate(other.labels)}
        both = [(row, rows[label]) for row, label in enumerate(self.labels) if label in rows]
        own, others = np.array(both, dtype=int).reshape(-1, 2).T
        alike = self.powers[own] == other.powers[others]
        return own[alike], others[alike]
