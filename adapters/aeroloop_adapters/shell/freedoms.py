"""The unknowns of a shell model, and where each coupling between two of them is stored."""

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Bools, Floats, Ints
from aeroloop.data.quads import FOLD_ANGLE, Quads, unit


class Freedoms:
    """Numbers each node's translations and rotations.

    Where the shell is smooth, its elements share one director and the node has no rotation about
    it. At a fold each element keeps its own, and all three rotations are stiff. So only the
    `drilled` nodes, whose rotations something else acts on, need a drilling stiffness.

    Attributes:
        directors: (E, n, 3).
        axes: (N, 3, 3) the axes of each node's rotations, as rows.
        active: (N, 6) which freedoms are unknowns. They are numbered in this order.
    """

    def __init__(self, quads: Quads, fixed: Bools, drilled: Bools) -> None:
        normals = quads.normals(quads.knots, quads.knots)
        normals[quads.triangular] = normals[quads.triangular, :1]
        normals = unit(normals)
        scatter, principal = np.linalg.eigh(
            quads.gather(normals[..., :, None] * normals[..., None, :])
        )
        smooth = scatter[:, 1] < np.tan(FOLD_ANGLE) ** 2 * scatter[:, 2]
        mean = principal[:, :, 2] * smooth[:, None]
        shared = mean[quads.cells]
        shared *= np.sign(np.vecdot(shared, normals))[..., None]
        self.directors: Floats = np.where(smooth[quads.cells, None], shared, normals)

        free = ~fixed[:, 3:]
        self.drilled: Bools = drilled & smooth
        stiff = np.eye(3) - mean[:, :, None] * mean[:, None] * ~drilled[:, None, None]
        kept, axes = np.linalg.eigh(stiff * free[:, :, None] * free[:, None])
        self.axes: Floats = axes.mT
        self.active: Bools = np.hstack([~fixed[:, :3], kept > 0.1])

    def motions(self, size: int) -> sparse.csr_array:
        """(6 N, size) from the unknowns to the nodes' global freedoms."""
        count = len(self.axes)
        blocks = np.tile(np.eye(6), (count, 1, 1))
        blocks[:, 3:, 3:] = self.axes.mT
        nodal = sparse.bsr_array((blocks, np.arange(count), np.arange(count + 1))).tocsr()
        motions = sparse.csr_array(nodal[:, np.flatnonzero(self.active)])
        motions.resize((6 * count, size))
        motions.eliminate_zeros()
        return motions


class Pattern:
    """The upper triangle of a symmetric sparse matrix that couples given pairs of nodes.

    Args:
        active: (N, 6) the unknowns.
        pairs: Any shape; each is ``first * N + second`` with first <= second.
    """

    def __init__(self, active: Bools, pairs: Ints) -> None:
        self.active = active
        self.pairs = np.unique(pairs)
        first, second = np.divmod(self.pairs, len(active))
        counts = active.sum(axis=1)
        self.rank = active.cumsum(axis=1) - 1
        self.number = (counts.cumsum() - counts)[:, None] + self.rank
        self.size = int(counts.sum())

        ends = np.concatenate([[0], counts[second].cumsum()])
        row_starts = ends[np.searchsorted(first, np.arange(len(active) + 1))]
        self.offsets = ends[:-1] - row_starts[first]
        lengths = (np.diff(row_starts)[:, None] - self.rank)[active]
        self.indptr = np.concatenate([[0], lengths.cumsum()])
        self.starts = self.indptr[self.number] - self.rank

        # A node's first row lists its neighbours' unknowns, and each later row drops one more.
        neighbours = self.number[second][active[second]].astype(np.int32)
        shifts = (row_starts[:-1, None] - self.starts)[active]
        self.indices = neighbours[np.arange(self.indptr[-1]) + np.repeat(shifts, lengths)]

    def locate(self, pairs: Ints) -> tuple[Bools, Ints]:
        """Which entries (..., 6, 6) of these pairs' blocks are stored, and at what positions."""
        first, second = np.divmod(pairs, len(self.active))
        stored = self.active[first][..., :, None] & self.active[second][..., None, :]
        stored[first == second] &= np.triu(np.ones((6, 6), bool))
        rows = self.starts[first] + self.offsets[np.searchsorted(self.pairs, pairs), None]
        columns = self.rank[second].astype(np.int32)
        return stored, rows.astype(np.int32)[..., :, None] + columns[..., None, :]

    def lower(self, values: Floats) -> sparse.csc_array:
        """The lower triangle, whose columns are the upper triangle's rows."""
        indptr = self.indptr.astype(np.int32)
        return sparse.csc_array((values, self.indices, indptr), shape=(self.size, self.size))
