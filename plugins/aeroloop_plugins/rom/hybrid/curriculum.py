"""How the hybrid model learns: on free runs that grow longer, at a rate that falls."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import Tensor

from aeroloop.plugin.surrogate import Curve

from ..training import Stage
from .free_runs import FreeRuns
from .soap import Soap

RATE, SITE_RATE, DECAY = 3e-3, 3e-2, 0.3
# A quick observer would hide the step's errors in each start, and a strong decay would shrink the
# weak effect of the motion on the buffet's frequency.
OBSERVER_RATE, STEP_DECAY = 1e-3, 0.03
CHECKS, PATIENCE = 12, 7


class Course(NamedTuple):
    """The optimiser steps, the lengths between which free runs grow, and the share of noise."""

    steps: int
    shortest: int
    longest: int
    noise: float = 1


def teach(
    name: str,
    known: FreeRuns,
    unseen: FreeRuns | None,
    course: Course,
    seed: int,
    checkpoint: Path | None,
) -> Curve:
    network, steps = known.network, course.steps
    dynamics, per_site = network.dynamics, network.decoder.per_site
    shared = [p for p in network.decoder.parameters() if all(p is not q for q in per_site)]
    stepping = [*dynamics.gates.parameters(), *dynamics.step_change.parameters()]
    optimizer = Soap(
        [
            {"params": dynamics.observer_change.parameters(), "lr": OBSERVER_RATE, "decay": DECAY},
            {"params": stepping, "lr": RATE, "decay": STEP_DECAY},
            {"params": shared, "lr": RATE, "decay": DECAY},
            {"params": per_site, "lr": SITE_RATE, "rotate": False},
        ]
    )
    longest = np.clip(known.longest // 6, course.shortest, course.longest)

    def loss(step: int, random: np.random.Generator) -> Tensor:
        growth = (longest / course.shortest) ** min(step / steps / 0.7, 1)
        return known.loss(int(course.shortest * growth), course.noise, random)

    stage = Stage(
        name,
        network,
        optimizer,
        loss,
        unseen.error if unseen else None,
        steps,
        check_every=max(steps // CHECKS, min(steps, 20)),
        schedule=lambda done: min((done * steps + 1) / 20, 1, (1 - done) / 0.6 + 0.01),
        patience=PATIENCE,
        largest_gradient=1,
    )
    return stage.run(seed, checkpoint)
