"""The wing as other programs take it: without centre nodes, numbered from 1, in sections."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from scipy import linalg, sparse

from aeroloop import Floats, Ints, SolveError

from ..quads import AROUND, STRESS_POINTS
from .loads import rigid_motions
from .wing import Design, WingModel

# The eight-node element's value at its centre, from its corners and mid-sides.
CENTRE_WEIGHTS = np.repeat([-0.25, 0.5], 4)
# Where xx, yy, zz, xy, xz and yz stand in a tensor.
TENSOR = [[0, 3, 4], [3, 1, 5], [4, 5, 2]]


class ExportedMesh:
    """Eight-node (or four-node) elements on the model's mesh.

    Attributes:
        points: (n, 3); row i is node i + 1.
        cells: (E, 8 or 4) node numbers, corners first.
    """

    def __init__(self, model: WingModel) -> None:
        self.quads = quads = model.quads
        self._ties = model.ties
        around = quads.cells[:, AROUND[quads.cells.shape[1]]]
        kept, cells = np.unique(around[:, :8], return_inverse=True)
        self.points, self.cells = quads.points[kept], cells + 1
        self._clamped = np.flatnonzero(model.fixed[kept, 0])
        self.support_centre: Floats = (
            self.points[self._clamped].mean(axis=0)
            if model.ties is None
            else model.ties[0, :, 0] @ quads.points
        )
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

    def equations(self) -> Iterator[tuple[list[tuple[int, int, float]], Floats]]:
        """The support's equations, each led by a freedom that no other one has.

        Yields node, axis and factor of each term, and the mix (6,) of mean motions they sum to.
        """
        if self._ties is None:
            rigid = rigid_motions(self.points - self.support_centre)
            for node, axis in product(self._clamped.tolist(), range(6)):
                mix = rigid[:, node, axis] if axis < 3 else np.eye(6)[axis]
                yield [(node + 1, axis + 1, 1.0)], mix
            return
        ties = np.stack([(self._to_model.T @ tie).ravel() for tie in self._ties])
        balanced = ties / np.linalg.norm(ties, axis=1, keepdims=True)
        leaders = linalg.qr(balanced, mode="r", pivoting=True)[1][:6]
        for leader, mix in zip(leaders, np.linalg.inv(ties[:, leaders]), strict=True):
            row = mix @ ties
            others = np.setdiff1d(np.flatnonzero(np.abs(row) > 1e-12), leaders)
            yield [(i // 3 + 1, i % 3 + 1, row[i]) for i in [leader, *others]], mix

    def in_frames(self, stress: Floats) -> Floats:
        """Turn global stresses (E, 4, 2, 6) into the model's xx, yy and xy."""
        frames = self.quads.frames(STRESS_POINTS, STRESS_POINTS)[:, :, None]
        return np.asarray((frames @ stress[..., TENSOR] @ frames.mT)[..., [0, 1, 0], [0, 1, 1]])


def lowest_positive(factors: Floats) -> int:
    """Which buckling mode counts. A negative factor belongs to the reversed load."""
    if not (factors > 0).any():
        raise SolveError("no positive buckling factor was found.")
    return int(np.where(factors > 0, factors, np.inf).argmin())


def sections(design: Design) -> tuple[Floats, Ints]:
    """The distinct pairs (S, 2) of thickness and density, and which one each element has."""
    both = np.column_stack([design.thickness, design.density])
    pairs, which = np.unique(both, axis=0, return_inverse=True)
    return pairs, which.ravel()
