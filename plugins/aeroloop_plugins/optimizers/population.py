"""What the population methods share."""

import numpy as np

from aeroloop import Problem
from aeroloop.base.arrays import Bools
from aeroloop.design.goal import Results


def first_population(problem: Problem, size: int, rng: np.random.Generator) -> Results:
    """Take the best known designs, the suggested starts, and a Latin hypercube for the rest."""
    space, known = problem.space, problem.known
    known = known[known.ok & space.allows(known.x)].best(size - 1)
    x = np.vstack([problem.starts, space.sample(size, rng), space.sample_box(size, rng)])
    return Results.join(known, problem.evaluate(x[: size - len(known)]))


def chosen(take_first: Bools, first: Results, second: Results) -> Results:
    """Pick, row by row, from one set of results or the other."""
    rows = np.arange(len(first))
    return Results.join(first, second)[np.where(take_first, rows, rows + len(first))]
