"""Trains the members of the ensemble: first with a part held out, and then on all the data."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from math import ceil
from pathlib import Path

import numpy as np

from aeroloop import Floats, Run
from aeroloop.plugin.surrogate import Curve

from ..pod import Pod
from ..settings import HybridSettings
from ..time_scales import mean_period, stride_of
from ..training import choose_device, seeded
from .curriculum import Course, teach
from .encoding import Encoding, Recording
from .ensemble import NetworkEnsemble, Tie
from .free_runs import FreeRuns, scarcity
from .identification import LinearPath
from .network import Blueprint, FrozenNetwork, Network

MEMBERS, STEPS, FEWEST_STEPS = 3, 2000, 1000  # the steps are each member's
TRIAL_SHARE, FINAL_NOISE = 0.35, 0.3
FEATURES, STATES = 160, 48
# The lengths of free runs, in mean periods. Shorter ones leave a weak limit cycle free to drift.
SHORTEST, LONGEST_ON_TRIAL, LONGEST = 0.45, 3, 6
DIVERGED = 2  # a mean error that no loss of phase explains
MOST_LENGTH = 320  # in steps, however slow the flow is beside the motion


class Trainer:
    """`histories` holds the POD coordinates and the amplitudes of each training run."""

    def __init__(
        self, settings: HybridSettings, pod: Pod, histories: Sequence[tuple[Floats, Floats]]
    ) -> None:
        self.settings = settings
        # The recurrence runs in NumPy, so a GPU would only add copies to and fro.
        self.device = choose_device(settings.device.replace("auto", "cpu"))
        stride, rows = stride_of(histories), [len(z) for z, _ in histories]
        period = min(mean_period([z for z, _ in histories]), max(rows))
        self.period = float(np.clip(period / stride, 16, MOST_LENGTH / LONGEST))
        self.scarcity = scarcity(sum(rows) / stride / 0.8)
        self.encoding = Encoding.of(pod, histories, period, stride)
        total = settings.steps or round(MEMBERS * STEPS / self.scarcity**0.5)
        self.count = int(np.clip(total // FEWEST_STEPS, 1, MEMBERS))
        self.steps = total // self.count

    def try_out(
        self,
        training: Sequence[Run],
        validation: Sequence[Run],
        conditions: Floats,
        seed: int,
        checkpoint: Path | None,
    ) -> tuple[NetworkEnsemble, list[Curve]]:
        self.conditions, stride = conditions[: len(training)], self.encoding.stride
        known = self._record(training, self.conditions, from_start=True)
        unseen = self._record(validation, conditions[len(training) :], from_start=False)
        sizes = round(FEATURES / self.scarcity), round(STATES / self.scarcity)
        path = LinearPath.fit([(z, u) for z, u, _ in known], stride, *sizes)
        values = np.vstack([recording.values for recording in known])
        self.blueprint = Blueprint.of(path, values, training[0].surface, self.encoding)
        trial = self._course(ceil(TRIAL_SHARE * self.steps), SHORTEST, LONGEST_ON_TRIAL)
        self.networks: list[Network] = []
        curves, self.cycles = [], False
        for index in range(self.count):
            with seeded(own := MEMBERS * seed + index):
                network = self.blueprint.build(self.encoding, self.settings).to(self.device)
            runs, held_out = (FreeRuns(some, stride, network) for some in (known, unseen))
            name = f"network {index + 1} of {self.count} with a part held out"
            curves.append(teach(name, runs, held_out, trial, own, checkpoint))
            self.cycles |= runs.is_self_excited()
            self.networks.append(network)
        self.share_used = np.mean([curve.steps[-1] for curve in curves]) / trial.steps
        return self._ensemble(known), curves

    def finish(self, runs: Sequence[Run], seed: int, checkpoint: Path | None) -> NetworkEnsemble:
        """Go on for as long as the held-out data let the trial go on."""
        known = self._record(runs, self.conditions, from_start=True)
        steps = max(round((1 - TRIAL_SHARE) * self.steps * self.share_used), 1)
        # Noise steadies a limit cycle. A flow that only follows the wing would be biased by it.
        course = self._course(steps, LONGEST / 6, LONGEST)._replace(noise=FINAL_NOISE * self.cycles)
        for index, network in enumerate(self.networks):
            free_runs = FreeRuns(known, self.encoding.stride, network.to(self.device))
            name = f"network {index + 1} of {self.count} on all data"
            teach(name, free_runs, None, course, MEMBERS * seed + index, checkpoint)
        return self._ensemble(known)

    def _course(self, steps: int, shortest: float, longest: float) -> Course:
        return Course(steps, round(shortest * self.period), round(longest * self.period))

    def _record(
        self, runs: Sequence[Run], conditions: Floats, *, from_start: bool
    ) -> list[Recording]:
        return [
            replace(self.encoding, condition=condition).record(run, from_start=from_start)
            for run, condition in zip(runs, conditions, strict=True)
        ]

    def _ensemble(self, known: Sequence[Recording]) -> NetworkEnsemble:
        """Copies of the networks as they now are, without any that diverge on long runs."""
        members, ties = [], []
        for network in self.networks:
            runs = FreeRuns(known, self.encoding.stride, deepcopy(network).cpu())
            if runs.error() < DIVERGED:
                members.append(FrozenNetwork(runs.network))
                states, z = runs.states_and_coordinates()
                ties.append(Tie.fit(states, z, network.dynamics.states, self.period))
        return NetworkEnsemble(self.encoding, members, ties)
