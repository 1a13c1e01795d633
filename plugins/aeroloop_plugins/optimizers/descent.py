"""A local descent that needs few calls of a model, each for a batch of points."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy.optimize import minimize

from aeroloop import Floats

STEP = 1e-5  # of finite differences
ACCURACY = 1e-5
SLACK_PRICE = 30.0
MOST_CALLS = 40


class _CallsSpentError(Exception):
    pass


def descend(
    scores: Callable[[Floats], Floats], start: Floats, low: Floats, high: Floats, hard: int
) -> Floats:
    """Run SLSQP in the unit cube, and return every point that it tried.

    `scores` gives a cost and then margins. All but the last `hard` of these share a slack
    variable with a price, so that the descent also makes headway where they cannot all be met.
    """
    seen: dict[bytes, Floats] = {}

    def linearised(point: Floats) -> Floats:
        """Return a row for each score: its value, then its slopes."""
        if point.tobytes() not in seen:
            if len(seen) == MOST_CALLS or not np.isfinite(point).all():
                raise _CallsSpentError
            steps = np.where(point > 0.5, -STEP, STEP)  # never out of bounds
            values = scores(np.vstack([point, point + np.diag(steps)]))
            seen[point.tobytes()] = np.vstack(
                [values[0], (values[1:] - values[0]) / steps[:, None]]
            ).T
        return seen[point.tobytes()]

    start = np.clip(start, low, high)
    # Divided by its first gradient, each score is a distance, whatever its unit.
    scale = np.hypot.reduce(linearised(start)[:, 1:], axis=1, keepdims=True, initial=0)
    scale = np.where(scale > 0, scale, 1)
    slack = np.r_[SLACK_PRICE, np.ones(len(scale) - 1 - hard), np.zeros(hard)]

    def values(point: Floats) -> Floats:
        eased: Floats = (linearised(point[:-1]) / scale)[:, 0] + slack * point[-1]
        return eased - 2 * ACCURACY

    def slopes(point: Floats) -> Floats:
        rows = np.column_stack([(linearised(point[:-1]) / scale)[:, 1:], slack])
        return np.ascontiguousarray(rows)  # SLSQP misreads a gradient that is not contiguous

    margins = {"type": "ineq", "fun": lambda p: values(p)[1:], "jac": lambda p: slopes(p)[1:]}
    with suppress(_CallsSpentError):
        minimize(
            lambda point: (values(point)[0], slopes(point)[0]),
            np.r_[start, -values(np.r_[start, 0])[1:].min(initial=0)],
            jac=True,
            method="SLSQP",
            bounds=[*zip(low, high, strict=True), (0, None)],
            constraints=[margins] if len(scale) > 1 else [],
            options={"ftol": ACCURACY},
        )
    return np.array([np.frombuffer(point) for point in seen])
