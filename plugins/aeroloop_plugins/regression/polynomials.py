"""Polynomial trends, and outputs that follow one exactly, as a mass follows the thicknesses."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.linalg import orth

from aeroloop import Floats

from .calibration import widening
from .scales import InputScale, OutputScale

MOST_CROSSED = 15  # inputs, beyond which the quadratic has no cross terms
EXACT = 1e-5  # of an output's spread


def bases(u: Floats) -> list[Floats]:
    """The linear terms, the squares and the cross terms, each block of about the size of `u`."""
    rows, inputs = u.shape
    blocks = [np.column_stack([np.ones(rows), u / np.sqrt(inputs)]), u**2 / inputs]
    if 1 < inputs <= MOST_CROSSED:
        first, second = np.triu_indices(inputs, 1)
        blocks.append(u[:, first] * u[:, second] / inputs)
    return blocks


@dataclass(frozen=True)
class Polynomial:
    inputs: InputScale
    output: OutputScale
    blocks: int
    coefficients: Floats
    deviation: float

    @classmethod
    def exact(cls, x: Floats, y: Floats) -> Self | None:
        """The simplest polynomial or power law that predicts every row from the other rows."""
        for blocks, logarithmic in product((1, 2, 3), (False, True)):
            inputs, output = InputScale.of(x, logarithmic), OutputScale.of(y, logarithmic)
            basis, z = np.hstack(bases(inputs(x))[:blocks]), output(y)
            span = orth(basis, rcond=1e-9)
            # A row's residual over this is its error when it is left out.
            freedom = 1 - np.sum(span**2, axis=1)
            errors = (z - span @ (z @ span)) / np.maximum(freedom, 1e-9)
            if freedom.min() > 1e-9 and np.abs(errors).max() <= EXACT * z.std() + 1e-15:
                coefficients = np.linalg.lstsq(basis, z, rcond=1e-9)[0]
                deviation = max(widening(errors, np.ones_like(z)), 1e-14)
                return cls(inputs, output, blocks, coefficients, deviation)
        return None

    @property
    def name(self) -> str:
        if self.output.warp != "linear" or self.inputs.logged.any():
            return "an exact power law" if self.blocks == 1 else "exactly quadratic in logarithms"
        return f"exactly {'linear' if self.blocks == 1 else 'quadratic'}"

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        z = np.hstack(bases(self.inputs(x))[: self.blocks]) @ self.coefficients
        return self.output.invert(z, np.full(len(z), self.deviation))
