"""How the flow's state moves: the fitted linear step, and an LSTM that corrects it."""

import torch
from torch import Tensor, nn

from ..training import tensor
from .identification import LinearPath
from .recurrence import Recurrence

MEMORY = 32
GATE_SIZE = 0.3
# Learned changes to the fitted path are scaled down, since a step's errors add up over a run.
STEP_GAIN, OBSERVER_GAIN = 0.05, 0.3


class Dynamics(nn.Module):
    """Every learned part starts at zero, so training starts from the linear model."""

    centre: Tensor
    basis: Tensor
    whitening: Tensor
    observer: Tensor
    step: Tensor

    def __init__(self, path: LinearPath) -> None:
        super().__init__()
        features, self.states = path.observer.shape
        self.inputs = len(path.step) - self.states - 1
        whitening = (path.spread[0] * path.spread) ** -0.5
        fitted = {"centre": path.centre, "basis": path.basis, "whitening": whitening}
        for name, array in {**fitted, "observer": path.observer, "step": path.step}.items():
            self.register_buffer(name, tensor(array), persistent=False)
        self.observer_change = zeroed(nn.Linear(features, self.states + 2 * MEMORY))
        self.step_change = zeroed(nn.Linear(self.states + MEMORY + self.inputs, self.states))
        self.gates = nn.Linear(self.states + MEMORY + self.inputs, 4 * MEMORY)
        with torch.no_grad():
            self.gates.weight *= GATE_SIZE
            self.gates.bias.uniform_(-1, 1)
        self.uses_lstm = True

    def observe(self, window: Tensor) -> tuple[Tensor, Tensor]:
        """Read the state [x, h] and the LSTM's memory from (batch, WINDOW, [z, u])."""
        features = (window.flatten(1) - self.centre) @ self.basis
        fitted = nn.functional.pad(features @ self.observer, (0, 2 * MEMORY))
        start = fitted + OBSERVER_GAIN * self.observer_change(features * self.whitening)
        return start[:, :-MEMORY], start[:, -MEMORY:]

    def forward(
        self, state: Tensor, memory: Tensor, u: Tensor, noise: Tensor | float = 0.0
    ) -> Tensor:
        """Run under `u` (steps, batch, inputs), and return each step's [x, h]."""
        step, gates, forcing = self.matrices()
        drive = nn.functional.pad(u, (0, 1), value=1) @ forcing
        states: Tensor = Recurrence.apply(  # type: ignore[no-untyped-call]
            state, memory, step, gates, drive[..., : self.states] + noise, drive[..., self.states :]
        )
        return states

    def matrices(self) -> tuple[Tensor, Tensor, Tensor]:
        """The `step` and `gates` of the recurrence, and what takes [u, 1] to its two drives."""
        n, width = self.states, self.states + MEMORY
        change = STEP_GAIN * torch.vstack([self.step_change.weight.T, self.step_change.bias])
        linear = torch.eye(n, device=change.device) + self.step[:n]
        step = nn.functional.pad(linear, (0, 0, 0, MEMORY)) + change[:width]
        # A closed output gate takes the LSTM out of the model.
        gates = torch.vstack([self.gates.weight.T, self.gates.bias - 1e3 * (not self.uses_lstm)])
        return step, gates[:width], torch.hstack([self.step[n:] + change[width:], gates[width:]])


def zeroed(layer: nn.Linear) -> nn.Linear:
    for weight in layer.parameters():
        nn.init.zeros_(weight)
    return layer
