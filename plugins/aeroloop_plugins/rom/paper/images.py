"""The published preprocessing: the suction side as an image of two patches a wing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from aeroloop import Floats
from aeroloop.aeroelastic.planform.grid import PlanformGrid
from aeroloop.aeroelastic.planform.planform import Planform

CHORDWISE = 128
PER_PATCH = 256


def paper_grid(planform: Planform) -> PlanformGrid:
    """128 x 512 nodes, or 128 x 1024 for both wings. The patches meet at the kink."""
    low, high = planform.y.min(), planform.y.max()
    wings = [(low, 0.0), (0.0, high)] if planform.is_full_span else [(low, high)]
    breaks = [y for start, end in wings for y in (start, _kink(planform, start, end))]
    count = len(breaks) * PER_PATCH
    y = np.interp(np.linspace(0, len(breaks), count), np.arange(len(breaks) + 1), [*breaks, high])
    return planform.grid(np.linspace(0, 1, CHORDWISE), y)


def _kink(planform: Planform, start: float, end: float) -> float:
    """Where the trailing edge is furthest from straight; half way, if it is straight."""
    y = np.linspace(start, end, 101)[10:-10]
    nose, tail = planform.edges_at(y)
    bend = abs(tail - np.linspace(tail[0], tail[-1], len(y)))
    return float(y[bend.argmax()] if bend.max() > 0.02 * (tail - nose).max() else y.mean())


@dataclass(frozen=True)
class Imaging:
    """Turns cp on the points into images in [-1, 1], and back onto the suction side."""

    grid: PlanformGrid
    lowest: float
    highest: float

    @classmethod
    def of(cls, planform: Planform, lowest: float, highest: float) -> Self:
        return cls(paper_grid(planform), lowest, highest)

    @property
    def shape(self) -> tuple[int, int]:
        return self.grid.shape[1:]

    @cached_property
    def _operators(self) -> tuple[csr_array, csr_array]:
        nodes = self.shape[0] * self.shape[1]
        return self.grid.to_grid[:nodes], self.grid.to_points[self.grid.upper][:, :nodes]

    def images(self, cp: Floats) -> Floats:
        scaled = (cp - self.lowest) * np.float32(2 / (self.highest - self.lowest)) - 1
        images: Floats = (self._operators[0] @ scaled.T).T.reshape(-1, 1, *self.shape)
        return images

    def suction_side(self, images: Floats) -> Floats:
        scaled = (self._operators[1] @ images.reshape(len(images), -1).T).T
        cp: Floats = self.lowest + (scaled + 1) * (self.highest - self.lowest) / 2
        return cp
