"""The wetted surface of a wing."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import InputError


@dataclass(frozen=True)
class Surface:
    """An unstructured, undeformed surface whose points may come in any order.

    Attributes:
        points: (N, 3), in any axes.
        cells: (C, 3) or (C, 4), zero-based. A triangle among quadrilaterals repeats its last point.
        modes: (M, N, 3) displacement for a unit amplitude of each mode, if known. M is 0 for a
            wing that does not move.
        upper: (N,) true on the suction side, if known.
    """

    points: Floats
    cells: Ints
    modes: Floats | None = None
    upper: Bools | None = None

    def __post_init__(self) -> None:
        count = len(self.points)
        require_shape("points", self.points, ("N", 3))
        require_finite("points", self.points)
        if self.cells.ndim != 2 or self.cells.shape[1] not in (3, 4):
            raise InputError(
                f"`cells` has shape {self.cells.shape}. Give triangles (C, 3) or quadrilaterals "
                "(C, 4)."
            )
        if self.cells.size and not 0 <= self.cells.min() <= self.cells.max() < count:
            raise InputError(
                f"`cells` refers to points {self.cells.min()} to {self.cells.max()}, but there are "
                f"{count} points. Number them from 0."
            )
        if self.modes is not None:
            require_shape("modes", self.modes, ("M", count, 3))
            require_finite("modes", self.modes)
        if self.upper is not None:
            require_shape("upper", self.upper, (count,))

    @property
    def triangles(self) -> Ints:
        """The cells cut into triangles, without those that repeat a point."""
        cuts = [[0, 1, 2], [0, 2, 3]][: self.cells.shape[1] - 2]
        triangles = self.cells[:, cuts].reshape(-1, 3)
        distinct: Ints = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
        return distinct


def require_shape(name: str, array: Any, expected: tuple[int | str, ...]) -> None:
    """Raise unless `array` has the expected shape, in which a letter stands for any length."""
    shape = tuple(array.shape)
    if len(shape) != len(expected) or any(
        isinstance(wanted, int) and wanted != found
        for wanted, found in zip(expected, shape, strict=True)
    ):
        raise InputError(
            f"`{name}` has shape {shape}, but ({', '.join(map(str, expected))}) is needed to "
            "match the other arrays. Write them all from the same run."
        )


def require_finite(name: str, array: Floats, first_row: int = 0) -> None:
    if not np.isfinite(array).all():
        row = first_row + np.argwhere(~np.isfinite(array))[0, 0]
        raise InputError(
            f"`{name}` holds NaN or infinity, first in row {row}. Repair or export that row again."
        )
