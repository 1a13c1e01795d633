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
        self.to_sites = csr_array(
            (weights.ravel().astype(np.float32), nodes.ravel(), 4 * np.arange(len(nodes) + 1)),
            shape=(len(nodes), 2 * shape[0] * shape[1]),
        )
        self.coarse_shape = shape[0] // 2, shape[1] // 2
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
        rows, hidden = len(states), self.hidden(states)
        images = self.enlarge(self.coarse(hidden).view(-1, COARSE_CHANNELS, *self.coarse_shape))
        images = images + self.uniform(torch.cat([hidden, states], 1)).view(-1, CHANNELS, 1, 1)
        nodes = 2 * images.view(rows, 2, CHANNELS, -1).permute(1, 3, 2, 0).flatten(0, 1).flatten(1)
        fields = _Resample.apply(nodes, self.to_sites)  # type: ignore[no-untyped-call]
        steps = (fields.view(-1, CHANNELS, rows) + self.thresholds).tanh_()
        return values + (torch.bmm(self.jumps, steps)[:, 0].T + self.offsets) * self.site_spread


class _Resample(torch.autograd.Function):
    """A SciPy sparse product, which on a CPU is several times quicker than PyTorch's."""

    @staticmethod
    def forward(context: Any, nodes: Tensor, operator: csr_array) -> Tensor:
        context.operator = operator
        return _product(operator, nodes)

    @staticmethod
    def backward(context: Any, *outputs: Tensor) -> tuple[Tensor, None]:
        return _product(context.operator.T, outputs[0]), None


def _product(operator: csr_array, dense: Tensor) -> Tensor:
    return torch.as_tensor(operator @ dense.numpy(force=True), device=dense.device)
