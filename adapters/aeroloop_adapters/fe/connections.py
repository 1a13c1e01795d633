"""Writes all but a model's shells with what every program has: equations, springs, masses, rods.

A stroke is a sum of freedoms, such as the twist of a bar or the opening of a bush. Each stroke
gets a node of its own, whose second freedom an equation sets to that sum. A spring to the ground
or a mass on that node then acts on the stroke.
"""

from collections.abc import Iterator
from copy import copy

import numpy as np
from scipy import linalg, sparse

from aeroloop.base.arrays import Bools, Floats, Ints
from aeroloop.base.errors import InputError
from aeroloop.data.fittings import carried
from aeroloop.data.shell_model import SizedModel

from .beams import COUNT, STRETCH, BeamElements
from .elimination import LOST_LOAD, independent, stiff_directions
from .joints import joints, walls
from .serendipity import SerendipityMesh

STROKE = 1
# A mass or stiffness that changes nothing, for where a program needs an element.
TOKEN = 1e-20


class Connections:
    """Freedom k of the program's node i + 1 has the number 6 i + k. Stroke j is on node n + j + 1.

    Args:
        jointed: The program's shells offer no rotations to build on. Those that are needed then
            are freedoms of their own, which stiff springs join to the slopes of the shells.

    Attributes:
        turning: (n,) the nodes whose rotations are used.
        inertias: The mass on each stroke.
        count: How many nodes there are, with those of the strokes.
    """

    def __init__(self, mesh: SerendipityMesh, sized: SizedModel, jointed: bool = False) -> None:
        self.mesh, model, size = mesh, mesh.model, 6 * len(mesh.points)
        motions = sparse.csr_array(sparse.kron(mesh.to_model, np.eye(6)))
        self._beams = BeamElements(model.beams, model.quads.points, motions)
        self._bent = np.flatnonzero(self._beams.stiffness(sized.areas))
        bushes, self._stiffnesses = _bushes(mesh)
        bodies, inertias = _bodies(mesh)
        springs = [self._beams.operator[self._bent], bushes @ motions]
        constraints, loads = mesh.constraints(), mesh.loads(sized).reshape(-1, size)
        self.turning = self._turning([*springs, bodies @ motions, constraints], loads, jointed)
        if jointed:
            rows, stiffnesses = joints(mesh, sized, self.turning)
            springs.append(rows)
            self._stiffnesses = np.append(self._stiffnesses, stiffnesses)
        strokes = sparse.csr_array(sparse.vstack([*springs, bodies @ motions]))
        self.inertias: Floats = np.pad(inertias, (strokes.shape[0] - len(inertias), 0))
        self.count = len(mesh.points) + len(self.inertias)
        limp = self._limp(sized, constraints, strokes, loads)
        free, kept = independent(
            sparse.csr_array(sparse.vstack([constraints, limp])), self._followers()
        )
        places = 6 * np.arange(len(mesh.points), self.count) + STROKE
        following = np.setdiff1d(np.arange(size), kept)
        self._leaders, self._kept = np.append(following, places), kept
        self._rules = sparse.csr_array(sparse.vstack([free[following], strokes @ free]))

    def equations(self) -> Iterator[tuple[Ints, Floats]]:
        """Freedoms and factors of sums that are zero. The first freedom is in no other sum."""
        rules = self._rules
        for leader, start, stop in zip(self._leaders, rules.indptr, rules.indptr[1:], strict=False):
            freedoms, factors = self._kept[rules.indices[start:stop]], -rules.data[start:stop]
            yield np.append(leader, freedoms), np.append(1, factors)

    def stiffnesses(self, sized: SizedModel) -> Floats:
        """That of each stroke. A beam's stretch has none, because a rod element takes it."""
        weights = self._beams.stiffness(sized.areas)
        weights[:, STRETCH] = 0
        springs = np.append(weights.flat[self._bent], self._stiffnesses)
        return np.pad(springs, (0, len(self.inertias) - len(springs)))

    def rods(self) -> Ints:
        """(B, 2) the numbers of the nodes at the ends of each beam."""
        return np.searchsorted(self.mesh.kept, self.mesh.model.beams.ends) + 1

    def masses(self, sized: SizedModel) -> Floats:
        """(n,) all mass but that of the shells and of the strokes."""
        model, beams = sized.model, sized.model.beams
        masses = model.point_masses.copy()
        per_length = sized.areas * beams.materials[:, 2] + beams.spread_masses
        np.add.at(masses, beams.ends, (per_length * self._beams.lengths)[:, None] / 2)
        for body in model.bodies:
            masses[body.node] += 0 if body.offset.any() else body.mass
        return np.asarray(self.mesh.to_model.T @ masses)

    def beam_stresses(self, translations: Floats, sized: SizedModel) -> Floats:
        """From a program's translations of all nodes. Strokes keep digits that differences lose."""
        strokes = np.zeros(COUNT * len(sized.areas))
        strokes[self._bent] = translations[len(self.mesh.points) :][: len(self._bent), STROKE]
        gauges = copy(self._beams)
        gauges.operator = sparse.eye_array(len(strokes), format="csr")
        return gauges.stresses(strokes[None], sized.areas)[..., 0]

    def _turning(self, rows: list[sparse.csr_array], loads: Floats, jointed: bool) -> Bools:
        acting = abs(sparse.vstack(rows)).sum(axis=0) + np.abs(loads).sum(axis=0)
        turning = acting.reshape(-1, 6)[:, 3:].any(axis=1) | (not jointed)
        clamped = self.mesh.model.fixed[self.mesh.kept].all(axis=1)
        return np.asarray(turning & ~(clamped & jointed))

    def _followers(self) -> Bools:
        return np.isin(self.mesh.kept, [link.follower for link in self.mesh.model.links]).repeat(6)

    def _limp(
        self, sized: SizedModel, held: sparse.csr_array, strokes: sparse.csr_array, loads: Floats
    ) -> sparse.csr_array:
        """The directions that nothing resists, which Nastran and shell_fe also hold."""
        weights = self.stiffnesses(sized)
        weights[: len(self._bent)] = self._beams.stiffness(sized.areas).flat[self._bent]
        shells, plates = walls(self.mesh, sized)
        free, kept = independent(held, self._followers())
        whole = free.T @ (shells + strokes.T @ sparse.diags_array(weights) @ strokes) @ free
        stiff = stiff_directions(sparse.csr_array(whole), kept, plates)
        limp = sparse.csr_array(sparse.eye_array(len(kept)) - stiff @ stiff.T)
        limp.data[np.abs(limp.data) < 1e-9] = 0
        limp.eliminate_zeros()
        if (np.abs(loads @ free @ limp).sum(axis=1) > LOST_LOAD * np.abs(loads).sum(axis=1)).any():
            raise InputError(
                "A case loads a node in a direction in which nothing holds it, as across a "
                "membrane or a rod. Move the load, or give the elements there a bending stiffness."
            )
        return sparse.csr_array(
            _distinct(limp) @ sparse.eye_array(len(loads.T), format="csr")[kept]
        )


