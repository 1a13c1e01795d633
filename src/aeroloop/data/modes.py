"""Vibration modes of a structure, on the structure's own nodes."""

from dataclasses import dataclass

from ..arrays import Floats, Ints


@dataclass(frozen=True)
class Modes:
    """M modes on N nodes, in the global axes and the model's own unit of length.

    Attributes:
        node_ids: (N,) as numbered in the model.
        points: (N, 3), or None when the file has no geometry.
        translations: (M, N, 3).
        frequencies: (M,) in Hz.
        rotations: (M, N, 3) in radians, if known.
        masses: (M,) generalised masses, if known.
    """

    node_ids: Ints
    points: Floats | None
    translations: Floats
    frequencies: Floats
    rotations: Floats | None = None
    masses: Floats | None = None
