"""The order in which the hybrid model learns: linear path, LSTM, CNN; short runs first."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from torch import Tensor

from aeroloop import Curve

from ..settings import HybridSettings
from ..training import Stage
from .dynamics import zeroed
from .free_runs import Network, Recordings
from .soap import Soap

STEPS = 3000
LINEAR_SHARE, LSTM_SHARE, FINISH_SHARE = 0.04, 0.08, 0.33
SHORTEST, LONGEST = 16, 200
RATE, SITE_RATE, DECAY = 3e-3, 3e-2, 0.3
FINISH_RATE, STRETCH = 0.6, 1.5
CHECKS, PATIENCE = 25, 12


@dataclass(frozen=True)
class Curriculum:
    network: Network
    settings: HybridSettings
    seed: int
    checkpoint: Path | None

    def teach(self, known: Recordings, unseen: Recordings) -> dict[str, Curve]:
        """Add one part at a time, so that the validation errors show what each is worth."""
        dynamics, decoder = self.network.dynamics, self.network.decoder
        stages = [("linear path", False, False, LINEAR_SHARE)]
        stages += [("with the LSTM", True, False, LSTM_SHARE)] * self.settings.lstm
        stages += [("with the CNN", self.settings.lstm, True, 0.0)] * self.settings.cnn
        curves, left = {}, 1 - FINISH_SHARE
        for name, dynamics.uses_lstm, decoder.uses_cnn, share in stages:
            if decoder.uses_cnn:
                zeroed(decoder.linear)  # or the CNN would have to undo its smeared shocks
            last = name == stages[-1][0]
            longest = self._longest(known) if last else 2 * SHORTEST
            stage = self._stage(name, left if last else share, known, unseen, (SHORTEST, longest))
            stage.patience = PATIENCE
            curves[name] = self._run(stage, self.seed)
            left -= share
        return curves

    def finish(self, everything: Recordings) -> None:
        """Go on with the validation data included, once it has given its verdict."""
        longest = self._longest(everything)
        stage = self._stage(
            "on all data", FINISH_SHARE, everything, None, (longest // 2, int(STRETCH * longest))
        )
        self._run(stage, self.seed + 1)

    def _run(self, stage: Stage, seed: int) -> Curve:
        # NumPy's products here are tiny, and its idle threads would spin against PyTorch's.
        with threadpool_limits(1, "blas"):
            return stage.run(seed, self.checkpoint)

    def _longest(self, known: Recordings) -> int:
        return int(np.clip(np.diff(known.ends).max() // 6, SHORTEST, LONGEST))

    def _stage(
        self,
        name: str,
        share: float,
        data: Recordings,
        unseen: Recordings | None,
        lengths: tuple[int, int],
    ) -> Stage:
        steps = max(round(share * (self.settings.steps or STEPS)), 1)
        rate = 1.0 if unseen else FINISH_RATE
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
            partial(unseen.error, self.network) if unseen else None,
            steps,
            check_every,
            schedule,
            largest_gradient=1.0,
        )
