"""The points at which the network draws the field, and the way back to all points."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import solve

from aeroloop import Floats
from aeroloop.base.arrays import Ints

from ..pod import Pod


@dataclass(frozen=True)
class SiteSample:
    """A weighted sample of the points, dense where the flow is lively, such as at the shock.

    With it, the cost of training does not grow with the mesh. Sums over the weighted values
    estimate sums over the whole surface.

    Attributes:
        lift: (sites, rank). Weighted values times this are the POD coordinates that fit them best.
    """

    points: Ints
    weights: Floats
    lift: Floats

    @classmethod
    def of(cls, pod: Pod, count: int) -> Self:
        activity = np.sqrt(pod.spread @ pod.modes**2)
        wish = activity**2 / np.mean(activity**2) + activity / activity.mean() + 0.05
        chance = np.ones(len(wish))
        if len(wish) > count:
            chance = wish.astype(float)
            for _ in range(30):
                chance = np.minimum(chance * count / chance.sum(), 1)
        points = np.flatnonzero(np.diff(np.floor(np.cumsum([0.5, *chance]))))
        weights = chance[points] ** -0.5
        sampled = pod.modes[:, points] * weights
        # Gappy POD. The prior keeps faint modes from amplifying the network's small errors.
        prior = np.diag(1e-6 * (pod.spread[0] / pod.spread) ** 2)
        lift = solve(sampled @ sampled.T + prior, sampled, assume_a="pos").T
        return cls(points, weights.astype(np.float32), lift.astype(np.float32))

    def sample(self, fluctuations: Floats) -> Floats:
        weighted: Floats = fluctuations[:, self.points] * self.weights
        return weighted
