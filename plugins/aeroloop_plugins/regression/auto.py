"""The surrogates that choose a model for each output by cross-validation."""

from collections.abc import Sequence

import numpy as np

from aeroloop import Floats, Settings, Tree
from aeroloop.base.progress import track

from .blend import Blend
from .calibration import merge_repeats
from .kriging import ROWS_AT_ONCE
from .kriging_model import Form
from .model_selection import ModelSelection
from .polynomials import ExactLaw
from .scales import magnitude
from .stored import as_tree, from_tree
from .trees import KINDS

LEAST_WEIGHT = 1e-4


class Auto:
    """Tries kriging with and without logarithms, failure modes, and trees on each output."""

    forms: Sequence[Form] = (
        Form("quadratic", log_inputs=False, log_output=False),
        Form("quadratic"),
        Form("modes"),
        Form("reversed_modes"),
        Form("quadratic", log_output=False),
        Form("quadratic", log_inputs=False),
    )
    smooth_forms: Sequence[Form] = forms[:2]
    trees: Sequence[str] = KINDS

    def __init__(self, settings: Settings) -> None:
        self.blends: list[Blend] = []
        self.scatter: Floats = np.empty(0)
        self.units: Floats = np.ones(1)

    def fit(self, x: Floats, y: Floats, *, seed: int = 0, weights: Floats | None = None) -> None:
        """With `weights`, as in a search that refits after every solve, no fold is refitted."""
        given = np.ones_like(y) if weights is None else np.clip(weights, LEAST_WEIGHT, 1)
        self.units = magnitude(y)
        x, y, given, self.scatter = merge_repeats(x, y / self.units, given)
        order = np.random.default_rng(seed).permutation(len(x))
        self.blends = []
        with track("Fitting outputs", y.shape[1]) as advance:
            for column, weight in zip(y[order].T, given[order].T, strict=True):
                selection = ModelSelection(x[order], column, weight, seed)
                if exact := ExactLaw.find(selection.x, column):
                    self.blends.append(Blend([exact]))
                elif weights is None:
                    self.blends.append(selection.thorough(self.forms, self.trees))
                else:
                    self.blends.append(selection.quick(self.smooth_forms))
                advance(1)

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        mean, deviation = np.empty((2, len(x), len(self.blends)))
        for start in range(0, len(x), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            for index, blend in enumerate(self.blends):
                mean[rows, index], deviation[rows, index] = blend.predict(x[rows])
        return self.units * mean, self.units * np.hypot(deviation, self.scatter)

    def describe(self) -> list[str]:
        return [blend.name for blend in self.blends]

    def state(self) -> Tree:
        return {"blends": as_tree(self.blends), "scatter": self.scatter, "units": self.units}

    def restore(self, state: Tree) -> None:
        self.blends, self.scatter = from_tree(state["blends"]), state["scatter"]
        self.units = state.get("units", np.ones(1))


class FailureModes(Auto):
    """The lowest or highest of several power laws, or a single one where that does better."""

    forms = Auto.forms[1:4]
    smooth_forms = forms[:1]
    trees = ()
