"""What a study starts from: the variables' initial values, and a table of designs."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ...base.arrays import Floats
from ...base.errors import InputError
from ...data.table import Table
from ...design.designs import Designs
from ...design.goal import Results
from ...design.space import distinct
from ...io.columns import Column, has, numbers
from ...io.frames import naming
from ...io.loading import read_table
from ...plugin.registry import Registry

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Start:
    """`designs` are to be solved first. `results` were solved elsewhere, by who knows what."""

    designs: Floats
    results: Results

    @classmethod
    def read(cls, path: Path | None, designs: Designs, registry: Registry) -> Self:
        space = designs.space
        x, results = designs.rows([]), designs.results([], [])
        if path is not None:
            table = read_table(path, registry=registry)
            with naming(path):
                x, results = _from_table(table, designs)
        initial = np.array([v.initial for v in space.variables.values()], dtype=float)
        if np.isfinite(initial).any():
            middle = (space.lower + space.upper) / 2
            x = np.vstack([np.where(np.isfinite(initial), initial, middle), x])
        x = distinct(space.round(x))
        if not space.allows(x).all():
            log.warning(
                "%d starting designs break a rule and are left out.", (~space.allows(x)).sum()
            )
        return cls(x[space.allows(x)], results)


def _from_table(table: Table, designs: Designs) -> tuple[Floats, Results]:
    """Return the table's designs if it has no results, and otherwise its results."""
    space, goal = designs.space, designs.goal
    columns = [
        Column(name, f"'{name}", variable.unit) for name, variable in space.variables.items()
    ]
    x = np.hstack([column.encode(table) for column in columns])
    if not np.isfinite(x).all():
        row, column = np.argwhere(~np.isfinite(x))[0]
        raise InputError(f"row {row + 1} has no {space.names[column]!r}. Fill in every input.")
    if any(has(table, name) for name in goal.outputs if name not in space.names):
        results = goal.assess(x, numbers(table, goal.outputs))
        if results.ok.any():
            return x[:0], results[results.ok]
    return x, designs.results([], [])
