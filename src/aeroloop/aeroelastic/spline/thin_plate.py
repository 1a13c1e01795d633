"""The thin-plate spline (Duchon 1977) as a linear map from nodes to points, with its transpose.

The kernel r^2 log r with a linear term is singular on nodes that lie in a plane or on a line. Such
a structure is splined in its own dimension, and each point hangs on a rigid arm from the place
p(x) that the spline gives for the nodes' own coordinates:

    u(x) = T(x) + R(x) x (x - p(x))

T and R are the splined translations and rotations. For nodes that fill space p(x) = x.
"""

from collections.abc import Iterator
from copy import copy
from typing import Self

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ...base.arrays import Floats, Ints
from .shape import dimension_of, principal_axes, stick_arms

COINCIDENT = 1e-6  # of the structure's size
KERNEL_VALUES = 500_000  # at a time: a block stays in the processor's cache


class Spline:
    """Carries displacements from structural nodes to surface points, and forces back.

    Rigid motion is reproduced exactly, so the transpose conserves force, moment and work.

    Args:
        nodes: (n, 3). Nodes that coincide are averaged.
        points: (N, 3).
        rotations: Whether the nodes' rotations are known. Only they can twist a beam.
        dimension: 1 for a beam, 2 for a plate, 3 for a solid; by default found from the nodes.
    """

    def __init__(
        self, nodes: Floats, points: Floats, rotations: bool = False, dimension: int | None = None
    ) -> None:
        self.nodes, self.points, self.rotations = nodes, points, rotations
        self._parents: Ints = np.arange(len(nodes))
        self._arms = np.zeros_like(nodes, float)
        self.dimension = dimension_of(nodes, points, rotations, dimension)
        if rotations and dimension is None and self.dimension > 1:
            self._parents, self._arms = stick_arms(nodes, points, flat=self.dimension == 2)
        self._anchors = nodes[self._parents] + self._arms
        self._cardinal = _Cardinal(self._anchors, points, self.dimension)

    def onto(self, points: Floats) -> Self:
        """The same spline, from the same nodes to other points."""
        other = copy(self)
        other.points, other._cardinal = points, copy(self._cardinal)
        other._cardinal.aim(points)
        return other

    def carry(self, translations: Floats, rotations: Floats | None = None) -> Floats:
        """Return (M, N, 3) displacements for (M, n, 3) translations and rotations of the nodes."""
        if rotations is None:
            fitted = np.einsum("inj,mnj->mi", _rotation_fit(self.nodes), translations)
            rotations = np.broadcast_to(fitted[:, None], translations.shape)
        turns = rotations[:, self._parents]
        fields = translations[:, self._parents] + np.cross(turns, self._arms)
        count = len(fields)
        if self.dimension < 3:
            fields = np.concatenate([fields, turns, self._anchors[None]])
        moved = np.empty((count, len(self.points), 3))
        for rows, block in self._cardinal.spread(np.hstack(list(fields))):
            values = block.reshape(len(block), -1, 3).swapaxes(0, 1)
            moved[:, rows] = values[:count]
            if self.dimension < 3:
                moved[:, rows] += np.cross(values[count:-1], self.points[rows] - values[-1])
        return moved

    def gather(self, forces: Floats) -> tuple[Floats, Floats]:
        """Return the (n, 3) nodal forces and moments that stand for (N, 3) forces on the points.

        Without rotations the nodes take no moment, except the torque about a line of nodes. Many
        sets of forces, as (N, cases, 3), cost little more than one.
        """
        sets, torques = forces.reshape(len(forces), -1, 3), np.zeros(3)
        if self.dimension < 3:
            feet = np.vstack([block for _, block in self._cardinal.spread(self._anchors)])
            torques = np.cross((self.points - feet)[:, None], sets)
        both = np.dstack(np.broadcast_arrays(sets, torques)).reshape(len(sets), -1)
        gathered = self._cardinal.gather(both).reshape(len(self._anchors), -1, 6)
        gathered[..., 3:] += np.cross(self._arms[:, None], gathered[..., :3])
        loads = np.zeros((len(self.nodes), *gathered.shape[1:]))
        np.add.at(loads, self._parents, gathered)
        nodal, moments = np.dsplit(loads, 2)
        if not self.rotations:
            couple = np.einsum("inj,ci->ncj", _rotation_fit(self.nodes), moments.sum(axis=0))
            rest = (moments - np.cross(self.nodes[:, None], couple)).sum(axis=0)
            nodal, moments = nodal + couple, np.tile(rest / len(nodal), (len(nodal), 1, 1))
        return nodal.reshape(-1, *forces.shape[1:]), moments.reshape(-1, *forces.shape[1:])


