"""What a local search has reached, and whether a step could still improve on it."""

import numpy as np

from ...base.arrays import Floats
from ...design.goal import Results
from ...design.space import among
from .step import LocalStep
from .surrogate import LocalSurrogate

MOST_IDLE = 8
ARRIVING = 0.01  # a step that changes the objective by less is one of the last


class Progress:
    """Gains are shares of `unit`, and one below `tolerance` is not worth a solve.

    Attributes:
        idle: Counts the solves that brought nothing, since the last that did.
    """

    def __init__(self, surrogate: LocalSurrogate, solved: Results, tolerance: float) -> None:
        self.surrogate, self.solved, self.tolerance = surrogate, solved, tolerance
        self.idle = 0.0

    @property
    def best(self) -> Results:
        return self.solved[self.surrogate.designs.space.allows(self.solved.x)].best()

    @property
    def feasible(self) -> bool:
        return bool(self.best.violation[0] == 0)

    @property
    def stalled(self) -> bool:
        return self.idle >= MOST_IDLE

    @property
    def miss(self) -> float:
        """By how much the latest design misses its worst limit."""
        return max((block.laws.excess.max() for block in self.surrogate.blocks[1:]), default=0.0)

    @property
    def cost(self) -> float:
        """The latest design's objective, in the measure of its laws."""
        return float(self.surrogate.blocks[0].laws.excess.max())

    @property
    def unit(self) -> float:
        """The part of the objective that the variables govern, so not the fuel in a mass."""
        laws = self.surrogate.blocks[0].laws
        slopes, size = np.abs(laws.gradients[laws.excess.argmax()]).sum(), abs(self.cost)
        return float(max(min(slopes, size), 0.1 * size, 0.01 * slopes, 1e-7))

    def improves_on(self, before: Results) -> bool:
        """Whether the best design is now notably better than that one."""
        best = self.best
        if before.violation[0] > 0:
            return bool(best.violation[0] < 0.9 * before.violation[0])
        gain = (before.cost[0] - best.cost[0]) / self.surrogate.blocks[0].scale
        return bool(gain > self.tolerance * self.unit)

    def is_needless(self, step: LocalStep, x: Floats, tolerances: float = 1) -> bool:
        """Whether solving `x`, which `step` proposes, could bring nothing."""
        move = step.chart.encode(x) - self.surrogate.place
        if not self.feasible:  # then it must come nearer to the limits
            before, after = (step.excess(s).clip(0).sum() for s in (0 * move, move))
            stuck = after > 1e-6 and before - after < 1e-3 * min(before, 1)
            return bool(stuck and step.gain(move) < ARRIVING * self.unit) or not move.any()
        if (self.solved.violation[among(self.solved.x, x[None])] == 0).any():
            return True
        behind = self.cost - self.best.cost[0] / self.surrogate.blocks[0].scale
        gain, least = step.gain(move), tolerances * self.tolerance * self.unit
        return bool(gain - behind < least and gain < 3 * least and behind < 10 * least)
