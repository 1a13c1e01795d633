"""The pyramidal deep regression network (PDRN), tuned by Bayesian optimisation."""

from collections.abc import Sequence

import numpy as np

from aeroloop import Floats, Tree
from aeroloop.base.arrays import Ints
from aeroloop.base.progress import track

from .calibration import folds
from .network import Layers, Stack, Training, forward
from .point_models import PointModel
from .settings import PyramidSettings
from .tuning import Hyperparameters, Range, tune

SPACE = {
    "last_width": Range(8, 32),
    "depth": Range(2, 4),
    "scale": Range(1.2, 2.0),
    "leak": Range(0.01, 0.3),
}


def widths(last_width: int, depth: int, scale: float) -> list[int]:
    """The hidden layers, from the input's side: each is `scale` times as wide as the next."""
    return [int(last_width * scale**layer + 0.5) for layer in reversed(range(depth))]


class Pyramid(PointModel):
    """One network for all outputs."""

    def __init__(self, settings: PyramidSettings) -> None:
        self.settings = settings

    def learn(self, u: Floats, z: Floats, seed: int) -> tuple[Tree, Floats]:
        settings = self.settings
        fixed = settings.model_dump(include=set(SPACE), exclude_none=True)
        space = {name: limits for name, limits in SPACE.items() if name not in fixed}
        kept, held = zip(*folds(len(u), settings.folds, seed), strict=True)

        def trial(choice: Hyperparameters) -> tuple[float, Floats]:
            choice, predicted = choice | fixed, np.empty_like(z)
            networks = self._trained(choice, u, z, kept, settings.epochs, seed)
            for layers, rows in zip(networks, held, strict=True):
                predicted[rows] = forward(layers, choice["leak"], u[rows])
            advance(1)
            return float(np.abs(predicted - z).mean()), predicted

        with track("Tuning pdrn", settings.trials) as advance:
            best, held_out = tune(space, trial, settings.trials, seed)
        best |= fixed
        (layers,) = self._trained(best, u, z, [np.arange(len(u))], settings.final_epochs, seed)
        return {"layers": layers, "leak": best["leak"]}, held_out

    def evaluate(self, u: Floats) -> Floats:
        return forward(self.learned["layers"], self.learned["leak"], u)

    def describe(self) -> list[str]:
        *hidden, outputs = (len(bias) for _, bias in self.learned["layers"])
        return [f"network {'-'.join(map(str, hidden))}, leak {self.learned['leak']:.2g}"] * outputs

    def _trained(
        self,
        choice: Hyperparameters,
        u: Floats,
        z: Floats,
        rows: Sequence[Ints],
        epochs: int,
        seed: int,
    ) -> list[Layers]:
        hidden = widths(choice["last_width"], choice["depth"], choice["scale"])
        stack = Stack(len(rows), [u.shape[1], *hidden, z.shape[1]], choice["leak"], seed)
        how = self.settings.model_dump(include={"batch_size", "learning_rate", "dropout"})
        stack.train(u, z, rows, Training(epochs, **how))
        return [stack.folded(network, u[own]) for network, own in enumerate(rows)]
