"""Statics, vibration and buckling of one set of thicknesses."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np
import rslab

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import SolveError

from ..fe.solution import Solution
from .assembly import Assembly
from .lanczos import Lanczos

# A solve for eight vectors costs little more than a solve for two.
BLOCK = 4
# The most that rounding may change the work done by the loads.
STATIC_ERROR = 1e-4
# Residuals relative to an eigenvalue. The error of that value is about their square.
FREQUENCY_RESIDUAL = 3e-3
ROUGH_RESIDUAL = 0.12
BUCKLING_RESIDUAL = 3e-4
# A shift may lie above this many buckling factors, since all of them must then be found.
MOST_BELOW = 12
MOST_SHIFTS = 30
SINGULAR = "the stiffness matrix is singular: a part is loose, or far too thin."

# An iteration, and the test that ends it.
Iteration: TypeAlias = tuple[Lanczos, Callable[[Lanczos], bool]]


class Analysis:
    """Solves any number of designs on one mesh. No answer depends on an earlier one."""

    def __init__(self, assembly: Assembly) -> None:
        self.assembly = assembly
        # One thread: designs run side by side, and answers repeat to the last bit.
        rslab.set_threads(1)
        pattern = assembly.pattern.lower(np.ones(len(assembly.pattern.indices)))
        self._symbolic = rslab.analyze(pattern, path="ldlt", ordering="amf")

    def solve(
        self, thickness: Floats, density: Floats, forces: Floats, modes: int, buckling: bool = True
    ) -> Solution:
        """Solve each case of `forces` (cases, N, 3), and find the lowest `modes`, of unit mass."""
        stiffness = self.assembly.stiffness(thickness)
        found, guesses = Solution(), []
        factor, negative = self._factorise(stiffness)
        if negative:
            raise SolveError(SINGULAR)
        masses = self.assembly.masses(thickness, density)
        vibration = Lanczos(lambda vectors: vectors * masses, self._random(BLOCK))
        alongside = [(vibration, _top_converged(modes, FREQUENCY_RESIDUAL))] if modes else []
        for case in forces:
            solved = self._static(factor, stiffness, case)
            found.displacements.append(self._shape(solved))
            found.stresses.append(self.assembly.stresses(solved, thickness))
            if buckling:
                prestress = self.assembly.prestress(found.stresses[-1], thickness)
                guesses.append((prestress, *self._rough_buckles(factor, prestress, alongside)))
        _iterate(factor, alongside)
        if modes:
            found.frequencies, found.modes = self._modes(vibration, modes)
        # Only one factorisation at a time is kept in memory.
        del factor, vibration, alongside
        for guess in guesses:
            load_factor, buckle = self._lowest_buckle(stiffness, *guess)
            found.load_factors.append(load_factor)
            found.buckles.append(self._shape(buckle))
        return found

    def _static(self, factor: rslab.Ldlt, stiffness: Floats, forces: Floats) -> Floats:
        """Rounding can hide a mechanism from the pivots, but not from a step of refinement."""
        loads, lower = self.assembly.loads(forces), self.assembly.pattern.lower(stiffness)
        solved = factor.solve(loads)
        residual = loads - (lower @ solved + lower.T @ solved - lower.diagonal() * solved)
        if not abs(factor.solve(residual) @ loads) <= STATIC_ERROR * (solved @ loads):
            raise SolveError(SINGULAR)
        return solved

    def _modes(self, vibration: Lanczos, count: int) -> tuple[Floats, Floats]:
        omega = np.sqrt(1 / vibration.estimates[-count:])[::-1]
        shapes = vibration.vectors(slice(-count, None))[::-1] * omega[:, None]
        return omega / (2 * np.pi), np.stack([self._shape(shape) for shape in shapes])

    def _rough_buckles(
        self, factor: rslab.Ldlt, prestress: Floats, alongside: list[Iteration]
    ) -> tuple[float, Floats]:
        """An upper bound of the lowest positive buckling factor, and shapes to start from."""
        rough = Lanczos(partial(self.assembly.geometric_times, prestress), self._random(BLOCK))
        _iterate(factor, [*alongside, (rough, _top_converged(1, ROUGH_RESIDUAL))])
        return 1 / rough.estimates[-1], rough.vectors(slice(-BLOCK, None))

    def _lowest_buckle(
        self, stiffness: Floats, prestress: Floats, bound: float, guesses: Floats
    ) -> tuple[float, Floats]:
        """The lowest positive buckling factor and its shape, given an upper bound.

        The negative pivots of K - shift G count the factors between 0 and the shift (Sylvester's
        law). Every one of those is then found, so the lowest cannot be missed.
        """
        factor, shift, count = self._bracket(stiffness, prestress, 1.002 * bound)
        start = guesses[-count:]
        noise = self._random(len(start), seed=1)
        lanczos = Lanczos(
            partial(self.assembly.geometric_times, prestress),
            start + 1e-6 * start.std() * noise,
            shift,
        )

        def all_found(run: Lanczos) -> bool:
            below, residuals = run.estimates[:count], run.residuals[:count]
            return bool(
                len(below) == count
                and (below + 3 * residuals < -1 / shift).all()
                and residuals[-1] < BUCKLING_RESIDUAL * (shift * below[-1] + 1) * below[-1]
            )

        _iterate(factor, [(lanczos, all_found)])
        lowest = slice(count - 1, count)
        return float(shift + 1 / lanczos.estimates[count - 1]), lanczos.vectors(lowest)[0]

    def _bracket(
        self, stiffness: Floats, prestress: Floats, shift: float
    ) -> tuple[rslab.Ldlt, float, int]:
        """Factorise at a shift that has some buckling factors below it, but not too many."""
        low, high = 0.0, np.inf
        for attempt in range(MOST_SHIFTS):
            factor, count = self._factorise(stiffness + self.assembly.geometric(-shift * prestress))
            if 0 < count <= MOST_BELOW:
                return factor, shift, count
            del factor
            low, high = (low, shift) if count else (shift, high)
            step = 1.1 ** (attempt + 1)
            shift = float(np.clip(np.sqrt(low * high) if low else 0, shift / step, shift * step))
        raise SolveError("the lowest buckling factor cannot be told from its neighbours.")

    def _factorise(self, values: Floats) -> tuple[rslab.Ldlt, int]:
        """The factors, and how many negative eigenvalues the supported structure has."""
        try:
            factor = self._symbolic.factor(values)
        except RuntimeError:
            raise SolveError(SINGULAR) from None
        return factor, factor.inertia[1] - self.assembly.multipliers

    def _random(self, count: int, seed: int = 0) -> Floats:
        return np.random.default_rng(seed).random((count, self.assembly.pattern.size)) - 0.5

    def _shape(self, solved: Floats) -> Floats:
        return self.assembly.unpack(solved)[:, :3]


def _top_converged(count: int, tolerance: float) -> Callable[[Lanczos], bool]:
    def converged(run: Lanczos) -> bool:
        top = run.estimates[-count:]
        return len(top) == count and bool((run.residuals[-count:] < tolerance * top).all())

    return converged


def _iterate(factor: rslab.Ldlt, runs: list[Iteration]) -> None:
    """Advance iterations side by side, each until its test holds."""
    while going := [run for run, finished in runs if not finished(run)]:
        solved = factor.solve_many(np.vstack([run.loads for run in going]).T).T
        for run in going:
            own, solved = np.split(solved, [len(run.loads)])
            run.advance(own)
