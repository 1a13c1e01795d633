"""Takes out the spare material that a corrected guide leaves.

A guide is corrected by its worst error, in one failure mode, so the other modes are left with
room to spare. A solve shows only the weakest mode. So one variable at a time is put back to its
value in a lighter design that failed, and the solver then tells that variable's own error.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...base.arrays import Floats
from ...design.designs import Designs
from ...design.goal import Results
from ...learning.tables.correction import Correction

LEAST_GAIN = 5e-4  # of the objective
SPARE = 3e-3  # of a limit, at most, for what the variables trimmed later take from this one's mode
KEPT_CALLS = 2  # to solve the trimmed design, and to mend it
SHARES = np.linspace(0, 1, 5)[:, None]


@dataclass(frozen=True)
class Trimming:
    """`solve` and `guide` each evaluate designs; `remaining` counts the solver's calls."""

    designs: Designs
    solve: Callable[[Floats], Results]
    guide: Callable[[Floats], Floats]
    remaining: Callable[[], int]

    def run(self, safe: Results, bold: Floats) -> None:
        """Move the feasible design `safe` towards `bold`, the most rewarding variable first."""
        x, own = safe.x[0], np.eye(len(bold), dtype=bool)
        costs = self.designs.goal.sign * self.guide(np.vstack([x, np.where(own, bold, x)]))[:, 0]
        worthwhile = costs[0] - costs[1:] > LEAST_GAIN * abs(costs[0])
        for variable in np.argsort(costs[1:], kind="stable"):
            probe, unproven = np.where(own[variable], bold, x), (x != safe.x[0]).any()
            if self.remaining() <= KEPT_CALLS * unproven or not worthwhile[variable]:
                break
            if self.designs.space.allows(probe[None])[0]:
                x = self._back_to_the_limit(tried := self.solve(probe[None]), x)
                safe = tried if tried.violation[0] == 0 else safe
        self._confirm(x, safe)

    def _confirm(self, x: Floats, safe: Results) -> None:
        """Solve the trimmed design, and move it towards `safe` for as long as it fails."""
        for _ in range(min(self.remaining(), 2 * KEPT_CALLS)):
            if not (tried := self.solve(x[None])).ok[0] or not tried.violation[0]:
                return
            # The lowest of several modes bulges upwards, so a chord errs on the safe side.
            missed, spare = self.designs.goal.margins(np.vstack([tried.y, safe.y]))
            share = np.max((SPARE / 3 - missed[missed < 0]) / (spare - missed)[missed < 0])
            x = self.designs.space.round(tried.x + min(share, 1) * (safe.x - tried.x))[0]
            x = x if self.designs.space.allows(x[None])[0] else safe.x[0]

    def _back_to_the_limit(self, tried: Results, safe: Floats) -> Floats:
        """The first design from `tried` to `safe` that the guide passes, corrected at `tried`."""
        if not tried.ok[0] or not tried.violation[0]:
            return tried.x[0] if tried.ok[0] else safe
        space, goal = self.designs.space, self.designs.goal
        line = space.round(tried.x + SHARES * (safe - tried.x))
        rough = self.guide(line)
        margins = goal.margins(Correction(space, tried.x, rough[:1], tried.y)(line, rough))
        margins = (margins - np.clip(margins[-1] / 4, 0, SPARE) * (margins[0] < 0)).min(axis=1)
        passing = np.flatnonzero((margins >= 0) & space.allows(line))
        if not len(passing):
            return safe
        ends = [passing[0] - 1, passing[0]]
        between = np.array([[np.interp(0, margins[ends], column) for column in line[ends].T]])
        smooth = np.isfinite(between).all() and not space.discrete.any()
        design: Floats = between[0] if smooth and space.allows(between)[0] else line[passing[0]]
        return design
