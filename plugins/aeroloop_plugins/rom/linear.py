"""`pod_linear`: DMD with control on delayed POD coordinates (Proctor, Brunton and Kutz 2016)."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from threadpoolctl import threadpool_limits

from aeroloop.base.arrays import Floats, Tree
from aeroloop.data.run import Run
from aeroloop.plugin.flow import Advance

from .conditions import ConditionBasis
from .pod import Pod, PodSnapshots
from .regression import ridge_path, scale_of, span_of, windows
from .settings import LinearSettings
from .time_scales import LONGEST_START, stride_of

RANKS = (8, 16, 32, 64)
DELAYS = (2, 4, 8, 16)
PENALTIES = (1e-1, 1e-3, 1e-5, 1e-7, 1e-9, 1e-11, 1e-13)
# Under a smooth motion many steps fit equally well. With the motion scaled up, the penalty picks
# the one of least feedback, whose spare poles are stable (Kumaresan and Tufts 1982).
MOTION_SIZE = 30
USUAL_START = 8
MOST_UNKNOWNS = 600
# How many times more accurate a model must be to be chosen with a tenth of the penalty, or though
# it grows without bound. Held-out data test neither other motions nor longer runs.
PRICE_OF_GAIN, PRICE_OF_GROWTH = 1.02, 10


class History(NamedTuple):
    """A run's POD coordinates and scaled amplitudes, and the basis functions at its condition."""

    z: Floats
    q: Floats
    basis: Floats


@dataclass(frozen=True)
class LinearStep:
    """z[k] = [z[k-ds], ..., z[k-s], q[k-ds], ..., q[k], 1] @ weights, for d delays of stride s.

    The weights of a model that spans conditions have a first axis, of basis functions.
    """

    weights: Floats
    delays: int
    stride: int = 1

    @classmethod
    def fits(
        cls,
        known: Sequence[History],
        rank: int,
        delays: int,
        stride: int,
        penalties: Sequence[float],
    ) -> Iterator[Self]:
        """One for each penalty."""
        inputs, targets = [], []
        for z, q, basis in known:
            past = windows(z[:-stride, :rank], delays, stride, every=stride)
            inputs.append(np.kron(basis, np.hstack([past, _drive(q, delays, stride, stride)])))
            targets.append(z[delays * stride :: stride, :rank])
        for weights in ridge_path(np.vstack(inputs), np.vstack(targets), penalties):
            yield cls(weights.reshape(len(basis), -1, rank), delays, stride)

    @property
    def reach(self) -> int:
        return self.delays * self.stride

    @property
    def grows(self) -> bool:
        rank = self.weights.shape[1]
        companion = np.eye(self.delays * rank, k=-rank)
        companion[:, -rank:] = self.weights[: self.delays * rank]
        return bool(abs(np.linalg.eigvals(companion)).max() > 1 + 1e-6)

    def at(self, basis: Floats) -> Self:
        return replace(self, weights=np.tensordot(basis, self.weights, 1))

    def run(self, start: Floats, q: Floats) -> Floats:
        """Run free from `start` (rows, rank) under `q` (cases, steps, modes)."""
        rank, skip = self.weights.shape[1], len(start) - self.reach
        feedback, forcing = np.split(self.weights, [self.delays * rank])
        z = np.empty((len(q), q.shape[1] - skip, rank))
        z[:, : self.reach] = start[skip:, :rank]
        z[:, self.reach :] = [_drive(case[skip:], self.delays, self.stride) @ forcing for case in q]
        with np.errstate(over="ignore", invalid="ignore"):
            for k in range(self.reach, z.shape[1]):
                z[:, k] += z[:, k - self.reach : k : self.stride].reshape(len(q), -1) @ feedback
        bounded: Floats = np.clip(np.nan_to_num(z[:, self.reach :], nan=1e9), -1e9, 1e9)
        return bounded

    def error(self, unseen: Sequence[History]) -> float:
        """The RMS length of the error of free runs."""
        squares = []
        for z, q, basis in unseen:
            gap = z[LONGEST_START:].copy()
            gap[:, : self.weights.shape[-1]] -= self.at(basis).run(z[:LONGEST_START], q[None])[0]
            squares.append(np.sum(gap**2, axis=1))
        return float(np.sqrt(np.hstack(squares).mean()))


def _drive(q: Floats, delays: int, stride: int, every: int = 1) -> Floats:
    return np.pad(windows(q, delays + 1, stride, every), ((0, 0), (0, 1)), constant_values=1)


