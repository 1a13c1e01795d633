"""`hybrid_rom` with ``preset = "paper"``."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from math import ceil
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from aeroloop import Floats, Run, Surface, Tree
from aeroloop.aeroelastic.planform.planform import Planform
from aeroloop.data.run import blocks
from aeroloop.plugin.surrogate import Curve

from ..pod import Pod
from ..regression import ridge
from ..settings import HybridSettings
from ..training import Stage, choose_device, load_weights, repeatable, seeded, tensor, weights_of
from .images import Imaging
from .networks import CODE, WINDOW, Autoencoder, Stepper

EPOCHS = 15_000
BATCH = 32
LEARNING_RATE = 1e-4
MOST_CHECKS = 300


class PaperRom:
    """The recipe covers the suction side. The rest follows by least squares on the codes."""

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
        self.surface = training[0].surface
        upper = Planform(self.surface).upper
        ends = [(b[:, upper].min(), b[:, upper].max()) for r in training for _, b in blocks(r.cp)]
        self.q_scale = np.maximum(abs(np.vstack([run.q for run in training])).max(axis=0), 1e-30)
        with seeded(seed):
            self._build(
                float(np.min(ends)), float(np.max(ends)), choose_device(self.settings.device)
            )
        images, unseen = self._images(training), self._images(validation)
        self._train(self.autoencoder_stage(images, unseen), seed, checkpoint)
        codes, unseen = self._encode(images), self._encode(unseen)
        stage = self.lstm_stage(self._windows(training, codes), self._windows(validation, unseen))
        self._train(stage, seed, checkpoint)
        self.pod = Pod.of(training, 64)
        q = np.vstack([run.q for run in training]) / self.q_scale
        self.readout = ridge(
            _with_motion(codes.numpy(force=True), q),
            np.vstack([self.pod.history(run) for run in training]),
            1e-4,
        )

    @repeatable()
    def predict(self, cp: Floats, q: Floats) -> list["_Decoded"]:
        motions = tensor(q / self.q_scale, self.stepper)
        with torch.no_grad():
            start = self._encode(tensor(self.imaging.images(cp), self.stepper))
            codes = self.stepper.run(start, motions)
        return [_Decoded(self, *case) for case in zip(codes, motions[:, WINDOW:], strict=True)]

    def curves(self) -> Mapping[str, Curve]:
        return self._curves

    def state(self) -> Tree:
        return {
            "surface": asdict(self.surface),
            "extremes": [self.imaging.lowest, self.imaging.highest],
            "q_scale": self.q_scale,
            "autoencoder": weights_of(self.autoencoder),
            "stepper": weights_of(self.stepper),
            "pod": asdict(self.pod),
            "readout": self.readout,
            "curves": {name: asdict(curve) for name, curve in self._curves.items()},
        }

    def restore(self, state: Tree) -> None:
        self.surface, self.pod = Surface(**state["surface"]), Pod(**state["pod"])
        self.q_scale, self.readout = state["q_scale"], state["readout"]
        self._curves = {name: Curve(**curve) for name, curve in state["curves"].items()}
        device = choose_device(self.settings.device, required=False)
        with seeded(0):
            self._build(state["extremes"][0], state["extremes"][1], device)
        load_weights(self.autoencoder, state["autoencoder"])
        load_weights(self.stepper, state["stepper"])

    def autoencoder_stage(self, images: Tensor, unseen: Tensor) -> Stage:
        def loss(batch: Tensor) -> Tensor:
            return self.autoencoder.loss(batch, self.settings.bfloat16)

        return self._stage("autoencoder", self.autoencoder, loss, images, unseen, BATCH)

    def lstm_stage(self, known: "_Windows", unseen: "_Windows") -> Stage:
        def loss(batch: Tensor) -> Tensor:
            codes, q = batch[..., :CODE], batch[..., CODE:]
            return mse_loss(self.stepper(codes[:, :-1], q[:, 1:]), codes[:, -1])

        return self._stage("LSTM", self.stepper, loss, known, unseen, self.settings.window_batch)

    def _stage(
        self,
        name: str,
        network: nn.Module,
        loss: Callable[[Tensor], Tensor],
        known: "Tensor | _Windows",
        unseen: "Tensor | _Windows",
        batch: int,
    ) -> Stage:
        per_epoch = ceil(len(known) / batch)
        steps = self.settings.steps or EPOCHS * per_epoch

        def batch_loss(step: int, _: np.random.Generator) -> Tensor:
            epoch, place = divmod(step, per_epoch)
            order = np.random.default_rng(epoch).permutation(len(known))
            return loss(known[torch.tensor(order[place * batch : (place + 1) * batch])])

        def validate() -> float:
            parts = torch.split(torch.arange(len(unseen)), BATCH)
            return sum(float(loss(unseen[part])) * len(part) for part in parts) / len(unseen)

        optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
        check_every = per_epoch * ceil(steps / per_epoch / MOST_CHECKS)
        return Stage(name, network, optimizer, batch_loss, validate, steps, check_every)

    def _train(self, stage: Stage, seed: int, checkpoint: Path | None) -> None:
        self._curves[f"{stage.name}: mean square error"] = stage.run(seed, checkpoint)

    def _build(self, lowest: float, highest: float, device: torch.device) -> None:
        self.imaging = Imaging.of(Planform(self.surface), lowest, highest)
        self.autoencoder = Autoencoder(*self.imaging.shape).to(device).eval()
        self.stepper = Stepper(len(self.q_scale)).to(device).eval()

    def _images(self, runs: Sequence[Run]) -> Tensor:
        parts = (run.cp[k : k + BATCH] for run in runs for k in range(0, len(run.time), BATCH))
        return torch.cat([tensor(self.imaging.images(cp), self.stepper) for cp in parts])

    @repeatable()
    @torch.no_grad()
    def _encode(self, images: Tensor) -> Tensor:
        return torch.cat([self.autoencoder.encoder(part) for part in torch.split(images, BATCH)])

    def _windows(self, runs: Sequence[Run], codes: Tensor) -> "_Windows":
        q = tensor(np.vstack([run.q for run in runs]) / self.q_scale, self.stepper)
        ends = np.cumsum([0] + [len(run.time) for run in runs])
        starts = np.concatenate([np.arange(a, b - WINDOW) for a, b in pairwise(ends)])
        return _Windows(torch.cat([codes, q], dim=1), torch.tensor(starts))


@dataclass(frozen=True)
class _Windows:
    """Every stretch of 32 rows and the next, of codes joined with amplitudes, within one run."""

    rows: Tensor
    starts: Tensor

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Tensor) -> Tensor:
        return self.rows[self.starts[chosen, None] + torch.arange(WINDOW + 1)]


@dataclass(frozen=True)
class _Decoded:
    """Predicted codes, decoded only when they are read."""

    rom: PaperRom
    codes: Tensor
    q: Tensor

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.codes), len(self.rom.pod.mean)

    @repeatable()
    @torch.no_grad()
    def __getitem__(self, rows: slice) -> Floats:
        rom, codes = self.rom, self.codes[rows]
        inputs = _with_motion(codes.numpy(force=True), self.q[rows].numpy(force=True))
        cp = rom.pod.fields(inputs @ rom.readout)
        for k in range(0, len(codes), BATCH):
            images = rom.autoencoder.decoder(codes[k : k + BATCH]).numpy(force=True)
            cp[k : k + BATCH, rom.imaging.grid.upper] = rom.imaging.suction_side(images)
        return cp


def _with_motion(codes: Floats, q: Floats) -> Floats:
    return np.hstack([codes, q, np.ones((len(q), 1))])
