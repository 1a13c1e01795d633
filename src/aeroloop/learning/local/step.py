"""The best step that the laws allow within move limits, found by SciPy's SLSQP and HiGHS."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp, minimize, nnls

from ...base.arrays import Bools, Floats, Ints
from .laws import Chart, Laws

PRICE = 100  # of missing a limit by a unit step, in units of the objective's own slopes
INSIDE = 1e-5  # how far within a rule a step aims
NOTCHES = np.arange(-2.0, 3.0)  # the gauges on either side of the nearest one that are considered
NUDGE = 1e-6


@dataclass(frozen=True)
class LocalStep:
    """Steps count from `centre`, in the chart, and lie between `low` and `high`.

    Attributes:
        objective: Its worst entry counts.
        caution: How far each of the `limits` is to stay within its own.
        rules: Maps designs to margins that must not be negative. They are known exactly.
        hessian: The curvature, in the objective's `excess`, that the laws lack.
    """

    chart: Chart
    centre: Floats
    objective: Laws
    limits: Laws
    caution: Floats
    rules: Callable[[Floats], Floats]
    hessian: Floats
    low: Floats
    high: Floats

    def design(self) -> Floats:
        """Return the best design that is on the gauges and within the rules, or the centre."""
        space, step = self.chart.space, self.continuous
        if space.discrete.any():
            for _ in range(3):  # the effects of the gauges add up only near where they are taken
                step = self._on_gauges(step)
                fixed = [np.where(space.discrete, step, ends) for ends in (self.low, self.high)]
                step = step if space.discrete.all() else self._solve(*fixed)
                if self.excess(step).max(initial=0) <= 0 and space.allows(self._at(step[None]))[0]:
                    break
        shorter = space.round(self._at(np.outer([1, 0.99, 0.9, 0.5, 0.25, 0], step)))
        design: Floats = shorter[space.allows(shorter).argmax()]
        return design

    @cached_property
    def continuous(self) -> Floats:
        """The best step, heeding no gauge."""
        return self._solve(self.low, self.high)

    def excess(self, step: Floats) -> Floats:
        excess: Floats = self.limits.excess + self.limits.change(step)[0]
        return excess

    def gain(self, step: Floats) -> float:
        """How much the objective's `excess` is expected to fall."""
        after = self.objective.excess + self.objective.change(step)[0]
        return float(self.objective.excess.max() - after.max() - step @ self.hessian @ step / 2)

    def multipliers(self) -> tuple[Floats, Floats]:
        """The weight of each of the objective's entries, and what easing each limit would gain."""
        step, count = self.continuous, len(self.objective)
        values, slopes = self._rows(step, np.arange(len(self._laws)))
        values[:count] -= values[:count].max()
        active, eye = values > -1e-4, np.eye(len(step))
        walls = [eye[step > self.high - 1e-6], -eye[step < self.low + 1e-6]]
        columns = np.vstack([slopes[active], *walls]).T
        summed = np.zeros(columns.shape[1])
        summed[: active[:count].sum()] = 1e3  # the objective's weights add up to 1
        target = np.r_[-self.hessian @ step / self._sizes[0], 1e3]
        weights = np.zeros(len(values))
        weights[active] = nnls(np.vstack([columns, summed]), target, maxiter=10_000)[0][
            : active.sum()
        ]
        weights = weights[: len(self._laws)] * self._sizes[0] / self._sizes
        return weights[:count], weights[count:]

    @cached_property
    def _laws(self) -> Laws:
        return Laws.join([self.objective, self.limits])

    @cached_property
    def _sizes(self) -> Floats:
        """Divided by these, each law is a distance. The objective's entries share one."""
        sizes, count = np.abs(self._laws.gradients).sum(axis=1), len(self.objective)
        sizes[:count] = sizes[self.objective.excess.argmax()]
        return np.where(sizes > 1e-12, sizes, 1)

    @cached_property
    def _targets(self) -> Floats:
        """A limit that is out of reach asks only for most of what it can get in this step.

        Otherwise it would excuse all the others.
        """
        place, chart = self.chart.encode(self.centre), self.chart
        low = np.where(place + self.low > chart.low + 1e-9, 0.9 * self.low, self.low)
        high = np.where(place + self.high < chart.high - 1e-9, 0.9 * self.high, self.high)
        best = self.excess(np.where(self.limits.gradients > 0, low, high))
        worst = np.full(len(self.objective), self.objective.excess.max())
        return np.concatenate([worst, np.maximum(-self.caution, best)])

    @cached_property
    def _rule_targets(self) -> Floats:
        margins, slopes = self._ruled(0 * self.centre)
        room = np.maximum(slopes * self.low, slopes * self.high).sum(axis=1)
        return np.asarray(np.minimum(INSIDE, margins + room / 2 * (margins > INSIDE / 2)))

    def _at(self, steps: Floats) -> Floats:
        designs = self.chart.decode(self.chart.encode(self.centre) + steps)
        return np.where(steps == 0, self.centre, designs)

    def _ruled(self, step: Floats) -> tuple[Floats, Floats]:
        """Return the rules' margins and their slopes."""
        inward = np.where(self.chart.encode(self.centre) + step < self.chart.high - 1e-4, 1, -1)
        nudges = NUDGE * inward
        margins = self.rules(self._at(np.vstack([step, step + np.diag(nudges)])))
        return margins[0], ((margins[1:] - margins[0]) / nudges[:, None]).T

    def _rows(self, step: Floats, rows: Ints) -> tuple[Floats, Floats]:
        """Return, with its slopes, what must not be positive: these laws, and then the rules."""
        laws, sizes = self._laws[rows], self._sizes[rows]
        (growth, slopes), (margins, rule_slopes) = laws.change(step), self._ruled(step)
        values = (laws.excess + growth - self._targets[rows]) / sizes
        return (
            np.r_[values, self._rule_targets - margins],
            np.vstack([slopes / sizes[:, None], -rule_slopes]),
        )

    def _solve(self, low: Floats, high: Floats) -> Floats:
        """Begin with the laws that are nearest their limits, and add those that turn out broken."""
        every, count = np.arange(len(self._laws)), len(self.objective)
        step = np.clip(0, low, high)
        chosen: Bools = np.zeros(len(every), bool)
        values = self._rows(step, every)[0][every]
        chosen[self.objective.excess.argmax()] = True
        wanted = ~chosen
        while True:
            ranked = np.argsort(-values, kind="stable")
            chosen[ranked[wanted[ranked]][: 2 * len(step) + 10]] = True
            step = self._slsqp(step, every[chosen], low, high)
            values = self._rows(step, every)[0][every]
            values[:count] -= values[:count][chosen[:count]].max()
            if not (wanted := ~chosen & (values > max(values[chosen].max(), 0) + 1e-6)).any():
                return step

    def _slsqp(self, start: Floats, rows: Ints, low: Floats, high: Floats) -> Floats:
        """Two more unknowns bound the objective's entries, and what the limits are missed by."""
        eased = self._easing(rows)
        hessian, prices = self.hessian / self._sizes[0], np.array([1, PRICE])

        @lru_cache(1)
        def margins(key: bytes) -> tuple[Floats, Floats]:
            point = np.frombuffer(key)
            values, slopes = self._rows(point[:-2], rows)
            return eased @ point[-2:] - values, np.hstack([-slopes, eased])

        def cost(point: Floats) -> tuple[float, Floats]:
            bend = hessian @ point[:-2]
            return point[:-2] @ bend / 2 + prices @ point[-2:], np.r_[bend, prices]

        missed = (self._rows(start, rows)[0][:, None] * eased).max(axis=0).clip(0)
        found = minimize(
            cost,
            np.r_[start, missed],
            jac=True,
            method="SLSQP",
            bounds=Bounds(np.r_[low, -np.inf, 0], np.r_[high, np.inf, np.inf]),
            constraints={
                "type": "ineq",
                "fun": lambda point: margins(point.tobytes())[0],
                "jac": lambda point: margins(point.tobytes())[1],
            },
            options={"ftol": 1e-8, "maxiter": 200},
        )
        step: Floats = np.clip(found.x[:-2], low, high)
        return step if np.isfinite(step).all() else start

    def _easing(self, rows: Ints) -> Floats:
        """Which of those two unknowns eases each of `_rows`. Neither eases a rule."""
        eased = np.zeros((len(rows) + len(self._rule_targets), 2))
        eased[np.arange(len(rows)), (rows >= len(self.objective)).astype(int)] = 1
        return eased

    def _on_gauges(self, near: Floats) -> Floats:
        """Choose a gauge for each discrete variable, taking their effects to add up."""
        space, origin = self.chart.space, self.chart.encode(self.centre)
        nearest, discrete = space.round(self._at(near[None])), np.flatnonzero(space.discrete)
        near = self.chart.encode(nearest[0]) - origin
        gauges = space.shift(nearest, np.outer(NOTCHES, space.discrete))
        options = (self.chart.encode(gauges) - origin)[:, discrete].T
        every = np.arange(len(self._laws))
        values, slopes = self._rows(near, every)
        values[len(every) :] -= self._rule_targets  # a gauge may lie exactly on a rule
        effects = [
            self._rows(np.where(np.arange(len(near)) == column, option, near), every)[0]
            for column, choices in zip(discrete, options, strict=True)
            for option in choices
        ]
        effects_by_row = (np.array(effects) - self._rows(near, every)[0]).T
        matrix = np.hstack([effects_by_row, slopes[:, ~space.discrete], -self._easing(every)])
        # A variable may always take its next gauge, however small its move limit has become.
        own = space.shift(self.centre[None], np.outer([-1.0, 1.0], space.discrete))
        low, high = np.sort([self.low, self.high, *(self.chart.encode(own) - origin)], 0)[[0, -1]]
        allowed = (options > low[discrete, None] - 1e-9) & (options < high[discrete, None] + 1e-9)
        allowed[:, len(NOTCHES) // 2] = True
        moves = options - near[discrete, None]
        pull = (self.hessian @ near)[discrete, None] + moves * np.diag(self.hessian)[
            discrete, None
        ] / 2
        others = np.zeros((~space.discrete).sum())
        picks = np.kron(np.eye(len(discrete)), np.ones(len(NOTCHES)))
        found = milp(
            np.r_[(moves * pull).ravel() / self._sizes[0], others, 1, PRICE],
            integrality=np.r_[np.ones(options.size), others, 0, 0],
            bounds=Bounds(
                np.r_[np.zeros(options.size), (low - near)[~space.discrete].clip(-0.2), -np.inf, 0],
                np.r_[
                    allowed.ravel(), (high - near)[~space.discrete].clip(max=0.2), np.inf, np.inf
                ],
            ),
            constraints=[
                LinearConstraint(matrix, ub=-values),
                LinearConstraint(np.pad(picks, ((0, 0), (0, len(others) + 2))), 1, 1),
            ],
            options={"node_limit": 200, "mip_rel_gap": 1e-2},
        )
        if found.x is not None:
            picked = found.x[: options.size].reshape(options.shape).argmax(axis=1)
            near[discrete] = options[np.arange(len(discrete)), picked]
        return near
