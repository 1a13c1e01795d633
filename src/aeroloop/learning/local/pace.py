"""How far the next step may go, and how cautious it is, judged by the steps before."""

import numpy as np

from ...base.arrays import Floats

MOVE_LIMITS = (0.004, 0.7)  # in the chart: at most, a thickness is halved or doubled
SHRINK, GROW = 0.6, 1.4
MOST_CAUTION = 0.05


class Pace:
    """What a local search has learned about its own steps.

    Attributes:
        reach: Each variable's move limit. It shrinks where a step turns back.
        caution: The share by which a step aims to stay within each limit.
        misses: How many of the last steps in a row have missed a limit.
        hessian: The Lagrangian's curvature that the laws lack, by quasi-Newton updates.
    """

    def __init__(self, size: int, least_caution: float) -> None:
        self.reach, self.hessian = np.full(size, MOVE_LIMITS[1]), np.zeros((size, size))
        self.caution = self._least = least_caution
        self._safe = MOVE_LIMITS[1]
        self._last: Floats = np.zeros(size)
        self.misses = 0

    def reach_for(self, wanted: Floats | float) -> Floats:
        """The move limits, widened to what is wanted as far as failed solves allow."""
        return np.asarray(np.maximum(self.reach, np.minimum(wanted, self._safe)))

    def took(self, step: Floats) -> None:
        turned, pressing = step * self._last < 0, np.abs(step) > 0.8 * self.reach
        self._safe = min(GROW * self._safe, MOVE_LIMITS[1])
        longest = np.maximum(np.abs(step), np.abs(self._last))
        shrunk = SHRINK * np.minimum(self.reach, 3 * longest)
        self.reach = np.select([turned, pressing], [shrunk, GROW * self.reach], self.reach)
        self.reach, self._last = np.clip(self.reach, *MOVE_LIMITS), step

    def failed(self, step: Floats) -> None:
        self._safe = max(np.abs(step).max() / 2, MOVE_LIMITS[0])
        self.reach = np.minimum(self.reach, self._safe)

    def landed(self, miss: float, price: float, *, arriving: bool) -> None:
        """Aim further inside the limits for as long as steps that gain little still miss them.

        Args:
            price: The share of the objective that a share of all limits costs.
        """
        least = self._least / max(price / 2, 1)
        self.misses = self.misses + 1 if 0 < miss < 2 * MOST_CAUTION and arriving else 0
        if self.misses:
            self.reach = np.maximum(self.reach * SHRINK ** (self.misses > 1), MOVE_LIMITS[0])
            wanted = least + min(miss, (1e-3 + 0.1 * miss) * 3 ** (self.misses - 1))
            self.caution = min(max(wanted, self.caution * (self.misses > 1)), MOST_CAUTION)
        else:
            self.caution = max(least, self.caution / 2 * (self.caution > self._least))

    def bend(self, step: Floats, change: Floats) -> None:
        """Make the `hessian` turn `step` into this `change` of the gradient, and keep it convex."""
        if (
            expected := step @ self.hessian @ step
        ) > 0:  # what is too much here is so elsewhere too
            self.hessian *= np.clip(step @ change / expected, 0.25, 1)
        rest, length = change - self.hessian @ step, step @ step
        if length < 1e-12:
            return
        if abs(rest @ step) > 0.2 * np.linalg.norm(rest) * np.sqrt(length):
            update = np.outer(rest, rest) / (rest @ step)  # symmetric rank one
        else:  # Powell's symmetric Broyden
            half = np.outer(rest - step * (rest @ step) / length / 2, step) / length
            update = half + half.T
        values, vectors = np.linalg.eigh(self.hessian + update)
        self.hessian = vectors * values.clip(0) @ vectors.T
