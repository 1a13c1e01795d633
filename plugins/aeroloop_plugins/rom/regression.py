"""Least squares on histories, shared by the linear model and the hybrid's linear path."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import eigh, solve

from aeroloop.base.arrays import Floats

FAINTEST_MIX = 1e-3


def ridge(inputs: Floats, targets: Floats, penalty: float) -> Floats:
    """The W that minimises mean |inputs W - targets|^2 + penalty |W|^2."""
    inputs = inputs.astype(float)
    gram = inputs.T @ inputs / len(inputs) + penalty * np.eye(inputs.shape[1])
    weights: Floats = solve(gram, inputs.T @ targets / len(inputs), assume_a="pos")
    return weights


def ridge_path(inputs: Floats, targets: Floats, penalties: Sequence[float]) -> Iterator[Floats]:
    """`ridge` for each penalty, from one factorisation. A penalty may be as small as rounding."""
    variance, directions = eigh(inputs.T @ inputs / len(inputs), driver="evd")
    moments = directions.T @ (inputs.T @ targets) / len(inputs)
    for penalty in penalties:
        yield directions @ (moments / (variance.clip(0) + penalty)[:, None])


def windows(history: Floats, length: int, spacing: int = 1, every: int = 1) -> Floats:
    """Stretches of `length` rows that lie `spacing` apart, each flattened to a row, oldest first.

    One stretch starts at `every` row.
    """
    view = sliding_window_view(history, (length - 1) * spacing + 1, axis=0)[::every, :, ::spacing]
    return view.swapaxes(1, 2).reshape(len(view), -1)


def scale_of(values: Floats) -> Floats:
    """The RMS of each column, or 1 where it never moves."""
    rms = np.sqrt(np.mean(values**2, axis=0))
    return np.where(rms > 0, rms, 1.0)


def span_of(motion: Floats) -> Floats:
    """Projects amplitudes, over their `scale_of`, on the mixes of modes that this motion holds.

    A fit to the trace of any other mix would turn the data's rounding into a huge response.
    """
    scaled = motion / scale_of(motion)
    variance, mixes = np.linalg.eigh(scaled.T @ scaled / len(scaled))
    held = mixes[:, variance > FAINTEST_MIX**2]
    projection: Floats = held @ held.T
    return projection
