"""One shape as a file lists it, and the joining of shapes into `Modes`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aeroloop import Floats, InputError, Ints, Modes

MOST_BYTES = 20_000_000_000


@dataclass(frozen=True)
class Shape:
    """`values` is (nodes, 3) translations, or (nodes, 6) with the rotations."""

    number: int
    node_ids: Ints
    values: Floats
    frequency: float = np.nan
    mass: float = np.nan


def hertz(eigenvalue: float) -> float:
    """Round-off can make the eigenvalue of a rigid-body mode negative."""
    return float(np.sqrt(abs(eigenvalue)) / (2 * np.pi))


def stacked(shapes: Sequence[Shape]) -> Modes:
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


def only_nodes(node_ids: Ints, points: Floats) -> Modes:
    """A model without results, which can serve as the geometry of another file."""
    return Modes(node_ids, points, np.empty((0, len(points), 3)), np.empty(0))


def opening(path: Path, count: int = 4096) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(count)


@contextmanager
def reading(path: Path | None) -> Iterator[Path]:
    """Name the file in whatever goes wrong while it is read."""
    if path is None:
        raise InputError("This source reads its modes from a file. Give `file`.")
    if path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} is over {MOST_BYTES // 10**9} GB. Write fewer nodes or modes.")
    try:
        yield path
    except InputError as error:
        raise InputError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    except (ValueError, LookupError, OverflowError) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Write it again.") from None
