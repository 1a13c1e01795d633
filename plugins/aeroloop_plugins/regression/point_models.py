"""What regressors without error bars of their own share: scaling, and bars from held-out errors."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy.spatial import KDTree

from aeroloop import Floats, Tree

from .calibration import merge_repeats, widening
from .scales import spread

NEIGHBOURS = 12


@dataclass(frozen=True)
class ErrorMap:
    """Error bars that follow the held-out errors nearby, and grow away from all designs."""

    u: Floats
    errors: Floats
    widths: Floats
    reach: float

    @classmethod
    def of(cls, u: Floats, errors: Floats) -> Self:
        errors = np.abs(errors)
        distances, nearest = KDTree(u).query(u, k=np.arange(1, min(NEIGHBOURS + 1, len(u)) + 1))
        others = nearest[:, min(1, len(u) - 1) :]
        typical = errors[others].mean(axis=1) + errors.mean(axis=0) / 4
        widths = [widening(*pair) for pair in zip(errors.T, typical.T, strict=True)]
        return cls(u, errors, np.array(widths), float(distances[:, :2].max()) or 1.0)

    def __call__(self, u: Floats) -> Floats:
        distances, nearest = self._tree.query(u, k=np.arange(1, min(NEIGHBOURS, len(self.u)) + 1))
        typical = self.errors[nearest].mean(axis=1) + self.errors.mean(axis=0) / 4
        deviation: Floats = (
            self.widths * typical * np.maximum(distances[:, :1] / self.reach, 1) ** 2
        )
        return deviation

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.u)


class PointModel(ABC):
    """A table surrogate made from a regressor of standardised inputs and outputs."""

    standardised = True

    @abstractmethod
    def learn(self, u: Floats, z: Floats, seed: int) -> tuple[Tree, Floats]:
        """Return what was learned, as plain data, and a held-out prediction of every row."""

    @abstractmethod
    def evaluate(self, u: Floats) -> Floats:
        """Predict from `self.learned`."""

    def fit(self, x: Floats, y: Floats, *, seed: int = 0, weights: Floats | None = None) -> None:
        x, y, _, scatter = merge_repeats(x, y, np.ones_like(y))
        self.scales = {"x": (x.mean(axis=0), spread(x)), "y": (y.mean(axis=0), spread(y))}
        z = self._scaled(y, "y")
        learned, held_out = self.learn(self._scaled(x, "x"), z, seed)
        errors = ErrorMap.of(x / spread(x), self._unscaled(held_out) - y)
        self.restore(
            {
                "learned": learned,
                "scales": self.scales,
                "scatter": scatter,
                "errors": asdict(errors),
            }
        )

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        mean = self._unscaled(self.evaluate(self._scaled(x, "x")))
        return mean, np.hypot(self.errors(x / self.scales["x"][1]), self.scatter)

    def state(self) -> Tree:
        errors = asdict(self.errors)
        return {
            "learned": self.learned,
            "scales": self.scales,
            "scatter": self.scatter,
            "errors": errors,
        }

    def restore(self, state: Tree) -> None:
        self.learned: Any = state["learned"]
        self.scales, self.scatter = state["scales"], state["scatter"]
        self.errors = ErrorMap(**state["errors"])

    def _scaled(self, values: Floats, which: str) -> Floats:
        centre, size = self.scales[which]
        return (values - centre) / size if self.standardised else values

    def _unscaled(self, z: Floats) -> Floats:
        centre, size = self.scales["y"]
        return z * size + centre if self.standardised else z
