"""Trains a field surrogate on runs, and measures it on their held-out ends."""

import time
from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np

from ...base.arrays import Bools
from ...base.errors import InputError
from ...data.run import Run, blocks
from ...data.surface import require_finite
from ...plugin.registry import Registry
from ...plugin.surrogate import FieldSurrogate, Parametric, Refinable
from .alignment import Domain
from .conditions import ConditionRange
from .likeness import likenesses
from .rom import Rom, WarmStart, at_condition
from .scoring import GIVEN, FreeRunScore, rms
from .trust import HeldOut, TrainingRange

FEWEST_SNAPSHOTS = 100
MOST_MODES = 200
HELD_OUT_SHARE = 0.2
LONGEST_HELD_OUT = 600
SHORT_RUNS = 4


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
    entry = (registry or Registry.installed()).find(plugin, "surrogate")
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
    training, validation = _split(runs, max(GIVEN, surrogate.warm_start))
    training, runs = training + also, runs + also
    checkpoint = checkpoints and checkpoints / "fit.h5"
    if conditions and isinstance(surrogate, Parametric):
        rows = np.array([conditions.row(run.condition) for run in (*training, *validation)])
        surrogate.fit_conditions(training, validation, rows, seed=seed, checkpoint=checkpoint)
    else:
        surrogate.fit(training, validation, seed=seed, checkpoint=checkpoint)
    seen = TrainingRange.of([run.q for run in training])
    held_out, members = _measure(surrogate, validation, seen, conditions), []
    if isinstance(surrogate, Refinable):
        members.append(entry.build(configured))
        members[0].restore(deepcopy(surrogate.state()))
        surrogate.refine(runs, seed=seed, checkpoint=checkpoints and checkpoints / "refine.h5")
        training = runs
    places = [conditions.nearest(run.condition) if conditions else 0 for run in runs]
    firsts = [runs[places.index(place)] for place in range(max(places) + 1)]
    return Rom(
        plugin,
        configured.model_dump(mode="json"),
        surrogate,
        domain,
        TrainingRange.of([run.q for run in training]),
        held_out,
        snapshots=sum(len(run.time) for run in runs),
        synthetic=any(run.synthetic for run in runs),
        training_seconds=time.perf_counter() - started,
        likenesses=likenesses(runs, surrogate.warm_start),
        conditions=conditions,
        starts=[WarmStart.of(run, max(GIVEN, surrogate.warm_start)) for run in firsts],
        members=members,
    )


def adopted(run: Run, domain: Domain, conditions: ConditionRange | None) -> Run:
    """The run on the domain's points, at its own condition."""
    return (conditions.domain_at(domain, run.condition) if conditions else domain).adopt(run)[0]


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


def _split(runs: Sequence[Run], given: int) -> tuple[list[Run], list[Run]]:
    """Hold out the end of each long run. The snapshots before the cut are its warm start."""
    training, validation = [], []
    for run in runs:
        count = len(run.time)
        held = min(int(count * HELD_OUT_SHARE), LONGEST_HELD_OUT) * (count >= FEWEST_SNAPSHOTS)
        training.append(run.excerpt(0, count - held))
        if held:
            validation.append(run.excerpt(count - held - given))
    return training, validation


def _measure(
    surrogate: FieldSurrogate,
    validation: Sequence[Run],
    seen: TrainingRange,
    conditions: ConditionRange | None,
) -> HeldOut:
    given, upper = max(GIVEN, surrogate.warm_start), validation[0].surface.upper
    assert upper is not None
    whole = [
        _score(at_condition(surrogate, conditions, run.condition), run, given, upper)
        for run in validation
    ]
    short = [
        _score(
            at_condition(surrogate, conditions, run.condition),
            run.excerpt(part[0], part[-1] + 1 + given),
            given,
            upper,
        )
        for run in validation
        for part in np.array_split(np.arange(len(run.time) - given), SHORT_RUNS)
    ]
    long_error, short_error = (rms(np.hstack([s.by_step for s in some])) for some in (whole, short))
    if not np.isfinite(long_error):
        raise InputError("The model diverges on the held-out snapshots. Train on a longer run.")
    steps = [len(score.by_step) for score in whole]
    fluctuation = rms(np.repeat([score.fluctuation for score in whole], steps))
    growth = np.log(max(long_error, 1e-12) / max(short_error, 1e-12)) / np.log(SHORT_RUNS)
    return HeldOut(
        error=long_error / max(fluctuation, 1e-6),
        steps=max(steps),
        growth=float(np.clip(growth, 0, 1)),
        novelty=rms(np.array([seen.novelty(run.q) for run in validation])),
        fluctuation=fluctuation,
    )


def _score(surrogate: FieldSurrogate, run: Run, given: int, upper: Bools) -> FreeRunScore:
    start = given - surrogate.warm_start
    predicted = surrogate.predict(run.cp[start:given], run.q[None, start:])[0]
    return FreeRunScore.of(predicted, run.excerpt(given).cp, upper)
