"""An optimizer."""

import numpy as np

from aeroloop import Problem, Settings


class Shrinking:
    """Samples round the best design so far, ever more closely."""

    def __init__(self, settings: Settings) -> None:
        pass

    def search(self, problem: Problem, rng: np.random.Generator) -> None:
        space = problem.space
        problem.evaluate(space.sample(10, rng))
        for radius in 0.3 * 0.9 ** np.arange(40):
            if not problem.remaining:
                return
            centre = space.encode(problem.history.best().x)
            trials = centre + radius * rng.standard_normal((5, len(space)))
            problem.evaluate(space.decode(trials.clip(0, 1)))
