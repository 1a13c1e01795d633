"""Networks of one shape, trained side by side.

Networks this small spend their time on the cost of each call rather than on arithmetic. So the
folds of a cross-validation are stacked along a first axis, all parameters share one array, and
the gradient is written out by hand. Each hidden layer is linear, batch norm, leaky ReLU, dropout.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from aeroloop import Floats
from aeroloop.base.arrays import Ints

Singles: TypeAlias = NDArray[np.float32]
Layers: TypeAlias = Sequence[Sequence[Floats]]  # (weights, bias) of each layer

EPSILON = 1e-5


@dataclass(frozen=True)
class Training:
    epochs: int
    batch_size: int
    learning_rate: float
    dropout: float


class Stack:
    """`count` networks. Activations are (network, neuron, row), to keep a neuron's rows close."""

    def __init__(self, count: int, sizes: Sequence[int], leak: float, seed: int) -> None:
        self.leak, self.random = leak, np.random.default_rng(seed)
        shapes = [(count, wide, n) for narrow, wide in pairwise(sizes) for n in (narrow, 1, 1)]
        ends = np.cumsum([np.prod(shape) for shape in shapes])
        self.values, self.gradient = np.zeros((2, ends[-1]), np.float32)

        def layers(flat: Singles) -> list[list[Any]]:
            parts = [a.reshape(s) for a, s in zip(np.split(flat, ends[:-1]), shapes, strict=True)]
            return [parts[at : at + 3] for at in range(0, len(parts), 3)]

        # Each layer has weights, a gain and a shift. The last has no batch norm and so no gain.
        self.layers, self.gradients = layers(self.values), layers(self.gradient)
        for weights, gain, _ in self.layers:
            weights[:] = self.random.uniform(-1, 1, weights.shape) / np.sqrt(weights.shape[2])
            gain[:] = 1

    def backpropagate(self, u: Singles, z: Singles, masks: Sequence[Any]) -> None:
        """Set `gradient` to that of each network's mean absolute error on its batch."""
        rows = u.shape[2]
        average = np.full((rows, 1), 1 / rows, np.float32)
        signal, tape = u, []
        for (weights, gain, shift), mask in zip(self.layers[:-1], masks, strict=True):
            normal = weights @ (signal - signal @ average)
            scale = (np.vecdot(normal, normal)[..., None] / rows + EPSILON) ** -0.5
            normal *= scale
            active = normal * gain
            active += shift
            slope = (active > 0).astype(np.float32)
            slope *= 1 - self.leak
            slope += self.leak
            slope *= mask
            active *= slope
            tape.append((signal, normal, scale, slope))
            signal = active
        weights, _, shift = self.layers[-1]
        pull = np.sign(weights @ signal + shift - z) / np.float32(z[0].size)
        np.matmul(pull, signal.mT, out=self.gradients[-1][0])
        pull.sum(axis=2, keepdims=True, out=self.gradients[-1][2])
        for at in reversed(range(len(tape))):
            (signal, normal, scale, slope), gain = tape[at], self.layers[at][1]
            by_weights, by_gain, by_shift = self.gradients[at]
            pull = self.layers[at + 1][0].mT @ pull
            pull *= slope
            np.vecdot(pull, normal, out=by_gain[..., 0])
            mean = pull @ average
            np.multiply(mean, rows, out=by_shift)
            normal *= by_gain / rows
            pull -= normal
            pull -= mean
            pull *= gain * scale
            np.matmul(pull, signal.mT, out=by_weights)

    def train(self, u: Floats, z: Floats, rows: Sequence[Ints], how: Training) -> None:
        """Run Adam, each network on its own `rows`."""
        least = min(map(len, rows))
        batches = -(-least // how.batch_size)
        size, steps = least // batches, batches * how.epochs
        columns = np.hstack([u, z]).astype(np.float32)
        shapes = [(*gain.shape[:2], size) for _, gain, _ in self.layers[:-1]]
        dropout = _Dropout(shapes, how.dropout, self.random)
        adam = _Adam(self.values, self.gradient)
        for epoch in range(how.epochs):
            order = np.stack([self.random.permutation(own)[: batches * size] for own in rows])
            data = columns[order.reshape(len(rows), batches, size)].transpose(1, 0, 3, 2).copy()
            for step, batch in enumerate(data, epoch * batches):
                self.backpropagate(batch[:, : u.shape[1]], batch[:, u.shape[1] :], dropout.masks())
                adam.step(how.learning_rate * (1 + math.cos(math.pi * step / steps)) / 2)

    def folded(self, network: int, u: Floats) -> Layers:
        """One network as plain layers, with its batch norms fixed at their values on `u`."""
        plain = []
        for weights, gain, shift in (
            [part[network] for part in layer] for layer in self.layers[:-1]
        ):
            linear = u @ weights.T
            scale = gain[:, 0] / np.sqrt(linear.var(axis=0) + EPSILON)
            plain.append((weights.T * scale, shift[:, 0] - linear.mean(axis=0) * scale))
            u = _leaky(u @ plain[-1][0] + plain[-1][1], self.leak)
        weights, _, shift = self.layers[-1]
        return [*plain, (weights[network].T.astype(float), shift[network, :, 0].astype(float))]


def forward(layers: Layers, leak: float, u: Floats) -> Floats:
    for weights, bias in layers[:-1]:
        u = _leaky(u @ weights + bias, leak)
    output: Floats = u @ layers[-1][0] + layers[-1][1]
    return output


def _leaky(values: Floats, leak: float) -> Floats:
    active: Floats = np.maximum(values, leak * values)
    return active


class _Dropout:
    """Masks cut at random places from one long draw, since drawing costs more than the layer."""

    def __init__(
        self, shapes: Sequence[tuple[int, ...]], share: float, random: np.random.Generator
    ) -> None:
        self.shapes, self.random = shapes, random
        self.longest = max(map(math.prod, shapes))
        self.draw = ((random.random(2 * self.longest) >= share) / (1 - share)).astype(np.float32)

    def masks(self) -> list[Singles]:
        starts = (self.random.random(len(self.shapes)) * self.longest).astype(int)
        return [
            self.draw[start : start + math.prod(shape)].reshape(shape)
            for start, shape in zip(starts, self.shapes, strict=True)
        ]


class _Adam:
    """Kingma and Ba (2015), algorithm 1, in place. The moments are kept as unnormalised sums."""

    def __init__(self, values: Singles, gradient: Singles) -> None:
        self.values, self.gradient, self.steps = values, gradient, 0
        self.first, self.second = np.zeros((2, len(values)), np.float32)

    def step(self, rate: float) -> None:
        self.steps += 1
        scratch = self.gradient
        self.first *= 0.9
        self.first += scratch
        self.second *= 0.999
        self.second += np.square(scratch, out=scratch)
        unbias = math.sqrt((1 - 0.999**self.steps) / 0.001)
        np.sqrt(self.second, out=scratch)
        scratch += 1e-8 * unbias
        np.divide(self.first, scratch, out=scratch)
        scratch *= rate * unbias * 0.1 / (1 - 0.9**self.steps)
        self.values -= scratch
