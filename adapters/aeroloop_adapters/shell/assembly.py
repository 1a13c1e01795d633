"""All that a mesh's matrices have in common, so that each set of thicknesses is a few products."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Bools, Floats, Ints
from aeroloop.data.quads import Quads

from .element import Elements
from .freedoms import Freedoms, Pattern

# Elements whose intermediate arrays fit in a processor's cache together.
BATCH = 150


class Assembly:
    """The stiffness, mass and stress operators of one mesh.

    Args:
        elasticity: (E, 3, 3), or (3, 3) for all elements.
        fixed: (N, 6) translations along and rotations about the global axes that are zero.
        ties: (S, 6, N, 3) sums of translations that are zero. Their Lagrange multipliers follow
            the unknowns, as if they were the freedoms of S more nodes.
    """

    def __init__(
        self,
        quads: Quads,
        elasticity: Floats,
        fixed: Bools,
        ties: Floats | None = None,
        point_masses: Floats | float = 0,
    ) -> None:
        self.quads, self.freedoms, self._point_masses = quads, Freedoms(quads, fixed), point_masses
        count = len(quads.points)
        ties = np.zeros((0, 6, count, 3)) if ties is None else ties
        self.multipliers, total = 6 * len(ties), count + len(ties)
        tie, tied = np.nonzero(ties.any(axis=(1, 3)))
        tie_pairs = np.append(tied * total + count + tie, np.arange(count, total) * (total + 1))

        ranked = np.argsort(quads.cells, axis=1)
        ends = np.stack([ranked[:, end] for end in np.triu_indices(ranked.shape[1])])
        first, second = (np.take_along_axis(quads.cells, end, 1) for end in ends)
        pairs = first.astype(np.int64) * total + second
        active = np.vstack([self.freedoms.active, np.ones((len(ties), 6), bool)])
        self.pattern = Pattern(active, np.append(pairs, tie_pairs))

        blocks = np.zeros((len(tie_pairs), 6, 6))
        blocks[: len(tied), :3] = ties[tie, :, tied].mT
        stored, slots = self.pattern.locate(tie_pairs)
        self._tie_slots, self._tie_values = slots[stored], blocks[stored]
        self._map_entries(pairs, ends)
        self._integrate(np.broadcast_to(elasticity, (len(quads), 3, 3))[:, None])

    def stiffness(self, thickness: Floats) -> Floats:
        """The values of K, bordered by the ties, in the order of `pattern`."""
        values = self._summed(self._linear, thickness)
        values += self._summed(self._cubic, thickness**3)
        values[self._tie_slots] = self._tie_values
        return values

    def masses(self, thickness: Floats, density: Floats) -> Floats:
        """The diagonal of the mass matrix. Lumping costs these elements no order of accuracy."""
        shares = self.quads.areas * (density * thickness)[:, None]
        inertia = shares * (thickness**2 / 12)[:, None]
        nodal = self.quads.gather(np.stack([shares, inertia], axis=-1))
        nodal[:, 0] += self._point_masses
        return self._pack(np.repeat(nodal, 3, axis=1))

    def stresses(self, solution: Floats, thickness: Floats) -> Floats:
        """Stress (E, 4 points, 2 faces, 3): on the bottom face and on the top."""
        motion = self.unpack(solution)[self.quads.cells]
        count = len(thickness)
        middle = self._membrane @ motion[..., :3].reshape(count, -1, 1)
        half = self._bending @ motion.reshape(count, -1, 1) * (thickness / 2)[:, None, None]
        return np.stack([(middle + side * half).reshape(count, 4, 3) for side in (-1, 1)], axis=2)

    def prestress(self, stresses: Floats, thickness: Floats) -> Floats:
        """The weighted compressive forces (E, G, 2, 2) that make up the geometric stiffness G.

        The shell buckles where K - factor G is singular.
        """
        compression = self._work @ stresses.mean(axis=2) * -thickness[:, None, None]
        return np.asarray(compression[..., [[0, 2], [2, 1]]])

    def geometric(self, prestress: Floats) -> Floats:
        """The values of G, in the order of `pattern`."""
        shares = np.empty(len(self._slots))
        for batch, entries in self._batches():
            matrices = self._work_of(prestress, batch, self._gradients[batch])
            shares[entries] = matrices.ravel()[self._picks[entries]]
        return self._summed(shares, np.ones(len(self.quads)))

    def geometric_times(self, prestress: Floats, vectors: Floats) -> Floats:
        """G times each row of `vectors`, which is quicker element by element than by its values."""
        local = (self._to_elements @ vectors.T).reshape(len(self.quads), -1, len(vectors))
        for batch, _ in self._batches():
            local[batch] = self._work_of(prestress, batch, self._gradients[batch] @ local[batch])
        return np.ascontiguousarray((self._to_elements.T @ local.reshape(-1, len(vectors))).T)

    def loads(self, forces: Floats) -> Floats:
        """Turn nodal forces (N, 3) into a right-hand side."""
        return self._pack(np.pad(forces, ((0, 0), (0, 3))))

    def unpack(self, solution: Floats) -> Floats:
        """Each node's translations, and its rotations about `freedoms.axes`: (N, 6)."""
        motion = np.zeros(self.pattern.active.shape)
        motion[self.pattern.active] = solution
        return motion[: len(self.quads.points)]

    def _pack(self, nodal: Floats) -> Floats:
        return np.pad(nodal[self.freedoms.active], (0, self.multipliers))

    def _work_of(self, prestress: Floats, batch: slice, gradients: Floats) -> Floats:
        pairs = gradients.reshape(len(gradients), -1, 2, gradients.shape[-1])
        forces = (prestress[batch] @ pairs).reshape(gradients.shape)
        return np.asarray(self._gradients[batch].mT @ forces)

    def _summed(self, shares: Floats, by_element: Floats) -> Floats:
        shape = (len(self.pattern.indices), len(self.quads))
        return np.asarray(sparse.csc_array((shares, self._slots, self._starts), shape) @ by_element)

    def _batches(self) -> Iterator[tuple[slice, slice]]:
        """Some elements, and their entries."""
        for start in range(0, len(self.quads), BATCH):
            stop = min(start + BATCH, len(self.quads))
            yield slice(start, stop), slice(self._starts[start], self._starts[stop])

    def _map_entries(self, pairs: Ints, ends: Ints) -> None:
        """List the entries to pick from each batch of element matrices, and their slots."""
        active = self.pattern.active[self.quads.cells].reshape(len(self.quads), -1)
        sizes, width = active.sum(axis=1), active.shape[1]
        starts = np.concatenate([[0], (sizes * (sizes + 1) // 2).cumsum()])
        self._starts = starts.astype(np.int32)
        self._slots, self._picks = np.empty((2, starts[-1]), np.int32)
        within = (width * np.arange(6)[:, None] + np.arange(6)).astype(np.int32)
        for batch, entries in self._batches():
            stored, slots = self.pattern.locate(pairs[batch])
            rows = width * np.arange(len(stored))[:, None] + 6 * ends[0, batch]
            corners = (width * rows + 6 * ends[1, batch]).astype(np.int32)
            self._slots[entries] = slots[stored]
            self._picks[entries] = (corners[..., None, None] + within)[stored]
        unknowns = self.pattern.number[self.quads.cells].reshape(active.shape)[active]
        self._to_elements = sparse.csr_array(
            (np.ones(len(unknowns)), unknowns, np.append(0, active.cumsum())),
            (active.size, self.pattern.size),
        )

    def _integrate(self, elasticity: Floats) -> None:
        count, nodes = self.quads.cells.shape
        self._linear, self._cubic = np.empty(len(self._slots)), np.empty(len(self._slots))
        self._membrane = np.empty((count, 12, 3 * nodes))
        self._bending = np.empty((count, 12, 6 * nodes))
        self._gradients = np.empty((count, 2 * (nodes + 8), 6 * nodes))
        self._work = np.empty((count, nodes + 8, 4))
        for batch, entries in self._batches():
            quads = self.quads[batch]
            axes = self.freedoms.axes[quads.cells]
            elements = Elements(quads, self.freedoms.directors[batch], axes)
            self._linear[entries], self._cubic[entries] = (
                part.ravel()[self._picks[entries]] for part in elements.stiffness(elasticity[batch])
            )
            self._membrane[batch], self._bending[batch] = elements.stresses(elasticity[batch])
            gradients, self._work[batch] = elements.gradients()
            self._gradients[batch] = gradients.reshape(len(quads), -1, 6 * nodes)
