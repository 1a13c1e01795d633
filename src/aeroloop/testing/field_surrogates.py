"""What a `FieldSurrogate` promises."""

from pathlib import Path
from typing import Any

import numpy as np

from ..aeroelastic.motion import independent_saprbs
from ..base.arrays import Floats
from ..data.run import Run
from ..data.surface import Surface
from ..plugin.surrogate import FieldSurrogate, Steppable
from .subject import Subject, require, require_same

STEPS = 12


def _run() -> Run:
    """A wave that travels by itself over a flat plate, and a part that follows the motion."""
    x, y = (axis.ravel() for axis in np.meshgrid(np.linspace(0, 1, 6), np.linspace(0, 2, 4)))
    corner = np.arange(24).reshape(4, 6)[:-1, :-1].ravel()
    cells = corner[:, None] + np.array([0, 1, 7, 6])
    surface = Surface(np.column_stack([x, y, 0 * x]), cells, upper=np.ones(24, bool))
    time, q = np.arange(200.0), independent_saprbs(200, 1, 10, 40, seed=0)
    return Run(surface, time, q, 0.1 * np.sin(0.3 * time[:, None] - 3 * x) + 0.1 * q * y - 1)


def _fitted(subject: Subject) -> Any:
    model = subject.new(FieldSurrogate)
    model.fit([_run().excerpt(0, 160)], [_run().excerpt(128)], seed=0)
    return model


def _motion(model: Any) -> Floats:
    return _run().q[: model.warm_start + STEPS]


def _predicted(model: Any, *motions: Floats) -> Floats:
    cases = model.predict(_run().cp[: model.warm_start], np.stack(motions or [_motion(model)]))
    require(len(cases) == (len(motions) or 1), "`predict` must return one entry for each case.")
    for case in cases:
        require(case.shape == (STEPS, 24), f"It gave shape {case.shape} for {(STEPS, 24)}.")
        require(np.isfinite(case[:]).all(), "It gave NaN or infinity.")
    return np.array([case[:] for case in cases])


def refits(subject: Subject, folder: Path) -> None:
    """Two fits with one seed must predict the same."""
    require_same(_predicted(_fitted(subject)), _predicted(_fitted(subject)))


def is_causal(subject: Subject, folder: Path) -> None:
    """A field must not depend on later motion, nor on the other cases that run with it."""
    model = _fitted(subject)
    other = _motion(model).copy()
    other[-3:] += 0.5
    together = _predicted(model, other, _motion(model))
    require_same(_predicted(model)[0], together[1], 1e-4)
    require_same(together[0, :-3], together[1, :-3], 1e-4)


def steps_as_it_runs(subject: Subject, folder: Path) -> None:
    """If it has `march`, stepping must give the same fields as `predict`."""
    model = _fitted(subject)
    whole, start = _predicted(model)[0], model.warm_start
    if isinstance(model, Steppable):
        advance = model.march(_run().cp[:start], _run().q[:start])
        require_same(whole, [advance(q) for q in _run().q[start : start + STEPS]], 1e-4)


def is_storable(subject: Subject, folder: Path) -> None:
    """Its `state` must be plain data, from which `restore` gives the same predictions."""
    model = _fitted(subject)
    require_same(_predicted(model), _predicted(subject.reloaded(model, FieldSurrogate, folder)))


PROMISES = [refits, is_causal, steps_as_it_runs, is_storable]