def _distinct(projector: sparse.csr_array) -> sparse.csr_array:
    """Independent rows of a projector whose blocks are 3 by 3 at most."""
    chosen = []
    for row in np.flatnonzero(projector.diagonal() > 1e-6):
        block = projector[[row]].indices
        own = projector[block][:, block].toarray()
        if row in block[linalg.qr(own, mode="r", pivoting=True)[1][: round(np.trace(own))]]:
            chosen.append(row)
    return projector[chosen]


def _bushes(mesh: SerendipityMesh) -> tuple[sparse.csr_array, Floats]:
    model = mesh.model
    strokes = model.rows((s.nodes, s.stretch(model.quads.points)) for s in model.springs)
    stiffnesses = np.ravel([spring.stiffnesses for spring in model.springs])
    return strokes[stiffnesses > 0], stiffnesses[stiffnesses > 0]


def _bodies(mesh: SerendipityMesh) -> tuple[sparse.csr_array, Floats]:
    """The travel of each centre that is off its node, and the turns about the principal axes."""
    blocks, inertias = [], []
    for node, mass, offset, inertia in mesh.model.bodies:
        moments, axes = np.linalg.eigh(inertia)
        own = np.append([mass * offset.any()] * 3, moments * (moments > 1e-9 * moments.max()))
        blocks.append(([node], (linalg.block_diag(np.eye(3), axes.T) @ carried(offset))[own > 0]))
        inertias += own[own > 0].tolist()
    return mesh.model.rows(blocks), np.array(inertias)
