"""What a `TableSurrogate` promises."""

from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Floats
from ..plugin.surrogate import TableSurrogate
from .subject import Subject, require, require_same


def _table(rows: int, seed: int = 0) -> tuple[Floats, Floats]:
    x = np.random.default_rng(seed).uniform(1, 3, (rows, 2))
    return x, np.column_stack([100 * x[:, 0] * x[:, 1], x[:, 0] - x[:, 1]])


UNSEEN, TRUTH = _table(20, seed=1)


def _fitted(subject: Subject, *table: Floats) -> Any:
    model = subject.new(TableSurrogate)
    model.fit(*(table or _table(60)), seed=0)
    return model


def _forecast(model: Any, x: Floats) -> Floats:
    answer = model.predict(x)
    require(isinstance(answer, tuple) and len(answer) == 2, "`predict` must return (mean, std).")
    for part in answer:
        require(np.shape(part) == (len(x), 2), f"It gave shape {np.shape(part)} for {(len(x), 2)}.")
        require(np.isfinite(part).all(), "It gave NaN or infinity.")
    require((answer[1] >= 0).all(), "It gave a negative standard deviation.")
    return np.array(answer)


def learns(subject: Subject, folder: Path) -> None:
    """It must learn two smooth outputs from 60 rows, with error bars that cover its errors."""
    mean, std = _forecast(_fitted(subject), UNSEEN)
    error = np.sqrt(np.mean((mean - TRUTH) ** 2, axis=0)) / TRUTH.std(axis=0)
    require(error.max() < 0.7, f"Its error is {error.max():.2f} of the output's spread.")
    covered = np.mean(abs(mean - TRUTH) <= 3 * std + 1e-3 * TRUTH.std(axis=0))
    require(covered >= 0.7, f"Only {covered:.0%} lie within three standard deviations.")


def refits(subject: Subject, folder: Path) -> None:
    """A fit must depend on its data and seed alone, and must leave the data as they were."""
    x, y = _table(60)
    used = _fitted(subject, *_table(30, seed=2))
    used.fit(x, y, seed=0)
    require_same(np.hstack(_table(60)), np.hstack([x, y]), 0)
    require_same(_forecast(_fitted(subject), UNSEEN), _forecast(used, UNSEEN))


def predicts_rows_alone(subject: Subject, folder: Path) -> None:
    """A row's prediction must not depend on the other rows."""
    model = _fitted(subject)
    require_same(_forecast(model, UNSEEN)[:, 7:8], _forecast(model, UNSEEN[7:8]), 1e-4)


def takes_awkward_tables(subject: Subject, folder: Path) -> None:
    """It must accept weights, repeated rows, and constant inputs and outputs."""
    x, y = _table(15)
    x[:, 1], y[:, 1] = 2, 5
    x, y = np.vstack([x, x]), np.vstack([y, y + np.array([1, 0])])
    model = subject.new(TableSurrogate)
    model.fit(x, y, seed=0, weights=np.full(y.shape, 0.5))
    _forecast(model, x)


def is_storable(subject: Subject, folder: Path) -> None:
    """Its `state` must be plain data, from which `restore` gives the same predictions."""
    model = _fitted(subject)
    reloaded = subject.reloaded(model, TableSurrogate, folder)
    require_same(_forecast(model, UNSEEN), _forecast(reloaded, UNSEEN))


PROMISES = [learns, refits, predicts_rows_alone, takes_awkward_tables, is_storable]
