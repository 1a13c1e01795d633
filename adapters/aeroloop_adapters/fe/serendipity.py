"""A model as other programs take it: without centre nodes, numbered from 1, in sections."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import InputError
from aeroloop.data.quads import AROUND, STRESS_POINTS
from aeroloop.data.shell_model import ShellModel, SizedModel

# The value at the centre, from corners and mid-sides: of a quadrilateral and of a triangle.
CENTRE_WEIGHTS = np.array([[-2, -2, -2, -2, 4, 4, 4, 4], [-1, -1, 0, 0, 2, 4, 0, 4]]) / 8
# Where xx, yy, zz, xy, xz and yz stand in a tensor.
TENSOR = [[0, 3, 4], [3, 1, 5], [4, 5, 2]]
# A membrane becomes a shell that is this much thinner, and as much stiffer and denser.
THINNING = 0.03
# Shells become isotropic, so their shear modulus may differ from that by this share at most.
ISOTROPIC = 0.03


class SerendipityMesh:
    """Eight-node (or four-node) elements on the model's mesh, and all other nodes that are used.

    Attributes:
        kept: (n,) the model's nodes that are left. The program's node i + 1 is `kept[i]`.
        points: (n, 3).
        cells: (E, 8 or 4) node numbers, corners first. A triangle repeats its third corner.
        to_model: (N, n) from values at these nodes to those at the model's.
    """

    def __init__(self, model: ShellModel) -> None:
        self.model, self.quads = model, model.quads
        around = self.quads.cells[:, AROUND[self.quads.cells.shape[1]]]
        centres = around[:, 8:].ravel()
        others = [[link.follower, *link.leaders] for link in model.links]
        others += [[*spring.nodes] for spring in model.springs] + [[b.node for b in model.bodies]]
        others += [
            np.nonzero(np.hypot(c.forces, c.moments))[0].tolist() for c in model.cases.values()
        ]
        used = np.concatenate([around.ravel(), model.beams.ends.ravel(), *others]).astype(int)
        self.kept: Ints = np.setdiff1d(used, centres)
        cells = np.searchsorted(self.kept, around[:, :8])
        self.points, self.cells = self.quads.points[self.kept], cells + 1
        rows = np.append(self.kept, np.repeat(centres, 8))
        columns = np.append(np.arange(len(self.kept)), cells[: len(centres)])
        weights = CENTRE_WEIGHTS[self.quads.triangular[: len(centres)].astype(int)]
        weights = np.append(np.ones(len(self.kept)), weights)
        shape = len(self.quads.points), len(self.kept)
        self.to_model = sparse.csr_array((weights, (rows, columns)), shape)

    def motions(self, shapes: Sequence[Floats]) -> Floats:
        """(shapes, N, 3) from a program's translations, of which the first n count."""
        own = [self.to_model @ shape[: len(self.kept)] for shape in shapes]
        return np.reshape(own, (-1, *self.quads.points.shape))

    def loads(self, sized: SizedModel) -> Floats:
        """(cases, n, 6) forces and moments that do the same work as the model's."""
        nodal = np.concatenate([sized.forces, sized.moments], axis=2)
        return np.reshape([self.to_model.T @ case for case in nodal], (-1, len(self.kept), 6))

    def constraints(self) -> sparse.csr_array:
        """(Q, 6 n) sums of freedoms that the supports and links hold at zero."""
        # A centre follows its element, so whatever binds it would bind the others twice.
        model, left = self.model, set(self.kept.tolist())
        links = [link for link in model.links if link.follower in left]
        rigid = [s for s in model.supports if s.weights is None]
        rigid = [s._replace(nodes=np.intersect1d(s.nodes, self.kept)) for s in rigid]
        ties = np.pad(model.ties, [(0, 0)] * 3 + [(0, 3)]).reshape(-1, model.fixed.size)
        sums = [replace(model, links=links, supports=rigid).equations, sparse.csr_array(ties)]
        own = sparse.vstack(sums) @ sparse.kron(self.to_model, np.eye(6))
        held = sparse.eye_array(own.shape[1], format="csr")[model.fixed[self.kept].ravel()]
        rows = sparse.csr_array(sparse.vstack([held, own]))
        rows.eliminate_zeros()
        return rows

    def in_frames(self, stress: Floats) -> Floats:
        """Turn global stresses (E, 4, 2, 6) in the `sections` into the model's xx, yy and xy."""
        frames = self.quads.frames(STRESS_POINTS, STRESS_POINTS)[:, :, None]
        own = (frames @ stress[..., TENSOR] @ frames.mT)[..., [0, 1, 0], [0, 1, 1]]
        middle, bending = own.mean(axis=2, keepdims=True), _bending(self.model)[:, None, None, None]
        return np.asarray(middle * _thinning(bending) + (own - middle) * (bending > 0))


def sections(sized: SizedModel) -> tuple[Floats, Ints]:
    """The distinct rows of thickness, density, modulus and Poisson's ratio, and each element's."""
    model, share = sized.model, _thinning(_bending(sized.model))
    for part in model.parts:
        if abs(part.material.shear_ratio - 1) > ISOTROPIC:
            raise InputError(
                f"{part.name} has a shear modulus of {part.material.shear_ratio:.3g} times the "
                "isotropic one, which this solver's shells take. Leave G or NU blank."
            )
    modulus, poisson = model.materials[:, :2].T
    rows = [sized.thickness * share, sized.density / share, modulus / share, poisson]
    distinct, which = np.unique(np.column_stack(rows), axis=0, return_inverse=True)
    return distinct, which.ravel()


def entries(nodal: Floats) -> Iterator[tuple[int, int, float]]:
    """Node (from 1), freedom (from 0) and value of all that is not zero."""
    for node, freedom in np.argwhere(nodal).tolist():
        yield node + 1, freedom, nodal[node, freedom]


def _bending(model: ShellModel) -> Floats:
    return np.array([part.bending for part in model.parts], float)[model.part]


def _thinning(bending: Floats) -> Floats:
    """A wall of another thickness that stretches as before has this bending stiffness."""
    return np.where(bending > 0, np.sqrt(bending), THINNING)
