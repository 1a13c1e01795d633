"""Measures a fitted model by free runs on its training runs and on their held-out ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import nnls

from ...base.arrays import Bools, Floats
from ...data.run import Run
from ...plugin.surrogate import FieldEnsemble, FieldSurrogate
from .noise import RandomPart
from .scoring import FreeRunScore, Moments, free_run, given_to, rms
from .sketch import sampled
from .training_range import TrainingRange
from .trust import ErrorModel, HeldOut

STRETCHES, PIECES, DRAWS = 8, 8, 3
LEAST_EXCESS = 0.05


@dataclass(frozen=True)
class FreeRun:
    """One free run beside the truth. Errors are squares of cp, over the suction side.

    Attributes:
        errors, activity: At each step.
        true, kept: The variance in time of the solved and of the predicted cp.
        statistics: The error of the mean and RMS maps.
        spread: The variance among the model's members.
    """

    errors: Floats
    activity: Floats
    true: float
    kept: float
    statistics: float
    spread: float
    novelty: float

    @classmethod
    def of(
        cls,
        model: FieldSurrogate,
        members: Sequence[FieldSurrogate],
        run: Run,
        seen: TrainingRange,
        random: RandomPart | None = None,
    ) -> Self:
        given, upper = given_to(model), run.surface.upper
        assert upper is not None
        found, true = free_run(model, run), run.excerpt(given).cp
        score, solved, kept = (
            FreeRunScore.of(found, true, upper),
            Moments.of(true),
            Moments.of(found),
        )
        drawn = (
            [Moments.of(random.added_to(found, n, run.cp[:given])) for n in range(DRAWS)]
            if random
            else [kept]
        )
        return cls(
            score.by_step**2,
            seen.activity(run.q)[given:],
            score.fluctuation**2,
            rms(kept.rms[upper]) ** 2,
            float(np.mean([solved.distance(each, upper) ** 2 for each in drawn])),
            spread_of(sampled(found), [sampled(free_run(m, run)) for m in members], upper),
            seen.novelty(run.q),
        )


def members_of(model: FieldSurrogate) -> Sequence[FieldSurrogate]:
    return model.members() if isinstance(model, FieldEnsemble) else ()


def spread_of(centre: Floats, members: Sequence[Floats], upper: Bools) -> float:
    squares = [rms((member - centre)[:, upper].clip(-10, 10)) ** 2 for member in members]
    return float(np.mean(squares)) if squares else 0.0


def stretches(runs: Sequence[Run], given: int, steps: int) -> list[Run]:
    """Parts of the runs, evenly spread, each a warm start and up to so many steps."""
    parts, total = [], sum(len(run.q) for run in runs)
    for run in runs:
        room = max(len(run.q) - given - steps, 0)
        count = min(round(STRETCHES * len(run.q) / total), 1 + 2 * room // steps) or 1
        firsts = np.linspace(0, room, count).astype(int)
        parts += [run.excerpt(first, first + given + steps) for first in firsts]
    return [part for part in parts if len(part.q) > given]


def held_out_of(held: Sequence[FreeRun], trained: Sequence[FreeRun]) -> HeldOut:
    fluctuation = np.sqrt(_mean(held, "true"))
    # Random buffet can be quiet for a whole held-out stretch.
    usual = max(fluctuation, np.sqrt(_mean(trained, "true")), 1e-6)
    return HeldOut(
        error=float(np.sqrt(_mean(held, "errors")) / max(fluctuation, 1e-6)),
        steps=max(len(run.errors) for run in held),
        growth=_growth(held),
        novelty=rms(np.array([run.novelty for run in held])),
        fluctuation=float(fluctuation),
        statistics=float(np.sqrt(_mean(held, "statistics")) / usual),
    )


def error_model_of(
    trained: Sequence[FreeRun], excess: float, held: Sequence[FreeRun]
) -> ErrorModel:
    """Split the error on trained motion by its causes, and add what unfamiliar motion costs.

    Args:
        trained: The final model's free runs on its training runs at one flight condition.
        excess: The share by which the square error was larger on held-out than on trained motion.
        held: The free runs on held-out motion, at all conditions.
    """
    square = _mean(trained, "errors")
    pieces = np.array(
        [
            piece.mean(axis=0)
            for run in trained
            for piece in np.array_split(
                np.column_stack([np.ones(len(run.errors)), run.activity, run.errors]),
                min(PIECES, len(run.errors)),
            )
        ]
    )
    # A training motion seldom rests, so it cannot show that the error vanishes there.
    floor = 0.1 * square
    factors = nnls(pieces[:, :3], pieces[:, 3] - floor)[0]
    factors *= (square - floor) / max(pieces[:, :3].mean(axis=0) @ factors, 1e-300)
    spread = _mean(held, "spread")
    novelty = max(rms(np.array([run.novelty for run in held])), 0.05)
    return ErrorModel(
        at_rest=float(factors[0] + floor),
        by_displacement=float(factors[1]),
        by_rate=float(factors[2]),
        steps=max(len(run.errors) for run in trained),
        growth=_growth(trained),
        by_spread=excess / (1 + excess) * _mean(held, "errors") / spread if spread else 0.0,
        by_novelty=0.0 if spread else excess * square / novelty**2,
        unseen=_share(_mean(trained, "true") - _mean(trained, "kept"), square),
        in_statistics=_share(_mean(trained, "statistics"), square),
    )


def excess_of(trained: Sequence[Sequence[FreeRun]], held: Sequence[Sequence[FreeRun]]) -> float:
    """By what share a model's square error is larger on held-out motion, over all conditions."""
    logs, variances = [], []
    for seen, unseen in zip(trained, held, strict=True):
        if unseen:
            logs.append(np.log((_mean(unseen, "errors") + 1e-16) / (_mean(seen, "errors") + 1e-16)))
            variances.append(np.var([np.log(run.errors.mean() + 1e-16) for run in seen]))
    # One stretch may be harder than another by chance, so a small excess is shrunk.
    found, chance = max(float(np.mean(logs)), 0), np.mean(variances) / len(logs)
    return float(np.exp(found * max(1 - 2 * chance / (found**2 + 1e-12), 0)) - 1) + LEAST_EXCESS


def _mean(runs: Sequence[FreeRun], name: str) -> float:
    values = [np.mean(getattr(run, name)) for run in runs]
    return float(np.average(values, weights=[len(run.errors) for run in runs]))


def _share(part: float, whole: float) -> float:
    return float(np.clip(part / max(whole, 1e-300), 0.02, 1))


def _growth(runs: Sequence[FreeRun]) -> float:
    early = np.hstack([run.errors[: 1 + len(run.errors) // 4] for run in runs]).mean()
    return float(
        np.clip(np.log((_mean(runs, "errors") + 1e-24) / (early + 1e-24)) / np.log(16), 0, 1)
    )
