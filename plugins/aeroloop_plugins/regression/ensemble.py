"""Many soft minima that all agree with a few designs: what a search needs with few solves.

One best fit hides how little is known about the modes that no design has shown yet. Here each
member draws a prior of its own, with those modes at its own heights, and is then fitted
(randomised maximum likelihood). The members' spread says where a solve would teach the most.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logsumexp

from aeroloop import Floats

from .scales import InputScale, OutputScale
from .soft_minimum import soft_minimum
from .soft_minimum_fit import natural_side, signs_of_slopes

MOST_DRAWN, KEPT = 144, 16
ROWS_TIMES_DRAWN = 4800  # a fit costs more with each row, so fewer members are drawn
SHARPNESS = 0.007  # the final softness of the creases, in logarithms
# The creases and the allowed misfit narrow step by step, so that branches can find their designs.
SCHEDULE = np.concatenate([np.geomspace(0.5, SHARPNESS, 18), np.full(6, SHARPNESS)])
DAMPING = 0.7
CURVATURE = 0.0075  # a power law holds less well far from the design that weighs most


@dataclass(frozen=True)
class Ensemble:
    """The members that fit best.

    Attributes:
        laws: The constant and the exponents, by member and branch.
        errors: Of each design had it been left out, with the creases held, and their `deviations`.
        surprise: Twice the negative log evidence of all members drawn, by Laplace's approximation.
    """

    inputs: InputScale
    output: OutputScale
    side: float
    laws: Floats
    y: Floats
    errors: Floats
    deviations: Floats
    surprise: float = 0.0

    @classmethod
    def fit(cls, x: Floats, y: Floats, weights: Floats, seed: int) -> Self:
        inputs, output = InputScale.of(x, True, weights), OutputScale.of(y, True)
        u, z = inputs(x), output(y)
        side = natural_side(u, z)
        known, z = _terms(u), side * z
        drawn = int(np.clip(ROWS_TIMES_DRAWN // len(z), 2 * KEPT, MOST_DRAWN))
        start, freedom = _priors(u, z, drawn, np.random.default_rng([seed, len(z)]))
        bend = CURVATURE * np.sum((u - u[weights.argmax()]) ** 2, axis=1)
        laws, is_exponent = start, np.arange(start.shape[-1]) > 0
        for width in SCHEDULE:
            noise = (0.28 * width) ** 2 / weights + bend**2
            # Heavy tails: an exponent that has had to move is allowed to move further.
            variances = freedom**2 + 0.8 * is_exponent * (laws - start) ** 2
            value, shares = soft_minimum(known @ laws.mT, width)
            basis = (shares[..., None] * known[:, None, :]).reshape(drawn, len(z), -1)
            scaled = basis * variances.reshape(drawn, 1, -1)
            gram = scaled @ basis.mT + np.diag(noise)
            target = (z - value)[..., None] + basis @ (laws - start).reshape(drawn, -1, 1)
            alpha = np.linalg.solve(gram, target)
            laws = laws + DAMPING * (start + (alpha.mT @ scaled).reshape(laws.shape) - laws)
        misfit = z - soft_minimum(known @ laws.mT, SHARPNESS)[0]
        costs = np.sum((laws - start) ** 2 / variances + np.log(variances / freedom**2), (1, 2))
        costs += misfit**2 @ (1 / noise) + np.linalg.slogdet(gram)[1]
        kept, surprise = costs.argsort()[:KEPT], -2 * float(logsumexp(-costs / 2, b=1 / drawn))
        precision = np.linalg.inv(gram[kept]).diagonal(axis1=1, axis2=2)
        errors = -side * alpha[kept, :, 0] / precision
        deviations = np.sqrt(np.mean(1 / precision, axis=0) + errors.var(axis=0))
        return cls(inputs, output, side, laws[kept], y, errors.mean(axis=0), deviations, surprise)

    @property
    def name(self) -> str:
        return f"the {'lowest' if self.side > 0 else 'highest'} of power laws, as an ensemble"

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        votes = self.side * soft_minimum(_terms(self.inputs(x)) @ self.laws.mT, SHARPNESS)[0]
        return self.output.invert(votes.mean(axis=0), votes.std(axis=0))

    def left_out(self) -> tuple[Floats, Floats]:
        return self.output.invert(self.output(self.y) + self.errors, self.deviations)


def _terms(u: Floats) -> Floats:
    return np.column_stack([np.ones(len(u)), u])


def _priors(u: Floats, z: Floats, drawn: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Each member's prior means and deviations: a branch for each input, and one for them all."""
    inputs, own = u.shape[1], np.arange(u.shape[1])
    exponent = random.uniform(0.6, 2.8, (drawn, 1))
    # A part sheds load onto a few others, and hardly feels the rest. Little help is presumed, or
    # a search would keep every light part thick for the sake of it.
    freedom = np.where(random.random((drawn, inputs + 1, inputs)) < 0.14, 0.28, 0.02)
    slopes = 0.3 * freedom
    slopes[:, own, own], freedom[:, own, own] = exponent, 0.35
    slopes[:, inputs], freedom[:, inputs] = exponent / (2 * inputs), 0.2
    # So few designs can fake a sign, so half of the members take every input to help.
    signs = np.where(random.random((drawn, 1, 1)) < 0.5, signs_of_slopes(u, z), natural_side(u, z))
    slopes = signs * (slopes + 0.55 * freedom * random.normal(size=slopes.shape))
    touching = (z - slopes @ u.T).max(axis=-1)
    heights = touching + exponent * (random.exponential(0.7, touching.shape) - 0.05)
    leeway = np.broadcast_to(1.3 * exponent, heights.shape)
    return np.dstack([heights, slopes]), np.dstack([leeway, freedom])
