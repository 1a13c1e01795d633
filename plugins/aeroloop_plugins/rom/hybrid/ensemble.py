"""Trained networks that run side by side, and whose mean is the prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import torch

from aeroloop import Floats
from aeroloop.plugin.flow import Advance

from ..pod import PodSnapshots
from ..regression import ridge
from ..training import one_thread, tensor
from .encoding import Encoding
from .identification import WINDOW, spacing_of
from .network import FrozenNetwork
from .recurrence import step_once

SHARED_COORDINATES, PERIODS_TO_AGREE = 4, 3
DECODED_AT_ONCE = 64


@dataclass(frozen=True)
class Tie:
    """Draws a member gently towards the others.

    Free members drift apart in phase, and then their mean would lose the buffet's amplitude.

    Attributes:
        reading: Takes what the decoder reads, and a 1, to the leading POD coordinates.
        pull: Takes the gap between those and the members' mean to a step's change of x.
    """

    reading: Floats
    pull: Floats

    @classmethod
    def fit(cls, states: Floats, z: Floats, count: int, period: float) -> Self:
        """x is the first `count` of the `states`, and `period` is in steps."""
        z = z[:, :SHARED_COORDINATES]
        reading = ridge(np.pad(states, ((0, 0), (0, 1)), constant_values=1), z, 1e-3)
        pull = ridge(z - z.mean(axis=0), states[:, :count], 1e-2) / (PERIODS_TO_AGREE * period)
        return cls(reading.astype(np.float32), pull.astype(np.float32))


@dataclass(frozen=True)
class NetworkEnsemble:
    encoding: Encoding
    networks: Sequence[FrozenNetwork]
    ties: Sequence[Tie] = ()

    @property
    def warm_start(self) -> int:
        return self.encoding.warm_start

    def at(self, condition: Floats) -> Self:
        return replace(self, encoding=replace(self.encoding, condition=condition))

    def members(self) -> list[Self]:
        return [replace(self, networks=[network], ties=()) for network in self.networks]

    @one_thread()
    def predict(self, cp: Floats, q: Floats) -> list[PodSnapshots]:
        flight, cases = _Flight(self, cp, q[:, : len(cp)]), len(q)
        z = np.empty((q.shape[1] - len(cp), cases, len(self.encoding.pod.modes)), np.float32)
        together = max(DECODED_AT_ONCE // cases, 1)
        for k in range(0, len(z), together):
            rows = q[:, len(cp) + k :][:, :together].swapaxes(0, 1)
            states = np.concatenate([flight.advance(row) for row in rows], axis=1)
            z[k : k + together] = (self._values(states) @ self._lift).reshape(len(rows), cases, -1)
        return [PodSnapshots(self.encoding.pod, case) for case in z.swapaxes(0, 1)]

    def march(self, cp: Floats, q: Floats) -> Advance:
        flight, pod = _Flight(self, cp, q[None]), self.encoding.pod
        return lambda q: pod.fields(self._values(flight.advance(q[None]))[0] @ self._lift)

    def march_outputs(self, cp: Floats, q: Floats, weights: Floats) -> Advance:
        flight, pod = _Flight(self, cp, q[None]), self.encoding.pod
        mean, lift = weights @ pod.mean, self._lift @ (pod.modes @ weights.T)
        return lambda q: mean + self._values(flight.advance(q[None]))[0] @ lift

    @cached_property
    def _lift(self) -> Floats:
        return self.encoding.sites.lift * np.float32(self.encoding.size / len(self.networks))

    def _values(self, states: Floats) -> Floats:
        """(members, rows, width) to the members' sum, (rows, sites)."""
        pairs = zip(self.networks, states, strict=True)
        values: Floats = np.sum([network.values(own.T) for network, own in pairs], axis=0).T
        return values


class _Flight:
    """Steps all members through several cases, one snapshot at a time.

    Within a stride, the state moves towards the step that the motion's present rate would give.
    """

    def __init__(self, ensemble: NetworkEnsemble, cp: Floats, q: Floats) -> None:
        self.encoding = encoding = ensemble.encoding
        networks, ties, spacing = ensemble.networks, ensemble.ties, spacing_of(encoding.stride)
        z = encoding.pod.coordinates(cp)
        unsettled = np.array([encoding.unsettled(z, case) for case in q])
        known = [np.hstack(encoding.observed(z, *case)) for case in zip(q, unsettled, strict=True)]
        windows = tensor(np.array(known)[:, -1 - (WINDOW - 1) * spacing :: spacing])
        with torch.no_grad():
            starts = [member.network.dynamics.observe(windows) for member in networks]
        self.s, self.c = (torch.stack(parts).numpy() for parts in zip(*starts, strict=True))
        self.step = np.array([network.step for network in networks])
        self.gates = np.array([network.gates for network in networks])
        self.forcing = np.array([network.forcing for network in networks])
        self.reading = np.array([tie.reading for tie in ties])
        self.pull = np.array([tie.pull for tie in ties])
        self.q, self.unsettled, self.taken = np.array(q[:, -1]), unsettled[:, -1], 0

    def advance(self, q: Floats) -> Floats:
        """Take (cases, modes), and return [s, u, 1] as (members, cases, width)."""
        encoding, n = self.encoding, self.step.shape[2]
        rate, self.q = q - self.q, np.array(q)
        if encoding.settling:
            self.unsettled = self.unsettled * encoding.settling.decay
        self.taken += 1
        ahead, u = encoding.stride - self.taken, self._inputs(q, rate)
        drive = (self._inputs(q + ahead * rate, rate) if ahead else u) @ self.forcing
        with np.errstate(over="ignore", invalid="ignore"):
            gate = self.s @ self.gates + drive[..., n:]
            s, c = step_once(self.s, self.c, gate, self.step, drive[..., :n])
        states = np.concatenate([s, np.broadcast_to(u, (len(s), *u.shape))], axis=2)
        if ahead:
            states[..., : s.shape[2]] -= (s - self.s) * (ahead / encoding.stride)
            return states
        if len(self.pull) > 1:
            z = states @ self.reading
            s[..., :n] += (z.mean(axis=0) - z) @ self.pull
        self.s, self.c, self.taken = s, c, 0
        return states

    def _inputs(self, q: Floats, rate: Floats) -> Floats:
        u = self.encoding.inputs(q, rate, self.unsettled)
        return np.concatenate([u, np.ones((len(u), 1))], axis=1, dtype=np.float32)
