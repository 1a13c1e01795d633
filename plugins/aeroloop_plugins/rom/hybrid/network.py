"""One member of the ensemble: in PyTorch to be trained, and in NumPy to be run."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy.special import ndtr
from torch import Tensor, nn

from aeroloop import Floats, Surface, Tree
from aeroloop.aeroelastic.planform.grid import PlanformGrid
from aeroloop.aeroelastic.planform.planform import Planform

from ..settings import HybridSettings
from .decoder import CHANNELS, HIDDEN, Decoder
from .dynamics import MEMORY, Dynamics
from .encoding import Encoding
from .identification import LinearPath

GRID = (16, 8)  # nodes along the span and the chord


class Network(nn.Module):
    def __init__(self, dynamics: Dynamics, decoder: Decoder) -> None:
        super().__init__()
        self.dynamics, self.decoder = dynamics, decoder

    def states(self, window: Tensor, u: Tensor) -> Tensor:
        """Run free under `u` (steps, batch, inputs), and return what the decoder reads."""
        return torch.cat([self.dynamics(*self.dynamics.observe(window), u), u], dim=2)


@dataclass(frozen=True)
class Blueprint:
    """What all members are built on.

    Attributes:
        grid: Its `shape`, and the `nodes` and `weights` that place each site in it.
    """

    path: LinearPath
    site_spread: Floats
    grid: Tree

    @classmethod
    def of(cls, path: LinearPath, values: Floats, surface: Surface, encoding: Encoding) -> Self:
        if len(surface.triangles):
            grid = Planform(surface).fitted_grid(GRID[1], GRID[0])
        else:
            grid = PlanformGrid.among(surface.points, surface.upper, GRID[1], GRID[0])
        nodes, weights = (part[encoding.sites.points] for part in grid.corners())
        places = {"shape": grid.shape[1:], "nodes": nodes, "weights": weights}
        return cls(path, values.std(axis=0), places)

    def build(self, encoding: Encoding, settings: HybridSettings) -> Network:
        dynamics, spread = Dynamics(self.path), encoding.pod.spread
        modes = encoding.sites.sample(encoding.pod.modes) * np.sqrt(spread[0] * spread)[:, None]
        width = dynamics.states + MEMORY + dynamics.inputs
        decoder = Decoder(width, modes / encoding.size, self.site_spread, **self.grid)
        # With the CNN, this start would only give it a linear fit's smeared shocks to undo.
        if not settings.cnn:
            readout = np.insert(self.path.readout, [dynamics.states] * MEMORY, 0, axis=0)
            decoder.start_from(readout * np.sqrt(spread[0] / spread[: readout.shape[1]]))
        dynamics.uses_lstm, decoder.uses_cnn = settings.lstm, settings.cnn
        return Network(dynamics, decoder)


class FrozenNetwork:
    """A trained network with its affine layers multiplied out, which makes one step cheap."""

    @torch.no_grad()
    def __init__(self, network: Network) -> None:
        self.network, decoder = network, network.decoder
        self.step, self.gates, self.forcing = (m.numpy() for m in network.dynamics.matrices())
        width = decoder.linear.in_features
        unit = torch.vstack([torch.eye(HIDDEN + width), torch.zeros(HIDDEN + width)])
        self._drawing = _affine(decoder.draw(unit).flatten(0, 1))
        self._hidden = _affine(decoder.hidden[0](unit[HIDDEN:, HIDDEN:]).T)
        linear = decoder.linear(unit[HIDDEN:, HIDDEN:]) @ decoder.modes
        self._linear = _affine((linear + decoder.offsets * decoder.site_spread).T)
        self._thresholds, self._to_sites = decoder.thresholds.numpy(force=True), decoder.to_sites
        self._jumps = (decoder.jumps * decoder.site_spread[:, None, None]).numpy()

    def values(self, states: Floats) -> Floats:
        """`Decoder.forward` with both sides transposed: ([states, 1], rows) to (sites, rows)."""
        hidden = self._hidden @ states
        nodes = self._drawing @ np.vstack([hidden * ndtr(hidden), states])
        fields = self._to_sites @ nodes.reshape(-1, CHANNELS * states.shape[1])
        steps = np.tanh(fields.reshape(len(fields), CHANNELS, -1) + self._thresholds)
        values: Floats = self._linear @ states + np.einsum("sic,scr->sr", self._jumps, steps)
        return values


def _affine(answers: Tensor) -> Floats:
    """An affine map's matrix and offset, from its answers to the unit vectors and to zero."""
    return torch.hstack([answers[:, :-1] - answers[:, -1:], answers[:, -1:]]).numpy()
