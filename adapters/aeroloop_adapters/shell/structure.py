"""A whole model's operators: its shells, beams, springs, bodies and links together."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Bools, Floats
from aeroloop.data.shell_model import ShellModel, SizedModel

from ..fe.beams import BeamElements
from .assembly import Assembly
from .element import Walls
from .factor import Factor, analyse
from .reduction import Reduction


class Prestress(NamedTuple):
    """The compressive forces that make up G. The model buckles where K - factor G is singular."""

    shells: Floats
    beams: Floats


class Discretisation:
    """Vectors are rows over the unknowns of `assembly`. Only a `Factor` knows of the links."""

    def __init__(self, model: ShellModel) -> None:
        self.model, points = model, model.quads.points
        walls = Walls.of(model.parts)[model.part]
        self.assembly = Assembly(model.quads, walls, model.fixed, model.ties, _drilled(model))
        self.size = self.assembly.pattern.size
        self.motions = self.assembly.freedoms.motions(self.size)
        self._moves = self.motions[np.arange(6 * len(points)) % 6 < 3]
        self.beams = BeamElements(model.beams, points, self.motions)
        self._springs = self.motions.T @ model.spring_stiffness @ self.motions
        self._bodies = self.motions.T @ model.body_masses @ self.motions
        plates = np.zeros(len(points), bool)
        plates[model.quads.cells[walls.bending > 0]] = True
        pattern, self._reduction = self.assembly.pattern, None
        ones = np.ones(len(pattern.indices))
        if plates.all() and not (len(model.beams) or model.springs or model.equations.nnz):
            self._symbolic = analyse(pattern.lower(ones))
        else:
            sized, strokes = model.sized({}), abs(self.beams.operator)
            shells, beams = (
                self.assembly.stiffness(sized.thickness),
                self.beams.stiffness(sized.areas),
            )
            coupled = pattern.lower(ones).T + strokes.T @ strokes + abs(self._springs)
            places, stiffness = np.flatnonzero(pattern.active), self._half(shells, beams)
            self._reduction = Reduction(model, self.motions, places, plates, stiffness, coupled)

    def factorise(
        self, sized: SizedModel, prestress: Prestress | None = None, shift: float = 0
    ) -> Factor:
        """Factorise K - shift G."""
        assembly = self.assembly
        shells, beams = assembly.stiffness(sized.thickness), self.beams.stiffness(sized.areas)
        if prestress:
            shells -= assembly.geometric(prestress.shells) @ np.full(len(sized.thickness), shift)
            beams -= shift * prestress.beams
        if self._reduction:
            return self._reduction.factorise(self._half(shells, beams))
        return Factor(assembly.pattern.lower(shells), self._symbolic, assembly.multipliers)

    def mass(self, sized: SizedModel) -> sparse.csr_array:
        """Lumping costs these elements no order of accuracy."""
        quads, beams, thickness = self.model.quads, self.model.beams, sized.thickness
        shares = quads.areas * (sized.density * thickness)[:, None]
        nodal = quads.gather(np.stack([shares, shares * thickness[:, None] ** 2 / 12], axis=-1))
        nodal[:, 0] += self.model.point_masses
        per_length = sized.areas * beams.materials[:, 2] + beams.spread_masses
        np.add.at(nodal[:, 0], beams.ends, (per_length * self.beams.lengths)[:, None] / 2)
        lumped = self.motions.power(2).T @ nodal.repeat(3)
        return sparse.csr_array(sparse.diags_array(lumped) + self._bodies)

    def loads(self, sized: SizedModel) -> Floats:
        nodal = np.concatenate([sized.forces, sized.moments], axis=2)
        loads = np.asarray(nodal.reshape(-1, self.motions.shape[0]) @ self.motions)
        if self._reduction:
            for case, load in zip(self.model.cases, loads, strict=True):
                self._reduction.check_held(case, load)
        return loads

    def nodal(self, vectors: Floats) -> Floats:
        """(vectors, N, 6) translations along and rotations about the global axes."""
        return np.reshape(vectors @ self.motions.T, (len(vectors), self.motions.shape[0] // 6, 6))

    def translations(self, vectors: Floats) -> Floats:
        """(vectors, N, 3)."""
        return np.reshape(vectors @ self._moves.T, (len(vectors), self._moves.shape[0] // 3, 3))

    def prestress(self, sized: SizedModel, stresses: Floats, beam_stresses: Floats) -> Prestress:
        beams = self.beams.geometric(-sized.areas * beam_stresses[:, 0])
        return Prestress(self.assembly.prestress(stresses, sized.thickness), beams)

    def geometric_times(self, prestress: Prestress, vectors: Floats) -> Floats:
        products = self.assembly.geometric_times(prestress.shells, vectors)
        if len(prestress.beams):
            strokes = vectors @ self.beams.operator.T
            products += (strokes * prestress.beams.ravel()) @ self.beams.operator
        return products

    def _half(self, shells: Floats, beams: Floats) -> sparse.csr_array:
        """The matrix with these values and weights, and the springs, is this plus its transpose."""
        upper = self.assembly.pattern.lower(shells).T
        others = self.beams.matrix(beams) + self._springs - sparse.diags_array(upper.diagonal())
        return sparse.csr_array(upper + others / 2)


def _drilled(model: ShellModel) -> Bools:
    """The nodes whose rotations something other than a shell acts on."""
    count = len(model.quads.points)
    acting = abs(model.equations).sum(axis=0) + model.spring_stiffness.diagonal()
    drilled = (acting + model.body_masses.diagonal()).reshape(count, 6)[:, 3:].any(axis=1)
    bars = np.array([any([*s.inertia, s.torsion]) for s in model.beams.sections], bool)
    drilled[model.beams.ends[bars[model.beams.section]]] = True
    for case in model.cases.values():
        drilled |= np.broadcast_to(case.moments, (count, 3)).any(axis=1)
    return np.asarray(drilled)
