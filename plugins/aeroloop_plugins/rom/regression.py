"""Least squares on histories, shared by the linear model and the hybrid's linear path."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import solve

from aeroloop import Floats


def ridge(inputs: Floats, targets: Floats, penalty: float) -> Floats:
    """The W that minimises mean |inputs W - targets|^2 + penalty |W|^2."""
    inputs = inputs.astype(float)
    gram = inputs.T @ inputs / len(inputs) + penalty * np.eye(inputs.shape[1])
    weights: Floats = solve(gram, inputs.T @ targets / len(inputs), assume_a="pos")
    return weights


def windows(history: Floats, length: int) -> Floats:
    """Every stretch of `length` rows, flattened to one row each, oldest first."""
    view = sliding_window_view(history, length, axis=0).swapaxes(1, 2)
    return view.reshape(len(view), -1)


def scale_of(values: Floats) -> Floats:
    """The RMS of each column, or 1 where it never moves."""
    rms = np.sqrt(np.mean(values**2, axis=0))
    return np.where(rms > 0, rms, 1.0)
