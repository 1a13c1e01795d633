"""SciPy's SLSQP and COBYLA, on the logarithms of whatever is positive.

Neither knows of gauges, so both are let off them, which makes such a problem easier.
"""

import warnings
from contextlib import suppress

import numpy as np
from scipy.optimize import Bounds, minimize

MARGIN = 1e-3  # they near a limit from outside, and would be slow to meet one that they aimed at


class _StopError(Exception):
    pass


def scipy_trace(method, case, start, budget):
    """Return the best feasible objective after each call, those for finite differences too."""
    low, high = np.array([(variable["min"], variable["max"]) for variable in case.variables]).T
    logged, solved, best = low > 0, {}, []
    signs = np.array([1 if "min" in limit else -1 for limit in case.limits])
    limits = np.array([next(iter(limit.values())) for limit in case.limits], dtype=float)

    def encode(x):
        return np.where(logged, np.log(np.where(logged, x, 1)), x)

    def scores(u):
        """The objective, and then a margin for each limit."""
        x = tuple(np.clip(np.where(logged, np.exp(u), u), low, high).tolist())
        if x not in solved:
            cost, *responses = case.respond(*x)
            margins = signs * (responses - limits)
            best.append(min([*best[-1:], cost if margins.min() >= 0 else np.inf]))
            if best[-1] <= case.goal or len(best) == budget:
                raise _StopError
            ratios = signs * np.log(np.maximum(responses / limits, 1e-9))
            cost = np.log(cost) if logged.any() else cost  # alone, its logarithm would mislead them
            solved[x] = np.r_[cost, np.where(limits > 0, ratios, margins) - MARGIN]
        return solved[x]

    with warnings.catch_warnings(action="ignore"), suppress(_StopError):
        minimize(
            lambda u: scores(u)[0],
            encode(start),
            method=method,
            bounds=Bounds(encode(low), encode(high)),
            constraints={"type": "ineq", "fun": lambda u: scores(u)[1:]},
        )
    return np.array(best)
