"""The unknowns that remain once links, and directions with no stiffness, are eliminated."""

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Bools, Floats, Ints
from aeroloop.base.errors import InputError
from aeroloop.data.shell_model import ShellModel

from ..fe.elimination import LOST_LOAD, independent, stiff_directions
from .factor import Factor, analyse


class Reduction:
    """Each symmetric matrix is given as a half: it is that plus its transpose.

    Args:
        motions: (6 N, unknowns) the global freedoms of the nodes.
        places: Each unknown's 6 n + k. The multipliers' nodes follow the model's.
        plates: (N,) the nodes of shells that bend, which are stiff in every unknown.
        stiffness: Half of K at any design.
        coupled: Positive wherever half of K or of G can have an entry.
    """

    def __init__(
        self,
        model: ShellModel,
        motions: sparse.csr_array,
        places: Ints,
        plates: Bools,
        stiffness: sparse.csr_array,
        coupled: sparse.csr_array,
    ) -> None:
        followers = np.isin(places // 6, [link.follower for link in model.links])
        free, kept = independent(sparse.csr_array(model.equations @ motions), followers)
        half = sparse.csr_array(free.T) @ stiffness @ free
        sound = np.pad(plates, (0, len(model.ties)), constant_values=True)
        stiff = stiff_directions(half + half.T, places[kept], sound)
        self._model, self._nodes = model, places[kept] // 6
        self._basis = sparse.csr_array(free @ stiff)
        self._transposed = sparse.csr_array(self._basis.T)
        self._limp = free.T - stiff @ self._transposed
        pattern = abs(self._transposed) @ coupled @ abs(self._basis)
        self._lower = sparse.tril(pattern + pattern.T, format="csc")
        self._lower.sort_indices()
        self._keys, self._symbolic = _keys(self._lower.tocoo()), analyse(self._lower)

    def factorise(self, half: sparse.csr_array) -> Factor:
        reduced, lower = (self._transposed @ half @ self._basis).tocoo(), self._lower
        terms = np.where(reduced.row == reduced.col, 2 * reduced.data, reduced.data)
        values = np.bincount(np.searchsorted(self._keys, _keys(reduced)), terms, lower.nnz)
        lower = sparse.csc_array((values, lower.indices, lower.indptr), lower.shape, float)
        return Factor(lower, self._symbolic, 6 * len(self._model.ties), self._basis)

    def check_held(self, case: str, load: Floats) -> None:
        lost = np.abs(self._limp @ load)
        if lost.sum() > LOST_LOAD * np.abs(load).sum():
            point = self._model.quads.points[self._nodes[lost.argmax()]]
            raise InputError(
                f"Case {case} loads the node at ({', '.join(f'{x:.6g}' for x in point)}) in a "
                "direction in which nothing holds it, as across a membrane or a rod. Move the "
                "load, or give the elements there a bending stiffness."
            )


def _keys(entries: sparse.coo_array) -> Ints:
    """Numbers that rise through the lower triangle, column by column."""
    rows, columns = entries.row, entries.col
    first: Ints = np.minimum(rows, columns).astype(np.int64)
    return np.asarray(first * entries.shape[0] + np.maximum(rows, columns))
