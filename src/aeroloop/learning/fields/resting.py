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


def is_steady(start: Run, still: float) -> bool:
    """Whether the wing is held and the RMS of cp is within `still`."""
    return not np.ptp(start.q, axis=0).any() and rms(start.cp[:].std(axis=0)) <= still


def anchored(models: list[Any], start: Run, period: int, still: float) -> list[Any]:
    """If the warm start is a steady flow, shift the models so that the first rests at it."""
    if is_steady(start, still) and is_steady(rest := settled(models[0], start, period), still):
        offset = start.cp[:].mean(axis=0) - rest.cp[:].mean(axis=0)
        return [_Shifted(model, offset) for model in models]
    return models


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
