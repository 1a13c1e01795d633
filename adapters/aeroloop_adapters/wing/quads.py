"""Lagrange quadrilaterals of 4 or 9 nodes, and the surface that their nodes span.

An element's coordinates r and s run from -1 to 1. Nodes and points are listed with r varying
fastest.
"""

from dataclasses import dataclass
from functools import cached_property
from math import isqrt

import numpy as np
from numpy.polynomial.legendre import leggauss

from aeroloop import Floats, Ints

# Corners in turn, then mid-sides and centre: the order of VTK, CalculiX and MAPDL.
AROUND = {4: [0, 1, 3, 2], 9: [0, 2, 8, 6, 1, 5, 7, 3, 4]}
# Every solver reports stress at the 2 x 2 Gauss points.
STRESS_POINTS: Floats = leggauss(2)[0]
CENTRE = np.zeros(1)


def lagrange(knots: Floats, at: Floats, slope: bool = False) -> Floats:
    """Weights (at, knots) that give the polynomial through values at `knots`, or its slope."""
    basis = np.linalg.inv(np.vander(knots, increasing=True))
    if slope:
        basis = np.polynomial.polynomial.polyder(basis)
    return np.asarray(np.vander(at, len(basis), increasing=True) @ basis)


def between(grid: tuple[Floats, Floats], r: Floats, s: Floats) -> Floats:
    """Weights (points, grid points) that carry values from one grid of points to another."""
    return np.kron(lagrange(grid[1], s), lagrange(grid[0], r))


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

    @property
    def knots(self) -> Floats:
        return np.linspace(-1, 1, self.order + 1)

    def shapes(self, r: Floats, s: Floats) -> Floats:
        """Shape functions (points, n) on the grid of `r` and `s`."""
        return between((self.knots, self.knots), r, s)

    def slopes(self, r: Floats, s: Floats) -> Floats:
        """Their derivatives (points, 2, n) by r and by s."""
        by_r = np.kron(lagrange(self.knots, s), lagrange(self.knots, r, slope=True))
        by_s = np.kron(lagrange(self.knots, s, slope=True), lagrange(self.knots, r))
        return np.stack([by_r, by_s], axis=1)

    def tangents(self, r: Floats, s: Floats) -> Floats:
        """Derivatives (E, points, 2, 3) of position by r and by s."""
        slopes = self.slopes(r, s)
        flat = slopes.reshape(-1, slopes.shape[-1]) @ self.points[self.cells]
        return np.asarray(flat.reshape(len(self), -1, 2, 3))

    def normals(self, r: Floats, s: Floats) -> Floats:
        """Normals (E, points, 3), each as long as the area per unit of r and s."""
        tangents = self.tangents(r, s)
        return np.cross(tangents[:, :, 0], tangents[:, :, 1])

    def frames(self, r: Floats, s: Floats) -> Floats:
        """Unit axes (E, points, 2, 3) in the surface, the first as near the central r as can be."""
        normals = unit(self.normals(r, s))
        second = unit(np.cross(normals, self.tangents(CENTRE, CENTRE)[:, :, 0]))
        return np.stack([np.cross(second, normals), second], axis=2)

    @cached_property
    def areas(self) -> Floats:
        """The integral (E, n) of each shape function over its element."""
        at, weights = leggauss(self.order + 1)
        stretch = np.linalg.norm(self.normals(at, at), axis=-1)
        return np.asarray((stretch * np.kron(weights, weights)) @ self.shapes(at, at))

    def gather(self, shares: Floats) -> Floats:
        """Add up what the elements give their nodes: (E, n, ...) becomes (N, ...)."""
        total = np.zeros((len(self.points), *shares.shape[2:]))
        np.add.at(total, self.cells, shares)
        return total
