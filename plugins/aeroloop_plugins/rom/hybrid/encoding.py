"""From runs to what the networks read and draw."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from aeroloop import Floats, Run, Tree
from aeroloop.data.run import blocks

from ..pod import Pod
from ..regression import scale_of, span_of
from ..time_scales import LONGEST_START
from .identification import WINDOW, spacing_of
from .settling import Settling
from .sites import SiteSample

OBSERVED, GAUGED, SITES = 64, 128, 1000
# The networks see the motion only faintly, so they lean on the state, which generalises better.
MOTION_SIZE, SETTLING_SIZE, CONDITION_SIZE = 0.12, 0.13, 0.5
STILL, ROWS_AT_REST = 2e-3, 64


class Recording(NamedTuple):
    """A run's POD coordinates, its inputs, and its values at the sites."""

    z: Floats
    u: Floats
    values: Floats


@dataclass(frozen=True)
class Encoding:
    """The inputs u are the amplitudes, their rates, the flow condition and what is left to settle.

    Attributes:
        mixes: Projects the amplitudes on those mixes of modes that training has seen.
        stride: How many snapshots the networks take as one step.
    """

    pod: Pod
    sites: SiteSample
    input_scale: Floats
    mixes: Floats
    stride: int = 1
    settling: Settling | None = None
    condition: Floats = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def of(
        cls, pod: Pod, histories: Sequence[tuple[Floats, Floats]], period: float, stride: int
    ) -> Self:
        """`histories` holds each run's POD coordinates and amplitudes."""
        motion = np.vstack([q for _, q in histories])
        scale = scale_of(np.vstack([_with_rate(q) for _, q in histories]))
        mixes = span_of(motion) * scale_of(motion) / scale_of(motion)[:, None]
        sites = SiteSample.of(pod, SITES)
        plain = cls(pod, sites, scale / MOTION_SIZE, mixes, stride)
        if all(plain._starts_steady(z) for z, _ in histories):
            return plain
        gauged = [plain._gauged(z, q) for z, q in histories]
        return replace(plain, settling=Settling.of(gauged, period, stride))

    @classmethod
    def restore(cls, state: Tree) -> Self:
        return cls(
            Pod(**state["pod"]),
            SiteSample(**state["sites"]),
            state["input_scale"],
            state.get("mixes", np.eye(len(state["input_scale"]) // 2)),
            state.get("stride", 1),
            Settling(**state["settling"]) if state.get("settling") else None,
            state.get("condition", np.zeros(0)),
        )

    @property
    def warm_start(self) -> int:
        return LONGEST_START if self.settling else WINDOW * spacing_of(self.stride)

    @property
    def size(self) -> float:
        """The RMS length of a fluctuation, as a vector over all points."""
        return float(np.linalg.norm(self.pod.spread))

    def inputs(self, q: Floats, rate: Floats, unsettled: Floats) -> Floats:
        """A row of u for each row of the arguments."""
        parts: list[Floats] = [np.hstack([q @ self.mixes, rate @ self.mixes]) / self.input_scale]
        if self.condition.size:
            parts.append(np.tile(CONDITION_SIZE * self.condition, (len(q), 1)))
        if self.settling:
            parts.append(SETTLING_SIZE * unsettled[:, None])
        return np.hstack(parts)

    def unsettled(self, z: Floats, q: Floats, first: float | None = None) -> Floats:
        """What is left to settle in each row. Unless it is given, the first rows tell."""
        if not self.settling:
            return np.zeros(len(q))
        first = self.settling.read(self._gauged(z, q)) if first is None else first
        return first * self.settling.decay ** np.arange(len(q))

    def observed(self, z: Floats, q: Floats, unsettled: Floats) -> tuple[Floats, Floats]:
        u = self.inputs(q, _with_rate(q)[:, q.shape[1] :], unsettled)
        return z[:, :OBSERVED] / self.pod.spread[0], u

    def record(self, run: Run, *, from_start: bool) -> Recording:
        """A run that starts in steady flow gets more of that, which teaches the state of rest."""
        parts = [
            (self.pod.coordinates(cp), self.sites.sample(cp - self.pod.mean) / self.size)
            for _, cp in blocks(run.cp)
        ]
        z, values = (np.vstack(part) for part in zip(*parts, strict=True))
        rest = ROWS_AT_REST * self.stride * (from_start and self._starts_steady(z))
        z, u = self.observed(z, run.q, self.unsettled(z, run.q, 1 if from_start else None))
        return Recording(*(np.pad(part, ((rest, 0), (0, 0)), "edge") for part in (z, u, values)))

    def _starts_steady(self, z: Floats) -> bool:
        change = np.linalg.norm(z[: 2 * self.stride + 1] - z[0], axis=1).max()
        return bool(change < STILL * self.pod.spread[0])

    def _gauged(self, z: Floats, q: Floats) -> Floats:
        return np.hstack([z[:, :GAUGED] / self.pod.spread[0], _with_rate(q) / self.input_scale])


def _with_rate(q: Floats) -> Floats:
    """The amplitudes and their backward differences, which is how solvers move their grids."""
    rate = np.diff(q, axis=0)
    return np.hstack([q, np.vstack([rate[:1], rate])])
