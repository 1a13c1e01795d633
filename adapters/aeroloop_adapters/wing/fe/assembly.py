"""All that a mesh's matrices have in common, so that each set of thicknesses is a few products."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from aeroloop import Bools, Floats

from ..quads import Quads
from .element import Elements
from .freedoms import Freedoms, Pattern

# Elements whose intermediate arrays fit in a processor's cache together.
BATCH = 200


@dataclass(frozen=True)
class Prestress:
    """The loss of stiffness G under a load: the shell buckles where K - factor * G is singular.

    Attributes:
        values: Its upper triangle, at `Assembly.translation_slots`.
    """

    values: Floats
    matrix: sparse.csr_array

    def times(self, vectors: Floats) -> Floats:
        return np.stack([self.matrix @ vector for vector in vectors])


class Assembly:
    """The stiffness, mass and stress operators of one mesh and material.

    Args:
        fixed: (N, 6) translations along and rotations about the global axes that are zero.
        ties: (6, N, 3) six sums of translations that are zero. Their Lagrange multipliers follow
            the unknowns, as if they were the freedoms of one more node.
    """

    def __init__(
        self,
        quads: Quads,
        elasticity: Floats,
        fixed: Bools | None = None,
        ties: Floats | None = None,
    ) -> None:
        self.quads = quads
        count = len(quads.points)
        self.freedoms = Freedoms(quads, np.zeros((count, 6), bool) if fixed is None else fixed)
        self.multipliers = 0 if ties is None else 6
        ties = np.zeros((6, count, 3)) if ties is None else ties
        tied = np.append(np.flatnonzero(ties.any(axis=(0, 2))), count)
        tie_pairs = tied * (count + 1) + count

        ranked = np.argsort(quads.cells, axis=1)
        self._ends = [ranked[:, end] for end in np.triu_indices(ranked.shape[1])]
        first, second = (np.take_along_axis(quads.cells, end, 1) for end in self._ends)
        self._pairs = first.astype(np.int64) * (count + 1) + second
        active = np.vstack([self.freedoms.active, np.full(6, self.multipliers > 0)])
        self.pattern = Pattern(active, np.append(self._pairs, tie_pairs))

        blocks = np.zeros((len(tied), 6, 6))
        blocks[:-1, :3] = ties[:, tied[:-1]].transpose(1, 2, 0)
        stored, slots = self.pattern.locate(tie_pairs)
        self._tie_slots, self._tie_values = slots[stored], blocks[stored]
        self._integrate(elasticity)
        self._map_translations()

    def stiffness(self, thickness: Floats) -> Floats:
        """The values of K, bordered by the ties, in the order of `pattern`."""
        values = self._linear @ thickness
        values += self._cubic @ thickness**3
        values[self._tie_slots] = self._tie_values
        return np.asarray(values)

    def masses(self, thickness: Floats, density: Floats) -> Floats:
        """The diagonal of the mass matrix. Lumping costs these elements no order of accuracy."""
        shares = self.quads.areas * (density * thickness)[:, None]
        inertia = shares * (thickness**2 / 12)[:, None]
        nodal = self.quads.gather(np.stack([shares, inertia], axis=-1))
        return self._pack(np.repeat(nodal, 3, axis=1))

    def stresses(self, solution: Floats, thickness: Floats) -> Floats:
        """Stress (E, 4 points, 2 faces, 3): on the bottom face and on the top."""
        motion = self.unpack(solution)[self.quads.cells]
        count = len(thickness)
        middle = self._membrane @ motion[..., :3].reshape(count, -1, 1)
        half = self._bending @ motion.reshape(count, -1, 1) * (thickness / 2)[:, None, None]
        return np.stack([(middle + side * half).reshape(count, 4, 3) for side in (-1, 1)], axis=2)

    def prestress(self, stresses: Floats, thickness: Floats) -> Prestress:
        compression = -stresses.mean(axis=2).reshape(-1, 1, 12) * thickness[:, None, None]
        shares = (compression @ self._geometric).ravel()
        by_pair = np.bincount(self._pair_of.ravel(), shares, len(self.pattern.pairs))
        values, layout = by_pair[self._translation_pairs], self._translation_layout
        return Prestress(
            values,
            sparse.csr_array((by_pair[layout.data], layout.indices, layout.indptr), layout.shape),
        )

    def loads(self, forces: Floats) -> Floats:
        """Turn nodal forces (N, 3) into a right-hand side."""
        return self._pack(np.pad(forces, ((0, 0), (0, 3))))

    def unpack(self, solution: Floats) -> Floats:
        """Each node's translations, and its rotations about `freedoms.axes`: (N, 6)."""
        motion = np.zeros(self.pattern.active.shape)
        motion[self.pattern.active] = solution
        return motion[:-1]

    def _pack(self, nodal: Floats) -> Floats:
        return np.pad(nodal[self.freedoms.active], (0, self.multipliers))

    def _integrate(self, elasticity: Floats) -> None:
        count, nodes = self.quads.cells.shape
        sizes = self.pattern.active.sum(axis=1)[self.quads.cells].sum(axis=1)
        indptr = np.concatenate([[0], (sizes * (sizes + 1) // 2).cumsum()])
        indptr = indptr.astype(sparse.get_index_dtype(maxval=indptr[-1]))
        slots, linear, cubic = (np.empty(indptr[-1], kind) for kind in (indptr.dtype, float, float))
        self._membrane = np.empty((count, 12, 3 * nodes))
        self._bending = np.empty((count, 12, 6 * nodes))
        self._geometric = np.empty((count, 12, self._pairs.shape[1]))
        for start in range(0, count, BATCH):
            batch = slice(start, min(start + BATCH, count))
            quads, entries = self.quads[batch], slice(indptr[start], indptr[batch.stop])
            axes = self.freedoms.axes[quads.cells]
            elements = Elements(quads, self.freedoms.directors[batch], axes)
            each, (first, second) = np.arange(len(quads))[:, None], (e[batch] for e in self._ends)
            stored, positions = self.pattern.locate(self._pairs[batch])
            slots[entries] = positions[stored]
            linear[entries], cubic[entries] = (
                part[each, first, :, second][stored] for part in elements.stiffness(elasticity)
            )
            self._membrane[batch], self._bending[batch] = elements.stresses(elasticity)
            self._geometric[batch] = elements.stress_stiffness()[each, :, first, second].mT
        shape = (len(self.pattern.indices), count)
        self._linear = sparse.csc_array((linear, slots, indptr), shape)
        self._cubic = sparse.csc_array((cubic, slots, indptr), shape)

    def _map_translations(self) -> None:
        """G ties each translation only to the same translation of the neighbouring nodes."""
        pattern = self.pattern
        self._pair_of = np.searchsorted(pattern.pairs, self._pairs)
        first, second = np.divmod(pattern.pairs, len(pattern.active))
        moving = pattern.active[first, :3] & pattern.active[second, :3]
        pair, axis = np.nonzero(moving & (second < len(self.quads.points))[:, None])
        first, second = first[pair], second[pair]
        self._translation_pairs = pair
        self.translation_slots = (
            pattern.starts[first, axis] + pattern.offsets[pair] + pattern.rank[second, axis]
        )
        rows, columns = (pattern.number[node, axis].astype(np.int32) for node in (first, second))
        below = rows != columns
        places = np.append(rows, columns[below]), np.append(columns, rows[below])
        self._translation_layout = sparse.csr_array(
            (np.append(pair, pair[below]), places), (pattern.size, pattern.size)
        )
