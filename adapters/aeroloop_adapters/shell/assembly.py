"""All that a mesh's matrices have in common, so that each set of thicknesses is a few products."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Bools, Floats, Ints
from aeroloop.data.quads import Quads

from .element import Elements, Walls
from .freedoms import Freedoms, Pattern

# Elements whose intermediate arrays fit in a processor's cache together.
BATCH = 150


class Assembly:
    """The stiffness and stress operators of one mesh of shells. Vectors are rows.

    Args:
        fixed: (N, 6) translations along and rotations about the global axes that are zero.
        ties: (S, 6, N, 3) sums of translations that are zero. Their Lagrange multipliers follow
            the unknowns, as if they were the freedoms of S more nodes.
        drilled: (N,) the nodes that need all three rotations.
    """

    def __init__(
        self, quads: Quads, walls: Walls, fixed: Bools, ties: Floats, drilled: Bools
    ) -> None:
        self.quads, self.freedoms = quads, Freedoms(quads, fixed, drilled)
        count = len(quads.points)
        self.multipliers, total = 6 * len(ties), count + len(ties)
        tie, tied = np.nonzero(ties.any(axis=(1, 3)))
        tie_pairs, diagonal = tied * total + count + tie, np.arange(total) * (total + 1)

        ranked = np.argsort(quads.cells, axis=1)
        ends = np.stack([ranked[:, end] for end in np.triu_indices(ranked.shape[1])])
        first, second = (np.take_along_axis(quads.cells, end, 1) for end in ends)
        pairs = first.astype(np.int64) * total + second
        active = np.vstack([self.freedoms.active, np.ones((len(ties), 6), bool)])
        self.pattern = Pattern(active, np.hstack([pairs.ravel(), tie_pairs, diagonal]))

        blocks = np.zeros((len(tie_pairs), 6, 6))
        blocks[:, :3] = ties[tie, :, tied].mT
        stored, slots = self.pattern.locate(tie_pairs)
        self._tie_slots, self._tie_values = slots[stored], blocks[stored]
        self._map_entries(pairs, ends)
        self._integrate(walls)

    def stiffness(self, thickness: Floats) -> Floats:
        """The values of K, bordered by the ties, in the order of `pattern`."""
        values: Floats = self._by_element(self._linear) @ thickness
        values += self._by_element(self._cubic) @ thickness**3
        if self.quads.order == 1:
            t = thickness[:, None]
            shares = self._shear_shares(t**2 / (t**2 + self._shear_ratios))
            values += self._by_element(shares) @ thickness
        values[self._tie_slots] = self._tie_values
        return values

    def stiffness_rates(self, thickness: Floats) -> sparse.csc_array:
        """(values, E) the derivatives of K by each element's thickness."""
        shares = self._linear + self._cubic * (3 * thickness**2).repeat(np.diff(self._starts))
        if self.quads.order == 1:
            squares, ratios = thickness[:, None] ** 2, self._shear_ratios
            shares += self._shear_shares(squares * (squares + 3 * ratios) / (squares + ratios) ** 2)
        return self._by_element(shares)

    def stresses(self, vectors: Floats, thickness: Floats) -> Floats:
        """Stress (E, 4 points, 2 faces, 3, vectors): on the bottom face and on the top."""
        motions, count = self._local(vectors), len(vectors)
        stresses = np.empty((len(thickness), 4, 2, 3, count))
        for batch, _ in self._batches():
            motion = motions[batch]
            shape = len(motion), 4, 3, count
            moves = motion.reshape(len(motion), motion.shape[1] // 6, 6, count)[:, :, :3]
            middle = self._membrane[batch] @ moves.reshape(len(motion), motion.shape[1] // 2, count)
            half = self._bending[batch] @ motion * (thickness[batch] / 2)[:, None, None]
            stresses[batch, :, 0] = (middle - half).reshape(shape)
            stresses[batch, :, 1] = (middle + half).reshape(shape)
        return stresses

    def prestress(self, stresses: Floats, thickness: Floats) -> Floats:
        """The weighted compressive forces (E, G, 2, 2) that make up the geometric stiffness."""
        compression = self._work @ stresses.mean(axis=2) * -thickness[:, None, None]
        return np.asarray(compression[..., [[0, 2], [2, 1]]])

    def geometric(self, prestress: Floats) -> sparse.csc_array:
        """(values, E) each element's share of G, in the order of `pattern`."""
        return self._by_element(
            self._shares(lambda batch: self._work_of(prestress, batch, self._gradients[batch]))
        )

    def geometric_times(self, prestress: Floats, vectors: Floats) -> Floats:
        """G times each row of `vectors`, which is quicker element by element than by its values."""
        local = self._local(vectors)
        for batch, _ in self._batches():
            local[batch] = self._work_of(prestress, batch, self._gradients[batch] @ local[batch])
        return np.ascontiguousarray((self._to_elements.T @ local.reshape(-1, len(vectors))).T)

    def work(self, vectors: Floats) -> Floats:
        """(12 E, vectors) what a unit of each force at each stress point adds to vᵀ G v."""
        work = np.empty((len(self.quads), 4, 3, len(vectors)))
        for start in range(0, len(vectors), 32):
            some = slice(start, start + 32)
            local = self._local(vectors[some])
            for batch, _ in self._batches():
                slopes = self._gradients[batch] @ local[batch]
                x, y = slopes[:, ::2], slopes[:, 1::2]
                for component, product in enumerate((x * x, y * y, 2 * x * y)):
                    work[batch, :, component, some] = self._work[batch].mT @ product
        return work.reshape(12 * len(self.quads), len(vectors))

    def _local(self, vectors: Floats) -> Floats:
        """(E, 6n, vectors) each element's own freedoms."""
        count, nodes = self.quads.cells.shape
        return np.reshape(self._to_elements @ vectors.T, (count, 6 * nodes, len(vectors)))

    def _work_of(self, prestress: Floats, batch: slice, gradients: Floats) -> Floats:
        pairs = gradients.reshape(len(gradients), -1, 2, gradients.shape[-1])
        forces = (prestress[batch] @ pairs).reshape(gradients.shape)
        return np.asarray(self._gradients[batch].mT @ forces)

    def _shear_shares(self, weights: Floats) -> Floats:
        modes = self._shear_modes
        return self._shares(lambda batch: modes[batch].mT * weights[batch, None] @ modes[batch])

    def _shares(self, matrices: Callable[[slice], Floats]) -> Floats:
        """The stored entries of element matrices that are made batch by batch."""
        shares = np.empty(len(self._slots))
        for batch, entries in self._batches():
            merged = _merged(self.quads[batch], matrices(batch))
            shares[entries] = merged.ravel()[self._picks[entries]]
        return shares

    def _by_element(self, shares: Floats) -> sparse.csc_array:
        shape = (len(self.pattern.indices), len(self.quads))
        return sparse.csc_array((shares, self._slots, self._starts), shape)

    def _batches(self) -> Iterator[tuple[slice, slice]]:
        """Some elements, and their entries."""
        for start in range(0, len(self.quads), BATCH):
            stop = min(start + BATCH, len(self.quads))
            yield slice(start, stop), slice(self._starts[start], self._starts[stop])

    def _map_entries(self, pairs: Ints, ends: Ints) -> None:
        """List the entries to pick from each batch of element matrices, and their slots."""
        width = 6 * self.quads.cells.shape[1]
        active = self.pattern.active[self.quads.cells].reshape(len(self.quads), width)
        # A triangle's repeated node has no entries of its own.
        own = np.ones(self.quads.cells.shape, bool)
        own[self.quads.triangular, -1] = False
        sizes = (active & own.repeat(6, axis=1)).sum(axis=1)
        listed = np.logical_and(*np.take_along_axis(own[None], ends, 2))
        starts = np.concatenate([[0], (sizes * (sizes + 1) // 2).cumsum()])
        self._starts = starts.astype(np.int32)
        self._slots, self._picks = np.empty((2, starts[-1]), np.int32)
        within = (width * np.arange(6)[:, None] + np.arange(6)).astype(np.int32)
        for batch, entries in self._batches():
            stored, slots = self.pattern.locate(pairs[batch])
            stored &= listed[batch, :, None, None]
            rows = width * np.arange(len(stored))[:, None] + 6 * ends[0, batch]
            corners = (width * rows + 6 * ends[1, batch]).astype(np.int32)
            self._slots[entries] = slots[stored]
            self._picks[entries] = (corners[..., None, None] + within)[stored]
        unknowns = self.pattern.number[self.quads.cells].reshape(active.shape)[active]
        self._to_elements = sparse.csr_array(
            (np.ones(len(unknowns)), unknowns, np.append(0, active.cumsum())),
            (active.size, self.pattern.size),
        )

    def _integrate(self, walls: Walls) -> None:
        count, nodes = self.quads.cells.shape
        self._linear, self._cubic = np.empty(len(self._slots)), np.empty(len(self._slots))
        self._membrane = np.empty((count, 12, 3 * nodes))
        self._bending = np.empty((count, 12, 6 * nodes))
        self._gradients = np.empty((count, 2 * (nodes + 8), 6 * nodes))
        self._work = np.empty((count, nodes + 8, 4))
        self._shear_modes, self._shear_ratios = np.empty((count, 4, 24)), np.empty((count, 4))
        for batch, entries in self._batches():
            quads = self.quads[batch]
            axes = self.freedoms.axes[quads.cells]
            elements = Elements(quads, walls[batch], self.freedoms.directors[batch], axes)
            parts = elements.stiffness(self.freedoms.drilled[quads.cells])
            self._linear[entries], self._cubic[entries] = (
                _merged(quads, part).ravel()[self._picks[entries]] for part in parts
            )
            self._membrane[batch], self._bending[batch] = elements.stresses()
            if quads.order == 1:
                self._shear_modes[batch], self._shear_ratios[batch] = elements.shear_modes()
            gradients, self._work[batch] = elements.gradients()
            self._gradients[batch] = gradients.reshape(len(quads), -1, 6 * nodes)


def _merged(quads: Quads, matrices: Floats) -> Floats:
    """Add the rows and columns of each triangle's repeated node to those of its twin."""
    triangles = quads.triangular
    matrices[triangles, -12:-6] += matrices[triangles, -6:]
    matrices[triangles, :, -12:-6] += matrices[triangles, :, -6:]
    return matrices
