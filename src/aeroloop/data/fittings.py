"""What a shell model may have besides shells: beams, springs, rigid bodies and links.

A node's freedoms are its translations 0 to 2 and its rotations 3 to 5.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints


class Material(NamedTuple):
    """`shear_ratio` multiplies the isotropic shear modulus. An unknown yield stress is infinite."""

    modulus: float
    poisson: float
    density: float
    yield_stress: float = inf
    shear_ratio: float = 1

    @property
    def shear_modulus(self) -> float:
        return self.shear_ratio * self.modulus / (2 + 2 * self.poisson)


class BeamSection(NamedTuple):
    """Beams whose area is `fixed` plus a multiple of each variable in `area`. A rod has no inertia.

    Attributes:
        inertia: Second moments of area that resist deflection along the beam's y and along its z.
        torsion: The torsion constant.
        shear: The shares of the area that carry shear along y and z. 0 means rigid in shear.
        spread_mass: Non-structural mass for each unit of length.
        fibres: The places (y, z) at which bending stress counts.
    """

    name: str
    material: Material
    area: Mapping[str, float]
    fixed: float = 0
    inertia: tuple[float, float] = (0, 0)
    torsion: float = 0
    shear: tuple[float, float] = (0, 0)
    spread_mass: float = 0
    fibres: Sequence[tuple[float, float]] = ()


@dataclass(frozen=True)
class Beams:
    """B straight rods and bars, whose mass is lumped at their ends.

    Attributes:
        ends: (B, 2) nodes.
        axes: (B, 3, 3) each one's x (from end to end), y and z, as rows.
        section: (B,) each one's index in `sections`.
        labels: Says in words which each one is.
    """

    ends: Ints = field(default_factory=lambda: np.zeros((0, 2), int))
    axes: Floats = field(default_factory=lambda: np.zeros((0, 3, 3)))
    section: Ints = field(default_factory=lambda: np.zeros(0, int))
    sections: Sequence[BeamSection] = ()
    labels: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.ends)

    @cached_property
    def materials(self) -> Floats:
        """(B, 5) each one's `Material`."""
        return np.reshape([section.material for section in self.sections], (-1, 5))[self.section]

    @cached_property
    def spread_masses(self) -> Floats:
        return np.array([section.spread_mass for section in self.sections], float)[self.section]

    def lengths(self, points: Floats) -> Floats:
        return np.asarray(np.linalg.norm(points[self.ends[:, 1]] - points[self.ends[:, 0]], axis=1))


class Spring(NamedTuple):
    """Six `stiffnesses` along and about `axes` (rows), at a `centre` that both nodes carry.

    With one node, it joins that node to the ground.
    """

    nodes: Sequence[int]
    centre: Floats
    axes: Floats
    stiffnesses: Floats

    def stretch(self, points: Floats) -> Floats:
        """(6, 6 nodes) from the nodes' freedoms to the six strokes of the spring."""
        ends = carried(self.centre - points[list(self.nodes)])
        ends[0] *= -1
        return np.asarray(np.kron(np.eye(2), self.axes) @ np.hstack(list(ends)))


class Body(NamedTuple):
    """A rigid mass at an `offset` from its node, with its `inertia` (3, 3) about its own centre."""

    node: int
    mass: float
    offset: Floats
    inertia: Floats

    def matrix(self) -> Floats:
        """(6, 6) its mass matrix at the node."""
        own, motion = np.diag([self.mass] * 3 + [0.0] * 3), carried(self.offset)
        own[3:, 3:] = self.inertia
        return np.asarray(motion.T @ own @ motion)


class Link(NamedTuple):
    """In some `freedoms`, a `follower` moves with the rigid motion that best fits its `leaders`.

    `weights` (leaders, 6) say how much each of their freedoms counts in that least-squares fit.
    One leader with all its freedoms makes a rigid link, and many make an interpolating one.
    """

    follower: int
    freedoms: Sequence[int]
    leaders: Ints
    weights: Floats


def carried(offsets: Floats) -> Floats:
    """(..., 6, 6) from a node's freedoms to those of a point that it carries at each offset."""
    motion = np.tile(np.eye(6), (*offsets.shape[:-1], 1, 1))
    motion[..., :3, 3:] = np.cross(np.eye(3), offsets[..., None, :]).mT
    return motion
