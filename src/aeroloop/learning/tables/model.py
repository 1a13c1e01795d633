"""A table surrogate together with the names, units and ranges of its columns."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ...base.arrays import Bools, Floats
from ...base.errors import InputError
from ...io.columns import Column
from ...io.frames import as_table, free_name, naming
from ...io.storage import read_tree, write_tree
from ...plugin.registry import Registry
from ...plugin.surrogate import TableSurrogate
from .coverage import Coverage
from .scoring import Score

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TableModel:
    """A fitted surrogate that takes and returns named columns.

    Attributes:
        rows: How many it was trained on.
        scores: By output, the error on rows held out of a separate fit.
        coverage: The designs trained on. Without them, only each input's span is known.
    """

    surrogate: TableSurrogate
    plugin: str
    settings: Mapping[str, Any]
    inputs: Sequence[Column]
    outputs: Sequence[Column]
    rows: int
    scores: Mapping[str, Score]
    coverage: Coverage | None = field(default=None, repr=False)

    def predict(self, designs: Any) -> pd.DataFrame:
        """Return ``NAME`` and ``NAME_std`` for each output, and which rows are ``extrapolated``.

        Args:
            designs: A DataFrame, a dict, a list of dicts, a `Table`, a file, or an array with
                the inputs in order.
        """
        table = as_table(designs, [column.name for column in self.inputs])
        with naming(designs):
            encoded = [column.encode(table) for column in self.inputs]
            for column, numbers in zip(self.inputs, encoded, strict=True):
                if (empty := ~np.isfinite(numbers[:, 0])).any():
                    row = empty.argmax() + 1
                    raise InputError(f"row {row} has no {column.name!r}. Fill in every input.")
        mean, deviation = self.surrogate.predict(np.hstack(encoded))
        extrapolated, distance = self._extrapolation(encoded)
        # No held-out row has tested the surrogate's own error bar out there. So it is at least half
        # the output's range for each standard deviation of the inputs, and sets in smoothly.
        spreads = [np.ptp(column.span or [0]) / 2 for column in self.outputs]
        deviation = np.maximum(deviation, np.outer(distance**2 / (1 + distance), spreads))
        result: dict[str, Any] = {}
        names = [column.name for column in self.outputs]
        for at, name in enumerate(names):
            result[name] = mean[:, at]
            result[free_name(f"{name}_std", [*names, *result])] = deviation[:, at]
        result[free_name("extrapolated", names)] = extrapolated
        return pd.DataFrame(result, index=table.frame.index)

    @property
    def headlines(self) -> list[str]:
        """What was fitted and how well, as lines to show."""
        inputs = ", ".join(column.name for column in self.inputs)
        lines = [f"Fitted {self.plugin} to {self.rows} rows of {inputs}."]
        methods = getattr(self.surrogate, "describe", lambda: [""] * len(self.outputs))()
        for column, method in zip(self.outputs, methods, strict=True):
            facts = [method] if method else []
            if score := self.scores.get(column.name):
                facts.insert(
                    0,
                    f"held-out RMS error {f'{score.rms:.3g} {column.unit}'.strip()} "
                    f"({score.percent:.2f} %), {score.coverage:.0%} of {score.rows} rows inside "
                    "the 90% interval",
                )
            lines += [f"{column.name}: {'; '.join(facts)}"] if facts else []
        return lines

    def save(self, path: str | Path) -> None:
        about = {
            "rows": self.rows,
            "inputs": [column.name for column in self.inputs],
            "outputs": [column.name for column in self.outputs],
            "error_percent": {name: score.percent for name, score in self.scores.items()},
        }
        tree = {
            "job": "sizing",
            "plugin": self.plugin,
            "settings": self.settings,
            "about": about,
            "inputs": [asdict(column) for column in self.inputs],
            "outputs": [asdict(column) for column in self.outputs],
            "scores": [asdict(score) for score in self.scores.values()],
            "state": self.surrogate.state(),
            "designs": self.coverage.designs if self.coverage else None,
        }
        write_tree(Path(path), "model", tree, "model of a table")

    @classmethod
    def load(cls, path: str | Path, registry: Registry | None = None) -> Self:
        tree = read_tree(Path(path), "model")
        with naming(path):
            try:
                if tree["job"] != "sizing":
                    raise InputError("this model is of pressure fields. Use `aeroloop.load_model`.")
                registry = registry or Registry.installed()
                surrogate = registry.create("surrogate", tree["plugin"], tree["settings"])
                surrogate.restore(tree["state"])
                inputs, outputs = ([Column(**c) for c in tree[k]] for k in ("inputs", "outputs"))
                scores = {c.name: Score(**s) for c, s in zip(outputs, tree["scores"], strict=False)}
                rows = tree["about"]["rows"]
            except (KeyError, TypeError) as error:
                raise InputError(f"the model is damaged ({error!r}). Fit it again.") from None
        coverage = None if tree.get("designs") is None else Coverage(tree["designs"])
        plugin, settings = tree["plugin"], tree["settings"]
        return cls(surrogate, plugin, settings, inputs, outputs, rows, scores, coverage)

    def _extrapolation(self, encoded: Sequence[Floats]) -> tuple[Bools, Floats]:
        """Which rows the table cannot speak for, and how far each lies from its designs."""
        x = np.hstack(encoded)
        flagged, distance = np.zeros(len(x), bool), np.zeros(len(x))
        causes: list[str] = []
        for cause, places, rows in self._doubts(encoded):
            causes += [cause] if (rows & ~flagged).any() else []
            flagged |= rows
            if self.coverage and rows.any():
                distance[rows] = np.maximum(distance[rows], self.coverage.distance(x[rows], places))
        if causes:
            message = "%d of %d rows lie outside the trained %s. Check them with a solver."
            log.warning(message, flagged.sum(), len(x), "; ".join(dict.fromkeys(causes[:5])))
        return flagged, distance

    def _doubts(self, encoded: Sequence[Floats]) -> Iterator[tuple[str, list[int], Bools]]:
        """What a design may lie outside of, that thing's encoded columns, and the rows that do."""
        names: list[str] = []
        for column, numbers in zip(self.inputs, encoded, strict=True):
            places = [len(names) + at for at in range(numbers.shape[1])]
            names += [column.name] * len(places)
            cause = f"range of {column.name}"
            if column.categories:
                cause = f"categories of {column.name} ({', '.join(column.categories)})"
            yield cause, places, column.outside(numbers)
        for places, rows in self.coverage.beyond(np.hstack(encoded)) if self.coverage else ():
            involved = ", ".join(dict.fromkeys(names[at] for at in places))
            yield f"combinations of {involved}", places, rows
