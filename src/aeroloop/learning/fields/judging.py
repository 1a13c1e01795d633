"""Gives a free run its expected errors and its doubts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...base.arrays import Bools, Floats
from ...data.answer import Answer
from ...data.run import Excerpt, Snapshots
from .evidence import spread_of
from .scoring import rms
from .sketch import sampled
from .station import Station
from .training_range import TrainingRange
from .trust import BY_STATISTICS

DIVERGES = "the model diverges under this motion. Train it on motions like this one."


@dataclass(frozen=True)
class Opinions:
    """Models, or their free runs: the one that counts, its members, and each neighbour alone."""

    best: Any
    members: Sequence[Any]
    neighbours: Sequence[Any]

    def predict(self, cp: Floats, q: Floats) -> Iterator["Opinions"]:
        """For each motion, the free runs of these models."""
        models, count = (self.best, *self.members, *self.neighbours), len(self.members)
        for best, *others in zip(*(model.predict(cp, q) for model in models), strict=True):
            yield Opinions(best, others[:count], others[count:])

    def first(self, steps: int) -> "Opinions":
        groups = [self.best], self.members, self.neighbours
        best, *others = ([Excerpt(run, range(steps)) for run in runs] for runs in groups)
        return Opinions(best[0], *others)


@dataclass(frozen=True)
class Judge:
    """For one flight condition and warm start. `doubts` hold whatever the motion."""

    station: Station
    seen: TrainingRange
    upper: Bools
    doubts: Sequence[str]

    def answer(self, q: Floats, runs: Opinions, cp: Snapshots) -> Answer:
        """An answer without values. `cp` is the best free run, with any random part added."""
        steps, sample = cp.shape[0], sampled(runs.best)
        if not (abs(sample) < 1e3).all():
            return Answer({}, "surrogate", status="failed", reason=DIVERGES)
        model, random = self.station.error_model, cp is not runs.best and self.station.random
        if len(runs.neighbours) > 1:
            # Neighbours on opposite sides err in opposite ways, which largely cancels.
            apart = spread_of(sample, [*map(sampled, runs.neighbours)], self.upper)
            model = replace(model, between=apart / 4)
        errors = model.errors(
            self.seen.activity(q)[-steps:].mean(axis=0),
            steps,
            self.seen.novelty(q),
            spread_of(sample, [*map(sampled, runs.members)], self.upper),
            kept=rms(sample[:, self.upper].std(axis=0)) ** 2,
            random=rms((sampled(cp) - sample)[:, self.upper]) ** 2 if random else 0.0,
        )
        notes = BY_STATISTICS if random and steps > 1.5 * random.delay else {}
        return Answer({}, "surrogate", errors, [*self.doubts, *self.seen.doubts(q)], notes)
