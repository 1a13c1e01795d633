"""A table surrogate together with the names, units and ranges of its columns."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError
from ..kinds.surrogate import TableSurrogate
from ..registry import Registry
from ..storage import read_tree, write_tree
from .columns import Column
from .scoring import Score
from .tables import as_table, naming

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TableModel:
    """A fitted surrogate that takes and returns named columns.

    Attributes:
        rows: How many it was trained on.
        scores: By output, the error on rows held out of a separate fit.
    """

    surrogate: TableSurrogate
    plugin: str
    settings: Mapping[str, Any]
    inputs: Sequence[Column]
    outputs: Sequence[Column]
    rows: int
    scores: Mapping[str, Score]

    def predict(self, designs: Any) -> pd.DataFrame:
        """Return ``NAME`` and ``NAME_std`` for each output, and which rows are ``extrapolated``.

        Args:
            designs: A DataFrame, a dict, a `Table`, a file, or an array with the inputs in order.
        """
        table = as_table(designs, [column.name for column in self.inputs])
        with naming(designs):
            encoded = [column.encode(table) for column in self.inputs]
            for column, numbers in zip(self.inputs, encoded, strict=True):
                if (empty := ~np.isfinite(numbers[:, 0])).any():
                    row = empty.argmax() + 1
                    raise InputError(f"row {row} has no {column.name!r}. Fill in every input.")
        mean, deviation = self.surrogate.predict(np.hstack(encoded))
        result: dict[str, Any] = {}
        for at, column in enumerate(self.outputs):
            result |= {column.name: mean[:, at], f"{column.name}_std": deviation[:, at]}
        result["extrapolated"] = self._extrapolated(encoded)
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
        return cls(surrogate, tree["plugin"], tree["settings"], inputs, outputs, rows, scores)

    def _extrapolated(self, encoded: Sequence[Floats]) -> Any:
        outside = {c.name: c.outside(x) for c, x in zip(self.inputs, encoded, strict=True)}
        rows = np.any(list(outside.values()), axis=0)
        if rows.any():
            names = ", ".join(name for name, beyond in outside.items() if beyond.any())
            message = "%d of %d rows lie outside the trained range of %s. Check them with a solver."
            log.warning(message, rows.sum(), len(rows), names)
        return rows
