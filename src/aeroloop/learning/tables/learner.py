"""A surrogate of designs that learns as they are solved."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...base.arrays import Floats
from ...data.answer import Answer, Values
from ...design.designs import Designs
from ...design.goal import Results
from ...design.problem import Forecast, Predictor, clearance
from ...design.space import among
from ...io.storage import read_tree, write_tree
from ...plugin.surrogate import TableSurrogate
from ..cache import fitted_once

FEWEST_ROWS = 3
NEIGHBOURS = 120  # a local fit takes this many designs, or five for each variable
LEAST_WEIGHT = 0.02
EXTREME = 1e50  # the squares of larger outputs, or of far smaller ones, would not fit in a float
UNTRAINED = Answer({}, "surrogate", status="unavailable", reason="too few designs are solved")


class DesignLearner:
    """Collects solved designs, and answers from a model of them.

    Attributes:
        table: Results from the user's table. They train the model, but are never reported.
        sampled: The model that `fit_once` made, and the designs that it was fitted on.
        growth: The model is fitted again when the data have grown by this factor.
        centre: The design near which an optimizer has asked for the closest fit.
        recall: Makes a decision once, so that a resumed study need not fit again.
    """

    def __init__(self, designs: Designs, make: Callable[[], TableSurrogate], seed: int) -> None:
        self.designs, self._make, self._seed = designs, make, seed
        self.table = self.solved = designs.results([], [])
        self.growth = 1.02
        self.centre: Floats | None = None
        self.recall: Callable[[Callable[[], Any]], Any] | None = None
        self.sampled: tuple[TableSurrogate, Floats] | None = None
        self._seen: set[bytes] = set()
        self._model: Predictor | None = None
        self._rows = 0  # of `solved`, that the model is to be fitted on
        self._frozen = False

    @property
    def successes(self) -> int:
        return int(self.solved.ok.sum() + self.table.ok.sum())

    @property
    def ready(self) -> bool:
        return self._frozen or self._rows > 0

    def learn(self, questions: Sequence[Values], answers: Sequence[Answer]) -> None:
        self.add(self.designs.results(questions, answers))

    def add(self, results: Results) -> None:
        new = []
        for row, design in enumerate(results.x):
            if design.tobytes() not in self._seen:
                self._seen.add(design.tobytes())
                new.append(row)
        self.solved = Results.join(self.solved, results[new])
        enough = self.successes >= len(self.designs.space) + 2
        if enough and len(self.solved) >= self.growth * self._rows and not self._frozen:
            self.renew()

    def renew(self) -> None:
        """Have the next prediction come from a model of all that is solved now."""
        if self.successes >= FEWEST_ROWS and (self._frozen or self._rows != len(self.solved)):
            self._model, self._rows, self._frozen = None, len(self.solved), False
            self.centre = None

    def focus(self, centre: Floats) -> None:
        """Fit anew near `centre`, and keep that model until told otherwise."""
        self._model, self._rows, self._frozen, self.centre = None, len(self.solved), True, centre

    def fit_once(self, results: Results, cache: Path, settings: object) -> None:
        """Fit on all designs alike and keep that model. Tuning is slow, so it is stored."""
        data = self._with_table(results)
        model = self._make()

        def fit(path: Path, _: Path) -> None:
            model.fit(data.x, data.y, seed=self._seed)
            write_tree(path, "surrogate", model.state())

        key = [settings, self._seed, data.x, data.y]
        model.restore(fitted_once(cache, key, fit, lambda path: read_tree(path, "surrogate")))
        self._model, self._frozen, self.sampled = model.predict, True, (model, data.x)

    def fit_near(self, results: Results, centre: Floats) -> Predictor:
        """Fit a new model, giving weight to designs near `centre` and near each limit."""
        space, goal, data = self.designs.space, self.designs.goal, self._with_table(results)
        distances = np.linalg.norm(space.encode(data.x) - space.encode(centre[None]), axis=1)
        nearest = np.argsort(distances, kind="stable")[: max(NEIGHBOURS, 5 * len(space))]
        data, distances = data[nearest], distances[nearest]
        reach = max(distances[min(len(space), len(data) - 1)], 1e-6)
        weights = np.tile(1 / (1 + (distances[:, None] / reach) ** 2), len(goal.outputs))
        gaps = np.abs(goal.margins(data.y))
        closeness = 1 / (1 + gaps / np.maximum(np.median(gaps, axis=0), 1e-12))
        weights[:, goal.columns] *= closeness
        weights = np.maximum(weights / weights.max(axis=0), LEAST_WEIGHT)
        model = self._make()
        sizes = np.abs(data.y).max(axis=0)
        units = np.where((sizes > EXTREME) | ((sizes > 0) & (sizes < 1 / EXTREME)), sizes, 1)
        model.fit(data.x, data.y / units, seed=self._seed, weights=weights)
        return lambda x: (units * (forecast := model.predict(x))[0], units * forecast[1])

    @property
    def model(self) -> Predictor:
        if self._model is None:
            data = self.solved[: self._rows]
            centre = self._with_table(data).best().x[0] if self.centre is None else self.centre
            self._model = self.fit_near(data, centre)
        return self._model

    def predict(self, x: Floats) -> Forecast:
        """Predict, with NaN for the designs that are likely to fail."""
        mean, deviation = self.model(x)
        doomed = clearance(self.designs.space, x, self.solved) < 0
        return np.where(doomed[:, None], np.nan, mean), deviation

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        if not self.ready:
            return [UNTRAINED] * len(questions)
        x = self.designs.rows(questions)
        recall = self.recall or (lambda decide: decide())
        mean, deviation = np.array(recall(lambda: np.array(self.predict(x)).tolist()))
        return self.designs.predictions((mean, deviation))

    def _with_table(self, results: Results) -> Results:
        """Return the successful rows. A design that was solved here replaces its table row."""
        data = Results.join(results, self.table[~among(self.table.x, results.x)])
        return data[data.ok]
