"""A model of one output: changes of variable, a trend, and kriging of what the trend leaves."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from aeroloop import Floats, Tree

from .envelope import Envelope, natural_side
from .kriging import Posterior, Sites, most_probable, prior
from .scales import InputScale, OutputScale, spread

EXPONENTS = (2.5, 1.0)  # of buckling and of stress, in a thickness
MOST_CROSSED = 15  # inputs, beyond which the quadratic trend has no cross terms


@dataclass(frozen=True)
class Recipe:
    """One candidate model. `reversed_modes` takes the side that the data's slope does not suggest."""

    trend: Literal["quadratic", "modes", "reversed_modes"]
    log_inputs: bool
    log_output: bool


@dataclass(frozen=True)
class Response:
    """A fitted recipe. It keeps its designs, and factorises their covariance when first asked."""

    x: Floats
    y: Floats
    weights: Floats
    inputs: InputScale
    output: OutputScale
    envelope: Envelope | None
    hyper: Floats

    @classmethod
    def fit(cls, recipe: Recipe, x: Floats, y: Floats, weights: Floats) -> Self:
        inputs, output = InputScale.of(x, recipe.log_inputs), OutputScale.of(y, recipe.log_output)
        u, z = inputs(x), output(y)
        envelope, unexplained = None, float(z.var())
        if recipe.trend != "quadratic":
            side = natural_side(u, z) * (1 if recipe.trend == "modes" else -1)
            envelope = _best_envelope(u, z, weights, side)
            unexplained = 4 * envelope.scatter**2
        model = cls(x, y, weights, inputs, output, envelope, np.empty(0))
        seen = model._posterior
        belief = prior(seen.sites, z, unexplained)
        return replace(
            model, hyper=most_probable(seen.sites, seen.z, seen.noise, belief, belief[0], 60)
        )

    @property
    def name(self) -> str:
        if self.envelope is not None:
            return f"{'lowest' if self.envelope.side > 0 else 'highest'} of power laws"
        logged = {"inputs": self.inputs.logged.any(), "output": self.output.warp != "linear"}
        which = " and ".join(name for name, used in logged.items() if used)
        return f"kriging on logarithms of the {which}" if which else "kriging"

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        offset, sites = self._sites(x)
        mean, deviation = self._posterior.predict(sites)
        return self.output.invert(offset + mean, deviation)

    def left_out(self) -> tuple[Floats, Floats]:
        """Predict each design from the others, with the hyperparameters and creases held."""
        mean, deviation = self._posterior.left_out()
        return self.output.invert(self.output(self.y) - self._posterior.z + mean, deviation)

    def state(self) -> Tree:
        return asdict(self)

    @classmethod
    def restored(cls, state: Tree) -> Self:
        parts = {
            "inputs": InputScale(**state["inputs"]),
            "output": OutputScale(**state["output"]),
            "envelope": state["envelope"] and Envelope(**state["envelope"]),
        }
        return cls(**{**state, **parts})

    @cached_property
    def _spread(self) -> Floats:
        return spread(self.inputs(self.x))

    @cached_property
    def _posterior(self) -> Posterior:
        offset, sites = self._sites(self.x)
        return Posterior(sites, self.output(self.y) - offset, 1 / self.weights, self.hyper)

    def _sites(self, x: Floats) -> tuple[Floats, Sites]:
        u = self.inputs(x)
        unit, inputs = u / self._spread, u.shape[1]
        if self.envelope is not None:
            offset, basis, shares = self.envelope.linearised(u)
            return offset, Sites(unit, [basis], shares)
        bases = [np.column_stack([np.ones(len(u)), unit / np.sqrt(inputs)]), unit**2 / inputs]
        if 1 < inputs <= MOST_CROSSED:
            first, second = np.triu_indices(inputs, 1)
            bases.append(unit[:, first] * unit[:, second] / inputs)
        return np.zeros(len(u)), Sites(unit, bases)


def _best_envelope(u: Floats, z: Floats, weights: Floats, side: float) -> Envelope:
    fits = [Envelope.guess(u, z, side, power).fitted(u, z, weights, 12) for power in EXPONENTS]
    best = min(fits, key=lambda fit: fit[1])[0]
    return best.fitted(u, z, weights, 8 if len(z) < 80 else 25)[0]
