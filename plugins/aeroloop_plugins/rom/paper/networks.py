"""The two published networks."""

from itertools import pairwise

import torch
from torch import Tensor, nn

# The stated 4 x 16 x 512 bottleneck of a 128 x 512 image needs five halvings.
WIDTHS = (1, 32, 64, 128, 256, 512)
CODE = 256
WINDOW = 32


class Autoencoder(nn.Module):
    """Images (batch, 1, span, chord) in [-1, 1] to codes and back."""

    def __init__(self, span: int, chord: int) -> None:
        super().__init__()
        halvings = len(WIDTHS) - 1
        bottleneck = (WIDTHS[-1], span >> halvings, chord >> halvings)
        size = bottleneck[0] * bottleneck[1] * bottleneck[2]
        down = [_level(nn.Conv2d(a, b, 4, 2, 1), b) for a, b in pairwise(WIDTHS)]
        up = [_level(nn.ConvTranspose2d(a, b, 4, 2, 1), b) for a, b in pairwise(WIDTHS[:0:-1])]
        self.encoder = nn.Sequential(*down, nn.Flatten(), nn.Linear(size, CODE), nn.Tanh())
        self.decoder = nn.Sequential(
            nn.Linear(CODE, size),
            nn.ReLU(inplace=True),
            nn.Unflatten(1, bottleneck),
            *up,
            nn.ConvTranspose2d(WIDTHS[1], 1, 4, 2, 1),
            nn.Tanh(),
        )
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, images: Tensor) -> Tensor:
        rebuilt: Tensor = self.decoder(self.encoder(images))
        return rebuilt

    def loss(self, images: Tensor, bfloat16: bool = False) -> Tensor:
        with torch.autocast(images.device.type, torch.bfloat16, enabled=bfloat16):
            rebuilt = self(images)
        return nn.functional.mse_loss(rebuilt.float(), images)


def _level(convolution: nn.Module, width: int) -> nn.Module:
    return nn.Sequential(convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True))


class Stepper(nn.Module):
    """The next code from the last 32, each joined with the modal amplitudes of its next step."""

    def __init__(self, modes: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(CODE + modes, CODE, num_layers=3, batch_first=True)

    def forward(self, codes: Tensor, next_q: Tensor) -> Tensor:
        following: Tensor = self.lstm(torch.cat([codes, next_q], dim=2))[0][:, -1]
        return following

    def run(self, codes: Tensor, q: Tensor) -> Tensor:
        """Feed the output back, from `codes` (WINDOW, CODE) under `q` (cases, steps, modes)."""
        history = codes.new_empty(len(q), q.shape[1], CODE)
        history[:, :WINDOW] = codes
        for k in range(WINDOW, q.shape[1]):
            history[:, k] = self(history[:, k - WINDOW : k], q[:, k - WINDOW + 1 : k + 1])
        return history[:, WINDOW:]
