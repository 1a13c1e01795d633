"""The surrogate of a sizing study: what it is fitted on, and when it is fitted again."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ...base.arrays import Floats
from ...data.answer import Answer, Values
from ...design.goal import Results
from ...design.problem import Forecast, clearance
from ...design.space import among
from ...io.storage import digest, read_tree, write_tree
from ...plugin.surrogate import TableSurrogate
from .designs import Designs

FEWEST_ROWS = 3
NEIGHBOURS = 120  # a local fit takes this many designs, or five for each variable
LEAST_WEIGHT = 0.02
UNTRAINED = Answer({}, "surrogate", status="unavailable", reason="too few designs are solved")


class Learner:
    """Collects solved designs, and answers from a model of them.

    Attributes:
        table: Results from the user's table. They train the model, but are never reported.
        sampled: The model that `fit_once` made, and the number of its rows.
        growth: The model is fitted again when the data have grown by this factor.
        recall: Makes a decision once, so that a resumed study need not fit again.
    """

    def __init__(self, designs: Designs, make: Callable[[], TableSurrogate], seed: int) -> None:
        self.designs, self._make, self._seed = designs, make, seed
        self.table = self.solved = designs.results([], [])
        self.growth = 1.02
        self.recall: Callable[[Callable[[], object]], object] = lambda decide: decide()
        self.sampled: tuple[TableSurrogate, int] | None = None
        self._seen: set[bytes] = set()
        self._model: TableSurrogate | None = None
        self._rows = 0  # of `solved`, that the model is to be fitted on
        self._frozen = False

    @property
    def successes(self) -> int:
        return int(self.solved.ok.sum() + self.table.ok.sum())

    @property
    def ready(self) -> bool:
        return self._frozen or self._rows > 0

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

    def fit_once(self, results: Results, cache: Path, settings: object) -> None:
        """Fit on all designs alike and keep that model. Tuning is slow, so it is stored."""
        data = self._with_table(results)
        path = cache / f"{digest([settings, self._seed, data.x, data.y])[:16]}.h5"
        self._model, self._frozen = self._make(), True
        self.sampled = self._model, len(data)
        if path.exists():
            self._model.restore(read_tree(path, "surrogate"))
            return
        self._model.fit(data.x, data.y, seed=self._seed)
        write_tree(path, "surrogate", self._model.state())

    def fit_near(self, results: Results, centre: Floats) -> TableSurrogate:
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
        model.fit(data.x, data.y, seed=self._seed, weights=weights)
        return model

    @property
    def model(self) -> TableSurrogate:
        if self._model is None:
            data = self.solved[: self._rows]
            self._model = self.fit_near(data, self._with_table(data).best().x[0])
        return self._model

    def predict(self, x: Floats) -> Forecast:
        """Predict, with NaN for the designs that are likely to fail."""
        mean, deviation = self.model.predict(x)
        doomed = clearance(self.designs.space, x, self.solved) < 0
        return np.where(doomed[:, None], np.nan, mean), deviation

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        if not self.ready:
            return [UNTRAINED] * len(questions)
        x = self.designs.rows(questions)
        mean, deviation = np.array(self.recall(lambda: np.array(self.predict(x)).tolist()))
        return self.designs.predictions((mean, deviation))

    def _with_table(self, results: Results) -> Results:
        """Return the successful rows. A design that was solved here replaces its table row."""
        data = Results.join(results, self.table[~among(self.table.x, results.x)])
        return data[data.ok]
