"""Chooses the model of one output by its held-out error."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import TypeAlias

import numpy as np

from aeroloop import Floats, Ints

from .blend import Blend, blended, stacked_shares
from .calibration import folds, widening
from .committee import Committee
from .response import ROWS_THAT_SETTLE, Recipe, Response
from .trees import Trees

MOST_KRIGED_ROWS = 4000
MOST_COMMITTEE_CELLS = 1600
ENOUGH_HELD_OUT = 240
ROWS_TO_BLEND = 30
ROWS_FOR_TREES = 100
SMOOTH = 0.03  # of an output's spread: an error so small that trees are not tried against it
OUTCLASSED = 2.0  # times the least error, at which a model leaves the contest
CLEAR_WIN = 1.5
RETRIED_ROWS = 5

Entrant: TypeAlias = Response | str  # or a kind of trees


@dataclass(frozen=True)
class Contest:
    """One output's rows, in random order."""

    x: Floats
    y: Floats
    weights: Floats
    seed: int

    def quick(self, smooth: Sequence[Recipe]) -> Blend:
        """Choose and calibrate by leaving out one row at a time, which has a closed form."""
        few = self.x.size <= MOST_COMMITTEE_CELLS
        error, best = self._ranked(smooth if few else [*smooth, Recipe("modes")])[0]
        if few:
            committee = Committee.fit(self.x, self.y, self.weights, self.seed)
            if not self._clearly_beats(best, error, committee):
                return Blend([committee], width=max(_width(committee, self.weights), 1.0))
        # That form holds the hyperparameters, which have seen the row.
        optimism = 1 + 1.5 * self.x.shape[1] / len(best.y)
        return Blend([best], width=optimism * _width(best, best.weights))

    def thorough(self, recipes: Sequence[Recipe], trees: Sequence[str]) -> Blend:
        """Refit the promising models on folds, then blend and calibrate on the rows held out."""
        entrants = self._entrants(recipes, trees)
        actual, found = np.empty(0), np.empty((2, len(entrants), 0))
        for kept, held in self._folds():
            answers = [self._refitted(entrant, kept).predict(self.x[held]) for entrant in entrants]
            found = np.dstack([found, np.stack(answers, axis=1)])
            actual = np.append(actual, self.y[held])
            if len(actual) >= ROWS_TO_BLEND:
                errors = np.abs(found[0] - actual).mean(axis=1)
                staying = errors <= OUTCLASSED * errors.min()
                staying[0] = True
                entrants, found = list(compress(entrants, staying)), found[:, staying]
        return self._blend(entrants, found, actual)

    def _clearly_beats(self, smooth: Response, error: float, committee: Committee) -> bool:
        """A smooth model cannot know of a mode that is yet to be met, so a draw is not enough."""
        if len(self.y) < 2 or _left_out_error(committee, self.weights) < CLEAR_WIN * error:
            return False
        # On few rows its hyperparameters flatter it, so it is refitted without those that matter.
        rows, every = np.argsort(-self.weights)[:RETRIED_ROWS], np.arange(len(self.y))
        found = [smooth.refitted(every[every != row]).predict(self.x[[row]])[0][0] for row in rows]
        errors = np.abs(np.array([found, committee.left_out()[0][rows]]) - self.y[rows]).mean(
            axis=1
        )
        return bool(CLEAR_WIN * errors[0] < errors[1])

    def _entrants(self, recipes: Sequence[Recipe], trees: Sequence[str]) -> list[Entrant]:
        ranked = self._ranked(recipes)
        least = ranked[0][0]
        # Failure modes flatter themselves in that ranking, so the best smooth model always enters.
        smooth = next(response for _, response in ranked if response.envelope is None)
        entrants: list[Entrant] = [
            response.polished()
            for place, (error, response) in enumerate(ranked)
            if response is smooth or (place < 2 and error <= OUTCLASSED * least)
        ]
        rough = len(self.y) >= ROWS_FOR_TREES and least > SMOOTH * self.y.std()
        # Where failure modes outclass the smooth models, they outclass trees too.
        rough &= all(OUTCLASSED * least > error for error, one in ranked if one is smooth)
        return [*entrants, *(trees if rough else ())]

    def _ranked(self, recipes: Sequence[Recipe]) -> list[tuple[float, Response]]:
        """The recipes fitted, in order of their leave-one-out error."""
        x, y, weights = (part[:MOST_KRIGED_ROWS] for part in (self.x, self.y, self.weights))
        ranked = []
        for recipe in dict.fromkeys(recipe.on(x, y) for recipe in recipes):
            response = Response.fit(recipe, x, y, weights)
            error = _left_out_error(response, weights)
            ranked.append((error, replace(response)))  # the copy leaves its large factor behind
            if response.envelope and all(OUTCLASSED * error < other for other, _ in ranked[:-1]):
                break
        return sorted(ranked, key=lambda pair: pair[0])

    def _blend(self, entrants: Sequence[Entrant], found: Floats, actual: Floats) -> Blend:
        errors = found[0] - actual
        shares = np.eye(len(entrants))[np.square(errors).sum(axis=1).argmin()]
        if len(actual) >= ROWS_TO_BLEND:
            shares = stacked_shares(errors)
        # Trees have no error bar, so a response leads even if it has no share.
        lead = np.where([isinstance(one, Response) for one in entrants], shares, -1).argmax()
        used = [lead, *(at for at in np.flatnonzero(shares) if at != lead)]
        mean, deviation = blended(shares[used], *found[:, used])
        members = [
            Trees.fit(entrant, self.x, self.y, self.seed) if isinstance(entrant, str) else entrant
            for entrant in (entrants[int(at)] for at in used)
        ]
        return Blend(members, shares[used].tolist(), widening(mean - actual, deviation))

    def _folds(self) -> list[tuple[Ints, Ints]]:
        rows = min(len(self.y), MOST_KRIGED_ROWS)
        every = folds(rows, 10 if rows >= ROWS_THAT_SETTLE * self.x.shape[1] else 5, self.seed)
        return every[: -(-ENOUGH_HELD_OUT // len(every[0][1]))]

    def _refitted(self, entrant: Entrant, kept: Ints) -> Response | Trees:
        if isinstance(entrant, Response):
            return entrant.refitted(kept)
        kept = np.append(kept, np.arange(MOST_KRIGED_ROWS, len(self.y)))
        return Trees.fit(entrant, self.x[kept], self.y[kept], self.seed)


def _left_out_error(model: Committee | Response, weights: Floats) -> float:
    return float(np.sqrt(np.average((model.left_out()[0] - model.y) ** 2, weights=weights)))


def _width(model: Committee | Response, weights: Floats) -> float:
    mean, deviation = model.left_out()
    return widening(mean - model.y, deviation, weights)
