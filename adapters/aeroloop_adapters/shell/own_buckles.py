"""Two buckles for each variable, since the lowest modes crowd into a few panels and hide the rest.

The first is the buckle of the variable's own parts: the top eigenvector of K⁻¹ G_j, where G_j
holds only their prestress. It warns of a part that is still far from the lowest factor.

The second is the shape that first stops the variable from becoming thinner, whoever buckles.
Thinning by dx keeps K - shift G positive definite until dx dK/dx_j matches it in some shape, which
is the top eigenvector of (K - shift G)⁻¹ dK/dx_j. It is sharp where many parts are critical.

Each shape is scored by its Rayleigh quotient in the whole structure. At any design, that is never
below the lowest factor. G_j and dK/dx_j are local, so the iterations cost little but their solves.
"""

import numpy as np

from aeroloop.base.arrays import Floats, Ints

from .buckling import Buckling
from .factor import AT_ONCE, Factor
from .lanczos import Lanczos, random_vectors
from .rates import Local, Rates

# As a share of the lowest factor.
SHIFT = 0.97
# Steps of both iterations. With few variables, each has many panels to tell apart.
FEW_VARIABLES, STEPS_FOR_FEW, STEPS_FOR_MANY = 2 * AT_ONCE, (10, 7), (6, 4)


def own_buckles(
    case: Buckling, rates: Rates, stiff: Factor, lowest: float
) -> tuple[Floats, Floats, Ints]:
    """Return the quotients, their shapes, and the variable of each. `stiff` factorises K."""
    shift, size = SHIFT * lowest, case.structure.size
    softened, prestresses = case.factorise(shift), rates.geometric(case.prestress)
    push = random_vectors(1, size)[0]
    push *= np.flatnonzero(case.structure.assembly.pattern.active) % 6 < 3
    sizing = np.flatnonzero([len(rate.unknowns) for rate in rates.stiffness])
    steps = STEPS_FOR_FEW if len(sizing) <= FEW_VARIABLES else STEPS_FOR_MANY
    factors, shapes, owners = [np.zeros(0)], [np.zeros((0, size))], [sizing[:0]]
    for start in range(0, len(sizing), AT_ONCE):
        some = sizing[start : start + AT_ONCE]
        # Take the better of two: one part's prestress alone may bend the whole as a column.
        matrices = [prestresses[j] for j in some]
        pairs, energies = _tops(stiff, matrices, [push[m.unknowns] for m in matrices], steps[0], 2)
        quotients = _quotients(case, pairs, energies)
        better = np.arange(len(some)), quotients.argmin(axis=1)
        own, matrices = pairs[better], [rates.stiffness[j] for j in some]
        starts = [
            m.times(shape[m.unknowns]) if shape.any() else push[m.unknowns]
            for m, shape in zip(matrices, own, strict=True)
        ]
        limiting, energies = _tops(softened, matrices, starts, steps[1], 1)
        found = np.append(quotients[better], shift + _quotients(case, limiting, energies))
        buckles = found < case.ceiling
        factors.append(found[buckles].clip(lowest))
        shapes.append(np.vstack([own, limiting[:, 0]])[buckles])
        owners.append(np.tile(some, 2)[buckles])
    return np.concatenate(factors), np.vstack(shapes), np.concatenate(owners)


def _tops(
    factor: Factor, matrices: list[Local], starts: list[Floats], steps: int, count: int
) -> tuple[Floats, Floats]:
    """The top shapes (matrices, count, unknowns) of each matrix, and their energies in `factor`.

    Each iteration sees only its own unknowns. The whole shapes are sums of the solves.
    """
    runs = [Lanczos(m.times, load[None]) for m, load in zip(matrices, starts, strict=True)]
    solves = []
    for _ in range(steps):
        loads = np.zeros((len(runs), factor.size))
        for load, matrix, run in zip(loads, matrices, runs, strict=True):
            load[matrix.unknowns] = run.loads.sum(axis=0)
        solves.append(factor.solve(loads))
        for solved, matrix, run in zip(solves[-1], matrices, runs, strict=True):
            if len(run.loads):
                run.advance(solved[None, matrix.unknowns])
    shapes, energies = np.zeros((len(runs), count, factor.size)), np.zeros((len(runs), count))
    for row, (matrix, run) in enumerate(zip(matrices, runs, strict=True)):
        for rank, top in enumerate(np.argsort(-run.estimates)[:count]):
            for weight, solved in zip(run.ritz[:, top], solves[1:], strict=False):
                shapes[row, rank] += weight * solved[row]
            load = matrix.times(run.vectors(np.array([top])))[0]
            energies[row, rank] = load @ shapes[row, rank, matrix.unknowns]
    return shapes, energies


def _quotients(case: Buckling, shapes: Floats, energies: Floats) -> Floats:
    """Infinite for a shape on which the prestress does no work."""
    flat = shapes.reshape(energies.size, -1)
    work = np.vecdot(flat, case.times_g(flat)).reshape(energies.shape)
    return np.asarray(np.divide(energies, work, np.full_like(work, np.inf), where=work > 0))
