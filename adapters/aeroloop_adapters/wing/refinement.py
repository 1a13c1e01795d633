"""A finer mesh for programs whose eight-node shells need more elements to the buckle."""

from dataclasses import dataclass

import numpy as np

from aeroloop.base.arrays import Floats

# The density of the bays next to a hot spot, and of those that only carry load past it.
BESIDE, AWAY = 0.7, 0.35


@dataclass(frozen=True)
class Refinement:
    """More elements by one factor everywhere or, given hot spots, only around those.

    Attributes:
        in_depth: The factor of spars and ribs, from skin to skin.
        span, chord: Where the hot spots lie, in mm and in fractions of the chord.
        factors: One for each hot spot, or one for the whole wing.
    """

    factors: list[float]
    in_depth: float
    span: list[float] | None = None
    chord: list[float] | None = None

    def along_chord(self, breaks: Floats) -> Floats | float:
        if self.chord is None:
            return self.factors[0]
        return np.maximum(self._finest(breaks, self.chord), 1)

    def along_span(self, breaks: Floats, bay: Floats) -> Floats | float:
        """The factor of each interval, given the length of the `bay` that it lies in."""
        if self.span is None:
            return self.factors[0]
        middles = (breaks[1:] + breaks[:-1]) / 2
        near = np.abs(np.subtract.outer(middles, self.span)).min(axis=1) < bay
        return np.maximum(self._finest(breaks, self.span), np.where(near, BESIDE, AWAY))

    def _finest(self, breaks: Floats, places: list[float]) -> Floats:
        """The largest factor inside each interval. A place on a line is in a web across it."""
        margin = 1e-6 * breaks[-1]
        inside = (breaks[:-1, None] + margin < places) & (places < breaks[1:, None] - margin)
        return np.asarray((inside * self.factors).max(axis=1))
