"""Makes a cheap model, be it a surrogate or a low-fidelity solver, agree with the solver."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from ...base.arrays import Floats
from ...data.answer import Answer, Oracle, Source, Values
from ...design.designs import Designs
from ...design.goal import Results
from ...design.problem import clearance
from ...design.space import Space
from ..hierarchy import Learner


class Correction:
    """Interpolates the differences found at the designs that both have answered.

    Outputs that keep their sign are corrected by a ratio, and the others by an offset.
    """

    def __init__(self, space: Space, x: Floats, rough: Floats, solved: Floats) -> None:
        both = np.isfinite(rough + solved).all(axis=1)
        rough, solved = rough[both], solved[both]
        self._space, self._sites = space, space.encode(x[both])
        self._by_ratio = (rough * solved > 0).all(axis=0)
        ratios = np.where(self._by_ratio, solved, 1) / np.where(self._by_ratio, rough, 1)
        self._gaps = np.where(self._by_ratio, np.log(ratios), solved - rough)

    def __call__(self, x: Floats, rough: Floats) -> Floats:
        if not len(self._sites):
            return rough
        # Shepard's interpolation: it never leaves the range of the differences seen.
        weights = 1 / (cdist(self._space.encode(x), self._sites, "sqeuclidean") + 1e-18)
        gaps = weights @ self._gaps / weights.sum(axis=1, keepdims=True)
        scaled: Floats = rough * np.exp(gaps * self._by_ratio)
        return scaled + np.where(self._by_ratio, 0.0, gaps)


class Corrected:
    """A cheap model of designs that learns by its differences from the solver.

    Attributes:
        checked: The solver's results that it agrees with.
        solvable: More designs that are taken to succeed, which limit how far a failure reaches.
    """

    def __init__(self, designs: Designs, rough: Oracle, checked: Results) -> None:
        self.designs, self.rough, self.checked = designs, rough, checked
        self.solvable = checked[:0]

    def learn(self, questions: Sequence[Values], answers: Sequence[Answer]) -> None:
        self.checked = Results.join(self.checked, self.designs.results(questions, answers))
        vars(self).pop("_correction", None)
        if isinstance(self.rough, Learner):
            self.rough.learn(questions, answers)

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        designs, rough = self.designs, self.rough.answer(questions)
        y = self.applied(designs.rows(questions), designs.outputs(questions, rough))
        source: Source = "surrogate" if isinstance(self.rough, Learner) else "low_fidelity"
        answers = designs.predictions((y, designs.deviations(rough)), source)
        return [b if a.ok else a for a, b in zip(rough, answers, strict=True)]

    def applied(self, x: Floats, rough: Floats) -> Floats:
        """Correct rough outputs, with NaN for designs on which the solver is likely to fail."""
        doomed = clearance(self.designs.space, x, Results.join(self.checked, self.solvable)) < 0
        return np.where(doomed[:, None], np.nan, self._correction(x, rough))

    @cached_property
    def _correction(self) -> Correction:
        questions = self.designs.questions(self.checked.x)
        rough = self.designs.outputs(questions, self.rough.answer(questions) if questions else [])
        return Correction(self.designs.space, self.checked.x, rough, self.checked.y)
