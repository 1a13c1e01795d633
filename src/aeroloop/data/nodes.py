"""Nodes whose positions and results are given in local coordinate systems."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.errors import InputError
from .modes import Modes


@dataclass(frozen=True)
class CoordinateSystem:
    """A rectangular (R), cylindrical (C) or spherical (S) system, with its axes as rows."""

    kind: str
    origin: Floats
    axes: Floats

    @classmethod
    def through(cls, kind: str, points: Floats, axis: str = "z") -> Self:
        """From the origin, a point on the z or x `axis`, and another point in the x-z plane."""
        origin, (along, aside) = points[0], points[1:] - points[0]
        y = np.cross(along, aside) if axis == "z" else np.cross(aside, along)
        if not y.any():
            raise InputError("a coordinate system has its three points on one line. Correct it.")
        z = along if axis == "z" else np.cross(along, y)
        axes = np.array([np.cross(y, z), y, z])
        return cls(kind, origin, axes / np.linalg.norm(axes, axis=1, keepdims=True))

    def points(self, coordinates: Floats) -> Floats:
        """Return global positions. Angles are in degrees."""
        radius, first, last = coordinates.T
        if self.kind == "S":
            polar = np.radians(first)
            radius, first, last = radius * np.sin(polar), last, radius * np.cos(polar)
        if self.kind != "R":
            around = np.radians(first)
            coordinates = np.column_stack([radius * np.cos(around), radius * np.sin(around), last])
        return np.asarray(self.origin + coordinates @ self.axes)

    def directions(self, points: Floats) -> Floats:
        """Return (n, 3, 3): at each global point, the three directions of a result as rows."""
        if self.kind == "R":
            return np.broadcast_to(self.axes, (len(points), 3, 3))
        local = (points - self.origin) @ self.axes.T
        # On the axis the radial direction is the system's x, so round-off must not choose another.
        local[abs(local) < 1e-12 * abs(points).max(initial=1)] = 0
        x, y, z = local.T
        around, polar = np.arctan2(y, x)[:, None], np.arctan2(np.hypot(x, y), z)[:, None]
        radial = np.cos(around) * self.axes[0] + np.sin(around) * self.axes[1]
        axial = np.broadcast_to(self.axes[2], radial.shape)
        tangent = np.cross(axial, radial)
        if self.kind == "C":
            return np.stack([radial, tangent, axial], axis=1)
        outward = np.sin(polar) * radial + np.cos(polar) * axial
        return np.stack([outward, np.cross(tangent, outward), tangent], axis=1)


BASIC = CoordinateSystem("R", np.zeros(3), np.eye(3))


class ThreePoints(NamedTuple):
    """The arguments of `CoordinateSystem.through`, with the points in the system `reference`."""

    kind: str
    reference: int
    points: Floats
    axis: Literal["x", "z"] = "z"


@dataclass
class Nodes:
    """Nodes and coordinate systems, gathered in any order.

    Attributes:
        rows: By number: the system of its position, three coordinates, the system of its results.
        by_points: Systems by number.
        by_nodes: Systems by number: kind and three node numbers.
        unit: The metres in one unit of the coordinates, if the file says so.
    """

    rows: dict[int, tuple[int, float, float, float, int]] = field(default_factory=dict)
    by_points: dict[int, ThreePoints] = field(default_factory=dict)
    by_nodes: dict[int, tuple[str, list[int]]] = field(default_factory=dict)
    systems: dict[int, CoordinateSystem] = field(default_factory=lambda: {0: BASIC})
    unit: float | None = None

    @classmethod
    def of(cls, node_ids: Ints, points: Floats, unit: float | None = None) -> Self:
        """Nodes whose positions and results are all global."""
        listed = zip(node_ids.tolist(), points.tolist(), strict=True)
        return cls({node: (0, x, y, z, 0) for node, (x, y, z) in listed}, unit=unit)

    def positions(self) -> tuple[Ints, Floats]:
        """Return the node numbers and their global coordinates."""
        rows = np.array(list(self.rows.values()), float)
        points = rows[:, 1:4]
        for number in np.unique(rows[:, 0]):
            among = rows[:, 0] == number
            points[among] = self.system(int(number)).points(points[among])
        if not np.isfinite(points).all():
            raise InputError("a node's coordinate is not a finite number. Correct it.")
        return np.array(list(self.rows)), points

    def place(self, modes: Modes, local: bool = True) -> Modes:
        """Give modes their coordinates and, if they are in the nodes' own systems, turn them."""
        units = modes.units._replace(points=self.unit or modes.units.points)
        modes = replace(modes, units=units).in_one_unit().at(*self.positions())
        numbers = np.array([self.rows[node][4] for node in modes.node_ids.tolist()])
        if not local or modes.points is None:
            return modes
        directions = np.empty((len(numbers), 3, 3))
        for number in np.unique(numbers):
            among = numbers == number
            # Nastran marks a node of a fluid with -1.
            directions[among] = self.system(max(int(number), 0)).directions(modes.points[among])

        def turned(vectors: Floats) -> Floats:
            return np.asarray(np.einsum("mni,nij->mnj", vectors, directions))

        rotations = None if modes.rotations is None else turned(modes.rotations)
        return replace(modes, translations=turned(modes.translations), rotations=rotations)

    def system(self, number: int, waiting: tuple[int, ...] = ()) -> CoordinateSystem:
        if number in self.systems:
            return self.systems[number]
        if number in waiting or len(waiting) > 200:
            raise InputError(f"coordinate system {number} is defined through itself. Correct it.")
        waiting = (*waiting, number)
        if number in self.by_points:
            kind, reference, coordinates, axis = self.by_points[number]
            corners = list(self.system(reference, waiting).points(coordinates.reshape(3, 3)))
        elif number in self.by_nodes and set(self.by_nodes[number][1]) <= self.rows.keys():
            (kind, nodes), axis = self.by_nodes[number], "z"
            rows = [self.rows[node] for node in nodes]
            corners = [self.system(r[0], waiting).points(np.array([r[1:4]]))[0] for r in rows]
        else:
            raise InputError(
                f"coordinate system {number} is used but not defined. Give the whole model as "
                "--geometry."
            )
        self.systems[number] = CoordinateSystem.through(kind, np.array(corners), axis)
        return self.systems[number]
