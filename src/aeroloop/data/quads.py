"""Lagrange quadrilaterals of 4 or 9 nodes, and the surface that their nodes span.

An element's coordinates r and s run from -1 to 1. Nodes and points are listed with r varying
fastest. A triangle is a 4-node element whose last two nodes are the same.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from math import isqrt
from typing import TypeAlias

import numpy as np
from numpy.polynomial.legendre import leggauss

from ..base.arrays import Bools, Floats, Ints

# Places along r or along s.
Line: TypeAlias = tuple[float, ...]

# Corners in turn, then mid-sides and centre: the order of VTK, CalculiX and MAPDL.
AROUND = {4: [0, 1, 3, 2], 9: [0, 2, 8, 6, 1, 5, 7, 3, 4]}
CENTRE = (0.0,)
# Elements whose normals scatter by more than this about their mean meet in a fold.
FOLD_ANGLE = np.radians(6)


def lagrange(knots: Floats | Line, at: Floats | Line, slope: bool = False) -> Floats:
    """Weights (at, knots) that give the polynomial through values at `knots`, or its slope."""
    basis = np.linalg.inv(np.vander(knots, increasing=True))
    if slope:
        basis = np.polynomial.polynomial.polyder(basis)
    return np.asarray(np.vander(at, len(basis), increasing=True) @ basis)


@cache
def gauss(count: int) -> tuple[Line, Floats]:
    """Gauss points along one direction, and the weights of their square grid."""
    points, weights = leggauss(count)
    return tuple(points), np.kron(weights, weights)


@cache
def between(grid: tuple[Line, Line], r: Line, s: Line, slope: int | None = None) -> Floats:
    """Weights (points, grid points) that carry values to another grid, or a slope by r or s."""
    return np.kron(lagrange(grid[1], s, slope == 1), lagrange(grid[0], r, slope == 0))


# Every solver reports stress at the 2 x 2 Gauss points.
STRESS_POINTS = gauss(2)[0]


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


@dataclass(frozen=True)
class Quads:
    """E elements of n nodes each: `points` (N, 3) and `cells` (E, n)."""

    points: Floats
    cells: Ints

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, which: slice | Ints) -> "Quads":
        return Quads(self.points, self.cells[which])

    @property
    def order(self) -> int:
        return isqrt(self.cells.shape[1]) - 1

    @cached_property
    def triangular(self) -> Bools:
        return np.asarray(self.cells[:, -1] == self.cells[:, -2])

    @property
    def knots(self) -> Line:
        return (-1.0, 1.0) if self.order == 1 else (-1.0, 0.0, 1.0)

    def shapes(self, r: Line, s: Line) -> Floats:
        """Shape functions (points, n) on the grid of `r` and `s`."""
        return between((self.knots, self.knots), r, s)

    def slopes(self, r: Line, s: Line) -> Floats:
        """Their derivatives (points, 2, n) by r and by s."""
        return np.stack([between((self.knots, self.knots), r, s, by) for by in (0, 1)], axis=1)

    def tangents(self, r: Line, s: Line) -> Floats:
        """Derivatives (E, points, 2, 3) of position by r and by s."""
        slopes = self.slopes(r, s)
        flat = slopes.reshape(-1, slopes.shape[-1]) @ self.points[self.cells]
        return np.asarray(flat.reshape(len(self), len(slopes), 2, 3))

    def normals(self, r: Line, s: Line) -> Floats:
        """Normals (E, points, 3), each as long as the area per unit of r and s."""
        tangents = self.tangents(r, s)
        return np.cross(tangents[:, :, 0], tangents[:, :, 1])

    def frames(self, r: Line, s: Line) -> Floats:
        """Unit axes (E, points, 2, 3) in the surface, the first as near the central r as can be."""
        normals = unit(self.normals(r, s))
        second = unit(np.cross(normals, self.tangents(CENTRE, CENTRE)[:, :, 0]))
        return np.stack([np.cross(second, normals), second], axis=2)

    @cached_property
    def areas(self) -> Floats:
        """The integral (E, n) of each shape function over its element."""
        at, weights = gauss(self.order + 1)
        stretch = np.linalg.norm(self.normals(at, at), axis=-1)
        return np.asarray((stretch * weights) @ self.shapes(at, at))

    def gather(self, shares: Floats) -> Floats:
        """Add up what the elements give their nodes: (E, n, ...) becomes (N, ...)."""
        total = np.zeros((len(self.points), *shares.shape[2:]))
        np.add.at(total, self.cells, shares)
        return total
