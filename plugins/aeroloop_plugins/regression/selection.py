"""The surrogates that choose a model for each output by cross-validation."""

import numpy as np

from aeroloop import Floats, Settings, Tree

from .calibration import folds, merge_repeats, widening
from .response import Recipe, Response

LEAST_WEIGHT = 1e-4
EXACT = 1e-4  # of an output's spread: a held-out error that no other model is tried against
ROWS_AT_ONCE = 500


class Auto:
    """Tries plain kriging, kriging on logarithms and failure modes on each output."""

    recipes: tuple[Recipe, ...] = (
        Recipe("quadratic", log_inputs=False, log_output=False),
        Recipe("quadratic", log_inputs=True, log_output=True),
        Recipe("modes", log_inputs=True, log_output=True),
    )

    def __init__(self, settings: Settings) -> None:
        self.responses: list[Response] = []
        self.widths = self.scatter = np.empty(0)

    def fit(self, x: Floats, y: Floats, *, seed: int = 0, weights: Floats | None = None) -> None:
        searching = weights is not None
        weights = np.ones_like(y) if weights is None else np.clip(weights, LEAST_WEIGHT, 1)
        x, y, weights, self.scatter = merge_repeats(x, y, weights)
        self.responses, widths = [], []
        for column, weight in zip(y.T, weights.T, strict=True):
            tried = []
            for recipe in self.recipes:
                response = Response.fit(recipe, x, column, weight)
                mean, deviation = response.left_out()
                error = np.sqrt(np.average((mean - column) ** 2, weights=weight))
                tried.append((error, recipe, response, mean, deviation))
                if error <= EXACT * column.std():
                    break
            _, recipe, response, mean, deviation = min(tried, key=lambda one: one[0])
            optimism = 1 + 1.5 * x.shape[1] / len(x)
            if not searching:
                optimism = 1.0
                for kept, held in folds(len(x), 5, seed):
                    part = Response.fit(recipe, x[kept], column[kept], weight[kept])
                    mean[held], deviation[held] = part.predict(x[held])
            self.responses.append(response)
            widths.append(optimism * widening(mean - column, deviation, weight))
        self.widths = np.array(widths)

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        mean, deviation = np.empty((2, len(x), len(self.responses)))
        for start in range(0, len(x), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            for index, response in enumerate(self.responses):
                mean[rows, index], deviation[rows, index] = response.predict(x[rows])
        return mean, np.hypot(deviation * self.widths, self.scatter)

    def describe(self) -> list[str]:
        return [response.name for response in self.responses]

    def state(self) -> Tree:
        responses = [response.state() for response in self.responses]
        return {"responses": responses, "widths": self.widths, "scatter": self.scatter}

    def restore(self, state: Tree) -> None:
        self.responses = [Response.restored(one) for one in state["responses"]]
        self.widths, self.scatter = state["widths"], state["scatter"]


class FailureModes(Auto):
    """The lowest (or highest) of several power laws, or a single one where that does better."""

    recipes = Auto.recipes[1:]
