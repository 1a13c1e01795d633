"""Which combinations of inputs a table's rows can speak for.

Among many inputs, every new design is far from all rows, so distance alone says little. A design
is looked at in views instead: each pair of inputs, and all inputs at once. It lies outside a view
if its leverage is far above that of any row, which is the usual test for hidden extrapolation in
regression, or if it lies in a gap between the rows that is too large to be chance.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from ...base.arrays import Bools, Floats

LEVERAGE = 3  # times that of the farthest row
MOST_LEVERAGE = 0.95  # a row that alone decides a term would otherwise excuse any design
ROUNDING = 0.01  # of an input's spread: so near to a relation between inputs is still on it
CHANCE = 0.005  # that inputs which varied freely leave such a gap round a design, in any pair
CELLS = 48  # along each side of a pair's square, to rule out most of many designs at once


@dataclass(frozen=True)
class Coverage:
    """The distinct `designs` of a table, as the numbers that a surrogate takes."""

    designs: Floats

    def beyond(self, x: Floats) -> Iterator[tuple[list[int], Bools]]:
        """The inputs of each view, and which rows of `x` lie outside it. Ranges are not checked."""
        x = np.clip(x, self.designs.min(axis=0), self.designs.max(axis=0))
        varied = [at for at, levels in enumerate(self._levels) if len(levels) > 1]
        known, asked = self._places(self.designs), self._places(x)
        pairs = [list(pair) for pair in combinations(varied, 2)]
        for pair in pairs:
            rows, new = known[:, pair], asked[:, pair]
            crossed = (np.column_stack([part, part.prod(axis=1)]) for part in (rows, new))
            yield pair, _levers(*crossed) | _in_gaps(rows, new, np.log(len(pairs) / CHANCE))
        # A sum of inputs may have been held fixed, or a product.
        positive = [at for at in varied if self._levels[at][0] > 0]
        for inputs, scale in ((varied, np.positive), (positive, np.log)):
            if len(inputs) > 2:
                rows, new = scale(self.designs[:, inputs]), scale(x[:, inputs])
                yield inputs, _levers(rows / rows.std(axis=0), new / rows.std(axis=0))

    def distance(self, x: Floats, inputs: list[int]) -> Floats:
        """To the nearest design in some of the inputs, in their standard deviations."""
        known = self.designs[:, inputs]
        unit = np.where(np.ptp(known, axis=0) > 0, known.std(axis=0), np.abs(known[0]))
        unit[unit == 0] = 1
        distance: Floats = KDTree(np.unique(known, axis=0) / unit).query(x[:, inputs] / unit)[0]
        return distance

    @cached_property
    def _levels(self) -> list[Floats]:
        return [np.unique(column) for column in self.designs.T]

    def _places(self, x: Floats) -> Floats:
        """By its place among the table's levels, an input looks the same on any scale."""
        scales = [(levels, np.linspace(-1, 1, len(levels))) for levels in self._levels]
        return np.column_stack([np.interp(x[:, at], *scale) for at, scale in enumerate(scales)])


def _levers(rows: Floats, new: Floats) -> Bools:
    """Which of the `new` points have far more leverage than any of the `rows`."""
    centre = rows.mean(axis=0)
    variances, axes = np.linalg.eigh((rows - centre).T @ (rows - centre))
    known, asked = (((points - centre) @ axes) ** 2 for points in (rows, new))
    farthest = min(np.max(known @ (1 / (variances + ROUNDING**2))) + 1 / len(rows), MOST_LEVERAGE)
    limit = LEVERAGE * farthest / (1 - farthest)  # as if that row had been left out
    outside: Bools = asked @ (1 / (limit * variances + ROUNDING**2)) > 1
    return outside


def _in_gaps(rows: Floats, new: Floats, most_missing: float) -> Bools:
    suspect = np.ones(len(new), bool)
    if len(new) > CELLS**2:
        centres = (np.indices((CELLS, CELLS)).reshape(2, -1).T + 0.5) * 2 / CELLS - 1
        # No empty square round a point of a cell reaches more than a cell's width beyond this one.
        may_lack = _missing_around(rows, centres, 2 / CELLS) > most_missing
        suspect = may_lack[((new + 1) * (CELLS / 2)).astype(int).clip(max=CELLS - 1) @ [CELLS, 1]]
    suspect[suspect] = _missing_around(rows, new[suspect]) > most_missing
    return suspect


def _missing_around(rows: Floats, new: Floats, widened: float = 0) -> Floats:
    """How many rows the empty square round each `new` point would hold, had both varied freely."""
    distinct = np.unique(rows[:, 0] + 1j * rows[:, 1])
    tree = KDTree(np.column_stack([distinct.real, distinct.imag]))
    reach = tree.query(new, p=np.inf)[0] - ROUNDING + widened
    shares = [
        np.searchsorted(known, asked + reach) - np.searchsorted(known, asked - reach)
        for known, asked in zip(np.sort(rows.T), new.T, strict=True)
    ]
    missing: Floats = np.prod(np.maximum(shares, 0), axis=0) / len(rows)
    return missing
