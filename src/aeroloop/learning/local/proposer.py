"""Proposes the next design from the local laws, and adapts to what its solve then shows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats
from ...design.problem import clearance
from .laws import Laws
from .pace import Pace
from .progress import MOST_IDLE, Progress
from .step import LocalStep
from .surrogate import SAME_MODE, LawGroup

NARROW = 0.02  # two limits so close together are an equality
NEARBY = 0.05  # in the chart: a search settles only on failure modes that were seen so near
BOLD_REACH = {False: 0.05, True: 0.7}  # by whether there are gauges to step across
IDLE_TOLERANCES = 10  # a search that gains nothing stops believing in promises up to so many
SLIGHT = 0.03  # a miss that adding a little material can mend


class Proposal(NamedTuple):
    """A design, as plain data for the ledger.

    Attributes:
        needless: It promises nothing, so the search has settled.
        bold: It comes from laws with no curvature and no distant memories.
        weights: For each block, the Lagrange multipliers of its latest laws.
    """

    x: list[float]
    needless: bool
    bold: bool
    weights: list[list[float]]


class Proposer:
    """If it is `mending`, its steps only add material."""

    def __init__(self, progress: Progress, caution: float, *, mending: bool) -> None:
        self.progress, self.surrogate, self.mending = progress, progress.surrogate, mending
        space = self.space = progress.surrogate.designs.space
        # A stock design may lie exactly on a limit; a continuous one would miss it by round-off.
        stock = (space.discrete | (space.lower == space.upper)).all()
        self.pace = Pace(len(space), -1e-9 if stock else caution)

    def propose(self, calls_left: int, *, boldness: float) -> Proposal:
        """Laws that err to the safe side can hide a gain, so a bold step has the last word.

        Args:
            boldness: How many tolerances a bold step must promise; infinity allows none.
        """
        progress, blocks, may_be_bold = self.progress, self.surrogate.blocks, boldness < np.inf
        last = not progress.feasible and calls_left <= 2
        caution = max(self.pace.caution, min(progress.miss / 2, 0.03) * last)
        adding = self.mending or (last and calls_left == 1)
        laws = [block.whole() for block in blocks]
        reach = self.pace.reach_for(_to_mend(laws[1:], caution))
        step = self.step(laws, reach, caution, adding=adding)
        needless, bold = progress.is_needless(step, x := step.design()), False
        if needless and may_be_bold and (np.abs(step.continuous) > 0.99 * reach).any():
            step = self.step(laws, reach.clip(NEARBY), caution, adding=adding)
            needless = progress.is_needless(step, x := step.design(), 2)
        elif not needless and not adding and 0 < progress.miss < SLIGHT:
            # Thinning one member can undo the mending of another, so do that only for a real gain.
            safe = self.step(laws, reach, caution, adding=True)
            worth = min(3**self.pace.misses / 2, 10) * progress.tolerance * progress.unit
            loss = step.gain(step.continuous) - safe.gain(safe.continuous)
            if loss < worth and safe.excess(safe.continuous).max() < 0:
                step, x = safe, safe.design()
        if progress.feasible and progress.idle >= MOST_IDLE / 2:
            needless = needless or progress.is_needless(step, x, IDLE_TOLERANCES)
        if needless and may_be_bold and not adding:
            laws = [block.whole(self.surrogate.place, NEARBY).curved(0) for block in blocks]
            step = self.step(laws, BOLD_REACH[bool(self.space.discrete.any())], caution)
            step = replace(step, hessian=0 * step.hessian)
            needless, bold = progress.is_needless(step, x := step.design(), boldness), True
        weights = np.split(np.concatenate(step.multipliers()), np.cumsum([len(a) for a in laws]))
        latest = [
            own[: len(block.laws)].tolist() for own, block in zip(weights, blocks, strict=False)
        ]
        return Proposal(x.tolist(), needless, bold, latest)

    def step(
        self, laws: list[Laws], reach: Floats | float, caution: float, *, adding: bool = False
    ) -> LocalStep:
        """The subproblem at the latest solved design, with these laws for each block."""
        surrogate, chart, solved = self.surrogate, self.surrogate.chart, self.progress.solved
        assert surrogate.centre is not None
        (low, high), walled = self._walls()
        low = np.maximum(low - surrogate.place, -reach)
        high = np.minimum(high - surrogate.place, reach)
        bands = [self._band(block) for block in surrogate.blocks[1:]]
        if adding and np.isinf(bands).all():
            costly = laws[0].gradients[laws[0].excess.argmax()]
            low, high = np.where(costly > 0, 0, low), np.where(costly < 0, 0, high)
        limits = [self._shaped(*pair) for pair in zip(surrogate.blocks[1:], laws[1:], strict=True)]
        room = np.repeat(bands, [len(own) for own in limits])
        cautions = np.where(room < NARROW, 0.4 * room, np.minimum(caution, 0.4 * room))

        def rules(x: Floats) -> Floats:
            away = clearance(self.space, x, solved[solved.ok] if walled else solved)
            return np.column_stack([self.space.margins(x), away])

        every, hessian = Laws.join([laws[0][:0], *limits]), self.pace.hessian
        return LocalStep(
            chart, surrogate.centre, laws[0], every, cautions, rules, hessian, low, high
        )

    def failed(self, step: Floats) -> None:
        if not self._walls()[1]:
            self.pace.failed(step)

    def bend(self, before: list[Laws], weights: list[list[float]], step: Floats) -> None:
        """Learn from the Lagrangian's gradient before the step what the new laws fail to give."""
        missing = np.zeros(len(step))
        for block, old, weight in zip(self.surrogate.blocks, before, weights, strict=True):
            rows, old_rows = block.laws.pairs(old)
            laws, earlier = self._shaped(block, block.laws[rows]), old[old_rows]
            same = (np.vecdot(laws.directions, earlier.directions) > SAME_MODE) | (
                len(block.laws) == 1
            )
            errors = earlier.gradients - laws.change(-step)[1]
            missing += (np.array(weight)[old_rows] * same) @ errors
        self.pace.bend(-step, missing)

    def _walls(self) -> tuple[list[Floats], bool]:
        """The bounds, and whether one has moved in because it alone tells failures from solves."""
        chart, solved = self.surrogate.chart, self.progress.solved
        bounds, places = [chart.low.copy(), chart.high.copy()], chart.encode(solved.x)
        if (~solved.ok).sum() < 2:
            return bounds, False
        good, bad = places[solved.ok], places[~solved.ok]
        edges = np.array([good.min(axis=0), good.max(axis=0)])
        gaps = np.array([edges[0] - bad.max(axis=0), bad.min(axis=0) - edges[1]])
        side, column = np.unravel_index(gaps.argmax(), gaps.shape)
        if (gap := gaps[side, column]) > 0:
            bounds[side][column] = edges[side, column] + (side - 0.5) * gap * (gap > 0.01)
        return bounds, bool(gap > 0)

    def _shaped(self, block: LawGroup, laws: Laws) -> Laws:
        """Between two close limits, a law that errs to the safe side of both could not move."""
        return laws.curved(0) if self._band(block) < NARROW else laws

    def _band(self, block: LawGroup) -> float:
        """The room between an output's two limits, as a share of them."""
        objective, *limits = self.surrogate.blocks
        both = [other for other in limits if other.output == block.output]
        if len(both) < 2 or block is objective:
            return np.inf
        return abs(both[0].limit - both[1].limit) / max(other.scale for other in both)


def _to_mend(limits: list[Laws], caution: float) -> Floats | float:
    """The move limits that let a miss be mended by the variables that govern it."""
    reach: Floats | float = 0.0
    for laws in limits:
        missed = laws[laws.excess > -caution]
        slopes = np.abs(missed.gradients)
        slopes *= slopes > 0.3 * slopes.max(axis=1, keepdims=True)
        needed = missed.excess + caution
        steps = (needed + needed.clip(max=SLIGHT)) / np.maximum(slopes.sum(axis=1), 0.1)
        reach = np.maximum(reach, (steps[:, None] * (slopes > 0)).max(axis=0, initial=0))
    return reach
