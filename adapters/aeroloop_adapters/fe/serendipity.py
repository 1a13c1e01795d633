"""A model as other programs take it: without centre nodes, numbered from 1, in sections."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg, sparse

from aeroloop.base.arrays import Floats, Ints
from aeroloop.data.quads import AROUND, STRESS_POINTS
from aeroloop.data.shell_model import ShellModel, SizedModel, rigid_motions

# The eight-node element's value at its centre, from its corners and mid-sides.
CENTRE_WEIGHTS = np.repeat([-0.25, 0.5], 4)
# Where xx, yy, zz, xy, xz and yz stand in a tensor.
TENSOR = [[0, 3, 4], [3, 1, 5], [4, 5, 2]]


class SerendipityMesh:
    """Eight-node (or four-node) elements on the model's mesh.

    Attributes:
        points: (n, 3); row i is node i + 1.
        cells: (E, 8 or 4) node numbers, corners first.
    """

    def __init__(self, model: ShellModel) -> None:
        self.quads = quads = model.quads
        around = quads.cells[:, AROUND[quads.cells.shape[1]]]
        kept, cells = np.unique(around[:, :8], return_inverse=True)
        self.points, self.cells = quads.points[kept], cells + 1
        self._fixed, self._ties = model.fixed[kept], model.ties.reshape(-1, *quads.points.shape)
        held = model.fixed.any(axis=1) + model.ties[:, 0, :, 0].sum(axis=0)
        self.support_centre: Floats = held @ quads.points / held.sum()
        centres = around[:, 8:].ravel()
        rows = np.append(kept, np.repeat(centres, 8))
        columns = np.append(np.arange(len(kept)), cells[: len(centres)])
        weights = np.append(np.ones(len(kept)), np.tile(CENTRE_WEIGHTS, len(centres)))
        self._to_model = sparse.csr_array((weights, (rows, columns)))

    def motion(self, translations: Floats) -> Floats:
        """Carry a program's translations (n, 3) to all the model's nodes."""
        return np.asarray(self._to_model @ translations)

    def forces(self, forces: Floats) -> Iterator[tuple[int, int, float]]:
        """Node, axis (both from 1) and value of forces that do the same work as the model's."""
        own = self._to_model.T @ forces
        for node, axis in np.argwhere(own):
            yield node + 1, axis + 1, own[node, axis]

    def masses(self, masses: Floats) -> list[tuple[int, float]]:
        """Node and value of point masses with the same sum and centre as the model's."""
        return [(node, mass) for node, _, mass in self.forces(masses[:, None])]

    def equations(self) -> Iterator[tuple[list[tuple[int, int, float]], Floats]]:
        """The supports as sums that are zero, each led by a freedom that no other one has.

        Yields node, freedom and factor of each term, and what they sum to (6,) in each rigid
        motion about `support_centre`.
        """
        rigid = rigid_motions(self.points - self.support_centre)
        for node, i in np.argwhere(self._fixed).tolist():
            yield [(node + 1, i + 1, 1.0)], rigid[:, node, i] if i < 3 else np.eye(6)[i]
        if not len(self._ties):
            return
        ties = np.stack([(self._to_model.T @ tie).ravel() for tie in self._ties])
        balanced = ties / np.linalg.norm(ties, axis=1, keepdims=True)
        leaders = linalg.qr(balanced, mode="r", pivoting=True)[1][: len(ties)]
        for leader, row in zip(leaders, np.linalg.inv(ties[:, leaders]) @ ties, strict=True):
            others = np.setdiff1d(np.flatnonzero(np.abs(row) > 1e-12), leaders)
            terms = [(i // 3 + 1, i % 3 + 1, row[i]) for i in [leader, *others]]
            yield terms, rigid.reshape(6, -1) @ row

    def in_frames(self, stress: Floats) -> Floats:
        """Turn global stresses (E, 4, 2, 6) into the model's xx, yy and xy."""
        frames = self.quads.frames(STRESS_POINTS, STRESS_POINTS)[:, :, None]
        return np.asarray((frames @ stress[..., TENSOR] @ frames.mT)[..., [0, 1, 0], [0, 1, 1]])


def sections(sized: SizedModel) -> tuple[Floats, Ints]:
    """The distinct rows of thickness, density, modulus and Poisson's ratio, and each element's."""
    rows = np.column_stack([sized.thickness, sized.density, sized.model.materials[:, :2]])
    distinct, which = np.unique(rows, axis=0, return_inverse=True)
    return distinct, which.ravel()
