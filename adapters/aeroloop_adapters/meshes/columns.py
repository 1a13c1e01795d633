"""A table of points or taps, and what its columns hold."""

from functools import cache
from pathlib import Path

import numpy as np

from aeroloop.base.arrays import Bools, Floats, Ints
from aeroloop.base.errors import InputError
from aeroloop.data.units import factor
from aeroloop.io.loading import read_table
from aeroloop.plugin.registry import Registry

from .names import bare, coordinates, find_axes, find_label, parted
from .taps import Taps

SIDES = {"upper": True, "top": True, "suction": True, "u": True}
SIDES |= {"lower": False, "bottom": False, "pressure": False, "l": False}
SPANWISE = ("eta", "yb", "2yb", "ys", "span", "station", "section")

# Finding the plugins takes longer than reading one of a series' many tables.
_registry = cache(Registry.installed)


class Columns:
    """A table whose columns have their units in their names."""

    def __init__(self, path: Path) -> None:
        table = read_table(path, registry=_registry(), plugin="table")
        self.path, self.notes = path, list(table.notes)
        self.names = [
            f"{name} [{table.units[name]}]" if name in table.units else str(name)
            for name in table.frame
        ]
        self.frame = table.frame.set_axis(self.names, axis=1)
        self.axes, self.label = find_axes(self.names), find_label(self.names)
        self.numeric = [name for name in self.names if self.frame[name].dtype.kind in "fiu"]
        self.cache: dict[str, Floats] = {}

    def column(self, name: str) -> Floats:
        from pandas import to_numeric

        if name not in self.cache:
            if name in self.numeric:
                self.cache[name] = self.frame[name].to_numpy(float)
            elif name == self.label:
                self.cache[name] = self.frame[name].factorize(sort=True)[0].astype(float)
            else:
                cells = self.frame[name]
                row = (to_numeric(cells, errors="coerce").isna() & cells.notna()).argmax()
                raise InputError(
                    f"{name!r} holds {cells.iloc[row]!r} in data row {row + 1}. Give it a number."
                )
        return self.cache[name]

    def complete(self, name: str, rows: Ints | slice = slice(None)) -> Floats:
        if not (found := np.isfinite(values := self.column(name)[rows])).all():
            row = np.arange(len(self.frame))[rows][found.argmin()]
            raise InputError(f"{name!r} lacks a number in data row {row + 1}. Fill it in.")
        return values

    def taps(self) -> Taps:
        """The rows as taps. A coordinate that the table lacks is 0."""
        if not self.axes:
            raise InputError("it has no positions. Give a table of tap, x, y and z.")
        if len(self.axes) < 3 and (shares := [n for n in self.names if bare(n) in SPANWISE]):
            raise InputError(f"{shares[0]!r} is no length. Give the taps' x, y and z in one unit.")
        points = np.zeros((len(self.frame), 3))
        points[:, ["xyz".index(axis) for axis in self.axes]] = coordinates(
            self.axes.values(), self.complete
        )
        lacking = [f"There is no {axis}, so it is 0." for axis in "xyz" if axis not in self.axes]
        words = [name for name in self.names[:1] if name not in self.numeric and name != self._side]
        label = self.label or next(iter(words), None)
        names = self.words(label) if label else []
        return Taps(names, points, self.upper(), [*self.notes, *lacking])

    def words(self, name: str) -> list[str]:
        return [f"{v:.15g}" if isinstance(v, float) else str(v) for v in self.frame[name].tolist()]

    @property
    def _side(self) -> str | None:
        return next((name for name in self.names if bare(name) in ("side", "surface")), None)

    def upper(self) -> Bools | None:
        sides = [SIDES.get(word.lower()) for word in self.words(self._side)] if self._side else []
        return np.array(sides) if sides and None not in sides else None

    def seconds(self, name: str) -> Floats:
        return self.complete(name) * factor(parted(name)[1], "time", name=name)
