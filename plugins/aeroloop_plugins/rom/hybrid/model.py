"""`hybrid_rom` with its default preset."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from math import ceil
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from aeroloop import Floats, Run, Surface, Tree
from aeroloop.aeroelastic.planform.grid import PlanformGrid
from aeroloop.aeroelastic.planform.planform import Planform
from aeroloop.data.run import blocks
from aeroloop.plugin.flow import Advance
from aeroloop.plugin.surrogate import Curve

from ..pod import Pod, PodSnapshots
from ..regression import scale_of
from ..settings import HybridSettings
from ..training import choose_device, load_weights, seeded, tensor, weights_of
from .curriculum import Course, teach
from .decoder import Decoder
from .dynamics import MEMORY, Dynamics
from .free_runs import Network, Recordings, scarcity
from .identification import WINDOW, LinearPath
from .sites import SiteSample

RANK, OBSERVED, FEATURES, STATES = 256, 64, 160, 48
SITES = 1000
STEPS, TRIAL_SHARE = 2200, 0.3
# Past this, more training fits the one run's quirks, and other motions come out worse.
GOOD_ERROR = 0.07
LONGEST = 240  # shorter runs leave the amplitude of a weak limit cycle free to drift
GRID = (16, 8)  # nodes along the span and the chord
# The networks see the motion only faintly, so they lean on the state, which generalises better.
INPUT_SIZE = 0.03
DECODED_AT_ONCE = 128


class HybridRom:
    warm_start = WINDOW

    def __init__(self, settings: HybridSettings) -> None:
        self.settings = settings
        self._curves: dict[str, Curve] = {}

    def fit(
        self,
        training: Sequence[Run],
        validation: Sequence[Run],
        *,
        seed: int = 0,
        checkpoint: Path | None = None,
    ) -> None:
        whole = self._steps([*training, *validation])
        trial = Course(ceil(TRIAL_SHARE * whole), LONGEST)
        curve, cycles = self._train(training, validation, trial, seed, checkpoint)
        self._curves = {"Error of free runs, over the whole surface": curve}
        # A poor trial means a strongly nonlinear flow. That needs more steps, and shorter runs,
        # since the gradient of a long one is mostly noise.
        hardship = float(np.clip(min(curve.validation) / GOOD_ERROR, 1, 2))
        steps = (whole - trial.steps) * curve.steps[-1] / trial.steps
        steps *= 1 if self.settings.steps else hardship
        # Noise steadies a limit cycle. A flow that only follows the wing would be biased by it.
        self._final = Course(max(round(steps), 1), round(LONGEST / hardship), noisy=cycles)

    def refine(self, runs: Sequence[Run], *, seed: int = 0, checkpoint: Path | None = None) -> None:
        """Start again on all the data, on the course that the trial has set."""
        self._train(runs, [], self._final, seed, checkpoint)

    @torch.no_grad()
    def predict(self, cp: Floats, q: Floats) -> list[PodSnapshots]:
        u = np.stack([self._inputs(motion) for motion in q], axis=1)
        windows = np.stack([self._window(cp, start) for start in u[:WINDOW].swapaxes(0, 1)])
        states = self.network.states(tensor(windows), tensor(u[WINDOW:]))
        return [PodSnapshots(self.pod, self._coordinates(case)) for case in states.unbind(1)]

    def march(self, cp: Floats, q: Floats) -> Advance:
        dynamics, last = self.network.dynamics, q[-1]
        with torch.no_grad():
            state, memory = dynamics.observe(tensor(self._window(cp, self._inputs(q))[None]))

        @torch.no_grad()
        def advance(amplitudes: Floats) -> Floats:
            nonlocal state, memory, last
            u = tensor(self._inputs(np.stack([last, amplitudes]))[1:])
            (state,), memory = dynamics(state, memory, u[None])
            last = np.array(amplitudes)
            field: Floats = self.pod.fields(self._coordinates(torch.cat([state, u], dim=1)))[0]
            return field

        return advance

    def curves(self) -> Mapping[str, Curve]:
        return self._curves

    def state(self) -> Tree:
        return {
            "pod": asdict(self.pod),
            "sites": asdict(self.sites),
            "path": asdict(self.path),
            "input_scale": self.input_scale,
            "site_spread": self.site_spread,
            "grid": self.grid,
            "weights": weights_of(self.network),
            "curves": {name: asdict(curve) for name, curve in self._curves.items()},
        }

    def restore(self, state: Tree) -> None:
        self.pod, self.sites = Pod(**state["pod"]), SiteSample(**state["sites"])
        self.path, self.grid = LinearPath(**state["path"]), state["grid"]
        self.input_scale, self.site_spread = state["input_scale"], state["site_spread"]
        self._curves = {name: Curve(**curve) for name, curve in state["curves"].items()}
        with seeded(0):
            self.network = self._network()
        load_weights(self.network, state["weights"])

    @property
    def _size(self) -> float:
        """The RMS length of a fluctuation, as a vector over all points."""
        return float(np.linalg.norm(self.pod.spread))

    def _steps(self, runs: Sequence[Run]) -> int:
        return self.settings.steps or round(STEPS / _shrink(runs))

    def _train(
        self,
        runs: Sequence[Run],
        validation: Sequence[Run],
        course: Course,
        seed: int,
        checkpoint: Path | None,
    ) -> tuple[Curve, bool]:
        """Return the course of the error, and whether the flow is self-excited."""
        # The recurrence runs in NumPy, so a GPU would only add copies to and fro.
        device = choose_device(self.settings.device.replace("auto", "cpu"))
        shrink = _shrink(runs)
        self.pod = Pod.of(runs, RANK)
        self.sites = SiteSample.of(self.pod, SITES)
        inputs = np.vstack([_with_rate(run.q) for run in runs])
        self.input_scale = scale_of(inputs) / (INPUT_SIZE * shrink**1.5)
        known, unseen = ([self._recorded(run) for run in some] for some in (runs, validation))
        self.path = LinearPath.fit(
            [(z, u) for z, u, _ in known], round(FEATURES / shrink), round(STATES / shrink)
        )
        self.site_spread = np.vstack([values for _, _, values in known]).std(axis=0)
        self._place_sites(runs[0].surface)
        with seeded(seed):
            self.network = network = self._network().to(device)
        held_out = Recordings.of(unseen, network) if unseen else None
        recordings = Recordings.of(known, network)
        curve = teach(network, recordings, held_out, course, seed, checkpoint)
        cycles = recordings.is_self_excited(network)
        network.cpu()
        return curve, cycles

    def _place_sites(self, surface: Surface) -> None:
        if len(surface.triangles):
            grid = Planform(surface).fitted_grid(GRID[1], GRID[0])
        else:
            grid = PlanformGrid.among(surface.points, surface.upper, GRID[1], GRID[0])
        nodes, weights = (part[self.sites.points] for part in grid.corners())
        self.grid = {"shape": grid.shape[1:], "nodes": nodes, "weights": weights}

    def _network(self) -> Network:
        dynamics, spread = Dynamics(self.path), self.pod.spread
        modes = (
            self.sites.sample(self.pod.modes) * np.sqrt(spread[0] * spread)[:, None] / self._size
        )
        width = dynamics.states + MEMORY + dynamics.inputs
        decoder = Decoder(width, modes, self.site_spread, **self.grid)
        if (
            not self.settings.cnn
        ):  # with it, the CNN would have to undo a linear fit's smeared shocks
            readout = np.insert(self.path.readout, [dynamics.states] * MEMORY, 0, axis=0)
            decoder.start_from(readout * np.sqrt(spread[0] / spread[: readout.shape[1]]))
        dynamics.uses_lstm, decoder.uses_cnn = self.settings.lstm, self.settings.cnn
        return Network(dynamics, decoder)

    def _inputs(self, q: Floats) -> Floats:
        u: Floats = _with_rate(q) / self.input_scale
        return u

    def _observed(self, cp: Floats) -> Floats:
        observed: Floats = (cp - self.pod.mean) @ self.pod.modes[:OBSERVED].T / self.pod.spread[0]
        return observed

    def _window(self, cp: Floats, u: Floats) -> Floats:
        return np.hstack([self._observed(cp), u])

    def _recorded(self, run: Run) -> tuple[Floats, Floats, Floats]:
        """A run as z, u and the values at the sites."""
        parts = [
            (self._observed(cp), self.sites.sample(cp - self.pod.mean) / self._size)
            for _, cp in blocks(run.cp)
        ]
        z, values = (np.vstack(part) for part in zip(*parts, strict=True))
        return z, self._inputs(run.q), values

    def _coordinates(self, states: Tensor) -> Floats:
        values = torch.cat(
            [self.network.decoder(part) for part in torch.split(states, DECODED_AT_ONCE)]
        )
        coordinates: Floats = values.numpy() @ self.sites.lift * self._size
        return coordinates


def _shrink(runs: Sequence[Run]) -> float:
    return scarcity(sum(len(run.time) for run in runs))


def _with_rate(q: Floats) -> Floats:
    """The amplitudes and their backward differences, which is how solvers move their grids."""
    rate = np.diff(q, axis=0)
    return np.hstack([q, np.vstack([rate[:1], rate])])
