"""Integrals over a spanwise band of elements."""

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.data.quads import Quads, gauss, lagrange


def band(quads: Quads, start: float, end: float) -> tuple[Floats, Floats]:
    """Integrate over what lies between two span stations, wherever they cut the elements.

    Returns shape functions (E, points, n) and normals (E, points, 3) as long as each point's area.
    """
    at, weights = gauss(quads.order + 1)
    inner, outer = quads.points[quads.cells[:, [0, -1]], 1].T
    low, high = (np.clip(2 * (y - inner) / (outer - inner) - 1, -1, 1) for y in (start, end))
    s = (low + high)[:, None] / 2 + (high - low)[:, None] / 2 * np.array(at)
    along = lagrange(quads.knots, s.ravel()).reshape(len(quads), len(at), -1)
    shapes = np.einsum("eaj,bi->eabji", along, lagrange(quads.knots, at))
    shapes = shapes.reshape(len(quads), len(at) ** 2, -1)
    normals = shapes @ quads.normals(quads.knots, quads.knots)
    return shapes, normals * np.outer((high - low) / 2, weights)[..., None]


def nodal_areas(quads: Quads, start: float, end: float) -> Floats:
    shapes, normals = band(quads, start, end)
    return quads.gather(np.einsum("epn,ep->en", shapes, np.linalg.norm(normals, axis=-1)))
