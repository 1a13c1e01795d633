"""From the flow's state to the pressure at the sites."""

from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from aeroloop import Floats
from aeroloop.base.arrays import Ints

from ..training import tensor
from .dynamics import zeroed

HIDDEN = 64
COARSE_CHANNELS, CHANNELS = 8, 12
LINEAR_RANK = 128


class Decoder(nn.Module):
    """A linear read-out of POD coordinates, plus a convolutional one for the shock.

    The convolution draws smooth fields on both sides of the planform. Each site reads them off
    and passes them through thresholds of its own. A threshold that a smooth field sweeps across
    is a moving shock, which would take dozens of POD modes.
    """

    modes: Tensor
    site_spread: Tensor

    def __init__(
        self,
        width: int,
        modes: Floats,
        site_spread: Floats,
        shape: tuple[int, int],
        nodes: Ints,
        weights: Floats,
    ) -> None:
        """`modes` are POD modes at the sites; each lies among four `nodes` of a grid of `shape`."""
        super().__init__()
        self.register_buffer("modes", tensor(modes[:LINEAR_RANK]), persistent=False)
        self.register_buffer("site_spread", tensor(site_spread), persistent=False)
        height, length = self.coarse_shape = shape[0] // 2, shape[1] // 2
        # `draw` gives blocks of 2 x 2 nodes, which overhang the grid by one node all round.
        side, row, column = np.unravel_index(nodes.ravel(), (2, *shape))
        blocks = 2, height + 1, length + 1, 2, 2
        place = side, (row + 1) // 2, (column + 1) // 2, (row + 1) % 2, (column + 1) % 2
        self.to_sites = csr_array(
            (
                weights.ravel().astype(np.float32),
                (np.arange(len(nodes)).repeat(4), np.ravel_multi_index(place, blocks)),
            ),
            shape=(len(nodes), np.prod(blocks)),
        )
        self.linear = zeroed(nn.Linear(width, len(self.modes)))
        self.hidden = nn.Sequential(nn.Linear(width, HIDDEN), nn.GELU())
        self.coarse = nn.Linear(HIDDEN, 2 * COARSE_CHANNELS * int(np.prod(self.coarse_shape)))
        self.enlarge = nn.ConvTranspose2d(COARSE_CHANNELS, CHANNELS, 4, stride=2, padding=1)
        self.uniform = nn.Linear(HIDDEN + width, 2 * CHANNELS)
        self.thresholds = nn.Parameter(torch.randn(CHANNELS, 1).repeat(len(site_spread), 1, 1))
        self.jumps = nn.Parameter(torch.zeros(len(site_spread), 1, CHANNELS))
        self.offsets = nn.Parameter(torch.zeros(len(site_spread)))
        self.uses_cnn = True

    @property
    def per_site(self) -> list[nn.Parameter]:
        return [self.thresholds, self.jumps, self.offsets]

    @torch.no_grad()
    def start_from(self, readout: Floats) -> None:
        """Set the linear part from a fitted (width + 1, rank) matrix whose last row is the bias."""
        rank = readout.shape[1]
        self.linear.weight[:rank], self.linear.bias[:rank] = (
            tensor(readout[:-1].T),
            tensor(readout[-1]),
        )

    def forward(self, states: Tensor) -> Tensor:
        """(rows, width) to (rows, sites)."""
        values: Tensor = self.linear(states) @ self.modes
        if not self.uses_cnn:
            return values
        nodes = self.draw(torch.cat([self.hidden(states), states], 1)).view(
            -1, CHANNELS * len(states)
        )
        shocks: Tensor = _Thresholds.apply(  # type: ignore[no-untyped-call]
            nodes, self.thresholds, self.jumps, self.to_sites
        )
        return values + (shocks.T + self.offsets) * self.site_spread

    def draw(self, features: Tensor) -> Tensor:
        """(rows, [hidden, states]) to (nodes, channels, rows), which is an affine map.

        The transposed convolution is written as a product, which is four times as quick.
        """
        rows = len(features)
        coarse = torch.addmm(self.coarse.bias[:, None], self.coarse.weight, features[:, :HIDDEN].T)
        coarse = coarse.view(2, COARSE_CHANNELS, *self.coarse_shape, rows).permute(0, 2, 3, 1, 4)
        padded = nn.functional.pad(coarse, (0, 0, 0, 0, 1, 1, 1, 1))
        along = torch.cat([padded[:, :, 1:], padded[:, :, :-1]], dim=3)
        patches = torch.cat([along[:, 1:], along[:, :-1]], dim=3).flatten(0, 2)
        kernel = self.enlarge.weight.view(COARSE_CHANNELS, CHANNELS, 2, 2, 2, 2)
        kernel = 2 * kernel.permute(3, 5, 1, 2, 4, 0).reshape(4 * CHANNELS, -1)
        images = torch.bmm(kernel.expand(len(patches), -1, -1), patches).view(2, -1, CHANNELS, rows)
        assert self.enlarge.bias is not None
        uniform = (
            self.uniform(features).T.reshape(2, 1, CHANNELS, rows) + self.enlarge.bias[:, None]
        )
        return torch.flatten(images + 2 * uniform, 0, 1)


class _Thresholds(torch.autograd.Function):
    """jumps @ tanh(to_sites @ nodes + thresholds), as (sites, rows).

    On a CPU, SciPy's sparse product and NumPy's tanh are several times quicker than PyTorch's.
    """

    @staticmethod
    def forward(context: Any, *inputs: Any) -> Tensor:
        nodes, thresholds, jumps = (part.numpy(force=True) for part in inputs[:3])
        steps = (inputs[3] @ nodes).reshape(len(jumps), CHANNELS, -1)
        steps += thresholds
        np.tanh(steps, out=steps)
        context.kept = steps, jumps, inputs[3]
        return torch.as_tensor((jumps @ steps)[:, 0], device=inputs[0].device)

    @staticmethod
    def backward(context: Any, *outputs: Tensor) -> tuple[Tensor | None, ...]:
        steps, jumps, to_sites = context.kept
        d_shocks = np.ascontiguousarray(outputs[0].numpy(force=True))[:, None]
        d_jumps = d_shocks @ steps.mT
        d_fields = np.subtract(1, np.square(steps, out=steps), out=steps)
        d_thresholds = (d_shocks @ d_fields.mT * jumps).mT
        d_fields *= d_shocks
        d_fields *= jumps.mT
        gradients = to_sites.T @ d_fields.reshape(len(jumps), -1), d_thresholds, d_jumps
        return *(torch.as_tensor(part, device=outputs[0].device) for part in gradients), None
