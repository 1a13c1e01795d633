"""The losses of the hybrid model: it is trained, and judged, on free runs."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from aeroloop import Floats
from aeroloop.base.arrays import Ints

from ..training import tensor
from .encoding import Recording
from .identification import WINDOW, spacing_of
from .network import Network

BATCH = 12
DECODED = 96  # a batch's snapshots are much alike, so only so many are decoded
# Noise teaches the state to return to its cycle, and the decoder not to lean on faint states.
AMPLITUDE_NOISE, STEP_NOISE, DECODER_NOISE = 0.03, 0.001, 0.01
PLENTY = 1700
# Steps at rest, and the share of the fluctuation that must outlast them. The share is small,
# since a model that is half trained lets a true cycle fade.
RESTING, LEAST_CYCLE = 600, 0.005


def scarcity(steps: float) -> float:
    """How many times too few the steps are. State and training shrink by it; noise grows."""
    return float(np.clip(PLENTY / steps, 1, 4))


class FreeRuns:
    """Recordings laid end to end, for a network whose step is `stride` rows.

    A free run is named by its last known row. A row of values has an RMS length of about 1.
    """

    def __init__(self, recordings: Sequence[Recording], stride: int, network: Network) -> None:
        self.network, self.stride = network, stride
        self.z, self.u, self.values = (
            tensor(np.vstack(parts), network) for parts in zip(*recordings, strict=True)
        )
        self.ends = np.cumsum([0, *(len(recording.z) for recording in recordings)])
        self.window = spacing_of(stride) * np.arange(1 - WINDOW, 1)
        self.longest = int(np.diff(self.ends).max()) // stride

    def loss(self, length: int, share: float, random: np.random.Generator) -> Tensor:
        """The mean error of a batch of free runs of this length, with this share of noise."""
        dynamics, reach = self.network.dynamics, length * self.stride

        def noise(size: float, *shape: int) -> Tensor | float:
            if not share:
                return 0
            return tensor(random.random(shape, np.float32) - 0.5, dynamics) * (
                share * size * 12**0.5
            )

        run = np.searchsorted(self.ends, random.integers(self.ends[-1], size=BATCH), "right") - 1
        first, last = self.ends[run] - self.window[0], self.ends[run + 1] - 1
        # Starts are drawn beyond both ends and then clipped, so every row is seen equally often.
        starts = random.integers(first - reach // 2, np.maximum(last - reach // 2, first + 1))
        starts = starts.clip(first, np.maximum(last - reach, first))
        rows = self._rows(starts, length)
        inside = np.flatnonzero(rows <= last)
        rows = np.minimum(rows, last)
        u, start = self.u[rows], dynamics.observe(self._windows(starts))
        swell = 1 + noise(AMPLITUDE_NOISE, BATCH, 1)
        lack = scarcity(self.ends[-1] / self.stride)
        jolts = noise(STEP_NOISE * lack**2, length, BATCH, dynamics.states)
        states = dynamics(*(part * swell for part in start), u, jolts)
        chosen = random.permutation(inside)[:DECODED]
        read = torch.cat([part.flatten(0, 1)[chosen] for part in (states, u)], dim=1)
        predicted = self.network.decoder(read + noise(DECODER_NOISE * lack, *read.shape))
        error: Tensor = (predicted - self.values[rows.ravel()[chosen]]).norm(dim=1).mean()
        return error

    @torch.no_grad()
    def error(self) -> float:
        """The mean error of overlapping free runs. One long run would be a matter of luck."""
        errors = []
        for rows, states in self._overlapping():
            thinned = slice(None, None, 1 + len(rows) // 30)
            predicted = self.network.decoder(states[thinned].flatten(0, 1))
            errors.append((predicted - self.values[rows[thinned].ravel()]).norm(dim=1))
        return float(torch.cat(errors).mean())

    @torch.no_grad()
    def states_and_coordinates(self) -> tuple[Floats, Floats]:
        """What the decoder reads on free runs, and the true POD coordinates there."""
        rows, states = zip(*self._overlapping(), strict=True)
        z = self.z[np.concatenate(rows, axis=None)]
        return torch.cat([part.flatten(0, 1) for part in states]).numpy(force=True), z.numpy(
            force=True
        )

    @torch.no_grad()
    def is_self_excited(self) -> bool:
        """Whether the model's flow goes on oscillating long after the wing has stopped."""
        starts = np.linspace(self.ends[:-1] - self.window[0], self.ends[1:] - 1, 3).astype(int)
        rest = torch.stack([self.u[first:end].mean(dim=0) for first, end in pairwise(self.ends)])
        u = rest.repeat(RESTING, len(starts), 1)
        late = self.network.states(self._windows(starts.ravel()), u)[-200::4]
        sizes = [self.network.decoder(case).std(dim=0).norm() for case in late.unbind(1)]
        return bool(torch.stack(sizes).max() > LEAST_CYCLE)

    def _overlapping(self) -> list[tuple[Ints, Tensor]]:
        runs = []
        for first, end in pairwise(self.ends):
            length = max((end - first + self.window[0]) // (2 * self.stride), 1)
            starts = np.linspace(first - self.window[0], end - 1 - length * self.stride, 6)
            rows = self._rows(starts.astype(int), length)
            runs.append(
                (rows, self.network.states(self._windows(starts.astype(int)), self.u[rows]))
            )
        return runs

    def _rows(self, starts: Ints, length: int) -> Ints:
        return starts + self.stride * np.arange(1, length + 1)[:, None]

    def _windows(self, starts: Ints) -> Tensor:
        rows = starts[:, None] + self.window
        return torch.cat([self.z[rows], self.u[rows]], dim=2)
