"""Pressure taps: their positions, and which column of a table belongs to each."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from aeroloop.base.arrays import Bools, Floats
from aeroloop.base.errors import InputError

from .instants import PendingSnapshot
from .names import bare
from .zones import Zone, no_cells

PREFIX = re.compile(r"^(cp|pressure|tap|sensor|probe|port|kulite|channel|ch|p)*0*(?=.)|cp$")


@dataclass(frozen=True)
class Taps:
    """N taps with their (N, 3) positions. `names` is empty if they have none."""

    names: Sequence[str]
    points: Floats
    upper: Bools | None = None
    notes: Sequence[str] = ()

    def among(self, names: Sequence[str]) -> tuple[Self, list[int]]:
        """Keep the taps that have one of these names, and say which one each has."""
        if not self.names:
            if len(names) != len(self.points):
                raise InputError(
                    f"there are {len(names)} taps and {len(self.points)} positions. Add a column "
                    "`tap` to the positions, with the names that this table uses."
                )
            unnamed = "The positions have no names, so they were taken in the order of the taps."
            return replace(self, names=names, notes=[*self.notes, unnamed]), [*range(len(names))]
        found = max((self._places(names, key) for key in (str, bare, _short)), key=len)
        if not found:
            raise InputError(
                f"no tap ({_some(names)}) is among the positions ({_some(self.names)}). Give "
                "them the same names."
            )
        unplaced = [name for n, name in enumerate(names) if n not in {*found.values()}]
        notes = [f"Left out what has no position: {_some(unplaced)}."] if unplaced else []
        kept = self._only(np.isin(np.arange(len(self.names)), list(found)))
        return replace(kept, notes=[*kept.notes, *notes]), list(found.values())

    def instants(
        self, path: Path, field: str, time: Floats, values: Floats
    ) -> list[PendingSnapshot]:
        """One snapshot for each row of the (T, N) values. A tap without any is left out."""
        alive = np.asarray(~np.isnan(values).all(axis=0))
        taps, values = self._only(alive), values[:, alive]
        if (holes := np.argwhere(np.isnan(values))).size:
            row, tap = holes[0]
            raise InputError(
                f"tap {taps.names[tap]} has no value at time {time[row]:g}. Fill it in, or leave "
                "the tap out."
            )

        def zones(row: int) -> list[Zone]:
            fields = {field: values[row]}
            zone = Zone("", lambda: taps.points, no_cells, b"", fields, (), fields.__getitem__)
            return [replace(zone, upper=taps.upper, at_rest=True, notes=taps.notes)]

        return [
            PendingSnapshot(path, partial(zones, n), time=t) for n, t in enumerate(time.tolist())
        ]

    def _places(self, names: Sequence[str], key: Callable[[str], str]) -> dict[int, int]:
        ours, theirs = [*map(key, self.names)], {key(name): n for n, name in enumerate(names)}
        if len({*ours}) < len(ours) or len(theirs) < len(names):
            return {}
        return {tap: theirs[name] for tap, name in enumerate(ours) if name in theirs}

    def _only(self, kept: Bools) -> Self:
        if kept.all():
            return self
        names = np.array(self.names)
        return replace(
            self,
            names=names[kept].tolist(),
            points=self.points[kept],
            upper=None if self.upper is None else self.upper[kept],
            notes=[*self.notes, f"Left out taps that have no values: {_some(names[~kept])}."],
        )


def _short(name: str) -> str:
    """What ``cp_07``, ``Tap 7`` and ``7`` have in common."""
    return PREFIX.sub("", bare(name))


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:12]) + ", ..." * (len(listed) > 12)
