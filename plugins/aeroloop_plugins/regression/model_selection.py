"""Chooses the model of one output by its held-out error."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import TypeAlias

import numpy as np

from aeroloop import Floats
from aeroloop.base.arrays import Ints

from .blend import Blend, blended, stacked_shares
from .calibration import folds, widening
from .curved_law import CurvedLaw
from .ensemble import Ensemble
from .kriging_model import ROWS_THAT_SETTLE, Form, KrigingModel
from .trees import Trees

MOST_KRIGED_ROWS = 4000
MOST_ENSEMBLE_CELLS = 1600
ENOUGH_HELD_OUT = 240
ROWS_TO_BLEND = 30
ROWS_FOR_TREES = 100
SMOOTH = 0.03  # of an output's spread: an error so small that trees are not tried against it
OUTCLASSED = 2.0  # times the least error, at which a model is dropped
CLEAR_WIN = 1.5
RETRIED_ROWS = 5
FLATTERY = 15  # of an ensemble's evidence, since it draws its priors with the rows in view

Candidate: TypeAlias = KrigingModel | str  # or a kind of trees
Law: TypeAlias = CurvedLaw | Ensemble  # their priors are strong enough for a handful of rows


@dataclass(frozen=True)
class ModelSelection:
    """One output's rows, in random order."""

    x: Floats
    y: Floats
    weights: Floats
    seed: int

    def quick(self, smooth: Sequence[Form]) -> Blend:
        """Choose and calibrate by leaving out one row at a time, which has a closed form."""
        rows, inputs = self.x.shape
        law = self._likelier_law() if self.x.size <= MOST_ENSEMBLE_CELLS else None
        # Kriging needs more rows than it has hyperparameters.
        if law is None or rows > 2 * inputs + 6:
            error, best = self._ranked(smooth if law else [*smooth, Form("modes")])[0]
            if law is None or self._clearly_beats(best, error, law):
                # That form holds the hyperparameters, which have seen the row.
                optimism = 1 + 1.5 * inputs / len(best.y)
                return Blend([best], width=optimism * _width(best, best.y, best.weights))
        return Blend([law], width=max(_width(law, self.y, self.weights), 1.0))

    def thorough(self, forms: Sequence[Form], trees: Sequence[str]) -> Blend:
        """Refit the promising models on folds, then blend and calibrate on the rows held out."""
        candidates = self._candidates(forms, trees)
        actual, found = np.empty(0), np.empty((2, len(candidates), 0))
        for kept, held in self._folds():
            answers = [
                self._refitted(candidate, kept).predict(self.x[held]) for candidate in candidates
            ]
            found = np.dstack([found, np.stack(answers, axis=1)])
            actual = np.append(actual, self.y[held])
            if len(actual) >= ROWS_TO_BLEND:
                errors = np.abs(found[0] - actual).mean(axis=1)
                staying = errors <= OUTCLASSED * errors.min()
                staying[0] = True
                candidates, found = list(compress(candidates, staying)), found[:, staying]
        return self._blend(candidates, found, actual)

    def _likelier_law(self) -> Law:
        curved = CurvedLaw.fit(self.x, self.y, self.weights)
        creased = Ensemble.fit(self.x, self.y, self.weights, self.seed)
        return creased if creased.surprise + FLATTERY < curved.surprise else curved

    def _clearly_beats(self, smooth: KrigingModel, error: float, law: Law) -> bool:
        """A smooth model cannot know of a mode that is yet to be met, so a draw is not enough."""
        if _left_out_error(law, self.y, self.weights) < CLEAR_WIN * error:
            return False
        # On few rows its hyperparameters flatter it, so it is refitted without those that matter.
        rows, every = np.argsort(-self.weights)[:RETRIED_ROWS], np.arange(len(self.y))
        found = [smooth.refitted(every[every != row]).predict(self.x[[row]])[0][0] for row in rows]
        errors = np.abs(np.array([found, law.left_out()[0][rows]]) - self.y[rows]).mean(axis=1)
        return bool(CLEAR_WIN * errors[0] < errors[1])

    def _candidates(self, forms: Sequence[Form], trees: Sequence[str]) -> list[Candidate]:
        ranked = self._ranked(forms)
        least = ranked[0][0]
        # Failure modes flatter themselves in that ranking, so the best smooth model always enters.
        smooth = next(model for _, model in ranked if model.minimum is None)
        candidates: list[Candidate] = [
            model.polished()
            for place, (error, model) in enumerate(ranked)
            if model is smooth or (place < 2 and error <= OUTCLASSED * least)
        ]
        rough = len(self.y) >= ROWS_FOR_TREES and least > SMOOTH * self.y.std()
        # Where failure modes outclass the smooth models, they outclass trees too.
        rough &= all(OUTCLASSED * least > error for error, one in ranked if one is smooth)
        return [*candidates, *(trees if rough else ())]

    def _ranked(self, forms: Sequence[Form]) -> list[tuple[float, KrigingModel]]:
        """The forms fitted, in order of their leave-one-out error."""
        x, y, weights = (part[:MOST_KRIGED_ROWS] for part in (self.x, self.y, self.weights))
        ranked = []
        for form in dict.fromkeys(form.on(x, y) for form in forms):
            model = KrigingModel.fit(form, x, y, weights)
            error = _left_out_error(model, y, weights)
            ranked.append((error, replace(model)))  # the copy leaves its large factor behind
            if model.minimum and all(OUTCLASSED * error < other for other, _ in ranked[:-1]):
                break
        return sorted(ranked, key=lambda pair: pair[0])

    def _blend(self, candidates: Sequence[Candidate], found: Floats, actual: Floats) -> Blend:
        errors = found[0] - actual
        shares = np.eye(len(candidates))[np.square(errors).sum(axis=1).argmin()]
        if len(actual) >= ROWS_TO_BLEND:
            shares = stacked_shares(errors)
        # Trees have no error bar, so a kriging model leads even if it has no share.
        lead = np.where([isinstance(one, KrigingModel) for one in candidates], shares, -1).argmax()
        used = [lead, *(at for at in np.flatnonzero(shares) if at != lead)]
        mean, deviation = blended(shares[used], *found[:, used])
        members = [
            Trees.fit(candidate, self.x, self.y, self.seed)
            if isinstance(candidate, str)
            else candidate
            for candidate in (candidates[int(at)] for at in used)
        ]
        return Blend(members, shares[used].tolist(), widening(mean - actual, deviation))

    def _folds(self) -> list[tuple[Ints, Ints]]:
        rows = min(len(self.y), MOST_KRIGED_ROWS)
        every = folds(rows, 10 if rows >= ROWS_THAT_SETTLE * self.x.shape[1] else 5, self.seed)
        return every[: -(-ENOUGH_HELD_OUT // len(every[0][1]))]

    def _refitted(self, candidate: Candidate, kept: Ints) -> KrigingModel | Trees:
        if isinstance(candidate, KrigingModel):
            return candidate.refitted(kept)
        kept = np.append(kept, np.arange(MOST_KRIGED_ROWS, len(self.y)))
        return Trees.fit(candidate, self.x[kept], self.y[kept], self.seed)


def _left_out_error(model: Law | KrigingModel, y: Floats, weights: Floats) -> float:
    return float(np.sqrt(np.average((model.left_out()[0] - y) ** 2, weights=weights)))


def _width(model: Law | KrigingModel, y: Floats, weights: Floats) -> float:
    mean, deviation = model.left_out()
    return widening(mean - y, deviation, weights)
