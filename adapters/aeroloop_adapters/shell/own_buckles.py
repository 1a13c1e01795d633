"""For each variable, the buckles that first stop it from becoming thinner.

The lowest modes of a whole structure crowd into a few panels, and say nothing of the others.
Thinning variable j by dx keeps K - shift G positive definite until dx dK/dx_j matches it in some
shape. That shape is the top eigenvector of (K - shift G)^-1 dK/dx_j. The second matrix is local,
so the iterations of all variables store little, and they share each pass over one factorisation.
"""

import numpy as np

from aeroloop.base.arrays import Floats, Ints

from .buckling import Buckling
from .factor import AT_ONCE, Factor
from .lanczos import Lanczos, random_vectors
from .rates import Local

# A share of the lowest factor. Nearer 1, that mode leaks into every variable's own.
SHIFT = 0.9
STEPS, KEPT = 8, 2


def own_buckles(case: Buckling, rates: list[Local], lowest: float) -> tuple[Floats, Floats, Ints]:
    """Return the Rayleigh quotients of some shapes, the shapes, and the variable of each.

    A quotient is never below the lowest buckling factor, whatever the design.
    """
    structure, shift = case.structure, SHIFT * lowest
    factor = case.below(shift)
    pushes = random_vectors(1, structure.size)
    pushes *= np.flatnonzero(structure.assembly.pattern.active) % 6 < 3
    runs = {
        variable: Lanczos(rate.times, pushes[:, rate.unknowns])
        for variable, rate in enumerate(rates)
        if len(rate.unknowns)
    }
    for _ in range(STEPS):
        going = [variable for variable, run in runs.items() if len(run.loads)]
        for start in range(0, len(going), AT_ONCE):
            some = going[start : start + AT_ONCE]
            solved, _ = _solve(factor, [(rates[j], runs[j].loads[0]) for j in some], pushes.size)
            for variable, vector in zip(some, solved, strict=True):
                runs[variable].advance(vector[None, rates[variable].unknowns])
    tops = [
        (variable, load)
        for variable, run in runs.items()
        for load in run.times_b(run.vectors(np.argsort(-np.abs(run.estimates))[:KEPT]))
    ]
    factors, shapes, owners = [np.zeros(0)], [pushes[:0]], [np.zeros(0, int)]
    for start in range(0, len(tops), AT_ONCE):
        batch = tops[start : start + AT_ONCE]
        solved, energies = _solve(factor, [(rates[j], load) for j, load in batch], pushes.size)
        work = np.vecdot(solved, case.times_g(solved))
        buckles = work * (case.ceiling - shift) > energies
        factors.append(shift + energies[buckles] / work[buckles])
        shapes.append(solved[buckles])
        owners.append(np.array([variable for variable, _ in batch])[buckles])
    return np.concatenate(factors).clip(lowest), np.vstack(shapes), np.concatenate(owners)


def _solve(factor: Factor, local: list[tuple[Local, Floats]], size: int) -> tuple[Floats, Floats]:
    """The whole shapes that some local loads cause, and the work that those do."""
    loads = np.zeros((len(local), size))
    for load, (rate, values) in zip(loads, local, strict=True):
        load[rate.unknowns] = values
    solved = factor.solve(loads)
    return solved, np.vecdot(solved, loads)
