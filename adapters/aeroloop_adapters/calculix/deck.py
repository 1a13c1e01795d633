"""Writes the input file of ccx."""

from collections.abc import Iterator
from itertools import count

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Floats, Ints
from aeroloop.data.quads import AROUND, FOLD_ANGLE, unit
from aeroloop.data.shell_model import SizedModel

from ..fe.connections import STROKE, TOKEN, Connections
from ..fe.joints import node_normals
from ..fe.serendipity import SerendipityMesh, entries, sections
from ..fe.solution import BUCKLING_MODES, FREQUENCIES

# The accuracy applies to factor / (factor - 1), so it must be tight for a factor in the thousands.
BUCKLING_ACCURACY = 1e-7
# The nodes of an S6 among the eight of a collapsed quadrilateral.
TRIANGLE = [0, 1, 2, 4, 5, 7]
# The pairs of axes of ccx's six strains.
STRAINS = [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]
# The height of a spring, in sizes of the model.
TALL = 1e6
# The eigensolver needs more freedoms and masses than a small model has, so it gets spare ones.
SPARE = 48


class CalculixDeck:
    """ccx expands shells into solids, which have no rotations that equations could rely on.

    So a node's rotations, where they are used, are the translations of a further node.
    """

    def __init__(self, sized: SizedModel) -> None:
        self.sized, self.mesh = sized, SerendipityMesh(sized.model)
        self.connections = Connections(self.mesh, sized, jointed=True)
        turning = np.flatnonzero(self.connections.turning).tolist()
        self._masses = np.append(self.connections.masses(sized), self.connections.inertias)
        self._springs = self.connections.stiffnesses(sized)
        self.ceiling = np.inf
        if np.count_nonzero(self._masses) + np.count_nonzero(sized.density) < SPARE:
            self._add_oscillators()
        self._nodes = count(len(self._masses) + 1)
        self._elements = count(len(self.mesh.cells) + 1)
        self._turns = dict(zip(turning, self._nodes, strict=False))
        self._tall = TALL * max(1, np.ptp(self.mesh.points, axis=0).max())
        self.vibrates = sized.mass > 0
        self._model = [*self._points(), *self._shells(), *self._point_masses(), *self._blocks()]
        self._model += [*self._rods(), *self._equations()]

    def text(self, scales: Floats) -> str:
        """One vibration step, then a buckling step for each case, with its loads scaled."""
        return "\n".join([*self._model, *self._steps(scales), ""])

    def _add_oscillators(self) -> None:
        """They touch nothing, and their eigenvalues lie above `ceiling`, far over the model's."""
        sized, model = self.sized, self.sized.model
        rods = model.beams.materials[:, 0] * sized.areas / model.beams.lengths(model.quads.points)
        stiffness = max([*rods, *model.materials[:, 0] * sized.thickness])
        mass = 1e-7 * (sized.mass or 1)
        self.ceiling = stiffness / mass
        self._masses = np.append(self._masses, np.full(SPARE, mass))
        self._springs = np.append(self._springs, stiffness * np.linspace(2, 9, SPARE))

    def _points(self) -> Iterator[str]:
        yield "*NODE,NSET=NALL"
        tips = np.tile(self._tall * np.eye(3)[STROKE], (len(self._springs), 1))
        points = np.vstack([self.mesh.points, tips])
        yield from (_card(node, *point) for node, point in enumerate(points, start=1))
        if self._turns:
            yield "*NODE"
            yield from (_card(node, 0, 0, 0) for node in self._turns.values())

    def _shells(self) -> Iterator[str]:
        mesh, triangular = self.mesh, self.mesh.quads.triangular
        if not len(mesh.cells):
            return
        own = [TRIANGLE if three else range(8) for three in triangular]
        for kind, chosen in ("S8R", ~triangular), ("S6", triangular):
            yield from [f"*ELEMENT,TYPE={kind},ELSET=EALL"] * bool(chosen.any())
            yield from (_card(e + 1, *mesh.cells[e, own[e]]) for e in np.flatnonzero(chosen))
        yield "*NORMAL"
        for e, (cell, normals) in enumerate(zip(mesh.cells, _normals(mesh), strict=True)):
            yield from (_card(e + 1, cell[i], *normals[i]) for i in own[e])
        rows, which = sections(self.sized)
        for i, (thickness, density, *elastic) in enumerate(rows):
            yield f"*ELSET,ELSET=S{i}"
            yield from map(_card, np.flatnonzero(which == i) + 1)
            yield f"*MATERIAL,NAME=M{i}\n*ELASTIC\n{_card(*elastic)}"
            yield f"*DENSITY\n{_card(density)}"
            yield f"*SHELL SECTION,ELSET=S{i},MATERIAL=M{i}\n{_card(thickness)}"

    def _point_masses(self) -> Iterator[str]:
        masses = self._masses
        for i, (mass, nodes) in enumerate(_alike(masses)):
            yield f"*ELEMENT,TYPE=MASS,ELSET=P{i}"
            yield from (_card(next(self._elements), node) for node in nodes)
            yield f"*MASS,ELSET=P{i}\n{mass}"
        if masses.any():
            # ccx leaves no room in its matrices for a mass on an equation, but does for a spring.
            yield "*ELEMENT,TYPE=SPRING1,ELSET=ROOM"
            yield from (_card(next(self._elements), node + 1) for node in np.flatnonzero(masses))
            yield f"*SPRING,ELSET=ROOM\n1\n{TOKEN:.1e}"

    def _blocks(self) -> Iterator[str]:
        """Each spring is a tetrahedron on a fixed base, too tall to have geometric stiffness.

        ccx multiplies its own springs by the buckling factor.
        """
        if not (springs := self._springs).any():
            return
        base = [next(self._nodes) for _ in range(3)]
        corners = np.array([[0, 0, 0], [0, 0, 1], [1, 0, 0]]) * self._tall
        yield "*NODE,NSET=BASE"
        yield from (_card(node, *corner) for node, corner in zip(base, corners, strict=True))
        yield "*BOUNDARY\nBASE,1,3"
        for i, (modulus, tips) in enumerate(_alike(6 * springs / self._tall)):
            yield f"*ELEMENT,TYPE=C3D4,ELSET=K{i}"
            yield from (
                _card(next(self._elements), *base, tip) for tip in tips + len(self.mesh.points)
            )
            yield f"*MATERIAL,NAME=K{i}\n*ELASTIC\n{modulus},0\n*DENSITY\n0"
            yield f"*SOLID SECTION,ELSET=K{i},MATERIAL=K{i}"

    def _rods(self) -> Iterator[str]:
        """Each is a tetrahedron of the same volume, which is stiff only along it.

        Its tip follows one end and its base the other, so it also has a rod's geometric stiffness.
        """
        sized, beams = self.sized, self.sized.model.beams
        for i, (ends, axes) in enumerate(zip(self.connections.rods(), beams.axes, strict=True)):
            nodes, (start, end) = [next(self._nodes) for _ in range(4)], self.mesh.points[ends - 1]
            corners = [start, *(start + np.sqrt(6 * sized.areas[i]) * axes[1:]), end]
            yield "*NODE"
            yield from (_card(node, *corner) for node, corner in zip(nodes, corners, strict=True))
            yield f"*ELEMENT,TYPE=C3D4,ELSET=R{i}\n{_card(next(self._elements), *nodes)}"
            strain = axes[0, STRAINS[0]] * axes[0, STRAINS[1]]
            elastic = (beams.materials[i, 0] * np.outer(strain, strain))[np.tril_indices(6)]
            yield f"*MATERIAL,NAME=R{i}\n*ELASTIC,TYPE=ANISO"
            yield from (_card(*elastic[at : at + 8]) for at in (0, 8, 16))
            yield f"*DENSITY\n0\n*SOLID SECTION,ELSET=R{i},MATERIAL=R{i}\n*EQUATION"
            for node, own in zip(nodes, ends[[0, 0, 0, 1]], strict=True):
                yield from (f"2\n{node},{axis},1,{own},{axis},-1" for axis in (1, 2, 3))

    def _equations(self) -> Iterator[str]:
        shells = set(self.mesh.cells.ravel().tolist())
        clamped = np.asarray(self.sized.model.fixed[self.mesh.kept].all(axis=1))
        for freedoms, factors in self.connections.equations():
            terms = [self._freedom(*divmod(freedom, 6)) for freedom in freedoms.tolist()]
            node, axis = terms[0]
            if len(terms) > 1:
                yield f"*EQUATION\n{len(terms)}"
                yield from (_card(*term, k) for term, k in zip(terms, factors, strict=True))
            elif axis <= 3 or (node in shells and clamped[node - 1]):
                yield f"*BOUNDARY\n{node},{axis}"
        for node in range(len(self.mesh.points), len(self._masses)):
            yield f"*BOUNDARY\n{node + 1},1\n{node + 1},3"

    def _steps(self, scales: Floats) -> Iterator[str]:
        """A buckling step prints its static state first, and then the same for each mode."""
        shells = bool(len(self.mesh.cells))
        output = ["*EL PRINT,ELSET=EALL,TOTALS=ONLY\nEMAS"] * shells + ["*NODE PRINT,NSET=NALL\nU"]
        if self.vibrates:
            yield from [f"*STEP\n*FREQUENCY\n{FREQUENCIES}", *output, "*END STEP"]
        for scale, loads in zip(scales, self.mesh.loads(self.sized), strict=True):
            yield f"*STEP\n*BUCKLE\n{_card(BUCKLING_MODES, BUCKLING_ACCURACY)}\n*CLOAD,OP=NEW"
            for node, freedom, value in entries(scale * loads):
                place = self._freedom(node - 1, freedom)
                # A moment on a clamped node goes straight into its support.
                yield from [_card(*place, value)] * (place[1] <= 3)
            yield from ["*EL PRINT,ELSET=EALL,GLOBAL=YES\nS"] * shells + [*output, "*END STEP"]

    def _freedom(self, node: int, freedom: int) -> tuple[int, int]:
        if freedom >= 3 and node in self._turns:
            return self._turns[node], freedom - 2
        return node + 1, freedom + 1


