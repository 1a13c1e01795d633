"""How the hybrid model learns: on free runs that grow longer, and at last on all the data."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from torch import Tensor

from aeroloop import Curve

from ..training import Stage
from .free_runs import Network, Recordings, scarcity
from .soap import Soap

STEPS = 3000
SHORTEST, LONGEST = 16, 200
RATE, SITE_RATE, DECAY = 3e-3, 3e-2, 0.2
FINISH_SHARE, FINISH_RATE = 1 / 3, 0.6
CHECKS, PATIENCE = 25, 12


@dataclass(frozen=True)
class Curriculum:
    network: Network
    steps: int | None
    seed: int
    checkpoint: Path | None

    def teach(self, known: Recordings, unseen: Recordings) -> Curve:
        stage = self._stage("free runs", known, 1 - FINISH_SHARE, 1.0, (SHORTEST, _longest(known)))
        stage.validate, stage.patience = partial(unseen.error, self.network), PATIENCE
        return _run(stage, self.seed, self.checkpoint)

    def finish(self, everything: Recordings) -> None:
        """Go on with the validation data included, once it has given its verdict."""
        lengths = _longest(everything) // 2, _longest(everything) * 3 // 2
        stage = self._stage("on all data", everything, FINISH_SHARE, FINISH_RATE, lengths)
        _run(stage, self.seed + 1, self.checkpoint)

    def _stage(
        self, name: str, data: Recordings, share: float, rate: float, lengths: tuple[int, int]
    ) -> Stage:
        steps = max(round(share * (self.steps or STEPS / scarcity(data.ends[-1]))), 1)
        per_site = self.network.decoder.per_site
        shared = [p for p in self.network.parameters() if all(p is not q for q in per_site)]
        optimizer = Soap(
            [
                {"params": shared, "lr": rate * RATE, "decay": DECAY},
                {"params": per_site, "lr": rate * SITE_RATE, "rotate": False},
            ]
        )

        def loss(step: int, random: np.random.Generator) -> Tensor:
            growth = (lengths[1] / lengths[0]) ** min(step / steps / 0.7, 1)
            return data.loss(self.network, int(lengths[0] * growth), random)

        def schedule(done: float) -> float:
            return min((done * steps + 1) / 20, 1, (1 - done) / 0.6 + 0.01)

        check_every = max(steps // CHECKS, min(steps, 20))
        return Stage(
            name,
            self.network,
            optimizer,
            loss,
            None,
            steps,
            check_every,
            schedule,
            largest_gradient=1,
        )


def _longest(data: Recordings) -> int:
    return int(np.clip(np.diff(data.ends).max() // 6, SHORTEST, LONGEST))


def _run(stage: Stage, seed: int, checkpoint: Path | None) -> Curve:
    # NumPy's products here are tiny, and its idle threads would spin against PyTorch's.
    with threadpool_limits(1, "blas"):
        return stage.run(seed, checkpoint)
