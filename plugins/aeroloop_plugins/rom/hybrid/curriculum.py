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
CHECKS, PATIENCE = 12, 7


class Course(NamedTuple):
    """The optimiser steps, the lengths between which free runs grow, and whether to add noise."""

    steps: int
    shortest: int
    longest: int
    noisy: bool = True


def teach(
    name: str,
    known: FreeRuns,
    unseen: FreeRuns | None,
    course: Course,
    seed: int,
    checkpoint: Path | None,
) -> Curve:
    network, steps = known.network, course.steps
    per_site = network.decoder.per_site
    shared = [p for p in network.parameters() if all(p is not q for q in per_site)]
    optimizer = Soap(
        [
            {"params": shared, "lr": RATE, "decay": DECAY},
            {"params": per_site, "lr": SITE_RATE, "rotate": False},
        ]
    )
    longest = np.clip(known.longest // 6, course.shortest, course.longest)

    def loss(step: int, random: np.random.Generator) -> Tensor:
        growth = (longest / course.shortest) ** min(step / steps / 0.7, 1)
        return known.loss(int(course.shortest * growth), course.noisy, random)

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
