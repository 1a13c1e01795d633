"""Removes the unknowns that follow others, and those that have no stiffness."""

from collections import defaultdict

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Bools, Floats, Ints

# Shares of the largest term of an equation, and of the largest stiffness of a node.
CANCELLED = 1e-11
LIMP = 1e-8
# The share of a case's load that may act where nothing is stiff, as rounding makes it do.
LOST_LOAD = 1e-4


def independent(equations: sparse.csr_array, followers: Bools) -> tuple[sparse.csr_array, Ints]:
    """Solve `equations` @ u = 0 by Gaussian elimination, which allows chains and repeats.

    Returns:
        T, with u = T q for any q, and the unknowns that q keeps. `followers` go first.
    """
    size = equations.shape[1]
    # A pivot that few equations share makes little fill.
    merit = np.where(followers, 1e6, 1) / np.bincount(equations.indices, minlength=size).clip(1)
    rules: dict[int, dict[int, float]] = {}
    users: dict[int, set[int]] = defaultdict(set)
    for start, stop in zip(equations.indptr[:-1], equations.indptr[1:], strict=True):
        unknowns, factors = equations.indices[start:stop], equations.data[start:stop]
        terms = _substituted(dict(zip(unknowns.tolist(), factors.tolist(), strict=True)), rules)
        if not terms:
            continue
        pivot = max(terms, key=lambda unknown: abs(terms[unknown]) * merit[unknown])
        scale = -terms.pop(pivot)
        rules[pivot] = {unknown: factor / scale for unknown, factor in terms.items()}
        for follower in (pivot, *users.pop(pivot, ())):
            rules[follower] = _substituted(rules[follower], rules)
            for unknown in rules[follower]:
                users[unknown].add(follower)
    kept = np.setdiff1d(np.arange(size), list(rules))
    listed = [(row, *term) for row, rule in rules.items() for term in rule.items()]
    rows, columns, factors = np.reshape(listed, (-1, 3)).T
    following = sparse.csr_array((factors, (rows.astype(int), columns.astype(int))), (size, size))
    return sparse.csr_array((following + sparse.eye_array(size, format="csr"))[:, kept]), kept


def stiff_directions(stiffness: sparse.csr_array, places: Ints, sound: Bools) -> sparse.csr_array:
    """Orthonormal columns that span the directions in which each node is stiff.

    Args:
        places: Each unknown's 6 n + k.
        sound: (N,) the nodes that need no test.
    """
    triple, slot = np.divmod(places, 3)
    entries = stiffness.tocoo()
    own = triple[entries.row] == triple[entries.col]
    row, column = entries.row[own], entries.col[own]
    blocks = np.zeros((2 * len(sound), 3, 3))
    blocks[triple[row], slot[row], slot[column]] = entries.data[own]
    blocks[sound.repeat(2)] = 0
    blocks[triple, slot, slot] += sound[triple // 2]
    values, directions = np.linalg.eigh(blocks)
    stiff = values > LIMP * values[:, 2:].clip(0)
    factors: Floats = directions[triple, slot] * stiff[triple]
    rows, which = np.nonzero(factors)
    numbers = stiff.cumsum().reshape(-1, 3) - 1
    shape = len(places), int(stiff.sum())
    return sparse.csr_array((factors[rows, which], (rows, numbers[triple[rows], which])), shape)


def _substituted(terms: dict[int, float], rules: dict[int, dict[int, float]]) -> dict[int, float]:
    total: dict[int, float] = defaultdict(float)
    largest = 0.0
    for unknown, factor in terms.items():
        for leader, share in rules.get(unknown, {unknown: 1.0}).items():
            total[leader] += factor * share
            largest = max(largest, abs(factor * share))
    return {unknown: sum_ for unknown, sum_ in total.items() if abs(sum_) > CANCELLED * largest}
