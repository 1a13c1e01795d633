"""Rods and Timoshenko bars, written in their natural deformations (Argyris, 1979)."""

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Floats
from aeroloop.data.fittings import Beams

# A beam stretches and twists. In each of its two planes it bends into an arc and into an S, and
# one end sways past the other.
STRETCH, TWIST, ARC, ESS, SWAY, COUNT = 0, 1, [2, 3], [4, 5], [6, 7], 8


class BeamElements:
    """Each matrix is Sᵀ diag(weights) S, where S gives the deformations of all B beams.

    Args:
        motions: (6 N, unknowns) the global freedoms of the nodes.
    """

    def __init__(self, beams: Beams, points: Floats, motions: sparse.csr_array) -> None:
        self.lengths = beams.lengths(points)
        rows = [
            (s.material.modulus, s.material.shear_modulus, s.torsion, *s.inertia, *s.shear)
            for s in beams.sections
        ]
        table = np.reshape(rows, (-1, 7))[beams.section]
        self._modulus, self._torsion = table[:, 0], table[:, 1] * table[:, 2]
        self._bending, shear = table[:, :1] * table[:, 3:5], table[:, 1:2] * table[:, 5:]
        # The area at which shear doubles the flexibility of an S.
        self._shear_area = (
            12 * self._bending / np.where(shear, shear, np.inf) / self.lengths[:, None] ** 2
        )
        fibres = np.zeros((len(rows), max((len(s.fibres) for s in beams.sections), default=0), 2))
        for places, section in zip(fibres, beams.sections, strict=True):
            places[: len(section.fibres)] = np.reshape(section.fibres, (-1, 2))
        self._fibres = fibres[beams.section] * (self._bending > 0)[:, None]
        freedoms = (6 * beams.ends[..., None] + np.arange(6)).ravel()
        blocks = _deformations(beams.axes, self.lengths)
        order = np.arange(len(beams) + 1)
        shape = COUNT * len(beams), 12 * len(beams)
        diagonal = sparse.bsr_array((blocks, order[:-1], order), shape=shape)
        self.operator = sparse.csr_array(diagonal @ motions[freedoms])

    def matrix(self, weights: Floats) -> sparse.csr_array:
        weighted = sparse.diags_array(weights.ravel()) @ self.operator
        return sparse.csr_array(self.operator.T @ weighted)

    def stiffness(self, areas: Floats) -> Floats:
        """The weights (B, 8) of K."""
        weights = np.zeros((len(areas), COUNT))
        weights[:, STRETCH], weights[:, TWIST] = self._modulus * areas, self._torsion
        weights[:, ARC], weights[:, ESS] = self._bending, 3 * self._bending * self._bent(areas)
        return weights / self.lengths[:, None]

    def stiffness_rate(self, areas: Floats) -> Floats:
        """Their derivatives by area."""
        weights = np.zeros((len(areas), COUNT))
        weights[:, STRETCH] = self._modulus
        weights[:, ESS] = 3 * self._bending * self._bent_rate(areas)
        return weights / self.lengths[:, None]

    def geometric(self, compression: Floats) -> Floats:
        """The weights (B, 8) of G, from the squared slope of a cubic deflection."""
        weights, lengths = np.zeros((len(self.lengths), COUNT)), self.lengths[:, None]
        weights[:, SWAY] = 1 / lengths
        weights[:, ARC] = (self._bending > 0) * lengths / 12
        weights[:, ESS] = (self._bending > 0) * lengths / 20
        return weights * compression[:, None]

    def work(self, vectors: Floats) -> Floats:
        """(B, vectors) what a unit compression of each beam adds to vᵀ G v."""
        weights = self.geometric(np.ones_like(self.lengths))
        return np.asarray(np.vecdot(weights[:, None], self._deform(vectors).mT ** 2))

    def stresses(self, vectors: Floats, areas: Floats) -> Floats:
        """Normal stress (B, places, vectors): on the axis, then in each fibre at each end."""
        strokes = self._deform(vectors)
        ess = strokes[:, ESS] * self._bent(areas)[..., None]
        return self._stresses(strokes[:, [STRETCH]], strokes[:, ARC], ess)

    def stress_rates(self, vectors: Floats, areas: Floats) -> Floats:
        """Their derivatives by area, while the nodes stand still."""
        ess = self._deform(vectors)[:, ESS] * self._bent_rate(areas)[..., None]
        return self._stresses(0 * ess[:, :1], 0 * ess, ess)

    def _stresses(self, stretch: Floats, arc: Floats, ess: Floats) -> Floats:
        ends = [stretch - self._fibres @ (arc + end * 3 * ess) for end in (-1, 1)]
        scale = (self._modulus / self.lengths)[:, None, None]
        return np.asarray(np.concatenate([stretch, *ends], axis=1) * scale)

    def _deform(self, vectors: Floats) -> Floats:
        return np.reshape(self.operator @ vectors.T, (len(self.lengths), COUNT, len(vectors)))

    def _bent(self, areas: Floats) -> Floats:
        """The share (B, 2) of an S that is bending. The rest is shear."""
        return np.asarray(areas[:, None] / (areas[:, None] + self._shear_area))

    def _bent_rate(self, areas: Floats) -> Floats:
        return np.asarray(self._shear_area / (areas[:, None] + self._shear_area) ** 2)


def _deformations(axes: Floats, lengths: Floats) -> Floats:
    """(B, 8, 12) from the global freedoms of both ends."""
    rows = np.zeros((len(axes), COUNT, 2, 2, 3))
    along, across, turning = axes[:, 0], axes[:, 1:], np.stack([axes[:, 2], -axes[:, 1]], axis=1)
    for end, sign in enumerate((-1, 1)):
        moves, turns = rows[:, :, end, 0], rows[:, :, end, 1]
        moves[:, STRETCH] = turns[:, TWIST] = sign * along
        moves[:, SWAY], moves[:, ESS] = sign * across, -2 * sign * across / lengths[:, None, None]
        turns[:, ARC], turns[:, ESS] = sign * turning, turning
    return rows.reshape(len(axes), COUNT, 12)
