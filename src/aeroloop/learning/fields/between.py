"""Predicts a steady flow between trained conditions by moving its neighbours' shocks.

A shock that lies elsewhere at each condition cannot be interpolated point by point: the mean of two
is two weak shocks. So each neighbour answers the motion at its own condition, and its answer is
moved along the chord to where the shock is here.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ...base.arrays import Floats
from ...data.run import Run, Snapshots
from ...plugin.flow import Advance
from ...plugin.surrogate import FieldSurrogate
from .shocks import Shocks
from .stepping import stepper

APART = 0.01  # of the chord: shocks that are nearer than this need not be moved


@dataclass(frozen=True)
class Neighbour:
    """The model at a trained condition, and the flow at rest there.

    Attributes:
        solved: The solver's cp.
        rest: The warm start that the model itself settles to.
    """

    weight: float
    model: FieldSurrogate
    members: Sequence[FieldSurrogate]
    solved: Floats
    rest: Run


@dataclass(frozen=True)
class Interpolated:
    """A field surrogate: the steady field here, plus its neighbours' responses, each moved."""

    neighbours: Sequence[Neighbour]
    movers: Sequence[csr_array]
    steady: Floats

    @classmethod
    def of(cls, neighbours: Sequence[Neighbour], shocks: Shocks, steady: Floats | None) -> Self:
        """Without a `steady` field, the shock's place is interpolated and the field made so."""
        weights, places = (
            [n.weight for n in neighbours],
            [shocks.places(n.solved) for n in neighbours],
        )
        here = np.tensordot(weights, places, 1) if steady is None else shocks.places(steady)
        movers = [shocks.mover(place, here) for place in places]
        if steady is None:
            steady = np.tensordot(
                weights, [m @ n.solved for m, n in zip(movers, neighbours, strict=True)], 1
            )
        return cls(neighbours, movers, steady.astype(np.float32))

    def members(self) -> list[Self]:
        return [
            replace(self, neighbours=[replace(n, model=n.members[k]) for n in self.neighbours])
            for k in range(len(self.neighbours[0].members))
        ]

    def alone(self) -> list[Self]:
        """What each neighbour would say by itself. Their spread shows the error of blending."""
        pairs = zip(self.neighbours, self.movers, strict=True)
        return [replace(self, neighbours=[replace(n, weight=1)], movers=[m]) for n, m in pairs]

    def predict(self, cp: Floats, q: Floats) -> Sequence[Snapshots]:
        runs = []
        for each in self.neighbours:
            rest, rows = each.rest, slice(-each.model.warm_start, None)
            held = np.broadcast_to(rest.q[rows], (len(q), *rest.q[rows].shape))
            motions = np.concatenate([held, _eased(rest.q[-1], q, len(cp))], axis=1)
            runs.append(each.model.predict(rest.cp[rows], motions))
        shape = q.shape[1] - len(cp), len(self.steady)
        return [_Blended(self._sum, case, len(cp), shape) for case in zip(*runs, strict=True)]

    def march(self, cp: Floats, q: Floats) -> Advance:
        steps = [self._started(each, q, None) for each in self.neighbours]
        return lambda amplitudes: self._sum([step(amplitudes) for step in steps])

    def march_outputs(self, cp: Floats, q: Floats, weights: Floats) -> Advance:
        steps, constant = [], weights @ self.steady
        for each, mover in zip(self.neighbours, self.movers, strict=True):
            own = each.weight * (mover.T @ weights.T).T
            steps.append(self._started(each, q, own))
            constant = constant - own @ each.rest.cp[-1:][0]
        return lambda amplitudes: constant + sum(step(amplitudes) for step in steps)

    def _started(self, each: Neighbour, q: Floats, outputs: Floats | None) -> Advance:
        rest, rows = each.rest, slice(-each.model.warm_start, None)
        step = stepper(each.model, rest.cp[rows], rest.q[rows], outputs)
        for amplitudes in _eased(rest.q[-1], q[None], len(q))[0]:
            step(amplitudes)
        return step

    def _sum(self, fields: Sequence[Floats]) -> Floats:
        total = self.steady
        for each, mover, cp in zip(self.neighbours, self.movers, fields, strict=True):
            total = total + each.weight * (mover @ (cp - each.rest.cp[-1:][0]).T).T
        return total


def shocks_move(shocks: Shocks, fields: Sequence[Floats]) -> bool:
    places = np.array([shocks.places(cp) for cp in fields])
    return bool((np.fmax.reduce(places) - np.fmin.reduce(places) > APART).any())


def _eased(held: Floats, q: Floats, rows: int) -> Floats:
    """The motions, whose first `rows` now set out smoothly from where the wing was held."""
    fading = np.cos(np.pi / 2 * np.minimum(np.arange(q.shape[1]) / rows, 1)) ** 2
    eased: Floats = q + fading[:, None] * (held - q[:, :1])
    return eased


@dataclass(frozen=True)
class _Blended:
    combine: Callable[[Sequence[Floats]], Floats]
    runs: Sequence[Snapshots]
    skipped: int
    shape: tuple[int, ...]

    def __getitem__(self, rows: slice) -> Floats:
        part = range(self.skipped, self.skipped + self.shape[0])[rows]
        return self.combine([run[part.start : part.stop : part.step] for run in self.runs])
