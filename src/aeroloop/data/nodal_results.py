"""The displacements that a structural result file lists, sorted by the analysis behind them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.errors import InputError
from .modes import Modes, StatedUnits
from .nodes import Nodes

Analysis: TypeAlias = Literal["vibration", "static", "buckling", "complex", "response"]

RESULTS: dict[Analysis, str] = {
    "vibration": "vibration modes",
    "static": "static displacements",
    "buckling": "buckling shapes",
    "complex": "complex eigenvectors",
    "response": "a response in time or frequency",
}


@dataclass(frozen=True)
class Shape:
    """`values` is (nodes, 3) translations, or (nodes, 6) with the rotations."""

    number: int
    node_ids: Ints
    values: Floats
    frequency: float = np.nan
    mass: float = np.nan


@dataclass
class NodalResults:
    """What a reader found. It names the analysis of each shape, so none passes for another kind.

    Attributes:
        shapes: By analysis. An empty list stands for results that are there but were not read.
        eigenvalues: How many the file lists, with or without a shape.
        in_global_axes: The analyses whose shapes are not in each node's own system.
        is_model: Whether the file is a model, which has nodes and is not meant to have results.
    """

    shapes: dict[Analysis, list[Shape]] = field(default_factory=dict)
    nodes: Nodes = field(default_factory=Nodes)
    eigenvalues: int = 0
    in_global_axes: set[Analysis] = field(default_factory=set)
    units: StatedUnits = field(default_factory=StatedUnits)
    notes: list[str] = field(default_factory=list)
    is_model: bool = False

    def add(self, analysis: Analysis, *shapes: Shape) -> None:
        self.shapes.setdefault(analysis, []).extend(shapes)

    def modes(self, wanted: Analysis, remedy: str) -> Modes:
        """Join the shapes of one analysis, or say what the file holds in their place."""
        others = " and ".join(RESULTS[analysis] for analysis in self.shapes if analysis != wanted)
        listed = self.eigenvalues if wanted == "vibration" else 0
        if not any(len(shape.node_ids) for shape in self.shapes.get(wanted, ())):
            held = f"only {others}, not" if others else "no"
            if listed and not others:
                held = f"{listed} eigenvalues, but not the shapes of the"
            raise InputError(f"it holds {held} {RESULTS[wanted]}. {remedy}")
        modes = replace(_stacked(self.shapes[wanted]), units=self.units).noting(*self.notes)
        if others:
            return modes.noting(f"Left out the file's {others}.")
        if len(modes.labels) < listed:
            return modes.noting(
                f"The file lists {listed} eigenvalues but only {len(modes.labels)} shapes: it is "
                "cut short, or fewer were asked for."
            )
        return modes


def hertz(eigenvalue: float) -> float:
    """Round-off can make the eigenvalue of a rigid-body mode negative."""
    return float(np.sqrt(abs(eigenvalue)) / (2 * np.pi))


def _stacked(shapes: Sequence[Shape]) -> Modes:
    """Join shapes by node number, and check that each is whole."""
    node_ids = np.unique(np.concatenate([shape.node_ids for shape in shapes]))
    width = min(shape.values.shape[1] for shape in shapes)
    values = np.array([_sorted(shape, node_ids)[:, :width] for shape in shapes], float)
    numbers, notes = np.array([shape.number for shape in shapes]), []
    if len(set(numbers)) < len(numbers) or numbers.min() < 1:
        numbers = np.arange(1, len(shapes) + 1)
        notes = ["Numbered the modes in the order of the file."] * (len(shapes) > 1)
    masses = np.array([shape.mass for shape in shapes])
    return Modes(
        node_ids,
        None,
        values[..., :3],
        np.array([shape.frequency for shape in shapes]),
        values[..., 3:] if width == 6 else None,
        masses if (masses > 0).all() else None,
        numbers,
        notes,
    )


def _sorted(shape: Shape, node_ids: Ints) -> Floats:
    listed, rows, counts = np.unique(shape.node_ids, return_index=True, return_counts=True)
    if len(listed) < len(node_ids) or not len(listed):
        raise InputError(
            f"mode {shape.number} has {len(listed)} of the {len(node_ids)} nodes, so the file is "
            "cut short or its modes are for different nodes. Write it again."
        )
    if counts.max() > 1:
        raise InputError(
            f"mode {shape.number} lists node {listed[counts.argmax()]} twice. Keep one of the rows."
        )
    if (broken := ~np.isfinite(shape.values).all(axis=1)).any():
        raise InputError(
            f"mode {shape.number} lacks a number at node {shape.node_ids[broken][0]}. Fill it in."
        )
    return shape.values[rows]
