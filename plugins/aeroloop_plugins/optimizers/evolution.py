"""L-SHADE (Tanabe and Fukunaga, 2014): differential evolution that learns its own rates."""

import numpy as np

from aeroloop import Floats, Problem

from . import EvolutionSettings
from .population import chosen, first_population

FEWEST = 4
MEMORY = 6
ELITE_SHARE = 0.11
ARCHIVE_RATE = 2.6


class LShade:
    def __init__(self, settings: EvolutionSettings) -> None:
        self.settings = settings

    def search(self, problem: Problem, rng: np.random.Generator) -> None:
        space, total = problem.space, problem.remaining
        first = self.settings.population or int(np.clip(total // 100, 10, 18 * len(space)))
        parents = first_population(problem, first, rng)
        archive = np.empty((0, len(space)))
        memory, slot = np.tile([0.5, 0.8], (MEMORY, 1)), 0
        while problem.remaining:
            size = round(FEWEST + (first - FEWEST) * problem.remaining / total)
            parents = parents.best(size)
            archive = rng.permutation(archive)[: int(ARCHIVE_RATE * size)]
            unit = space.encode(parents.x)
            rates = _draw_rates(memory, len(parents), rng)
            trial = _offspring(unit, archive, rates, rng)
            lost = ~np.isfinite(parents.violation)
            trial[lost] = rng.random((lost.sum(), len(space)))
            children = problem.evaluate(space.decode(trial))
            won = children.beats(parents)
            if won.any():
                # Lehmer's mean. Gains in violation and in cost do not compare, so none is weighted.
                memory[slot] = (rates[won] ** 2).sum(axis=0) / (rates[won].sum(axis=0) + 1e-12)
                archive, slot = np.vstack([archive, unit[won]]), (slot + 1) % MEMORY
            parents = chosen(parents.beats(children), parents, children)


def _draw_rates(memory: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Draw a scale factor and a crossover rate for each parent."""
    scale, crossover = memory[rng.integers(MEMORY, size=count)].T
    # Cauchy's distribution cut off at zero, by its inverse distribution function.
    angle = rng.uniform(np.arctan(-scale / 0.1), np.pi / 2)
    rates: Floats = np.column_stack([scale + 0.1 * np.tan(angle), rng.normal(crossover, 0.1)])
    return np.clip(rates, 0, 1)


def _offspring(unit: Floats, archive: Floats, rates: Floats, rng: np.random.Generator) -> Floats:
    """Mutate current-to-pbest/1 and cross binomially. `unit` is sorted best first."""
    count, width = unit.shape
    rows = np.arange(count)
    elite = unit[rng.integers(max(round(ELITE_SHARE * count), 2), size=count)]
    other = unit[(rows + rng.integers(1, count, size=count)) % count]
    pool = np.vstack([unit, archive])
    mutant = unit + rates[:, :1] * (
        elite - unit + other - pool[rng.integers(len(pool), size=count)]
    )
    bounded = np.clip(mutant, 0, 1)
    mutant = np.where(mutant == bounded, mutant, (unit + bounded) / 2)
    crossed = rng.random(unit.shape) < rates[:, 1:]
    crossed[rows, rng.integers(width, size=count)] = True
    return np.where(crossed, mutant, unit)
