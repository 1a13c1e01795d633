"""Particle swarm optimisation, with the constriction of Clerc and Kennedy (2002)."""

import numpy as np

from aeroloop import Problem

from . import SwarmSettings
from .population import chosen, first_population

INERTIA = 0.7298
PULL = 1.49618
TOP_SPEED = 0.3  # of each variable's range, in one step
SCOUT_SHARE = 0.3
RING_SHARE = 0.6  # of the search in which particles follow their neighbours, not the leader


class ParticleSwarm:
    def __init__(self, settings: SwarmSettings) -> None:
        self.settings = settings

    def search(self, problem: Problem, rng: np.random.Generator) -> None:
        space, total = problem.space, problem.remaining
        size = self.settings.particles or int(np.clip(total // 20, 8, 40))
        best = first_population(problem, size, rng)
        position = space.encode(best.x)
        velocity = rng.uniform(-0.1, 0.1, position.shape)
        ring = np.add.outer(np.arange(size), np.arange(-1, 2)) % size
        while problem.remaining:
            rank, memory = np.argsort(best.order()), space.encode(best.x)
            if problem.remaining > (1 - RING_SHARE) * total:
                leaders = memory[ring[np.arange(size), rank[ring].argmin(axis=1)]]
            else:
                leaders = memory[rank.argmin()]
            own, social = PULL * rng.random((2, *position.shape))
            velocity = (
                INERTIA * velocity + own * (memory - position) + social * (leaders - position)
            )
            velocity = np.clip(velocity, -TOP_SPEED, TOP_SPEED)
            position = position + velocity
            # The flight has no feel for a ridge between limits, but the particles' memories lie
            # along it. So the worst particles start again from a good one, along their differences.
            scouts, pairs = rank >= (1 - SCOUT_SHARE) * size, rng.integers(size, size=(2, size))
            steps = rng.uniform(0.3, 0.9, (size, 1)) * np.subtract(*memory[pairs])
            position[scouts] = (leaders + steps)[scouts]
            # A particle stops at a bound, where optima often lie, and then drifts back inside.
            outside = (position < 0) | (position > 1)
            velocity[outside] *= -0.5 * rng.random(outside.sum())
            position = np.clip(position, 0, 1)
            lost = ~np.isfinite(best.violation)
            position[lost] = rng.random((lost.sum(), len(space)))
            results = problem.evaluate(space.decode(position))
            best = chosen(results.beats(best), results, best)