def _normals(mesh: SerendipityMesh) -> Floats:
    """(E, 8, 3), exactly parallel wherever the shell is smooth.

    Where the thickness steps, ccx keeps each element's own normal and joins them in a rigid knot.
    Normals that differ by a hair make that knot, and so the whole model, singular.
    """
    nodes = mesh.cells.ravel()
    own = node_normals(mesh.quads)[:, AROUND[9][:8]].reshape(-1, 3)
    at_node = sparse.csr_array((np.ones(len(nodes)), (np.arange(len(nodes)), nodes)))
    near = (at_node @ at_node.T).tocoo()
    cosines = np.vecdot(own[near.row], own[near.col])
    near.data = np.sign(cosines) * (np.abs(cosines) > np.cos(2 * FOLD_ANGLE))
    return unit(near @ own).reshape(-1, 8, 3)


def _alike(values: Floats) -> Iterator[tuple[str, Ints]]:
    """Each value but zero as it is written, and where it stands, counted from 1."""
    texts = np.array([f"{value:.8e}" for value in values])
    for text in np.unique(texts[values != 0]):
        yield text, np.flatnonzero(texts == text) + 1


def _card(*fields: object) -> str:
    """ccx reads only 20 characters of a field."""
    return ",".join(f"{field:.13g}" for field in fields)
