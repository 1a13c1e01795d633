"""The masses of a vibrating wing, and the forces with which they resist its motion."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..base.arrays import Floats
from .spline.attachment import Attachment
from .spline.surface_modes import SurfaceModes


@dataclass(frozen=True)
class Inertia:
    """Point masses in the surface's axes and units.

    Attributes:
        shapes: (M, P, 3) how each mode moves them.
    """

    points: Floats
    masses: Floats
    shapes: Floats
    attachment: Attachment

    @classmethod
    def of(cls, modes: SurfaceModes, points: Floats, masses: Floats) -> Self:
        """`points` are in the surface's axes, and `masses` in the model's unit."""
        points, masses = modes.axes.weighed(points, masses)
        attachment = modes.attach(points := points[masses != 0])
        return cls(points, masses[masses != 0], attachment.carry(modes.structure), attachment)

    @property
    def generalised(self) -> Floats:
        """(M,) the generalised mass that they give each mode."""
        return np.asarray((self.shapes**2).sum(axis=2) @ self.masses)

    @property
    def forces(self) -> Floats:
        """(M, P, 3) d'Alembert's forces for a unit acceleration of each mode."""
        return np.asarray(-self.masses[:, None] * self.shapes)
