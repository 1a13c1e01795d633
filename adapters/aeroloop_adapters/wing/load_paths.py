"""The two ways by which a load from outside enters the box, with its force and moment exact.

Both end on walls that are stiff along the load, so neither makes a peak that grows with the mesh.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aeroloop.base.arrays import Floats, Ints
from aeroloop.data.quads import lagrange
from aeroloop.data.shell_model import mean_motion

from .mesh import WingMesh

# Of the lift on the box, suction gives about this much.
UPPER_SHARE = 2 / 3
# Cuts that crowd towards the tip, where an elliptic lift falls steeply.
CUTS = np.sin(np.linspace(0, np.pi / 2, 100))


class AppliedLoads(NamedTuple):
    """Forces and moments (n, 3) at points on or off the structure, and their origin in words."""

    points: Floats
    forces: Floats
    moments: Floats
    origin: str = ""


class Ring(NamedTuple):
    """The edge of a rib inside the box. Its `weights` sum to 1, and `motion` is (6, nodes, 3)."""

    nodes: Ints
    weights: Floats
    centre: Floats
    motion: Floats


class LoadPaths:
    def __init__(self, mesh: WingMesh) -> None:
        self.mesh, self.layout = mesh, mesh.layout
        walls = {kind: mesh.of_box(kind) for kind in ("upper skin", "lower skin")}
        walls |= {kind: mesh.of_kind(kind, mesh.member) for kind in ("front spar", "rear spar")}
        self._areas = {
            kind: mesh.quads[at].gather(mesh.quads.areas[at]) for kind, at in walls.items()
        }

    @cached_property
    def rings(self) -> list[Ring]:
        areas, rings = np.sum(list(self._areas.values()), axis=0), []
        for y in self.layout.ribs:
            nodes = np.flatnonzero((self.mesh.station == self.layout.span.index(y)) & (areas > 0))
            weights = areas[nodes] / areas[nodes].sum()
            rings.append(Ring(nodes, weights, *mean_motion(self.mesh.quads.points[nodes], weights)))
        return rings

    def between_ribs(self, span: Floats) -> tuple[Ints, Floats]:
        """The bay of each station, and the share of a load there that goes to the outer rib."""
        ribs = self.layout.ribs
        bay = np.searchsorted(ribs[1:-1], span)
        return bay, np.clip((span - ribs[bay]) / np.diff(ribs)[bay], 0, 1)

    def through_ribs(self, loads: AppliedLoads) -> Floats:
        """Nodal forces (N, 3) round the two ribs beside each load, shared by the lever rule."""
        bay, outer = self.between_ribs(loads.points[:, 1])
        centres = np.array([ring.centre for ring in self.rings])
        axis = centres[bay] + outer[:, None] * np.diff(centres, axis=0)[bay]
        moments = loads.moments + np.cross(loads.points - axis, loads.forces)
        resultants, totals = np.hstack([loads.forces, moments]), np.zeros((len(centres), 6))
        np.add.at(totals, bay, (1 - outer[:, None]) * resultants)
        np.add.at(totals, bay + 1, outer[:, None] * resultants)
        forces = np.zeros_like(self.mesh.quads.points)
        for ring, total in zip(self.rings, totals, strict=True):
            forces[ring.nodes] = np.tensordot(total, ring.motion, 1)
        return forces

    def along_span(
        self, lift: Callable[[Floats], Floats], centre: float, start: float, end: float
    ) -> Floats:
        """Nodal forces (N, 3) for a `lift` in N/mm that acts at the fraction `centre` of the chord.

        The skins of the box take the mean pressure of the section. The rest, from the nose and
        the trailing edge, enters through the spars, in the shares that give the right torque.
        """
        total, moment = self._by_station(lift, centre, start, end)
        station, x = self.mesh.station.clip(0), self.mesh.quads.points[:, 0]
        upper, lower, front, rear = (
            a / np.bincount(station, a)[station] for a in self._areas.values()
        )
        skins = np.ptp(self.layout.webs) * (UPPER_SHARE * upper + (1 - UPPER_SHARE) * lower)
        forward, couple = skins + (1 - np.ptp(self.layout.webs)) * front, rear - front
        lacking = moment - total * np.bincount(station, forward * x)
        lifts = (
            total[station] * forward
            + (lacking / np.bincount(station, couple * x))[station] * couple
        )
        return np.outer(lifts, [0, 0, 1])

    def _by_station(
        self, lift: Callable[[Floats], Floats], centre: float, start: float, end: float
    ) -> Floats:
        """(2, stations) consistent loads on the span axis, and their moments about x = 0."""
        span, order = self.layout.span, self.layout.span.order
        edges = span.nodes[::order]
        cuts = np.unique(np.clip(np.append(edges, CUTS * edges[-1]), start, end))
        at, weights = np.polynomial.legendre.leggauss(4)
        y = (cuts[:-1, None] + np.outer(np.diff(cuts), at + 1) / 2).ravel()
        loads = lift(y) * np.outer(np.diff(cuts), weights / 2).ravel()
        element = np.searchsorted(edges[1:-1], y)
        shapes = lagrange(
            self.mesh.quads.knots, 2 * (y - edges[element]) / np.diff(edges)[element] - 1
        )
        nodes = (order * element[:, None] + np.arange(order + 1)).ravel()
        both = loads, loads * self.layout.outline.points(centre, y)[:, 0]
        return np.array(
            [np.bincount(nodes, (shapes * f[:, None]).ravel(), len(span.nodes)) for f in both]
        )
