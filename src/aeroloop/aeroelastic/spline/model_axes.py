"""The way between a structural model's own axes and units, and those of the surface."""

from dataclasses import dataclass, field

import numpy as np

from ...base.arrays import Floats
from .selection import reflection


@dataclass(frozen=True)
class ModelAxes:
    """By default the model lies as the surface does.

    Attributes:
        length, mass, force: The surface's units in one of the model's.
        scale: The size of the surface over that of the model, at the same speed and density.
        unit: The name of the model's unit of length, if that was stated.
        kilograms: In the model's unit of mass.
        side: -1 or 1 if only one of the two is a half model, which lies on that side of `span` = 0.
        mirrored: Whether the half model is the structure, and was completed.
    """

    length: float = 1.0
    mass: float = 1.0
    force: float = 1.0
    scale: float = 1.0
    turn: Floats = field(default_factory=lambda: np.eye(3))
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    unit: str = ""
    kilograms: float = 1.0
    span: int = 1
    side: float = 0
    mirrored: bool = False

    def placed(self, points: Floats) -> Floats:
        """Carry (P, 3) points of the model to the surface. A NaN stays in its own coordinate."""
        turned = points[:, abs(self.turn).argmax(axis=1)] * self.turn.sum(axis=1)
        return np.asarray(self.scale * self.length * turned + self.offset)

    def weighed(self, points: Floats, masses: Floats) -> tuple[Floats, Floats]:
        """Give masses at `placed` points the surface's unit, and as many wings as it has."""
        masses = masses * self.mass * self.scale**3
        if self.mirrored:
            return np.vstack([points, points * reflection(self.span)]), np.tile(masses, 2)
        return points, masses * self._shares(points)

    def in_model(self, points: Floats, loads: Floats) -> tuple[Floats, Floats]:
        """Carry points (P, 3) and their forces and moments (P, cases, 6) back to the model."""
        size = self.scale * self.length
        forces, moments = np.dsplit(loads / (self.force * self.scale**2), 2)
        turned = np.dstack(
            [forces @ self.turn, np.linalg.det(self.turn) * moments @ self.turn / size]
        )
        shares = self._shares(points) if self.mirrored else np.ones(len(points))
        return (points - self.offset) @ self.turn / size, shares[:, None, None] * turned

    def _shares(self, points: Floats) -> Floats:
        """1 on the side of the half model, 0 on the other, and a half on the plane between."""
        if not self.side:
            return np.ones(len(points))
        out = self.side * points[:, self.span]
        return np.where(abs(out) <= 1e-6 * abs(out).max(), 0.5, out > 0)
