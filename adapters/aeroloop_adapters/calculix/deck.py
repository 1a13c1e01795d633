"""Writes the input file of ccx."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Floats
from aeroloop.data.quads import AROUND, FOLD_ANGLE, unit
from aeroloop.data.shell_model import SizedModel

from ..fe.serendipity import SerendipityMesh, sections
from ..fe.solution import FREQUENCIES

BUCKLING_MODES = 2
# The accuracy applies to factor / (factor - 1), so it must be tight for a factor in the thousands.
BUCKLING_ACCURACY = 1e-7


def deck(mesh: SerendipityMesh, sized: SizedModel, scales: Floats) -> str:
    """One vibration step, then a buckling step for each case, with its loads scaled."""
    return "\n".join([*_model(mesh, sized), *_steps(mesh, sized, scales), ""])


def _model(mesh: SerendipityMesh, sized: SizedModel) -> Iterator[str]:
    yield "*NODE,NSET=NALL"
    yield from (_card(node, *point) for node, point in enumerate(mesh.points, start=1))
    yield "*ELEMENT,TYPE=S8R,ELSET=EALL"
    yield from (_card(element, *cell) for element, cell in enumerate(mesh.cells, start=1))
    yield "*NORMAL"
    for i, (node, normal) in enumerate(zip(mesh.cells.flat, _normals(mesh), strict=True)):
        yield _card(i // 8 + 1, node, *normal)
    rows, which = sections(sized)
    for i, (thickness, density, *elastic) in enumerate(rows):
        yield f"*ELSET,ELSET=S{i}"
        yield from map(_card, np.flatnonzero(which == i) + 1)
        yield f"*MATERIAL,NAME=M{i}\n*ELASTIC\n{_card(*elastic)}"
        yield f"*DENSITY\n{_card(density)}"
        yield f"*SHELL SECTION,ELSET=S{i},MATERIAL=M{i}\n{_card(thickness)}"
    for i, (at, mass) in enumerate(mesh.masses(sized.model.point_masses), len(which) + 1):
        yield f"*ELEMENT,TYPE=MASS,ELSET=P{i}\n{i},{at}\n*MASS,ELSET=P{i}\n{_card(mass)}"
    for terms, _ in mesh.equations():
        if len(terms) == 1:
            yield f"*BOUNDARY\n{_card(*terms[0][:2])}"
        else:
            yield f"*EQUATION\n{len(terms)}"
            yield from (_card(*term) for term in terms)


def _steps(mesh: SerendipityMesh, sized: SizedModel, scales: Floats) -> Iterator[str]:
    """A buckling step prints its static state first, and then the same for each mode."""
    shapes = "*NODE PRINT,NSET=NALL\nU"
    yield f"*STEP\n*FREQUENCY\n{FREQUENCIES}\n{shapes}\n*END STEP"
    for scale, forces in zip(scales, sized.forces, strict=True):
        yield f"*STEP\n*BUCKLE\n{_card(BUCKLING_MODES, BUCKLING_ACCURACY)}\n*CLOAD,OP=NEW"
        yield from (_card(*force) for force in mesh.forces(scale * forces))
        yield "*EL PRINT,ELSET=EALL,GLOBAL=YES\nS\n*EL PRINT,ELSET=EALL,TOTALS=ONLY\nEMAS"
        yield f"{shapes}\n*END STEP"


def _normals(mesh: SerendipityMesh) -> Floats:
    """(8 E, 3), exactly parallel wherever the shell is smooth.

    Where the thickness steps, ccx keeps each element's own normal and joins them in a rigid knot.
    Normals that differ by a hair make that knot, and so the whole model, singular.
    """
    quads, nodes = mesh.quads, mesh.cells.ravel()
    own = unit(quads.normals(quads.knots, quads.knots))[:, AROUND[9][:8]].reshape(-1, 3)
    at_node = sparse.csr_array((np.ones(len(nodes)), (np.arange(len(nodes)), nodes)))
    near = (at_node @ at_node.T).tocoo()
    cosines = np.vecdot(own[near.row], own[near.col])
    near.data = np.sign(cosines) * (np.abs(cosines) > np.cos(2 * FOLD_ANGLE))
    return unit(near @ own)


def _card(*fields: object) -> str:
    """ccx reads only 20 characters of a field."""
    return ",".join(f"{field:.13g}" for field in fields)
