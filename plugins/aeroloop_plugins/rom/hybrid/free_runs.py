"""The losses of the hybrid model: it is trained, and judged, on free runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from aeroloop import Floats
from aeroloop.base.arrays import Ints

from ..training import tensor
from .decoder import Decoder
from .dynamics import Dynamics
from .identification import WINDOW

BATCH = 12
DECODED = 96  # a batch's snapshots are much alike, so only so many are decoded
# Noise teaches the state to return to its cycle, and the decoder not to lean on faint states.
AMPLITUDE_NOISE, STEP_NOISE, DECODER_NOISE = 0.03, 0.001, 0.01
PLENTY = 1700
# Steps at rest, and the share of the fluctuation that must outlast them. The share is small,
# since a model that is half trained lets a true cycle fade.
SETTLING, LEAST_CYCLE = 600, 0.005


def scarcity(snapshots: int) -> float:
    """How many times too few the snapshots are. State and training shrink by it; noise grows."""
    return float(np.clip(PLENTY / snapshots, 1, 4))


class Network(nn.Module):
    def __init__(self, dynamics: Dynamics, decoder: Decoder) -> None:
        super().__init__()
        self.dynamics, self.decoder = dynamics, decoder

    def states(self, window: Tensor, u: Tensor) -> Tensor:
        """Run free under `u` (steps, batch, inputs), and return what the decoder reads."""
        return torch.cat([self.dynamics(*self.dynamics.observe(window), u)[0], u], dim=2)


@dataclass(frozen=True)
class Recordings:
    """Runs laid end to end.

    Attributes:
        observed: (rows, [z, u]).
        values: (rows, sites), scaled so that the RMS length of a row is about 1.
        ends: The row at which each run ends, after a leading 0.
    """

    observed: Tensor
    values: Tensor
    ends: Sequence[int]

    @classmethod
    def of(cls, runs: Sequence[tuple[Floats, Floats, Floats]], like: nn.Module) -> Self:
        """Each run is its z, u and values."""
        return cls(
            tensor(np.vstack([np.hstack([z, u]) for z, u, _ in runs]), like),
            tensor(np.vstack([values for _, _, values in runs]), like),
            np.cumsum([0, *(len(z) for z, _, _ in runs)]).tolist(),
        )

    def loss(
        self, network: Network, length: int, noisy: bool, random: np.random.Generator
    ) -> Tensor:
        """The mean error of a batch of free runs of this length, or to the end of their run."""
        dynamics = network.dynamics

        def noise(size: float, *shape: int) -> Tensor:
            return noisy * size * tensor(random.standard_normal(shape, np.float32), network)

        run = np.searchsorted(self.ends, random.integers(self.ends[-1], size=BATCH), "right") - 1
        first, end = np.take(self.ends, run) + WINDOW, np.take(self.ends, run + 1)
        # Starts are drawn beyond both ends and then clipped, so every row is seen equally often.
        starts = random.integers(first - length // 2, np.maximum(end - length // 2, first + 1))
        starts = starts.clip(first, np.maximum(end - length, first))
        rows = starts + np.arange(length)[:, None]
        inside = np.flatnonzero(rows < end)
        rows = np.minimum(rows, end - 1)
        u = self._inputs(rows, network)
        start = dynamics.observe(self._windows(starts))
        swell = 1 + noise(AMPLITUDE_NOISE, BATCH, 1)
        lack = scarcity(self.ends[-1])
        jolts = noise(STEP_NOISE * lack**2, length, BATCH, dynamics.states)
        states = torch.cat([dynamics(*(part * swell for part in start), u, jolts)[0], u], dim=2)
        chosen = random.permutation(inside)[:DECODED]
        read = states.flatten(0, 1)[chosen]
        predicted = network.decoder(read + noise(DECODER_NOISE * lack, *read.shape))
        error: Tensor = (predicted - self.values[rows.ravel()[chosen]]).norm(dim=1).mean()
        return error

    def error(self, network: Network) -> float:
        """The mean error of overlapping free runs. One long run would be a matter of luck."""
        errors = []
        for first, end in pairwise(self.ends):
            length = (end - first - WINDOW) // 2
            starts = np.linspace(first + WINDOW, end - length, 6).astype(int)
            rows = starts + np.arange(length)[:, None]
            states = network.states(self._windows(starts), self._inputs(rows, network))
            thinned = slice(None, None, 1 + length // 40)
            predicted = network.decoder(states[thinned].flatten(0, 1))
            errors.append((predicted - self.values[rows[thinned].ravel()]).norm(dim=1))
        return float(torch.cat(errors).mean())

    @torch.no_grad()
    def is_self_excited(self, network: Network) -> bool:
        """Whether the model's flow goes on oscillating long after the wing has stopped."""
        starts = np.linspace(WINDOW, self.ends[1], 4).astype(int)
        rest = self._inputs(np.arange(self.ends[-1]), network).mean(dim=0)
        late = network.states(self._windows(starts), rest.expand(SETTLING, len(starts), -1))[-200:]
        sizes = [network.decoder(case).std(dim=0).norm() for case in late.unbind(1)]
        return bool(torch.stack(sizes).max() > LEAST_CYCLE)

    def _windows(self, starts: Ints) -> Tensor:
        return self.observed[starts[:, None] + np.arange(-WINDOW, 0)]

    def _inputs(self, rows: Ints, network: Network) -> Tensor:
        return self.observed[:, self.observed.shape[1] - network.dynamics.inputs :][rows]
