"""The lowest buckling factors of one load case."""

from functools import partial
from typing import NamedTuple

import numpy as np

from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import SolveError
from aeroloop.data.shell_model import SizedModel

from .factor import Factor
from .lanczos import BLOCK, Iteration, Lanczos, iterate, random_vectors
from .structure import Discretisation, Prestress

ROUGH_RESIDUAL, ROUGH_STEPS = 0.12, 15
# A shift may lie above this many buckling factors, since all of them must then be found.
MOST_BELOW = 12
MOST_SHIFTS = 40
# Shifts lie this close to the lowest factor, as a share of it.
NEAR = 0.002
# A factor that would strain the material by more than this is no buckle.
MOST_STRAIN = 0.1


class Effort(NamedTuple):
    """Find some `modes` to this relative `residual`, but only the lowest beyond `steps`.

    The error of a factor is about the square of its residual, and that of its derivatives is the
    residual over the gap to the next factor.
    """

    modes: int
    residual: float
    steps: int


class Buckling:
    """First iterate `rough` on the factors of K. Then ask for the `lowest`."""

    def __init__(
        self, structure: Discretisation, sized: SizedModel, prestress: Prestress, strain: float
    ) -> None:
        self.structure, self.prestress, self.ceiling = structure, prestress, MOST_STRAIN / strain
        self.times_g = partial(structure.geometric_times, prestress)
        self.factorise = partial(structure.factorise, sized, prestress)

    def rough(self, factor: Factor, alongside: list[Iteration]) -> None:
        """Find an upper bound of the lowest positive factor, and shapes to start from."""
        run = Lanczos(self.times_g, self.times_g(random_vectors(BLOCK, self.structure.size)))

        def finished(run: Lanczos) -> bool:
            return run.steps > ROUGH_STEPS or run.top_converged(1, ROUGH_RESIDUAL)

        iterate(factor, [*alongside, (run, finished)])
        self._bound = 1 / run.estimates.max(initial=1 / self.ceiling)
        self._guesses = run.vectors(np.argsort(-run.estimates)[:BLOCK])

    def lowest(self, effort: Effort) -> tuple[Floats, Floats]:
        """The lowest positive factors, rising, and their shapes. There may be none.

        The negative pivots of K - shift G count the factors between 0 and the shift (Sylvester's
        law). Every one of those is then found, so the lowest cannot be missed.
        """
        low, high, bound, guesses = 0.0, np.inf, self._bound, self._guesses
        shift = min((1 + NEAR) * bound, self.ceiling)
        for attempt in range(MOST_SHIFTS):
            factor = self.factorise(shift)
            if not factor.negative and shift == self.ceiling:
                return np.zeros(0), guesses[:0]
            if factor.negative > MOST_BELOW:
                high = shift
                shift = np.sqrt(low * high) if low else shift / 1.05 ** min(2**attempt, 50)
            else:
                factors, guesses, found = self._near(factor, shift, guesses, effort)
                if found and factors[0] < (1 + NEAR) * shift:
                    return factors[:found], guesses[:found]
                low, bound = shift, factors.min(initial=self.ceiling)
                tries = (1 + NEAR) * bound, (1 - NEAR / 2) * bound, np.sqrt(low * high)
                shift = min(next((s for s in tries if low < s < high), high), self.ceiling)
            # Only one of these factorisations at a time is kept in memory.
            del factor
        raise SolveError("the lowest buckling factor cannot be told from its neighbours.")

    def _near(
        self, factor: Factor, shift: float, guesses: Floats, effort: Effort
    ) -> tuple[Floats, Floats, int]:
        """Estimates of the lowest factors, their shapes, and how many of them have converged."""
        start = random_vectors(max(BLOCK, factor.negative), self.structure.size, seed=1)
        if len(guesses):
            start *= 1e-6 * guesses.std()
            start[: len(guesses)] += guesses[: len(start)]

        def rising(run: Lanczos) -> tuple[Floats, Ints, int]:
            with np.errstate(divide="ignore"):
                factors = shift + 1 / run.estimates
            order = np.argsort(factors)
            order = order[(factors[order] > 0) & (factors[order] < self.ceiling)]
            factors, residuals = factors[order], run.residuals[order]
            estimates = run.estimates[order]
            certain = (estimates + 3 * residuals < -1 / shift).sum() >= factor.negative
            close = residuals < effort.residual * factors * estimates**2
            return factors, order, certain * int(np.append(close, False).argmin())

        def finished(run: Lanczos) -> bool:
            factors, _, found = rising(run)
            if not factor.negative and run.steps > 4 and not any(factors < (1 + NEAR) * shift):
                return True
            return found >= (effort.modes if run.steps < effort.steps else 1)

        run = Lanczos(self.times_g, self.times_g(start), shift)
        iterate(factor, [(run, finished)])
        factors, order, found = rising(run)
        found = min(found, effort.modes)
        return factors, run.vectors(order[: max(found, BLOCK)]), found
