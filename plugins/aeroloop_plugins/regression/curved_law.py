"""A smooth output near the design that weighs most: a power law that bends with distance.

In logarithms it is a Taylor series with Gaussian priors. Exponents and curvatures have no unit, so
the same priors serve any problem, and one design more than there are inputs already gives a law.
The remainder grows with the cube of the distance, so a far design cannot spoil the fit nearby.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from aeroloop import Floats

from .scales import InputScale, OutputScale

EXPONENT = 2.0  # the prior deviation of each exponent, and of the constant
# The curvature, the remainder as a multiple of it, and the noise: those tried, and their prior.
TRIED = np.array([*product(np.geomspace(0.01, 1, 5), (0.1, 0.3, 1, 3), (1e-4, 3e-3, 3e-2))])
USUAL, LEEWAY = np.array([0.1, 0.3, 1e-4]), np.array([1.5, 1.0, 2.0])
SCATTER = 0.01  # the share of the remainder's variance that no two designs have in common


@dataclass(frozen=True)
class CurvedLaw:
    """The law with the most probable curvature, remainder and noise, which are its `hyper`.

    Attributes:
        u: The designs, counted from the centre.
        root: The inverse of the Cholesky factor of their covariance.
        surprise: Twice the negative log evidence.
    """

    inputs: InputScale
    output: OutputScale
    u: Floats
    z: Floats
    hyper: Floats
    root: Floats
    surprise: float

    name = "a curved power law"

    @classmethod
    def fit(cls, x: Floats, y: Floats, weights: Floats) -> Self:
        centre = np.eye(len(x))[weights.argmax()]
        inputs, output = InputScale.of(x, True, centre), OutputScale.of(y, True)
        u, z = inputs(x), output(y)
        grams = _covariance(u, u, TRIED.T[..., None, None])
        rows = np.arange(len(u))
        grams[:, rows, rows] = _variance(u, TRIED.T[..., None])
        surprises = np.linalg.solve(grams, z) @ z + np.linalg.slogdet(grams)[1]
        surprises += np.sum((np.log(TRIED / USUAL) / LEEWAY) ** 2, axis=1)
        best = surprises.argmin()
        root = np.linalg.inv(np.linalg.cholesky(grams[best]))
        return cls(inputs, output, u, z, TRIED[best], root, float(surprises[best]))

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        u = self.inputs(x)
        known = _covariance(u, self.u, self.hyper) @ self.root.T
        variance = np.maximum(_variance(u, self.hyper) - np.sum(known**2, axis=1), 0)
        return self.output.invert(known @ (self.root @ self.z), np.sqrt(variance))

    def left_out(self) -> tuple[Floats, Floats]:
        precision = np.sum(self.root**2, axis=0)
        errors = -(self.root @ self.z @ self.root) / precision
        return self.output.invert(self.z + errors, precision**-0.5)


def _covariance(left: Floats, right: Floats, hyper: Floats) -> Floats:
    apart = cdist(left, right)
    cubes = np.outer(np.linalg.norm(left, axis=1), np.linalg.norm(right, axis=1)) ** 3
    return _series(left @ right.T, (1 - SCATTER) * cubes * (1 + apart) * np.exp(-apart), hyper)


def _variance(u: Floats, hyper: Floats) -> Floats:
    squares = np.sum(u**2, axis=1)
    variance: Floats = _series(squares, squares**3, hyper) + hyper[2] ** 2
    return variance


def _series(products: Floats, remainder: Floats, hyper: Floats) -> Floats:
    bend: Floats = hyper[0] ** 2 * (products**2 + hyper[1] ** 2 * remainder)
    return EXPONENT**2 * (1 + products) + bend
