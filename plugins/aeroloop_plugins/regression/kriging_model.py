"""A model of one output: changes of variable, a trend, and kriging of what the trend leaves."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from aeroloop import Floats
from aeroloop.base.arrays import Ints

from .kriging import Features, Posterior, first_guess, most_probable, prior
from .polynomials import bases
from .scales import InputScale, OutputScale, spread
from .soft_minimum import SoftMinimum
from .soft_minimum_fit import fit_soft_minimum

# Hyperparameters are found on the first rows of a large table, so its rows must be shuffled.
ROWS_TO_TUNE = 350
ROWS_TO_POLISH = 1000
ROWS_THAT_SETTLE = 25  # for each input: with more, a fold's hyperparameters are the whole table's


@dataclass(frozen=True)
class Form:
    """The form of a model. `reversed_modes` is a maximum where `modes` would be a minimum."""

    trend: Literal["quadratic", "modes", "reversed_modes"]
    log_inputs: bool = True
    log_output: bool = True

    def on(self, x: Floats, y: Floats) -> Self:
        """The same form, without the logarithms that these numbers do not allow."""
        return replace(
            self,
            log_inputs=bool(InputScale.of(x, self.log_inputs).logged.any()),
            log_output=OutputScale.of(y, self.log_output).warp != "linear",
        )


@dataclass(frozen=True)
class KrigingModel:
    """A fitted form. It keeps its designs, and factorises their covariance when first asked."""

    form: Form
    x: Floats
    y: Floats
    weights: Floats
    inputs: InputScale
    output: OutputScale
    minimum: SoftMinimum | None
    hyper: Floats

    @classmethod
    def fit(
        cls, form: Form, x: Floats, y: Floats, weights: Floats, hyper: Floats | None = None
    ) -> Self:
        inputs, output = InputScale.of(x, form.log_inputs), OutputScale.of(y, form.log_output)
        minimum = None
        if form.trend != "quadratic":
            minimum = fit_soft_minimum(inputs(x), output(y), weights, form.trend != "modes")
        model = cls(form, x, y, weights, inputs, output, minimum, np.empty(0))
        return model._tuned(ROWS_TO_TUNE, 60) if hyper is None else replace(model, hyper=hyper)

    def polished(self) -> Self:
        return self._tuned(ROWS_TO_POLISH, 20) if len(self.y) > 1.2 * ROWS_TO_TUNE else self

    def refitted(self, rows: Ints) -> Self:
        """The same form on some of the rows, for cross-validation."""
        hyper = self.hyper if len(self.y) >= ROWS_THAT_SETTLE * self.x.shape[1] else None
        return self.fit(self.form, self.x[rows], self.y[rows], self.weights[rows], hyper)

    @property
    def name(self) -> str:
        if self.minimum is not None and len(self.minimum.laws) > 2:
            which = "lowest" if self.minimum.side > 0 else "highest"
            return f"the {which} of {len(self.minimum.laws) - 1} failure modes"
        logged = {"inputs": self.form.log_inputs, "output": self.form.log_output}
        which = " and ".join(name for name, used in logged.items() if used)
        return f"kriging on log {which}" if which else "kriging"

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        trend, sites = self._sites(x)
        mean, deviation = self._posterior.predict(sites)
        return self.output.invert(trend + mean, deviation)

    def left_out(self) -> tuple[Floats, Floats]:
        """Predict each design from the others, with the hyperparameters and creases held."""
        seen = self._posterior
        errors, deviation = seen.left_out(self._before_trend(seen.z, seen.sites))
        return self.output.invert(self.output(self.y) + errors, deviation)

    def _tuned(self, rows: int, evaluations: int) -> Self:
        x, z = self.x[:rows], self.output(self.y[:rows])
        trend, sites = self._sites(x)
        belief = prior(sites, z, 4 * self.minimum.scatter**2 if self.minimum else float(z.var()))
        start = self.hyper if len(self.hyper) else first_guess(belief[0], x.shape[1])
        z, noise = self._before_trend(z - trend, sites), 1 / self.weights[:rows]
        return replace(self, hyper=most_probable(sites, z, noise, belief, start, evaluations))

    def _before_trend(self, residual: Floats, sites: Features) -> Floats:
        """Put back what the soft minimum took from these rows, or they would seem too easy."""
        return residual + self.minimum.learned(sites.bases[0]) if self.minimum else residual

    @cached_property
    def _spread(self) -> Floats:
        return spread(self.inputs(self.x))

    @cached_property
    def _posterior(self) -> Posterior:
        trend, sites = self._sites(self.x)
        return Posterior(sites, self.output(self.y) - trend, 1 / self.weights, self.hyper)

    def _sites(self, x: Floats) -> tuple[Floats, Features]:
        u = self.inputs(x)
        unit = u / self._spread
        if self.minimum is None:
            return np.zeros(len(u)), Features(unit, bases(unit))
        trend, basis, shares = self.minimum(u)
        return trend, Features(unit, [basis], shares)
