"""A whole model's operators: its shells, beams, springs, bodies and links together."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Bools, Floats
from aeroloop.base.errors import InputError
from aeroloop.data.shell_model import ShellModel, SizedModel

from ..fe.beams import BeamElements
from ..fe.elimination import independent, stiff_directions
from .assembly import Assembly
from .element import Walls
from .factor import Factor, analyse

# The share of a case's load that may act where nothing is stiff, as rounding makes it do.
LOST_LOAD = 1e-4


class Prestress(NamedTuple):
    """The compressive forces that make up G. The model buckles where K - factor G is singular."""

    shells: Floats
    beams: Floats


class Structure:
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
        self._basis: sparse.csr_array | None = None
        self._limp: sparse.csr_array | None = None
        if plates.all() and not (len(model.beams) or model.springs or model.equations.nnz):
            pattern = self.assembly.pattern
            self._symbolic = analyse(pattern.lower(np.ones(len(pattern.indices))))
        else:
            self._eliminate(plates)

    def factorise(
        self, sized: SizedModel, prestress: Prestress | None = None, shift: float = 0
    ) -> Factor:
        """Factorise K - shift G."""
        values, multipliers = self.assembly.stiffness(sized.thickness), self.assembly.multipliers
        if prestress:
            values += self.assembly.geometric(prestress.shells) @ np.full(
                len(sized.thickness), -shift
            )
        if self._basis is None:
            return Factor(self.assembly.pattern.lower(values), self._symbolic, multipliers)
        whole = self._whole(values, sized.areas)
        if prestress:
            whole -= shift * self.beams.matrix(prestress.beams)
        lower = sparse.tril(self._basis.T @ whole @ self._basis, format="csc")
        return Factor(lower, analyse(lower), multipliers, self._basis)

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
        for name, load in zip(self.model.cases, loads, strict=False):
            lost = np.zeros(1) if self._limp is None else np.abs(self._limp @ load)
            if lost.sum() > LOST_LOAD * np.abs(load).sum():
                point = self.model.quads.points[self._places[lost.argmax()] // 6]
                raise InputError(
                    f"Case {name} loads the node at ({', '.join(f'{x:.6g}' for x in point)}) in a "
                    "direction in which nothing holds it, as across a membrane or a rod. Move the "
                    "load, or give the elements there a bending stiffness."
                )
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

    def _whole(self, values: Floats, areas: Floats) -> sparse.csr_array:
        lower = self.assembly.pattern.lower(values)
        others = self.beams.matrix(self.beams.stiffness(areas)) + self._springs
        return sparse.csr_array(lower.T + sparse.tril(lower, -1, "csr") + others)

    def _eliminate(self, plates: Bools) -> None:
        model, baseline = self.model, self.model.sized({})
        places = np.flatnonzero(self.assembly.pattern.active)
        followers = np.isin(places // 6, [link.follower for link in model.links])
        free, kept = independent(sparse.csr_array(model.equations @ self.motions), followers)
        whole = self._whole(self.assembly.stiffness(baseline.thickness), baseline.areas)
        sound = np.pad(plates, (0, len(model.ties)), constant_values=True)
        self._places = places[kept]
        stiff = stiff_directions(free.T @ whole @ free, self._places, sound)
        self._basis = sparse.csr_array(free @ stiff)
        self._limp = free.T - stiff @ self._basis.T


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