class PodLinear:
    """Rank, delays, stride and ridge penalty are chosen by free runs on the validation data."""

    def __init__(self, settings: LinearSettings) -> None:
        self.settings = settings
        self.warm_start = settings.delays or USUAL_START
        self.basis: ConditionBasis | None = None

    def fit(
        self,
        training: Sequence[Run],
        validation: Sequence[Run],
        *,
        seed: int = 0,
        checkpoint: Path | None = None,
    ) -> None:
        self.fit_conditions(training, validation, np.zeros((len(training) + len(validation), 0)))

    def fit_conditions(
        self,
        training: Sequence[Run],
        validation: Sequence[Run],
        conditions: Floats,
        *,
        seed: int = 0,
        checkpoint: Path | None = None,
    ) -> None:
        with threadpool_limits(1):
            pod = Pod.of(training, self.settings.rank or max(RANKS))
            runs = [(pod.history(run), run.q) for run in (*training, *validation)]
            self.fit_coordinates(pod, runs, conditions, len(training))

    def fit_coordinates(
        self, pod: Pod, runs: Sequence[tuple[Floats, Floats]], conditions: Floats, count: int
    ) -> None:
        """Fit to the first `count` runs' coordinates and amplitudes, and choose by the others."""
        self.pod, self.basis = pod, ConditionBasis.of(conditions[:count])
        motion = np.vstack([q for _, q in runs[:count]])
        self.q_scale, self._span = scale_of(motion) / MOTION_SIZE, span_of(motion)
        self._bases, self._probes = self.basis(conditions), self.basis(self.basis.probes)
        means = np.array([z.mean(axis=0, dtype=float) for z, _ in runs[:count]])
        self.means = np.linalg.lstsq(self._bases[:count], means)[0] * bool(conditions.size)
        if not conditions.size:
            self.basis = None
        histories = self._histories(runs)
        self._adopt(self._choose(histories[:count], histories[count:]))

    def refine(self, runs: Sequence[Run], *, seed: int = 0, checkpoint: Path | None = None) -> None:
        """Fit the chosen model to the whole runs, unless that would make it grow."""
        with threadpool_limits(1):
            histories = self._histories([(self.pod.history(run), run.q) for run in runs])
            size = self.step.weights.shape[-1], self.step.delays, self.step.stride
            (step,) = LinearStep.fits(histories, *size, [self._penalty])
            if self._is_bounded(step):
                self._adopt(step)

    def at(self, condition: Floats) -> "PodLinear":
        if self.basis is None:
            return self
        model, basis = PodLinear(self.settings), self.basis(condition)
        model.pod = replace(self.pod, mean=self.pod.fields(basis @ self.means))
        model.q_scale, model.warm_start = self.q_scale, self.warm_start
        model.step = self.step.at(basis)
        return model

    def predict(self, cp: Floats, q: Floats) -> list[PodSnapshots]:
        scale = self.pod.spread[0]
        cases = self.step.run(self.pod.coordinates(cp) / scale, q / self.q_scale)
        return [PodSnapshots(self.pod, z * scale) for z in cases]

    def march(self, cp: Floats, q: Floats) -> Advance:
        advance = self._march_coordinates(cp, q)
        return lambda amplitudes: self.pod.fields(advance(amplitudes))

    def march_outputs(self, cp: Floats, q: Floats, weights: Floats) -> Advance:
        advance, rank = self._march_coordinates(cp, q), self.step.weights.shape[1]
        mean, modes = weights @ self.pod.mean, self.pod.modes[:rank] @ weights.T
        return lambda amplitudes: mean + advance(amplitudes) @ modes

    def state(self) -> Tree:
        state = {"pod": asdict(self.pod), "q_scale": self.q_scale, "step": asdict(self.step)}
        return state | ({"basis": asdict(self.basis), "means": self.means} if self.basis else {})

    def restore(self, state: Tree) -> None:
        self.pod, self.q_scale = Pod(**state["pod"]), state["q_scale"]
        self.step = LinearStep(**state["step"])
        self.warm_start = max(self.warm_start, self.step.reach)
        if "basis" in state:
            self.basis, self.means = ConditionBasis(**state["basis"]), state["means"]

    def _march_coordinates(self, cp: Floats, q: Floats) -> Advance:
        step, scale = self.step, self.pod.spread[0]
        z = self.pod.coordinates(cp[-step.reach :])[:, : step.weights.shape[1]] / scale
        q = q[-step.reach :] / self.q_scale

        def advance(amplitudes: Floats) -> Floats:
            nonlocal z, q
            q = np.vstack([q[-step.reach :], amplitudes / self.q_scale])
            past = np.concatenate([z[:: step.stride], q[:: step.stride], 1], axis=None)
            z = np.vstack([z[1:], np.clip(past @ step.weights, -1e9, 1e9)])
            coordinates: Floats = z[-1] * scale
            return coordinates

        return advance

    def _histories(self, runs: Sequence[tuple[Floats, Floats]]) -> list[History]:
        scale = self.pod.spread[0]
        return [
            History((z - basis @ self.means) / scale, q / self.q_scale @ self._span, basis)
            for (z, q), basis in zip(runs, self._bases, strict=False)
        ]

    def _adopt(self, step: LinearStep) -> None:
        self.step = step if self.basis else step.at(self._bases[0])
        self.warm_start = max(self.settings.delays or USUAL_START, step.reach)

    def _is_bounded(self, step: LinearStep) -> bool:
        return not any(step.at(probe).grows for probe in self._probes)

    def _choose(self, known: Sequence[History], unseen: Sequence[History]) -> LinearStep:
        scored = [
            (step.error(unseen) * PRICE_OF_GAIN ** -np.log10(penalty), penalty, step)
            for size in self._sizes(known)
            for penalty, step in zip(
                PENALTIES, LinearStep.fits(known, *size, PENALTIES), strict=True
            )
        ]
        scored.sort(key=lambda entry: entry[0])
        rivals = (entry for entry in scored if entry[0] <= PRICE_OF_GROWTH * scored[0][0])
        _, self._penalty, step = next((r for r in rivals if self._is_bounded(r[2])), scored[0])
        return step

    def _sizes(self, known: Sequence[History]) -> list[tuple[int, int, int]]:
        """The ranks, delays and strides that are worth trying, smallest first."""
        longest, available = stride_of([(z, q) for z, q, _ in known]), known[0].z.shape[1]
        sizes = sorted(
            {
                (min(rank, available), delays, min(stride, LONGEST_START // delays))
                for rank, delays, stride in product(
                    [self.settings.rank] if self.settings.rank else RANKS,
                    [self.settings.delays] if self.settings.delays else DELAYS,
                    (1, longest),
                )
            }
        )
        affordable = MOST_UNKNOWNS / len(known[0].basis)
        return [size for size in sizes if size[0] * size[1] <= affordable] or sizes[:1]
