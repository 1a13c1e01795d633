"""Vibration modes of a structure, on the structure's own nodes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import InputError


class StatedUnits(NamedTuple):
    """The metres or kilograms in one unit of each array, where its file says so."""

    points: float | None = None
    translations: float | None = None
    masses: float | None = None


@dataclass(frozen=True)
class Modes:
    """M modes on N nodes, in the global axes and the model's own unit of length.

    Attributes:
        node_ids: (N,) as numbered in the model.
        points: (N, 3), or None when the file has no geometry.
        translations: (M, N, 3).
        frequencies: (M,) in Hz; NaN where the file does not say.
        rotations: (M, N, 3) in radians, if known.
        masses: (M,) generalised masses, if known.
        numbers: (M,) as numbered in the file, if not from 1 to M.
        notes: What the reader chose, assumed or left out.
        units: As far as the file states them.
        point_masses: (P, 4) the position and the size of each of the model's masses, if known.
        hard_nodes: The numbers of the nodes that can bear a load, if a source knows that the
            others lie on thin panels. They alone then carry the spline.
        deck_length: If the nodes have no lasting numbers, as on a mesh that is made anew for each
            solver: the size of one unit of `points` in those solvers' decks.
    """

    node_ids: Ints
    points: Floats | None
    translations: Floats
    frequencies: Floats
    rotations: Floats | None = None
    masses: Floats | None = None
    numbers: Ints | None = None
    notes: Sequence[str] = ()
    units: StatedUnits = field(default_factory=StatedUnits)
    point_masses: Floats | None = None
    hard_nodes: Ints | None = None
    deck_length: float | None = None

    @property
    def labels(self) -> Ints:
        """The number by which users know each mode."""
        return np.arange(1, len(self.frequencies) + 1) if self.numbers is None else self.numbers

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=[*self.notes, *notes])

    def of_modes(self, kept: Ints | Bools) -> Self:
        return replace(
            self,
            translations=self.translations[kept],
            frequencies=self.frequencies[kept],
            rotations=_part(self.rotations, kept),
            masses=_part(self.masses, kept),
            numbers=self.labels[kept],
        )

    def of_nodes(self, kept: Ints | Bools) -> Self:
        return replace(
            self,
            node_ids=self.node_ids[kept],
            points=_part(self.points, kept),
            translations=self.translations[:, kept],
            rotations=_part(self.rotations, np.s_[:, kept]),
        )

    def in_one_unit(self) -> Self:
        """Give the translations the unit of the points, if both are stated."""
        points, translations, _ = self.units
        if not points or not translations:
            return self
        return replace(
            self,
            translations=self.translations * (translations / points),
            masses=None if self.masses is None else self.masses * (translations / points) ** 2,
            units=self.units._replace(translations=points),
        )

    def at(self, node_ids: Ints, points: Floats) -> Self:
        """Give the nodes their coordinates, and leave out those that have none."""
        _, ours, theirs = np.intersect1d(self.node_ids, node_ids, return_indices=True)
        if not len(ours):
            raise InputError(
                "the geometry shares no node number with the modes. Give the model that they "
                "were computed on."
            )
        placed = replace(self.of_nodes(ours), points=points[theirs])
        if absent := len(self.node_ids) - len(ours):
            placed = placed.noting(f"Left out {absent} points that are not nodes of the geometry.")
        if unused := len(np.unique(node_ids)) - len(ours):
            placed = placed.noting(f"The modes have no values at {unused} nodes of the geometry.")
        return placed


def _part(array: Floats | None, index: Any) -> Floats | None:
    return None if array is None else array[index]
