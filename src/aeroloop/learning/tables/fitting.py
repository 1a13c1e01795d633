"""Fits a surrogate to the usable rows of a table."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ...base.arrays import Floats
from ...base.errors import InputError
from ...data.table import Table
from ...io.columns import Column, choose
from ...io.frames import as_table, naming
from ...plugin.registry import Registry
from .coverage import Coverage
from .model import TableModel
from .scoring import held_out_scores

log = logging.getLogger(__name__)

LEAST_DESIGNS = 3
MOST = {"rows": 200_000, "inputs": 200, "outputs": 500}
PLACEHOLDER = 1e20  # programs write such numbers where a solve has failed
MOST_COVERING_ROWS = 20_000

Names: TypeAlias = Iterable[Any] | str | int | None


def fit_table(
    data: Any,
    results: Any = None,
    *,
    inputs: Names = None,
    outputs: Names = None,
    plugin: Any = "auto",
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    score: bool = True,
    registry: Registry | None = None,
) -> TableModel:
    """Fit a surrogate to a table. Rows with an empty result are failed solves and are left out.

    Args:
        data: A DataFrame, a dict of columns, a list of dicts, a `Table`, a file, or an array.
        results: The outputs, if they are not columns of `data`. pandas rows pair by their index.
        inputs: Column names; by default all columns of numbers that are not outputs.
        outputs: Column names; by default all columns of numbers that are not inputs.
        plugin: The name of a surrogate, or a scikit-learn regressor.
        score: Whether to measure the held-out error, which takes a fit of its own.
    """
    if not isinstance(plugin, str):
        plugin, settings = "sklearn", {"regressor": plugin, **(settings or {})}
    entry = (registry or Registry.installed()).find(plugin, "surrogate")
    if entry.plugin.job != "sizing":
        raise InputError(f"{plugin!r} learns pressure fields from runs. For a table, use 'auto'.")
    checked = entry.configure(settings or {})
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 2**32:
        raise InputError(f"The seed is {seed!r}. Give a whole number from 0 to {2**32 - 1}.")
    seed, inputs, outputs = int(seed), _names(inputs), _names(outputs)
    table = as_table(data, inputs, "x")
    if results is not None:
        results = _paired(data, results)
        table, inputs, outputs = _joined(table, as_table(results, outputs, "y"), inputs, outputs)
    with naming(data):
        given, wanted = choose(table, inputs, outputs)
        table = _usable(table, given, wanted)
        given, wanted = ([c.trained_on(table) for c in columns] for columns in (given, wanted))
        x, y = _numbers(table, given), _numbers(table, wanted)
        designs = _distinct(x)
    scores = held_out_scores(lambda: entry.build(checked), x, y, seed) if score else []
    surrogate = entry.build(checked)
    surrogate.fit(x, y, seed=seed)
    by_name = {column.name: one for column, one in zip(wanted, scores, strict=False)}
    stated = checked.model_dump(mode="json")
    coverage = Coverage(np.random.default_rng(seed).permutation(designs)[:MOST_COVERING_ROWS])
    return TableModel(surrogate, plugin, stated, given, wanted, len(x), by_name, coverage)


def _names(names: Names) -> list[str]:
    if isinstance(names, Iterable) and not isinstance(names, str):
        return [str(name) for name in names]
    return [] if names is None else [str(names)]


def _paired(data: Any, results: Any) -> Any:
    """The results in the order of the designs, where both have an index that tells it."""
    if not all(isinstance(part, pd.DataFrame | pd.Series) for part in (data, results)):
        return results
    left, right = data.index, results.index
    if len(left) != len(right) or left.equals(right):
        return results
    if left.is_unique and right.is_unique and left.isin(right).all():
        log.warning("The results are in another order, and are paired by their index.")
        return results.loc[left]
    if any(index.equals(pd.RangeIndex(len(left))) for index in (left, right)):
        return results
    raise InputError(
        "The designs and the results have different indexes. Give them the same one, or pass "
        "arrays to pair the rows by position."
    )


def _joined(
    left: Table, right: Table, inputs: list[str], outputs: list[str]
) -> tuple[Table, list[str], list[str]]:
    if len(left.frame) != len(right.frame):
        raise InputError(
            f"There are {len(left.frame)} rows of inputs and {len(right.frame)} of results. "
            "Give one row of each for every design."
        )
    frame = pd.concat([table.frame.reset_index(drop=True) for table in (left, right)], axis=1)
    table = as_table(replace(left, frame=frame, units={**left.units, **right.units}))
    return table, inputs or list(left.frame.columns), outputs or list(right.frame.columns)


def _numbers(table: Table, columns: Sequence[Column]) -> Floats:
    return np.hstack([column.encode(table) for column in columns])


def _usable(table: Table, inputs: Sequence[Column], outputs: Sequence[Column]) -> Table:
    width = sum(len(column.categories) or 1 for column in inputs)
    for what, count in {"rows": len(table.frame), "inputs": width, "outputs": len(outputs)}.items():
        if count > MOST[what]:
            raise InputError(f"there are {count:,} {what}, and {MOST[what]:,} at most. Use fewer.")
    x, y = _numbers(table, inputs), np.abs(_numbers(table, outputs))
    least = np.min(y, axis=0, where=y > 0, initial=np.inf)
    known = np.isfinite(y) & ~((y >= PLACEHOLDER) & (y > 1e12 * least))
    if empty := [
        column.name for column, any_ in zip(outputs, known.any(0), strict=True) if not any_
    ]:
        raise InputError(f"{empty[0]!r} holds no results. Leave it out of the outputs.")
    solved, complete = known.all(axis=1), np.isfinite(x).all(axis=1)
    if not solved.all():
        log.info("Left out %d rows without a result, as failed solves.", np.sum(~solved))
    if (solved & ~complete).any():
        log.warning("Left out %d rows that lack an input.", np.sum(solved & ~complete))
    if not (solved & complete).any():
        raise InputError("no row has all the inputs and outputs. Choose fewer columns.")
    return replace(table, frame=table.frame[solved & complete])


def _distinct(x: Floats) -> Floats:
    designs = np.unique(x, axis=0)
    if len(designs) < LEAST_DESIGNS:
        raise InputError(
            f"there are only {len(designs)} different solved designs. Give at least "
            f"{LEAST_DESIGNS}."
        )
    if repeats := len(x) - len(designs):
        log.info("%d rows repeat the inputs of another; their scatter is noise.", repeats)
    return designs
