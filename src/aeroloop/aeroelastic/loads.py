"""Integrates surface pressure to lift, root bending moment and generalised forces."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..base.arrays import Floats
from ..base.errors import InputError
from ..data.run import Snapshots, blocks
from ..data.surface import Surface
from .planform.planform import Planform
from .planform.sides import area_vectors

LIFT, MOMENT, FORCES = 0, 1, slice(2, None)


@dataclass(frozen=True)
class Loads:
    """Each load is a weighted sum of cp, on the undeformed normals.

    Attributes:
        weights: (points, loads), for coefficients: lift, root bending moment, then each mode.
        references: Times these and the dynamic pressure, the coefficients become loads. They are
            the planform area S, S times the semi-span, and S times each mode's `reach`.
        reach: Each mode's largest displacement, or None if the shapes are not known.
    """

    weights: Floats
    references: Floats
    reach: Floats | None

    @classmethod
    def on(cls, surface: Surface, planform: Planform) -> Self:
        if planform.frame.doubt:
            raise InputError(planform.frame.doubt)
        areas, force = area_vectors(planform.points, planform.triangles), unit_forces(planform)
        area, span = np.maximum(areas[:, 2], 0).sum(), planform.tip - planform.root
        # On a full span only one wing bends this root.
        arm = np.maximum((planform.y - planform.root) / span, 0)
        weights, references, reach = (
            [force[:, 2], force[:, 2] * arm],
            [area, area * abs(span)],
            None,
        )
        if surface.modes is not None:
            reach = reach_of(surface.modes)
            shapes = planform.frame.turned(surface.modes)
            weights += list((shapes * force).sum(axis=2) / reach[:, None])
            references += list(area * reach)
        return cls((np.array(weights).T / area).astype(np.float32), np.array(references), reach)

    @property
    def names(self) -> list[str]:
        modes = range(1, len(self.references) - 1)
        return ["Lift", "Root bending moment", *(f"Generalised force {mode}" for mode in modes)]

    def of(self, cp: Snapshots) -> Floats:
        """The coefficients at each instant, as (instants, loads)."""
        return np.vstack([block @ self.weights for _, block in blocks(cp)]).astype(float)


def unit_forces(planform: Planform) -> Floats:
    """The force (N, 3) that a unit pressure puts on each point, as aft, along the span and up."""
    areas = area_vectors(planform.points, planform.triangles)
    forces = np.zeros(planform.points.shape)
    np.add.at(forces, planform.triangles, -areas[:, None] / 3)
    return forces


def reach_of(modes: Floats) -> Floats:
    """Each mode's largest displacement."""
    reach: Floats = np.maximum(np.linalg.norm(modes, axis=2).max(axis=1), 1e-30)
    return reach
