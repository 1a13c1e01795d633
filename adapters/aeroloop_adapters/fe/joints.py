"""What a shell offers to the things that are attached to its nodes."""

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Bools, Floats, Ints
from aeroloop.data.quads import CENTRE, Quads, unit
from aeroloop.data.shell_model import SizedModel

from .serendipity import SerendipityMesh

# A joint's stiffness in bending, as a multiple of the wall's.
FIRM = 1e3
# About the normal it is this share of G t A, which is Nastran's with K6ROT = 100.
DRILLING = 1e-4


def node_normals(quads: Quads) -> Floats:
    """(E, n, 3) unit normals. A triangle is flat, and has none of its own where it is collapsed."""
    normals = quads.normals(quads.knots, quads.knots)
    normals[quads.triangular] = quads.normals(CENTRE, CENTRE)[quads.triangular]
    return unit(normals)


def walls(mesh: SerendipityMesh, sized: SizedModel) -> tuple[sparse.csr_array, Bools]:
    """A rough stiffness (6 n, 6 n) of each node in its shells, and which nodes these hold fully."""
    quads, plates = mesh.quads, np.zeros(len(mesh.quads.points), bool)
    bends = np.array([part.bending > 0 for part in sized.model.parts], bool)[sized.model.part]
    plates[quads.cells[bends]] = True
    normals, stretching = node_normals(quads), sized.model.materials[:, 0] * sized.thickness
    in_plane = np.eye(3) - normals[..., None] * normals[..., None, :] * ~bends[:, None, None, None]
    blocks = np.zeros((len(mesh.kept), 6, 6))
    blocks[:, :3, :3] = quads.gather(in_plane * stretching[:, None, None, None])[mesh.kept]
    bending = (stretching * sized.thickness**2 * bends)[:, None] * np.ones(quads.cells.shape)
    blocks[:, 3:, 3:] = quads.gather(bending)[mesh.kept, None, None] * np.eye(3)
    places = np.arange(len(blocks) + 1)
    return sparse.csr_array(sparse.bsr_array((blocks, places[:-1], places))), plates[mesh.kept]


def joints(
    mesh: SerendipityMesh, sized: SizedModel, turning: Bools
) -> tuple[sparse.csr_array, Floats]:
    """Strokes (3 for each node, 6 n) between the rotations of some nodes and those of their shells.

    Also returns the stiffness of each. A shell's rotation is that of its middle surface.
    """
    quads, model = mesh.quads, sized.model
    wanted = np.isin(quads.cells, mesh.kept[turning])
    bending = np.array([part.bending for part in model.parts], float)[model.part]
    wanted[bending == 0] = False
    wanted[quads.triangular, -3:-1] = False
    elements, knots = np.nonzero(wanted)
    nodes, which = np.unique(quads.cells[elements, knots], return_inverse=True)
    # The slopes at a triangle's collapsed corner are the limit of those beside it.
    near = (-1.0, 0.0, 1 - 1e-6)
    slopes = np.stack([quads.slopes(quads.knots, s) for s in (quads.knots, near)])
    slopes = slopes[quads.triangular[elements].astype(int), knots]
    tangents = slopes @ quads.points[quads.cells[elements]]
    gradients = (np.linalg.pinv(tangents) @ slopes).mT
    normal = unit(np.cross(tangents[:, 0], tangents[:, 1]))[:, None]
    tilting = np.cross(gradients, normal)[..., None] * normal[..., None, :]
    spinning = normal[..., None] * np.cross(normal, gradients)[..., None, :] / 2

    (modulus, poisson), thickness = model.materials[elements, :2].T, sized.thickness[elements]
    firm = FIRM * bending[elements] * modulus * thickness**3 / 12
    soft = (
        DRILLING * modulus / (2 + 2 * poisson) * thickness * quads.areas[elements].sum(axis=1) / 4
    )
    about = normal.mT * normal
    whole = np.zeros((len(nodes), 3, 3))
    np.add.at(whole, which, firm[:, None, None] * (np.eye(3) - about) + soft[:, None, None] * about)
    stiffnesses, axes = np.linalg.eigh(whole)
    pulls = firm[:, None, None, None] * tilting + soft[:, None, None, None] * spinning
    factors = -(axes / stiffnesses[:, None]).mT[which, None] @ pulls
    rows = 3 * which[:, None, None, None] + np.arange(3)[:, None]
    columns = 6 * quads.cells[elements][..., None, None] + np.arange(3)
    own = (
        3 * np.arange(len(nodes))[:, None, None] + np.arange(3),
        6 * nodes[:, None, None] + np.arange(3, 6)[:, None],
    )
    shape = 3 * len(nodes), model.fixed.size
    strokes = _matrix(factors, rows, columns, shape) + _matrix(axes, *own, shape)
    return sparse.csr_array(strokes @ sparse.kron(mesh.to_model, np.eye(6))), stiffnesses.ravel()


def _matrix(values: Floats, rows: Ints, columns: Ints, shape: tuple[int, int]) -> sparse.csr_array:
    rows, columns = (np.broadcast_to(index, values.shape).ravel() for index in (rows, columns))
    return sparse.csr_array((values.ravel(), (rows, columns)), shape)
