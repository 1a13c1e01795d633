"""Reissner-Mindlin shell elements with mixed interpolation of strains: MITC4 and MITC9.

Each strain is sampled at the tying points where it cannot lock, and interpolated from them
(Bucalem and Bathe, 1993). In-plane strains are tied along the directions of the element's centre,
so that distorted elements pass the patch test (Wisniewski and Panasz, 2013).

A 4-node element cannot vary its curvature, so it gets that flexibility through its shear instead
(MacNeal, 1978). A triangle is a collapsed one, which this also keeps from locking (Lyly, Stenberg
and Vihinen, 1993).

A node has three translations and three rotations. Strains are (xx, yy, 2xy) in `Quads.frames`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aeroloop.base.arrays import Bools, Floats, Ints
from aeroloop.data.quads import CENTRE, STRESS_POINTS, Line, Quads, between, gauss
from aeroloop.data.shell_model import Part

SHEAR_FACTOR = 5 / 6
# Stands for a wall that is rigid in shear.
RIGID = 100
# A triangle's shear flexibility, as a multiple of its area over the cube of its thickness.
STABILISATION = 0.2
# MacNeal's share of the residual bending flexibility that goes to twisting.
TWISTING = 0.04
# Ties a drilling rotation to the membrane's own, as a share of the shear modulus.
DRILLING = 1e-4


@dataclass(frozen=True)
class Walls:
    """The `elasticity` (E, 3, 3) of some walls, and their factors (E,) on bending and on shear."""

    elasticity: Floats
    bending: Floats
    shear: Floats

    @classmethod
    def of(cls, parts: Sequence[Part]) -> "Walls":
        elasticity = np.zeros((len(parts), 3, 3))
        for matrix, (modulus, poisson, *_) in zip(
            elasticity, (p.material for p in parts), strict=True
        ):
            matrix[:2, :2] = modulus / (1 - poisson**2) * np.array([[1, poisson], [poisson, 1]])
        elasticity[:, 2, 2] = [part.material.shear_modulus for part in parts]
        shear = [(part.shear or RIGID) * (part.bending > 0) for part in parts]
        return cls(elasticity, np.array([part.bending for part in parts], float), np.array(shear))

    def __getitem__(self, which: slice | Ints) -> "Walls":
        return Walls(self.elasticity[which], self.bending[which], self.shear[which])


def _inverse(matrices: Floats) -> Floats:
    """Invert 2 x 2 matrices, many times faster than LAPACK does one by one."""
    (a, b), (c, d) = np.moveaxis(matrices, (-2, -1), (0, 1))
    adjugate = np.stack([d, -b, -c, a], axis=-1).reshape(matrices.shape)
    return np.asarray(adjugate / (a * d - b * c)[..., None, None])


def _spread(to_frame: Floats, tying: list[tuple[Line, Line]], at: Line) -> Floats:
    """(E, points, components, tied): from tied values to strains in the frames."""
    parts = [
        to_frame[..., i, None] * between(grid, at, at)[:, None] for i, grid in enumerate(tying)
    ]
    return np.concatenate(parts, axis=-1)


class Elements:
    """The operators of some elements. None of them depends on thickness.

    Args:
        directors: (E, n, 3) unit fibres through the thickness at each element's nodes.
        axes: (E, n, 3, 3) the axes, as rows, about which each node's rotations turn.
    """

    def __init__(self, quads: Quads, walls: Walls, directors: Floats, axes: Floats) -> None:
        self.quads, self.walls, self.directors, self.axes = quads, walls, directors, axes
        self.elasticity, self.plates = walls.elasticity[:, None], walls.bending[:, None, None] > 0
        # How the tip of each director moves for each of its node's rotations.
        self.swing = np.cross(axes, directors[:, :, None])
        reduced = gauss(quads.order)[0]
        self.gauss, weights = gauss(quads.order + 1)
        self.tying = [(reduced, self.gauss), (self.gauss, reduced), (reduced, reduced)]
        # MITC4 ties transverse shear on the element's edges.
        across = quads.knots if quads.order == 1 else self.gauss
        self.shear_tying = [(reduced, across), (across, reduced)]
        self.centre = self._jacobian(CENTRE, CENTRE)
        self.jacobian = self._jacobian(self.gauss, self.gauss)
        self.weights = weights * np.linalg.det(self.jacobian)
        tied = [self._in_plane(0, 0), self._in_plane(1, 1), self._in_plane(0, 1)]
        self.membrane = np.concatenate([strain for strain, _ in tied], axis=1)
        self.bending = np.concatenate([curvature for _, curvature in tied], axis=1)
        self.shear = np.concatenate(
            [self._transverse(a, *self.shear_tying[a]) for a in (0, 1)], axis=1
        )

    def stiffness(self, drilled: Bools) -> tuple[Floats, Floats]:
        """The parts (E, 6n, 6n) of the stiffness that grow with thickness and with its cube."""
        (count, nodes), walls = drilled.shape, self.walls
        spread = self._spread_in_plane(self.gauss)
        in_plane = self._integral(spread, self.elasticity @ spread)
        cubic = self.bending.mT @ (in_plane * walls.bending[:, None, None] / 12 @ self.bending)
        linear = np.zeros_like(cubic)
        if self.quads.order == 2:
            linear += self.shear.mT @ (self._shearing() * walls.shear[:, None, None] @ self.shear)
        if drilled.any():
            slips = self._drilling() * drilled[..., None] * self.plates
            weights = DRILLING * walls.elasticity[:, 2, 2] * self.weights.sum(axis=1) / nodes
            linear += slips.mT @ slips * weights[:, None, None]
        stretching = self.membrane.mT @ (in_plane @ self.membrane)
        by_node = linear.reshape(count, nodes, 6, nodes, 6)
        by_node[:, :, :3, :, :3] += stretching.reshape(count, nodes, 3, nodes, 3)
        return linear, cubic

    def shear_modes(self) -> tuple[Floats, Floats]:
        """The transverse shear of 4-node elements, as `modes` (E, 4, 24) and `ratios` (E, 4).

        Each mode v adds v vᵀ t³ / (t² + ratio) to the stiffness: two flexibilities in series.
        """
        squares = 4 * (self.centre[:, 0] ** 2).sum(axis=2)
        twisting = TWISTING / (TWISTING + (1 - TWISTING) * squares / squares[:, ::-1])
        elasticity = self.walls.elasticity
        # For the mean and the difference of the two tied strains along r, then along s.
        residual = np.stack([squares, twisting * squares], axis=2).reshape(-1, 4)
        residual *= SHEAR_FACTOR * elasticity[:, 2:, 2] / elasticity[:, :1, 0]
        triangles = self.quads.triangular
        residual[triangles] = STABILISATION * self.weights[triangles].sum(axis=1, keepdims=True)
        mixing = np.kron(np.eye(2), [[1, 1], [1, -1]]) / np.sqrt(2)
        root = np.linalg.cholesky(self._shearing()).mT
        scaled = root @ (mixing * np.sqrt(residual)[:, None]) @ mixing @ np.linalg.inv(root)
        ratios, axes = np.linalg.eigh(scaled @ scaled.mT)
        shear, bending = self.walls.shear[:, None], self.walls.bending[:, None]
        modes = axes.mT @ root @ self.shear * np.sqrt(shear)[..., None]
        return modes, ratios * shear / np.where(bending, bending, 1)

    def stresses(self) -> tuple[Floats, Floats]:
        """Stress at the four stress points, and its rate through the thickness.

        The first (E, 12, 3n) acts on translations, and the second (E, 12, 6n) on all freedoms.
        """
        spread = self.elasticity @ self._spread_in_plane(STRESS_POINTS)
        spread = spread.reshape(len(self.quads), 12, -1)
        return spread @ self.membrane, spread @ self.bending * self.plates

    def gradients(self) -> tuple[Floats, Floats]:
        """The displacement gradients on which membrane forces do work when the shell buckles.

        Returns:
            Operators (E, G, 2, 6n) by x and by y, and the weights (E, G, 4) that turn forces at
            the stress points into each one's share of the work.
        """
        count, nodes = self.quads.cells.shape
        slopes = _inverse(self.jacobian) @ np.stack([self._slope(0), self._slope(1)], axis=2)
        points = STRESS_POINTS, STRESS_POINTS
        jacobian, frames = self._jacobian(*points), self.quads.frames(*points)
        by_frame = _inverse(jacobian) @ self.quads.slopes(*points)
        in_plane = np.zeros((count, 4, 2, 2, nodes, 6))
        in_plane[..., :3] = by_frame[:, :, None, :, :, None] * frames[:, :, :, None, None]
        operators = [part.reshape(count, -1, 2, 6 * nodes) for part in (slopes, in_plane)]
        weights = [
            self.weights[..., None] * between(points, self.gauss, self.gauss),
            np.repeat(np.linalg.det(jacobian)[..., None] * np.eye(4), 2, axis=1),
        ]
        return np.concatenate(operators, axis=1), np.concatenate(weights, axis=1)

    def _shearing(self) -> Floats:
        """The stiffness of the tied transverse strains, for a unit thickness."""
        spread = _spread(_inverse(self.jacobian), self.shear_tying, self.gauss)
        return self._integral(spread, SHEAR_FACTOR * self.elasticity[..., 2:, 2:] * spread)

    def _drilling(self) -> Floats:
        """(E, n, 6n) how far each node turns about the normal, beyond the element's centre."""
        count, nodes = self.quads.cells.shape
        x, y = np.moveaxis(self.quads.frames(CENTRE, CENTRE), 2, 0)
        slopes = (_inverse(self.centre) @ self.quads.slopes(CENTRE, CENTRE))[:, 0, :, :, None]
        slips = np.zeros((count, nodes, nodes, 6))
        slips[..., :3] = (slopes[:, 1] * x - slopes[:, 0] * y)[:, None] / 2
        own = np.arange(nodes)
        slips[:, own, own, 3:] = np.vecdot(self.axes, np.cross(x, y)[:, None])
        return slips.reshape(count, nodes, -1)

    def _jacobian(self, r: Line, s: Line) -> Floats:
        return self.quads.tangents(r, s) @ self.quads.frames(r, s).mT

    def _in_plane(self, a: int, b: int) -> tuple[Floats, Floats]:
        """One strain and its curvature at their tying points, as rows that act on the nodes."""
        r, s = self.tying[a if a == b else 2]
        frames = self.quads.frames(r, s)
        directions = self.centre @ frames
        jacobian = self.quads.tangents(r, s) @ frames.mT
        slopes = self.centre @ _inverse(jacobian) @ self.quads.slopes(r, s)
        fanning = slopes @ self.directors[:, None]

        def gradient(along: Floats) -> Floats:
            one = slopes[:, :, a, :, None] * along[:, :, b]
            return one if a == b else one + slopes[:, :, b, :, None] * along[:, :, a]

        turning = np.stack([self._swing_along(directions[:, :, i]) for i in (0, 1)], axis=2)
        strain = gradient(directions[:, :, :, None])
        curvature = np.concatenate([gradient(fanning[:, :, :, None]), gradient(turning)], axis=-1)
        return strain.reshape(*strain.shape[:2], -1), curvature.reshape(*strain.shape[:2], -1)

    def _transverse(self, a: int, r: Line, s: Line, turning: bool = True) -> Floats:
        """One covariant transverse shear strain; without `turning`, the slope of the deflection."""
        shapes = self.quads.shapes(r, s)
        sliding = self.quads.slopes(r, s)[:, a, :, None] * (shapes @ self.directors)[:, :, None]
        swing = turning * shapes[..., None] * self._swing_along(self.quads.tangents(r, s)[:, :, a])
        return np.concatenate([sliding, swing], axis=-1).reshape(*sliding.shape[:2], -1)

    def _slope(self, a: int) -> Floats:
        """The slope of the deflection, with the higher-order part that the rotations know of.

        With it a buckle needs fewer elements. Along a long, narrow element it is scaled down by
        the aspect ratio: else that strip could buckle as a column, unheld by its neighbours. The
        shear of a 4-node element already stands for that part.
        """
        points = self.gauss, self.gauss
        if self.quads.order == 1:
            return self._transverse(a, *points, turning=False)
        tied = between(self.shear_tying[a], *points) @ self._transverse(a, *self.shear_tying[a])
        squareness = np.linalg.det(self.centre) / (self.centre[:, :, a] ** 2).sum(axis=-1)
        share = np.minimum(squareness, 1)[..., None] * self.plates
        higher = share * (tied - self._transverse(a, *points))
        return np.asarray(self._transverse(a, *points, turning=False) + higher)

    def _swing_along(self, directions: Floats) -> Floats:
        count, nodes = self.quads.cells.shape
        along = directions @ self.swing.reshape(count, -1, 3).mT
        return np.asarray(along.reshape(count, -1, nodes, 3))

    def _spread_in_plane(self, at: Line) -> Floats:
        (a, b), (c, d) = np.moveaxis(_inverse(self.centre), (-2, -1), (0, 1))
        rows = [[a * a, b * b, a * b], [c * c, d * d, c * d], [2 * a * c, 2 * b * d, a * d + b * c]]
        to_frame = np.moveaxis(np.array(rows), (0, 1), (-2, -1))
        spread = _spread(to_frame, self.tying, at)
        return self._relaxed(spread, to_frame) if self.quads.order == 1 else spread

    def _relaxed(self, spread: Floats, to_frame: Floats) -> Floats:
        """Add the enhanced strains (Simo and Rifai, 1990) that store the least energy.

        They let a 4-node element contract across itself as it bends. Its stress points are its
        Gauss points, so this serves both.
        """
        r, s = (grid.ravel() for grid in np.meshgrid(self.gauss, self.gauss))
        modes = to_frame[..., [0, 1, 2, 2]] * np.column_stack([r, s, r, s])[:, None]
        modes /= self.weights[..., None, None]
        stresses = self.elasticity @ modes
        amounts = np.linalg.solve(self._integral(stresses, modes), self._integral(stresses, spread))
        return np.asarray(spread - modes @ amounts[:, None])

    def _integral(self, strains: Floats, stresses: Floats) -> Floats:
        weighted = self.weights[..., None, None] * stresses
        first, second = (f.reshape(len(f), -1, f.shape[-1]) for f in (strains, weighted))
        return np.asarray(first.mT @ second)
