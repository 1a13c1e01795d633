"""`pod_linear`: DMD with control on delayed POD coordinates (Proctor, Brunton and Kutz 2016)."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Self

import numpy as np

from aeroloop import Floats, Run, Tree

from .pod import Pod, PodSnapshots
from .regression import ridge, scale_of, windows
from .settings import LinearSettings

RANKS = (8, 16, 32, 64)
DELAYS = (2, 4, 8)
PENALTIES = (1e-7, 1e-5, 1e-3)


@dataclass(frozen=True)
class LinearStep:
    """z[k+1] = [z[k-d+1..k], q[k-d+1..k+1], 1] @ weights."""

    weights: Floats
    delays: int

    @classmethod
    def fit(cls, histories: Sequence[tuple[Floats, Floats]], delays: int, penalty: float) -> Self:
        inputs = np.vstack(
            [np.hstack([windows(z[:-1], delays), _drive(q, delays)]) for z, q in histories]
        )
        return cls(ridge(inputs, np.vstack([z[delays:] for z, _ in histories]), penalty), delays)

    def run(self, start: Floats, q: Floats) -> Floats:
        """Run free from `start` (rows, rank) under `q` (cases, steps, modes)."""
        rank, skip = self.weights.shape[1], len(start) - self.delays
        feedback, forcing = np.split(self.weights, [self.delays * rank])
        z = np.empty((len(q), q.shape[1] - skip, rank))
        z[:, : self.delays] = start[skip:, :rank]
        z[:, self.delays :] = [_drive(motion[skip:], self.delays) @ forcing for motion in q]
        with np.errstate(over="ignore", invalid="ignore"):
            for k in range(self.delays, z.shape[1]):
                z[:, k] += z[:, k - self.delays : k].reshape(len(q), -1) @ feedback
        bounded: Floats = np.clip(np.nan_to_num(z[:, self.delays :], nan=1e9), -1e9, 1e9)
        return bounded


def _drive(q: Floats, delays: int) -> Floats:
    return np.pad(windows(q, delays + 1), ((0, 0), (0, 1)), constant_values=1)


class PodLinear:
    """Rank, delays and ridge penalty are chosen by free runs on the validation data."""

    def __init__(self, settings: LinearSettings) -> None:
        self.settings = settings
        self.warm_start = settings.delays or max(DELAYS)

    def fit(
        self,
        training: Sequence[Run],
        validation: Sequence[Run],
        *,
        seed: int = 0,
        checkpoint: Path | None = None,
    ) -> None:
        ranks = [self.settings.rank] if self.settings.rank else RANKS
        delays = [self.settings.delays] if self.settings.delays else DELAYS
        self.pod = Pod.of(training, max(ranks))
        self.q_scale = scale_of(np.vstack([run.q for run in training]))
        known, unseen = (
            [(self.pod.history(run) / self.pod.spread[0], run.q / self.q_scale) for run in runs]
            for runs in (training, validation)
        )

        def miss(step: LinearStep) -> float:
            total = 0.0
            for z, q in unseen:
                gap = z[self.warm_start :].astype(float)
                gap[:, : step.weights.shape[1]] -= step.run(z[: self.warm_start], q[None])[0]
                total += float(np.sum(gap**2))
            return total

        candidates = (
            LinearStep.fit([(z[:, :rank], q) for z, q in known], delay, penalty)
            for rank, delay, penalty in product(ranks, delays, PENALTIES)
        )
        self.step = min(candidates, key=miss)

    def predict(self, cp: Floats, q: Floats) -> list[PodSnapshots]:
        scale = self.pod.spread[0]
        cases = self.step.run(self.pod.coordinates(cp) / scale, q / self.q_scale)
        return [PodSnapshots(self.pod, z * scale) for z in cases]

    def state(self) -> Tree:
        return {"pod": asdict(self.pod), "q_scale": self.q_scale, "step": asdict(self.step)}

    def restore(self, state: Tree) -> None:
        self.pod, self.q_scale = Pod(**state["pod"]), state["q_scale"]
        self.step = LinearStep(**state["step"])