def _rotation_fit(nodes: Floats) -> Floats:
    """The (3, n, 3) map from translations to the rigid rotation that fits them best."""
    arms = nodes - nodes.mean(axis=0)
    inertia = (arms**2).sum() * np.eye(3) - arms.T @ arms
    inverse = linalg.pinvh(inertia, rtol=1e-9)
    fit: Floats = np.cross(inverse[:, None], arms)
    return fit


class _Cardinal:
    """Interpolation of scalars over the first `dimension` principal axes of the nodes."""

    def __init__(self, nodes: Floats, points: Floats, dimension: int) -> None:
        self.centre, axes = principal_axes(nodes)
        self.frame = axes[:dimension].T / (np.ptp(nodes, axis=0).max() or 1)
        sites = (nodes - self.centre) @ self.frame
        self.average = _averaging(sites)
        self.sites = self.average @ sites
        self.aim(points)
        # Each axis of the linear term is scaled by itself, as a wing is far longer than thick.
        self.extent = np.ptp(self.sites, axis=0)
        count = len(self.sites)
        system = np.zeros((count + dimension + 1,) * 2)
        system[:count] = self._basis(self.sites)
        system[count:, :count] = system[:count, count:].T
        self.factors = linalg.lu_factor(system, overwrite_a=True)

    def aim(self, points: Floats) -> None:
        self.targets = (points - self.centre) @ self.frame

    def spread(self, values: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield the values at the targets, a few rows at a time."""
        right = np.pad(self.average @ values, ((0, len(self.extent) + 1), (0, 0)))
        weights = np.ascontiguousarray(linalg.lu_solve(self.factors, right))
        for rows in self._blocks():
            yield rows, self._basis(self.targets[rows]) @ weights

    def gather(self, loads: Floats) -> Floats:
        """Apply the transpose of `spread`."""
        right = sum(self._basis(self.targets[rows]).T @ loads[rows] for rows in self._blocks())
        weights = linalg.lu_solve(self.factors, right, trans=1)
        gathered: Floats = self.average.T @ weights[: len(self.sites)]
        return gathered

    def _blocks(self) -> Iterator[slice]:
        step = max(1, KERNEL_VALUES // max(len(self.sites), 500))
        return (slice(start, start + step) for start in range(0, len(self.targets), step))

    def _basis(self, at: Floats) -> Floats:
        count = len(self.sites)
        basis = np.empty((len(at), count + len(self.extent) + 1))
        squares = cdist(at, self.sites, "sqeuclidean")
        squares += 1e-300
        # On a line the least bending energy belongs to r^3: the natural cubic spline.
        factor = np.sqrt(squares) if len(self.extent) == 1 else np.log(squares)
        np.multiply(squares, factor, out=basis[:, :count])
        basis[:, count], basis[:, count + 1 :] = 1, at / self.extent
        return basis


def _averaging(sites: Floats) -> sparse.csr_array:
    """The matrix that takes the mean over each group of coincident sites."""
    count = len(sites)
    tree = KDTree(np.pad(sites, ((0, 0), (0, 1))))
    first, second = tree.query_pairs(COINCIDENT, output_type="ndarray").T
    links = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    group = connected_components(links, directed=False)[1]
    return sparse.csr_array((1 / np.bincount(group)[group], (group, np.arange(count))))
