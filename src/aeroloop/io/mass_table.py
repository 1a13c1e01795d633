"""A table of point masses, in a structural model's own axes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ..aeroelastic.spline.model_axes import ModelAxes
from ..base.arrays import Floats
from ..base.errors import InputError
from ..data.table import Table
from ..plugin.registry import Registry
from .columns import Column, has
from .frames import as_table, naming
from .loading import read_table

MOST_ROWS = 1_000_000
MASS, INERTIA = ("mass", "m"), ("pitch_inertia", "inertia", "iyy")


@dataclass(frozen=True)
class MassTable:
    """In the model's units.

    Attributes:
        points: (P, 3), NaN for a coordinate that the table does not have.
        radii: (P,) of gyration in pitch, about each mass's own centre.
    """

    points: Floats
    masses: Floats
    radii: Floats

    @classmethod
    def read(cls, path: Path, axes: ModelAxes, registry: Registry | None = None) -> Self:
        table, length = read_table(path, registry=registry), axes.unit or "m"
        with naming(path):
            table = as_table(table)
            if not 0 < len(table.frame) <= MOST_ROWS:
                raise InputError(
                    f"it has {len(table.frame):,} rows. Give 1 to {MOST_ROWS:,} masses."
                )
            masses = _column(table, MASS, "kg", axes.kilograms)
            if np.isnan(masses).all():
                raise InputError("there is no column `mass`. Head the columns x, y, z and mass.")
            inertias = _column(table, INERTIA, f"kg {length}^2", axes.kilograms)
            inertias = np.where(np.isnan(inertias), 0, inertias)
            if (wrong := (masses < 0) | (inertias < 0) | (inertias > 0) & (masses == 0)).any():
                raise InputError(
                    f"row {wrong.argmax() + 1} has a negative mass or inertia, or an inertia "
                    "without a mass. Correct it."
                )
            if not masses.any():
                raise InputError("every mass is 0. Fill them in.")
            points = np.column_stack([_column(table, (axis,), length) for axis in "xyz"])
        return cls(points, masses, np.sqrt(inertias / np.where(masses > 0, masses, 1)))


def _column(table: Table, names: tuple[str, ...], unit: str, size: float = 1) -> Floats:
    """Numbers in the model's unit, which is `size` of `unit`; NaN if there is no such column."""
    name = next((name for name in names if has(table, name)), None)
    if name is None:
        return np.full(len(table.frame), np.nan)
    found = Column.of(table, name)
    numbers = Column(name, found.heading, unit).encode(table)[:, 0]
    if (empty := ~np.isfinite(numbers)).any() and names != INERTIA:
        raise InputError(f"row {empty.argmax() + 1} has no number for {name!r}. Fill it in.")
    return numbers / size if found.unit else numbers
