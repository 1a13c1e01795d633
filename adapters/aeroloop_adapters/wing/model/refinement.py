"""A finer mesh for programs whose eight-node shells need more elements to the buckle."""

from dataclasses import dataclass

import numpy as np

from aeroloop import Floats

# The density of the bays next to a hot spot, and of those that only carry load past it.
BESIDE, AWAY = 0.7, 0.35


@dataclass(frozen=True)
class Refinement:
    """More elements everywhere or, given hot spots, only around those.

    Attributes:
        span, chord: Where the hot spots lie, in mm and in fractions of the chord.
        webs: Whether some of them are in spars or ribs.
    """

    factor: float = 1.0
    span: list[float] | None = None
    chord: list[float] | None = None
    webs: bool = True

    @property
    def in_depth(self) -> float:
        return self.factor if self.webs else 1

    def along_chord(self, breaks: Floats) -> Floats | float:
        if self.chord is None:
            return self.factor
        return np.where(_holds(breaks, self.chord), self.factor, 1)

    def along_span(self, breaks: Floats, bay: Floats) -> Floats | float:
        """The factor of each interval, given the length of the `bay` that it lies in."""
        if self.span is None:
            return self.factor
        middles = (breaks[1:] + breaks[:-1]) / 2
        near = np.abs(np.subtract.outer(middles, self.span)).min(axis=1) < bay
        return np.where(_holds(breaks, self.span), self.factor, np.where(near, BESIDE, AWAY))


def _holds(breaks: Floats, places: list[float]) -> Floats:
    """Which intervals have a place inside. One on a line is in a web that crosses this axis."""
    margin = 1e-6 * breaks[-1]
    inside = (breaks[:-1, None] + margin < places) & (places < breaks[1:, None] - margin)
    return np.asarray(inside.any(axis=1))
