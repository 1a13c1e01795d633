"""The time loop of a linear step with an LSTM in its feedback, and that loop's gradient.

A step is a few tiny products, so the cost is all call overhead. NumPy with the gradient written
out runs several times faster than autograd does, and faster than a GPU would.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from aeroloop import Floats

Pair = tuple[Floats, Floats]


def step_once(s: Floats, c: Floats, gate: Floats, step: Floats, drive: Floats) -> Pair:
    """Return s' and c'. `gate` holds i, f, o and g, and is left with their activations."""
    m = c.shape[-1]
    # sigma(a) = (1 + tanh(a / 2)) / 2, so one tanh serves all four gates.
    half = _halves(m)
    gate *= half
    np.tanh(gate, out=gate)
    gate *= half
    gate += 1 - half
    c = gate[..., m : 2 * m] * c + gate[..., :m] * gate[..., 3 * m :]
    s = s.copy()
    np.multiply(gate[..., 2 * m : 3 * m], np.tanh(c), out=s[..., -m:])
    np.add(s @ step, drive, out=s[..., :-m])
    return s, c


@cache
def _halves(memory: int) -> Floats:
    return np.repeat(np.array([0.5, 0.5, 0.5, 1], np.float32), memory)


class Recurrence(torch.autograd.Function):
    """For each step, with s = [x, h] and sigma the logistic function:

        i, f, o, g = s @ gates + gate_drive
        c' = sigma(f) c + sigma(i) tanh(g),    h' = sigma(o) tanh(c')
        x' = [x, h'] @ step + drive

    `apply` returns s after each step, as (steps, batch, width).
    """

    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> Tensor:
        start, memory, step, gates, drive, gate_drive = (t.numpy(force=True) for t in inputs)
        opened = gate_drive.copy()
        s = np.empty((len(drive) + 1, *start.shape), step.dtype)
        c = np.empty((len(drive) + 1, *memory.shape), step.dtype)
        s[0], c[0] = start, memory
        for t, gate in enumerate(opened):
            gate += s[t] @ gates
            s[t + 1], c[t + 1] = step_once(s[t], c[t], gate, step, drive[t])
        context.kept = step, gates, s, c, opened
        return torch.as_tensor(s[1:], device=inputs[0].device)

    @staticmethod
    def backward(context: Any, *outputs: Tensor) -> tuple[Tensor, ...]:
        step, gates, s, c, opened = context.kept
        n = step.shape[1]
        i, f, o, g = np.split(opened, 4, axis=2)
        squashed = np.tanh(c[1:])
        h_by_c = o * (1 - squashed**2)
        # Each gate's effect on c' (or, for o, on h'). The loop turns these into gradients.
        d_gate = np.stack(
            [g * i * (1 - i), c[:-1] * f * (1 - f), squashed * o * (1 - o), i * (1 - g**2)], axis=2
        )
        d_s = np.concatenate([np.zeros_like(s[:1]), outputs[0].numpy(force=True)])
        d_c = np.zeros_like(c[0])
        step_back, gates_back = step.T.copy(), gates.T.copy()
        for t in reversed(range(len(opened))):
            through_step = d_s[t + 1, :, :n] @ step_back
            d_h = d_s[t + 1, :, n:] + through_step[:, n:]
            d_c += d_h * h_by_c[t]
            d_gate[t] *= np.concatenate([d_c, d_c, d_h, d_c], axis=1).reshape(d_gate[t].shape)
            d_c *= f[t]
            d_s[t] += d_gate[t].reshape(len(d_c), -1) @ gates_back
            d_s[t, :, :n] += through_step[:, :n]
        d_drive, d_gate_drive = d_s[1:, :, :n], d_gate.reshape(opened.shape)
        stepped = np.concatenate([s[:-1, :, :n], s[1:, :, n:]], axis=2)
        over_time = ((0, 1), (0, 1))
        d_step = np.tensordot(stepped, d_drive, over_time)
        d_gates = np.tensordot(s[:-1], d_gate_drive, over_time)
        gradients = d_s[0], d_c, d_step, d_gates, d_drive, d_gate_drive
        return tuple(torch.as_tensor(part, device=outputs[0].device) for part in gradients)
