"""Shear, bending and torque at stations along the span, as sums of the forces outboard of each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..base.arrays import Floats
from .planform.planform import Planform
from .planform.sides import area_vectors

KINDS = ("shear", "bending", "torque")
NEAREST = 0.05  # of the points: those that give the wing's height at a station


@dataclass(frozen=True)
class Stations:
    """Cuts along the flow, through the wing on which the planform's tip lies.

    Shear is positive up, bending lifts the tip, and torque raises the nose, in any axes.

    Attributes:
        spans: (S,) distances from the root.
        centres: (S, 3) the points about which moments are taken, as aft, along the span and up.
    """

    planform: Planform
    spans: Floats
    centres: Floats

    @classmethod
    def on(cls, planform: Planform, shares: Floats, axis: float) -> Self:
        """Cut at these `shares` of the semi-span, with the centres at `axis` of the local chord."""
        span = planform.tip - planform.root
        y = planform.root + shares * span
        nose, tail = planform.edges_at(y)
        gaps = (abs(planform.y - station) for station in y)
        near = [planform.points[gap <= np.quantile(gap, NEAREST), 2] for gap in gaps]
        height = [(z.min() + z.max()) / 2 for z in near]
        centres = np.column_stack([nose + axis * (tail - nose), y, height])
        return cls(planform, shares * abs(span), centres)

    def of_forces(self, points: Floats, forces: Floats) -> Floats:
        """The loads (..., S, 3) of `forces` (..., P, 3) at `points`, in the surface's axes."""
        points, forces = map(self.planform.frame.turned, (points, forces))
        # What lies on a cut is not outboard of it, as the fuselage at a root. A section has none.
        margin = 1e-6 * np.ptp(self.planform.y) * (-1 if self.planform.is_section else 1)
        loads = []
        for centre in self.centres:
            beyond = self._outward * (points[:, 1] - centre[1]) > margin
            loads.append(self._about(centre, points[beyond], forces[..., beyond, :]).sum(axis=-2))
        return np.stack(loads, axis=-2)

    @cached_property
    def weights(self) -> Floats:
        """(N, 3 S): cp times these and the dynamic pressure gives the aerodynamic loads."""
        weights = np.stack([self._weights(centre) for centre in self.centres], axis=1)
        return weights.reshape(len(weights), -1).astype(np.float32)

    @property
    def _outward(self) -> float:
        return float(np.sign(self.planform.tip - self.planform.root))

    def _about(self, centre: Floats, points: Floats, forces: Floats) -> Floats:
        moments = np.cross(points - centre, forces)
        parts = [forces[..., 2] + 0 * moments[..., 0], self._outward * moments[..., 0]]
        return np.stack([*parts, moments[..., 1]], axis=-1)

    def _weights(self, centre: Floats) -> Floats:
        """A triangle that the cut crosses gains or loses the corner that lies alone on one side."""
        points, triangles = self.planform.points, self.planform.triangles
        depth = self._outward * (points[:, 1] - centre[1])
        thirds = -area_vectors(points, triangles)[:, None] / 3
        beyond = depth[triangles] > 0
        whole, cut = beyond.sum(axis=1) >= 2, beyond.any(axis=1) & ~beyond.all(axis=1)
        weights = np.zeros_like(points, float)
        inside = triangles[whole]
        np.add.at(weights, inside, self._about(centre, points[inside], thirds[whole]))

        alone = (beyond[cut] != whole[cut, None]).argmax(axis=1)
        corners = np.take_along_axis(triangles[cut], (alone[:, None] + np.arange(3)) % 3, axis=1)
        along = depth[corners[:, :1]] / (depth[corners[:, :1]] - depth[corners[:, 1:]])
        mix = np.zeros((len(corners), 3, 3))  # the corner's own vertices, from the triangle's
        mix[:, :, 0], mix[:, [1, 2], [1, 2]] = np.pad(1 - along, ((0, 0), (1, 0))), along
        mix[:, 0, 0] = 1
        share = np.where(whole[cut], -1, 1) * along.prod(axis=1)
        loads = self._about(centre, mix @ points[corners], share[:, None, None] * thirds[cut])
        np.add.at(weights, corners, mix.mT @ loads)
        return weights
