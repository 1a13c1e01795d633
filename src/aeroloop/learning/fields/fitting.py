"""Trains a field surrogate on runs, and measures it on their held-out ends."""

import logging
import time
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ...base.errors import InputError
from ...data.run import Run, blocks
from ...data.surface import require_finite
from ...plugin.registry import Entry, Registry
from ...plugin.surrogate import FieldSurrogate, Parametric, Refinable
from .alignment import Domain
from .conditions import ConditionRange, adopted
from .examination import Fit, examine
from .likeness import likenesses
from .randomness import may_be_random
from .rom import Rom
from .scoring import GIVEN, given_to
from .sketch import at_probes, period_of, probes_among

FEWEST_SNAPSHOTS = 100
MOST_MODES = 200
HELD_OUT_SHARE = 0.2
HELD_OUT_PERIODS, HELD_OUT_STEPS = 12, 600  # the longer of the two is enough
LINEAR = "pod_linear"
GOOD = 0.15  # a held-out error
BETTER, FAR_BETTER = 0.8, 0.5  # ratios of two such errors

log = logging.getLogger(__name__)


def fit_rom(
    runs: Sequence[Run],
    plugin: str = "hybrid_rom",
    settings: Mapping[str, Any] | None = None,
    *,
    seed: int = 0,
    also: Sequence[Run] = (),
    checkpoints: Path | None = None,
    registry: Registry | None = None,
) -> Rom:
    """Train on solved runs of one surface and time step, at one flight condition or several.

    Args:
        settings: The plugin's own.
        also: More runs to learn from, none of which is held out. The end of a periodic run repeats
            its middle, so holding it out would flatter the model.
        checkpoints: A folder for progress, from which an interrupted fit of the same data resumes.
    """
    registry = registry or Registry.installed()
    rom = _fitted(registry.find(plugin, "surrogate"), settings, runs, also, seed, checkpoints)
    if plugin == LINEAR or rom.held_out.error < GOOD or not any(map(may_be_random, runs)):
        return rom
    # A network takes random buffet for a limit cycle, whose size and spectrum are then wrong.
    linear = _fitted(registry.find(LINEAR, "surrogate"), None, runs, also, seed, None)
    bar = linear.held_out.error * (FAR_BETTER if rom.is_random else BETTER)
    if not linear.is_random or rom.held_out.error <= bar:
        return rom
    log.warning(
        "%s cannot follow this buffet (held-out error %.2f, against %.2f for %s), so the model is "
        "%s with seeded noise.",
        *(plugin, rom.held_out.error, linear.held_out.error, LINEAR, LINEAR),
    )
    return replace(linear, training_seconds=rom.training_seconds + linear.training_seconds)


def _fitted(
    entry: Entry,
    settings: Mapping[str, Any] | None,
    runs: Sequence[Run],
    also: Sequence[Run],
    seed: int,
    checkpoints: Path | None,
) -> Rom:
    plugin = entry.plugin.name
    if entry.plugin.job != "buffet":
        raise InputError(f"{plugin!r} learns tables, not runs. Use hybrid_rom or pod_linear.")
    configured = entry.configure(settings or {})
    started = time.perf_counter()
    check_trainable(runs)
    for run in also:
        check_solved(run, GIVEN)
    domain, conditions = Domain.of(runs[0]), ConditionRange.of([*runs, *also])
    surrogate: FieldSurrogate = entry.build(configured)
    if conditions and not isinstance(surrogate, Parametric):
        raise InputError(
            f"The runs span {conditions}, and {plugin} learns one flow condition. Train a model "
            "for each, or use hybrid_rom or pod_linear."
        )
    runs, also = ([adopted(run, domain, conditions) for run in some] for some in (runs, also))
    period = _period(runs)
    training, validation = _split(runs, given_to(surrogate), period)
    training, runs = training + also, runs + also
    checkpoint = checkpoints and checkpoints / "fit.h5"
    if conditions and isinstance(surrogate, Parametric):
        rows = np.array([conditions.row(run.condition) for run in (*training, *validation)])
        surrogate.fit_conditions(training, validation, rows, seed=seed, checkpoint=checkpoint)
    else:
        surrogate.fit(training, validation, seed=seed, checkpoint=checkpoint)
    trial = final = Fit(surrogate, training, period)
    if isinstance(surrogate, Refinable):
        trial = Fit(entry.build(configured), training, period)
        trial.surrogate.restore(deepcopy(surrogate.state()))
        surrogate.refine(runs, seed=seed, checkpoint=checkpoints and checkpoints / "refine.h5")
        final = Fit(surrogate, runs, period)
    with threadpool_limits(1):  # so that the seeded noise is the same on any machine
        held_out, stations = examine(trial, final, runs, validation, conditions)
    return Rom(
        plugin,
        configured.model_dump(mode="json"),
        surrogate,
        domain,
        final.seen,
        held_out,
        snapshots=sum(len(run.time) for run in runs),
        synthetic=any(run.synthetic for run in runs),
        training_seconds=time.perf_counter() - started,
        likenesses=likenesses(runs, surrogate.warm_start),
        stations=stations,
        conditions=conditions,
    )


def check_solved(run: Run, fewest: int) -> None:
    """Raise unless the run is whole, evenly spaced, finite and from a solver."""
    if run.predicted_from is not None:
        raise InputError(f"{run.name} holds predicted pressure. Give a run from a solver.")
    if run.cp.shape[0] != len(run.time):
        raise InputError(
            f"{run.name} has {run.cp.shape[0]} rows of `cp` but {len(run.time)} of `time` and `q`. "
            "Give a snapshot for every instant."
        )
    if len(run.time) < fewest:
        raise InputError(
            f"{run.name} has too few snapshots: {len(run.time)}. Give at least {fewest}."
        )
    if run.q.shape[1] > MOST_MODES:
        raise InputError(
            f"{run.name} has {run.q.shape[1]} modal amplitudes. Keep at most {MOST_MODES} modes."
        )
    if run.surface.modes is not None and len(run.surface.modes) != run.q.shape[1]:
        raise InputError(f"{run.name} has mode shapes but no modal amplitudes. Give its motion.")
    _ = run.step
    for rows, block in blocks(run.cp):
        require_finite(f"cp of {run.name}", block, rows.start)


def check_trainable(runs: Sequence[Run]) -> None:
    if not runs:
        raise InputError("There is no run to train on. Give at least one.")
    longest = max(runs, key=lambda run: len(run.time))
    for run in runs:
        check_solved(run, FEWEST_SNAPSHOTS if run is longest else 2 * GIVEN)


def _period(runs: Sequence[Run]) -> float:
    """The usual period of the pressure in the longest run, in steps."""
    run = max(runs, key=lambda run: len(run.time))
    cp = at_probes(run.cp, probes_among(np.arange(run.cp.shape[1]), 200))
    return min(period_of(cp), len(cp) / 4)


def _split(runs: Sequence[Run], given: int, period: float) -> tuple[list[Run], list[Run]]:
    """Hold out the end of each long run. The snapshots before the cut are its warm start."""
    training, validation = [], []
    longest = max(round(HELD_OUT_PERIODS * period), HELD_OUT_STEPS)
    for run in runs:
        count = len(run.time)
        held = min(int(count * HELD_OUT_SHARE), longest) * (count >= FEWEST_SNAPSHOTS)
        training.append(run.excerpt(0, count - held))
        if held:
            validation.append(run.excerpt(count - held - given))
    return training, validation
