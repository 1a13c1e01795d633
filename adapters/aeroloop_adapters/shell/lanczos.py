"""Block Lanczos iteration for K x = value B x, one solve at a time."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import SolveError

from .factor import Factor

# A solve for eight vectors costs little more than a solve for two.
BLOCK = 4
MOST_VECTORS = 400


class Lanczos:
    """Finds the extreme eigenvalues 1 / (value - shift) of (K - shift B)^-1 B.

    The caller solves (K - shift B) w = `loads` and passes w to `advance`, so that several
    iterations can share each pass over a factorisation. Vectors are rows, orthonormal under K,
    because B may be indefinite. K itself is never needed: its products follow from the loads.

    Attributes:
        estimates: The Ritz values, rising.
        ritz: As columns, their vectors' weights on the vectors so far.
        residuals: How far at most each lies from an eigenvalue.
        loads: Empty once the vectors span all that B acts on, so that the estimates are exact.
    """

    def __init__(
        self, times_b: Callable[[Floats], Floats], loads: Floats, shift: float = 0
    ) -> None:
        self.times_b, self.loads, self.shift = times_b, loads, shift
        self.estimates = self.residuals = np.zeros(0)
        self._blocks: list[tuple[Floats, Floats]] = []
        self._projected = self.ritz = np.zeros((0, 0))

    @property
    def steps(self) -> int:
        return len(self._blocks)

    def top_converged(self, count: int, tolerance: float) -> bool:
        top = self.estimates[-count:]
        return len(top) == count and bool((self.residuals[-count:] < tolerance * top).all())

    def advance(self, solved: Floats) -> None:
        block = np.array(solved, order="C")
        stiff = self.loads + self.shift * self.times_b(block) if self.shift else self.loads
        rounding = 1e-18 * np.vecdot(block, stiff).max()
        # The last two blocks hold all but rounding error; a pass over every block removes that.
        self._remove(self._blocks[-2:], block, stiff, record=True)
        self._remove(self._blocks, block, stiff)
        energies, directions = np.linalg.eigh(block @ stiff.T)
        kept = energies > max(1e-13 * energies[-1], rounding, 0)
        lengths, directions = np.sqrt(energies[kept])[:, None], directions[:, kept].T
        if self._blocks:
            self.estimates, self.ritz = np.linalg.eigh(self._projected, UPLO="U")
            self.residuals = np.linalg.norm(lengths * directions @ self.ritz[-len(block) :], axis=0)
        if len(self._projected) > MOST_VECTORS:
            raise SolveError("the eigenvalues do not converge. Check the thicknesses and loads.")
        block = directions / lengths @ block
        self._blocks.append((block, directions / lengths @ stiff))
        self._projected = np.pad(self._projected, (0, len(block)))
        self.loads = self.times_b(block) if len(block) else block

    def vectors(self, which: Ints) -> Floats:
        """The Ritz vectors that belong to some of the `estimates`."""
        vectors, weights = np.zeros((len(which), self.loads.shape[1])), self.ritz[:, which]
        for block, _ in self._blocks[:-1]:
            own, weights = np.split(weights, [len(block)])
            vectors += own.T @ block
        return vectors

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


# An iteration, and the test that ends it.
Iteration: TypeAlias = tuple[Lanczos, Callable[[Lanczos], bool]]


def iterate(factor: Factor, runs: list[Iteration]) -> None:
    """Advance iterations side by side, each until its test holds."""
    while going := [run for run, finished in runs if len(run.loads) and not finished(run)]:
        solved = factor.solve(np.vstack([run.loads for run in going]))
        for run in going:
            own, solved = np.split(solved, [len(run.loads)])
            run.advance(own)


def random_vectors(count: int, size: int, seed: int = 0) -> Floats:
    return np.random.default_rng(seed).random((count, size)) - 0.5
