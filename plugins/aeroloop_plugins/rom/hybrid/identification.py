"""Fits the linear path by subspace identification (Van Overschee and De Moor 1994)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import eigh

from aeroloop import Floats

from ..regression import ridge, windows
from ..time_scales import LONGEST_START

WINDOW = 16
MOST_WINDOWS = 6000


def spacing_of(stride: int) -> int:
    """How far apart a window's rows lie. The whole window must fit in a warm start."""
    return min(stride, LONGEST_START // WINDOW)


@dataclass(frozen=True)
class LinearPath:
    """A state x is read from the last `WINDOW` rows of [z, u], and then steps by itself.

        features = (window - centre) @ basis,   x = features @ observer
        x' = x + [x, u', 1] @ step,            z' = [x', u', 1] @ readout

    Attributes:
        spread: The RMS of each feature.
    """

    centre: Floats
    basis: Floats
    spread: Floats
    observer: Floats
    step: Floats
    readout: Floats

    @classmethod
    def fit(
        cls, histories: Sequence[tuple[Floats, Floats]], stride: int, features: int, states: int
    ) -> Self:
        """`histories` holds each run's POD coordinates z and inputs u. A step is `stride` rows."""
        every = 1 + sum(len(z) for z, _ in histories) // MOST_WINDOWS
        parts = [_examples(z, u, stride, every) for z, u in histories]
        past, later, future_z, future_u = (np.vstack(part) for part in zip(*parts, strict=True))
        centre = past.mean(axis=0)
        spread, basis = _principal(past - centre, features)
        now, then = (past - centre) @ basis, (later - centre) @ basis
        # The state is the part of the past that says most about the future, given the motion.
        foresight = ridge(np.hstack([now, future_u]), future_z, 1e-2)[: now.shape[1]]
        strength, directions = _principal(now @ foresight, states)
        # Half whitened: faint states are neither lost in the noise nor as loud as the strong ones.
        observer = foresight @ directions / np.sqrt(strength[0] * strength)
        x, next_x = now @ observer, then @ observer
        next_z, next_u = (future[:, : future.shape[1] // WINDOW] for future in (future_z, future_u))
        drive = np.hstack([next_u, np.ones((len(x), 1))])
        step = ridge(np.hstack([x, drive]), next_x - x, 1e-6)
        readout = ridge(np.hstack([next_x, drive]), next_z, 1e-5)
        return cls(centre, basis, spread, observer, step, readout)


def _examples(z: Floats, u: Floats, stride: int, every: int) -> tuple[Floats, ...]:
    """Each window, the window one step later, and the z and u of the steps that follow it."""
    both, spacing = np.hstack([z, u]), spacing_of(stride)
    first = (WINDOW - 1) * spacing + stride
    future = [windows(part[first:], WINDOW, stride, every) for part in (z, u)]
    past = [windows(both[lag:], WINDOW, spacing, every)[: len(future[0])] for lag in (0, stride)]
    return *past, *future


def _principal(rows: Floats, count: int) -> tuple[Floats, Floats]:
    """The RMS along the strongest directions, and those directions."""
    rows = rows.astype(float)
    strongest = max(rows.shape[1] - count, 0), rows.shape[1] - 1
    variance, directions = eigh(rows.T @ rows / len(rows), subset_by_index=strongest)
    count = min(int((variance > 1e-9 * variance[-1]).sum()), len(rows) // 4)
    return np.sqrt(variance[::-1][:count]), directions[:, ::-1][:, :count]
