"""Block Lanczos iteration for K x = value B x, one solve at a time."""

from collections.abc import Callable

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import SolveError

MOST_VECTORS = 400


class Lanczos:
    """Finds the extreme eigenvalues 1 / (value - shift) of (K - shift B)^-1 B.

    The caller solves (K - shift B) w = `loads` and passes w to `advance`, so that several
    iterations can share each pass over a factorisation. Vectors are rows, orthonormal under K,
    because B may be indefinite. K itself is never needed: its products follow from the loads.

    Attributes:
        estimates: The Ritz values, rising.
        residuals: How far at most each lies from an eigenvalue.
    """

    def __init__(
        self, times_b: Callable[[Floats], Floats], start: Floats, shift: float = 0
    ) -> None:
        self.times_b, self.shift = times_b, shift
        self.loads = times_b(start)
        self.estimates = self.residuals = np.zeros(0)
        self._blocks: list[tuple[Floats, Floats]] = []
        self._projected = np.zeros((0, 0))

    def advance(self, solved: Floats) -> None:
        block = np.array(solved, order="C")
        stiff = self.loads + self.shift * self.times_b(block) if self.shift else self.loads
        # The last two blocks hold all but rounding error; a pass over every block removes that.
        self._remove(self._blocks[-2:], block, stiff, record=True)
        self._remove(self._blocks, block, stiff)
        energies, directions = np.linalg.eigh(block @ stiff.T)
        kept = energies > 1e-13 * max(energies[-1], 0)
        lengths, directions = np.sqrt(energies[kept])[:, None], directions[:, kept].T
        if self._blocks:
            self.estimates, self._ritz = np.linalg.eigh(self._projected, UPLO="U")
            self.residuals = np.linalg.norm(
                lengths * directions @ self._ritz[-len(block) :], axis=0
            )
        if not kept.any() or len(self._projected) > MOST_VECTORS:
            raise SolveError("the eigenvalues do not converge. Check the thicknesses and loads.")
        block = directions / lengths @ block
        self._blocks.append((block, directions / lengths @ stiff))
        self._projected = np.pad(self._projected, (0, len(block)))
        self.loads = self.times_b(block)

    def vectors(self, which: slice) -> Floats:
        """The Ritz vectors that belong to some of the `estimates`."""
        blocks = [block for block, _ in self._blocks[:-1]]
        weights = np.split(
            self._ritz[:, which], np.cumsum([len(b) for b in blocks[:-1]], dtype=int)
        )
        return np.asarray(sum(w.T @ block for w, block in zip(weights, blocks, strict=True)))

    def _remove(
        self,
        blocks: list[tuple[Floats, Floats]],
        block: Floats,
        stiff: Floats,
        record: bool = False,
    ) -> None:
        overlaps = [block @ stiff_known.T for _, stiff_known in blocks]
        for overlap, (known, stiff_known) in zip(overlaps, blocks, strict=True):
            block -= overlap @ known
            stiff -= overlap @ stiff_known
        if record and blocks:
            column = np.hstack(overlaps).T
            self._projected[-len(column) :, -len(block) :] = column
