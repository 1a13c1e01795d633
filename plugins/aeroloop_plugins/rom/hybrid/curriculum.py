"""How the hybrid model learns: on free runs that grow longer, at a rate that falls."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits
from torch import Tensor

from aeroloop.plugin.surrogate import Curve

from ..training import Stage
from .free_runs import Network, Recordings
from .soap import Soap

SHORTEST = 16
RATE, SITE_RATE, DECAY = 3e-3, 3e-2, 0.3
CHECKS, PATIENCE = 25, 12


class Course(NamedTuple):
    """The optimiser steps, the length to which the free runs grow, and whether to add noise."""

    steps: int
    longest: int
    noisy: bool = True


def teach(
    network: Network,
    known: Recordings,
    unseen: Recordings | None,
    course: Course,
    seed: int,
    checkpoint: Path | None,
) -> Curve:
    per_site = network.decoder.per_site
    shared = [p for p in network.parameters() if all(p is not q for q in per_site)]
    optimizer = Soap(
        [
            {"params": shared, "lr": RATE, "decay": DECAY},
            {"params": per_site, "lr": SITE_RATE, "rotate": False},
        ]
    )
    steps = course.steps
    longest = np.clip(np.diff(known.ends).max() // 6, SHORTEST, course.longest)

    def loss(step: int, random: np.random.Generator) -> Tensor:
        growth = (longest / SHORTEST) ** min(step / steps / 0.7, 1)
        return known.loss(network, int(SHORTEST * growth), course.noisy, random)

    stage = Stage(
        "with a part held out" if unseen else "on all data",
        network,
        optimizer,
        loss,
        partial(unseen.error, network) if unseen else None,
        steps,
        check_every=max(steps // CHECKS, min(steps, 20)),
        schedule=lambda done: min((done * steps + 1) / 20, 1, (1 - done) / 0.6 + 0.01),
        patience=PATIENCE,
        largest_gradient=1,
    )
    # NumPy's products here are tiny, and its idle threads would spin against PyTorch's.
    with threadpool_limits(1, "blas"):
        return stage.run(seed, checkpoint)
