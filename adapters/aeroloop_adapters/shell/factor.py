"""A factorised stiffness matrix."""

import numpy as np
import rslab
from scipy import sparse

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import SolveError

SINGULAR = "the stiffness matrix is singular: a part is loose, or far too thin."
# The most that rounding may change the work done by the loads.
STATIC_ERROR = 1e-4
# A solve for this many vectors costs the least for each.
AT_ONCE = 16


def analyse(lower: sparse.csc_array) -> rslab.LdltSymbolic:
    # One thread: designs run side by side, and answers repeat to the last bit.
    rslab.set_threads(1)
    symbolic: rslab.LdltSymbolic = rslab.analyze(lower, path="ldlt", ordering="amf")
    return symbolic


class Factor:
    """Solves for unknowns u = `basis` q, given the `lower` triangle of the matrix for q.

    Attributes:
        negative: How many negative eigenvalues the supported structure has.
    """

    def __init__(
        self,
        lower: sparse.csc_array,
        symbolic: rslab.LdltSymbolic,
        multipliers: int,
        basis: sparse.csr_array | None = None,
    ) -> None:
        try:
            self._factor = symbolic.factor(lower.data)
        except RuntimeError:
            raise SolveError(SINGULAR) from None
        self._lower, self._basis = lower, basis
        self.size: int = (lower if basis is None else basis).shape[0]
        self.negative: int = self._factor.inertia[1] - multipliers

    def solve(self, loads: Floats) -> Floats:
        """Solve for each row of `loads`."""
        solved = np.empty_like(loads)
        for start in range(0, len(loads), AT_ONCE):
            rows = slice(start, start + AT_ONCE)
            solved[rows] = self._expanded(self._factor.solve_many(self._reduced(loads[rows])))
        return solved

    def checked_solve(self, loads: Floats) -> Floats:
        """Rounding can hide a mechanism from the pivots, but not from a step of refinement."""
        lower, forces = self._lower, self._reduced(loads)
        solved = self._factor.solve_many(forces)
        residual = forces - (lower @ solved + lower.T @ solved - lower.diagonal()[:, None] * solved)
        step = self._factor.solve_many(residual)
        error, work = (np.vecdot(motion.T, forces.T) for motion in (step, solved))
        if self.negative or not (np.abs(error) <= STATIC_ERROR * work).all():
            raise SolveError(SINGULAR)
        return self._expanded(solved)

    def _reduced(self, loads: Floats) -> Floats:
        return loads.T if self._basis is None else np.asarray(self._basis.T @ loads.T)

    def _expanded(self, solved: Floats) -> Floats:
        return np.ascontiguousarray((solved if self._basis is None else self._basis @ solved).T)
