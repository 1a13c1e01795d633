"""Changes of variable: to logarithms, in which power laws are straight, and to unit spread."""

from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from aeroloop import Floats
from aeroloop.base.arrays import Bools

Warp: TypeAlias = Literal["linear", "log", "asinh"]

# Spread given to a linear coordinate, so that it is of the size of a typical logarithm.
SPREAD = 0.5


def magnitude(values: Floats) -> Floats:
    """A power of two for each column, by which it divides exactly into numbers safe to square."""
    unit: Floats = np.exp2(np.frexp(np.abs(values).max(axis=0))[1] - 1.0)
    return unit


def spread(values: Floats) -> Floats:
    """The standard deviation of each column, or 1 where a column is constant."""
    unit = magnitude(values)
    varies = np.ptp(values, axis=0) > 1e-12 * np.abs(values).max(axis=0)
    return np.where(varies, unit * (values / unit).std(axis=0), 1.0)


@dataclass(frozen=True)
class InputScale:
    """Centres each column: as a logarithm if `logged`, and otherwise at a common spread."""

    logged: Bools
    floor: Floats
    centre: Floats
    gain: Floats

    @classmethod
    def of(cls, x: Floats, logarithmic: bool, weights: Floats | None = None) -> Self:
        logged: Bools = (x.min(axis=0) > 0) & logarithmic
        floor = np.where(logged, x.min(axis=0) / 100, 1.0)
        raw = cls(logged, floor, np.zeros(x.shape[1]), np.ones(x.shape[1]))(x)
        gain = np.where(logged, 1.0, SPREAD / spread(raw)) * (np.ptp(raw, axis=0) > 0)
        return cls(logged, floor, np.average(raw, axis=0, weights=weights), gain)

    def __call__(self, x: Floats) -> Floats:
        raw = np.where(self.logged, np.log(np.maximum(x, self.floor)), x)
        scaled: Floats = (raw - self.centre) * self.gain
        return scaled


@dataclass(frozen=True)
class OutputScale:
    """Centres one output. `asinh` acts as a logarithm but lets a few values cross zero."""

    warp: Warp
    unit: float
    centre: float = 0.0

    @classmethod
    def of(cls, y: Floats, logarithmic: bool) -> Self:
        warp: Warp = "linear"
        unit = float(spread(y)) / SPREAD
        if logarithmic and ((y > 0).all() or (y < 0).all()):
            warp, unit = "log", float(np.sign(y[0]))
        elif logarithmic and abs(np.sign(y).mean()) >= 0.8:
            warp, unit = "asinh", float(np.quantile(np.abs(y[y != 0]), 0.25))
        return cls(warp, unit, float(cls(warp, unit)(y).mean()))

    def __call__(self, y: Floats) -> Floats:
        forward = {"linear": np.positive, "log": np.log, "asinh": np.arcsinh}[self.warp]
        scaled: Floats = forward(y / self.unit) - self.centre
        return scaled

    def invert(self, z: Floats, deviation: Floats) -> tuple[Floats, Floats]:
        """Carry values and their standard deviations back to the output's own unit."""
        z = z + self.centre
        if self.warp == "linear":
            return self.unit * z, self.unit * deviation
        z = np.clip(z, -200, 200)
        value, slope = (np.exp(z),) * 2 if self.warp == "log" else (np.sinh(z), np.cosh(z))
        return self.unit * value, abs(self.unit) * slope * deviation
