"""Finds the shock on each side of a wing, and moves a field so that its shock lies elsewhere."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ...aeroelastic.planform.grid import PlanformGrid
from ...aeroelastic.planform.planform import Planform
from ...base.arrays import Floats
from ...data.surface import Surface

CHORDWISE, SPANWISE = 600, 80
FIRST, LAST = 0.08, 0.92  # nearer the edges, pressure rises steeply without a shock
STEEP = 4.0  # the rise of cp per chord from which a compression counts as a shock
RIGID = 0.5  # the share of the way to either edge that moves with the shock


@dataclass(frozen=True)
class Shocks:
    """A shock's place is a chord fraction for each side and span station, or NaN for none."""

    grid: PlanformGrid

    @classmethod
    def on(cls, surface: Surface) -> Self:
        return cls(Planform(surface).fitted_grid(CHORDWISE, SPANWISE))

    def places(self, cp: Floats) -> Floats:
        xi = self.grid.xi
        middles, widths = (xi[1:] + xi[:-1]) / 2, np.diff(xi)
        slope = np.diff(self.grid.images(cp[None])[0]) / widths
        slope = np.maximum(slope, 0) * ((middles > FIRST) & (middles < LAST))
        steepest = slope.max(axis=-1, keepdims=True)
        near = abs(middles - middles[slope.argmax(axis=-1)][..., None]) < FIRST
        rise = np.maximum(slope - 0.1 * steepest, 0) * near * widths
        places = rise @ middles / np.maximum(rise.sum(axis=-1), 1e-30)
        return np.where(steepest[..., 0] > STEEP, places, np.nan)

    def mover(self, old: Floats, new: Floats) -> csr_array:
        """The operator that stretches a field along the chord, taking its shock from `old`."""
        grid, known = self.grid, np.isfinite(old + new)
        shift = np.zeros((*known.shape, len(grid.xi)))
        for side, row in np.argwhere(known):
            ends = sorted([old[side, row], new[side, row]])
            ahead = new[side, row] - RIGID * ends[0]
            behind = new[side, row] + RIGID * (1 - ends[1])
            ramp = np.interp(grid.xi, [0, ahead, behind, 1], [0, 1, 1, 0])
            shift[side, row] = (old[side, row] - new[side, row]) * ramp
        moved = replace(grid, point_xi=grid.point_xi + grid.to_points @ shift.ravel())
        return csr_array(moved.to_points @ grid.to_grid)
