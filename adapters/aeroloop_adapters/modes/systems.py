"""Nodes whose positions and results are given in local coordinate systems."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from aeroloop import Floats, InputError, Ints, Modes


@dataclass(frozen=True)
class System:
    """A rectangular (R), cylindrical (C) or spherical (S) system, with its axes as rows."""

    kind: str
    origin: Floats
    axes: Floats

    @classmethod
    def through(cls, kind: str, origin: Floats, on_z: Floats, in_xz: Floats) -> Self:
        z = on_z - origin
        y = np.cross(z, in_xz - origin)
        if not y.any():
            raise InputError("a coordinate system has its three points on one line. Correct it.")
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


BASIC = System("R", np.zeros(3), np.eye(3))


@dataclass
class Model:
    """Nodes and coordinate systems, gathered in any order.

    Attributes:
        nodes: By number: the system of its position, three coordinates, the system of its results.
        by_points: Systems by number: kind, the system of their three points, and those points.
        by_nodes: Systems by number: kind and three node numbers.
    """

    nodes: dict[int, tuple[int, float, float, float, int]] = field(default_factory=dict)
    by_points: dict[int, tuple[str, int, Floats]] = field(default_factory=dict)
    by_nodes: dict[int, tuple[str, list[int]]] = field(default_factory=dict)
    systems: dict[int, System] = field(default_factory=lambda: {0: BASIC})

    def positions(self) -> tuple[Ints, Floats]:
        """Return the node numbers and their global coordinates."""
        rows = np.array(list(self.nodes.values()), float)
        points = rows[:, 1:4]
        for number in np.unique(rows[:, 0]):
            among = rows[:, 0] == number
            points[among] = self._system(int(number)).points(points[among])
        if not np.isfinite(points).all():
            raise InputError("a node's coordinate is not a finite number. Correct it.")
        return np.array(list(self.nodes)), points

    def place(self, modes: Modes, local: bool = True) -> Modes:
        """Give modes their coordinates and, if they are in the nodes' own systems, turn them."""
        modes = modes.at(*self.positions())
        numbers = np.array([self.nodes[node][4] for node in modes.node_ids.tolist()])
        if not local or modes.points is None:
            return modes
        directions = np.empty((len(numbers), 3, 3))
        for number in np.unique(numbers):
            among = numbers == number
            # Nastran marks a node of a fluid with -1.
            directions[among] = self._system(max(int(number), 0)).directions(modes.points[among])

        def turned(vectors: Floats) -> Floats:
            return np.asarray(np.einsum("mni,nij->mnj", vectors, directions))

        rotations = None if modes.rotations is None else turned(modes.rotations)
        return replace(modes, translations=turned(modes.translations), rotations=rotations)

    def _system(self, number: int, waiting: tuple[int, ...] = ()) -> System:
        if number in self.systems:
            return self.systems[number]
        if number in waiting or len(waiting) > 200:
            raise InputError(f"coordinate system {number} is defined through itself. Correct it.")
        waiting = (*waiting, number)
        if number in self.by_points:
            kind, reference, coordinates = self.by_points[number]
            corners = list(self._system(reference, waiting).points(coordinates.reshape(3, 3)))
        elif number in self.by_nodes and set(self.by_nodes[number][1]) <= self.nodes.keys():
            kind, nodes = self.by_nodes[number]
            rows = [self.nodes[node] for node in nodes]
            corners = [self._system(r[0], waiting).points(np.array([r[1:4]]))[0] for r in rows]
        else:
            raise InputError(
                f"coordinate system {number} is used but not defined. Give the whole model as "
                "--geometry."
            )
        self.systems[number] = System.through(kind, *corners)
        return self.systems[number]
