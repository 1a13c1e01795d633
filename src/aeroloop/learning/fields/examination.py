"""Finds out, for each flight condition, how far a fitted model can be trusted and what it lacks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...base.errors import InputError
from ...data.run import Run
from ...plugin.surrogate import FieldSurrogate
from .conditions import ConditionRange, at_condition
from .evidence import FreeRun, error_model_of, excess_of, held_out_of, members_of, stretches
from .forces import force_error
from .noise import RandomPart
from .randomness import noise_of
from .scoring import Moments, free_run, given_to
from .station import Station
from .training_range import TrainingRange
from .trust import HeldOut


@dataclass(frozen=True)
class Fit:
    """A surrogate, the runs that it has learned from, and the period of their flow."""

    surrogate: FieldSurrogate
    runs: Sequence[Run]
    period: float

    @cached_property
    def seen(self) -> TrainingRange:
        return TrainingRange.of([run.q for run in self.runs], self.period)


def examine(
    trial: Fit,
    final: Fit,
    runs: Sequence[Run],
    validation: Sequence[Run],
    conditions: ConditionRange | None,
) -> tuple[HeldOut, list[Station]]:
    """Return the held-out score, and a station for each condition.

    `trial` has not seen the `validation` runs. `final` may have, or may be the same fit.
    """
    given = given_to(final.surrogate)
    steps = max(len(run.q) for run in validation) - given
    randoms, held, before, after, firsts = [], [], [], [], []
    predicted = []
    for place in range(len(conditions.trained) if conditions else 1):
        whole, unseen, early, late = (
            [run for run in some if not conditions or conditions.nearest(run.condition) == place]
            for some in (runs, validation, trial.runs, final.runs)
        )
        tried, model = (
            at_condition(fit.surrogate, conditions, whole[0].condition) for fit in (trial, final)
        )
        noise = noise_of(model, model if final is trial else tried, whole, unseen, place)
        random = RandomPart([noise]) if noise else None
        held.append(
            [FreeRun.of(tried, members_of(tried), run, trial.seen, random) for run in unseen]
        )
        after.append(
            [
                FreeRun.of(model, (), run, final.seen, random)
                for run in stretches(late, given, steps)
            ]
        )
        before.append(
            after[-1]
            if final is trial
            else [FreeRun.of(tried, (), run, trial.seen) for run in stretches(early, given, steps)]
        )
        predicted += [(run, free_run(tried, run)) for run in unseen]
        randoms.append(random)
        firsts.append(whole[0])
    everywhere = [run for some in held for run in some]
    held_out = held_out_of(everywhere, [run for some in after for run in some])
    if not all(np.isfinite(run.errors).all() for some in (*held, *after) for run in some):
        raise InputError("The model diverges on its own training runs. Train on a longer run.")
    held_out = replace(held_out, forces=force_error(*zip(*predicted, strict=True)))
    excess = excess_of(before, held)
    stations = []
    for run, trained, random in zip(firsts, after, randoms, strict=True):
        moments = Moments.of(run.cp)
        maps = np.array([moments.mean, moments.rms], np.float32)
        errors = error_model_of(trained, excess, everywhere)
        stations.append(Station(errors, run.cp[:given], run.q[:given], maps, random))
    return held_out, stations
