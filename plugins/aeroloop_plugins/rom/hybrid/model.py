"""`hybrid_rom` with its default preset."""

import logging
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import asdict, replace
from pathlib import Path
from typing import Self

import numpy as np

from aeroloop import Floats, Run, Tree
from aeroloop.plugin.flow import Advance
from aeroloop.plugin.surrogate import Curve

from ..linear import RANKS, PodLinear
from ..pod import Pod, PodSnapshots
from ..settings import HybridSettings, LinearSettings
from ..time_scales import LONGEST_START
from ..training import load_weights, one_thread, seeded, weights_of
from .encoding import Encoding
from .ensemble import NetworkEnsemble, Tie
from .identification import WINDOW, LinearPath
from .network import Blueprint, FrozenNetwork
from .trainer import Trainer

log = logging.getLogger(__name__)

RANK = 256
LINEAR_ENOUGH = 0.01  # a free-run error that the networks would not beat
CLEAR_GAIN = 0.95  # on a random flow, a smaller gain is luck
TRIAL_RUNS = 4

Model = NetworkEnsemble | PodLinear


class HybridRom:
    """An ensemble of networks, or the linear model where that predicts held-out data better."""

    def __init__(self, settings: HybridSettings) -> None:
        self.settings = settings
        self.model: Model | None = None
        self._curves: dict[str, Curve] = {}

    @property
    def warm_start(self) -> int:
        return self.model.warm_start if self.model else WINDOW

    def fit(
        self,
        training: Sequence[Run],
        validation: Sequence[Run],
        *,
        seed: int = 0,
        checkpoint: Path | None = None,
    ) -> None:
        conditions = np.zeros((len(training) + len(validation), 0))
        self.fit_conditions(training, validation, conditions, seed=seed, checkpoint=checkpoint)

    @one_thread()
    def fit_conditions(
        self,
        training: Sequence[Run],
        validation: Sequence[Run],
        conditions: Floats,
        *,
        seed: int = 0,
        checkpoint: Path | None = None,
    ) -> None:
        runs, count = [*training, *validation], len(training)
        pod = Pod.of(runs, RANK)
        histories = [(pod.history(run), run.q) for run in runs]
        self._trainer = Trainer(self.settings, pod, histories[:count])
        self._linear, rank = PodLinear(LinearSettings()), max(RANKS)
        leading = replace(pod, modes=pod.modes[:rank], spread=pod.spread[:rank])
        self._linear.fit_coordinates(
            leading, [(z[:, :rank], q) for z, q in histories], conditions, count
        )
        self.model, self._curves = self._linear, {}
        linear_error = _error(self._linear, validation, conditions[count:])
        if linear_error < LINEAR_ENOUGH:
            return
        trial, curves = self._trainer.try_out(training, validation, conditions, seed, checkpoint)
        self._blueprint = self._trainer.blueprint
        self._curves = {"Error of free runs, over the whole surface": curves[0]}
        asked_for = self.settings.steps or not (self.settings.lstm and self.settings.cnn)
        if trial.networks and (
            asked_for or _error(trial, validation, conditions[count:]) < CLEAR_GAIN * linear_error
        ):
            self.model = trial

    @one_thread()
    def refine(self, runs: Sequence[Run], *, seed: int = 0, checkpoint: Path | None = None) -> None:
        if self.model is not self._linear:
            self.model = self._trainer.finish(runs, seed, checkpoint)
            if self.model.networks:
                return
        log.info("The networks do not beat the linear model on these data, so that is used.")
        self._linear.refine(runs)
        self.model = self._linear

    def at(self, condition: Floats) -> Self:
        return self._with(self._fitted.at(condition))

    def members(self) -> list[Self]:
        members = self.model.members() if isinstance(self.model, NetworkEnsemble) else []
        return [self._with(member) for member in members if len(members) > 1]

    def predict(self, cp: Floats, q: Floats) -> list[PodSnapshots]:
        return self._fitted.predict(cp, q)

    def march(self, cp: Floats, q: Floats) -> Advance:
        return self._fitted.march(cp, q)

    def march_outputs(self, cp: Floats, q: Floats, weights: Floats) -> Advance:
        return self._fitted.march_outputs(cp, q, weights)

    def curves(self) -> Mapping[str, Curve]:
        return self._curves

    def state(self) -> Tree:
        model, curves = self._fitted, {name: asdict(curve) for name, curve in self._curves.items()}
        if isinstance(model, PodLinear):
            return {"linear": model.state(), "curves": curves}
        return {
            **asdict(model.encoding),
            **asdict(self._blueprint),
            "networks": [weights_of(member.network) for member in model.networks],
            "ties": [asdict(tie) for tie in model.ties],
            "curves": curves,
        }

    @one_thread()
    def restore(self, state: Tree) -> None:
        self._curves = {name: Curve(**curve) for name, curve in state["curves"].items()}
        if "linear" in state:
            self.model = PodLinear(LinearSettings())
            self.model.restore(state["linear"])
            return
        encoding, members = Encoding.restore(state), []
        self._blueprint = Blueprint(
            LinearPath(**state["path"]), state["site_spread"], state["grid"]
        )
        # A file of format version 1 has the weights of one network.
        for weights in state.get("networks") or [state["weights"]]:
            with seeded(0):
                network = self._blueprint.build(encoding, self.settings)
            load_weights(network, weights)
            members.append(FrozenNetwork(network))
        self.model = NetworkEnsemble(encoding, members, [Tie(**t) for t in state.get("ties", ())])

    @property
    def _fitted(self) -> Model:
        assert self.model is not None
        return self.model

    def _with(self, model: Model) -> Self:
        other = copy(self)
        other.model = model
        return other


def _error(model: Model, runs: Sequence[Run], conditions: Floats) -> float:
    """The free-run error over parts of the runs, so that one loss of phase does not decide it."""
    squares = np.zeros(2)
    for run, condition in zip(runs, conditions, strict=True):
        local, given = model.at(condition), model.warm_start
        for rows in np.array_split(np.arange(LONGEST_START, len(run.q)), TRIAL_RUNS):
            first, end, every = rows[0], rows[-1] + 1, 1 + len(rows) // 24
            predicted = local.predict(
                run.cp[first - given : first], run.q[None, first - given : end]
            )
            true = run.cp[first:end:every].astype(float)
            squares += [
                np.sum(gap**2) for gap in (predicted[0][::every] - true, true - true.mean(0))
            ]
    return float(np.sqrt(squares[0] / max(squares[1], 1e-30)))
