"""The flow at rest at a flight condition that a model was not trained at."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...base.arrays import Floats
from ...data.run import Run, Snapshots
from ...plugin.flow import Advance
from ...plugin.surrogate import FieldSurrogate
from .scoring import rms
from .stepping import stepper

SETTLING_PERIODS = 10


def settled(surrogate: FieldSurrogate, start: Run, period: int) -> Run:
    """The warm start that the model comes to by itself, with the wing held as `start` ends."""
    rows, length = len(start.q), surrogate.warm_start
    q = np.pad(start.q[-length:], ((0, SETTLING_PERIODS * period + rows), (0, 0)), "edge")
    cp = surrogate.predict(start.cp[-length:], q[None])[0]
    return replace(start, q=q[-rows:], cp=cp[cp.shape[0] - rows :])


def anchored(surrogate: FieldSurrogate, start: Run, period: int, still: float) -> Any:
    """If the warm start is a steady flow, shift the model so that it rests at that very field.

    A shock's steady place is the hardest thing to interpolate, and here it need not be.
    """
    given = start.cp[-surrogate.warm_start :]
    if np.ptp(start.q, axis=0).any() or rms(start.cp[:].std(axis=0)) > still:
        return surrogate
    rest = settled(surrogate, start, period).cp[:]
    if not rms(rest.std(axis=0)) <= still:
        return surrogate
    return _Shifted(surrogate, given.mean(axis=0) - rest.mean(axis=0))


@dataclass(frozen=True)
class _Shifted:
    surrogate: FieldSurrogate
    offset: Floats

    def predict(self, cp: Floats, q: Floats) -> Sequence[Snapshots]:
        cases = self.surrogate.predict(cp - self.offset, q)
        return [_Plus(case, self.offset, case.shape) for case in cases]

    def march(self, cp: Floats, q: Floats) -> Advance:
        step = stepper(self.surrogate, cp - self.offset, q, None)
        return lambda amplitudes: step(amplitudes) + self.offset

    def march_outputs(self, cp: Floats, q: Floats, weights: Floats) -> Advance:
        step, shift = stepper(self.surrogate, cp - self.offset, q, weights), weights @ self.offset
        return lambda amplitudes: step(amplitudes) + shift


@dataclass(frozen=True)
class _Plus:
    cp: Snapshots
    offset: Floats
    shape: tuple[int, ...]

    def __getitem__(self, rows: slice) -> Floats:
        return self.cp[rows] + self.offset
