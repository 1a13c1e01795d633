"""Tells the upper side of a wing from the lower, whichever way its cells are wound."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..arrays import Bools, Floats, Ints


def area_vectors(points: Floats, triangles: Ints) -> Floats:
    a, b, c = points[triangles.T]
    return np.cross(b - a, c - a) / 2


def wound_outward(points: Floats, triangles: Ints) -> Ints:
    """Rewind triangles so that their normals leave the wing. The third coordinate is up."""
    # Zones repeat the points along their seams; joining them makes the wing one patch.
    joined = np.unique(points, axis=0, return_inverse=True)[1].ravel()
    patch, flip = _consistent_patches(joined[triangles])
    lifting = np.where(flip, -1, 1) * area_vectors(points, triangles)[:, 2]
    centres = points[triangles].mean(axis=1)
    net, gross = np.bincount(patch, lifting), np.bincount(patch, abs(lifting))
    volume = np.bincount(patch, lifting * (centres[:, 2] - centres[:, 2].mean()))
    sheet = abs(net) > gross / 2
    inward = np.where(sheet, (net > 0) == _covered(centres, patch, sheet), volume < 0)
    return np.where((flip ^ inward[patch])[:, None], triangles[:, ::-1], triangles)


def facing(points: Floats, outward: Ints, sign: int) -> Bools:
    """Mark the points of the triangles that face up (+1) or down (-1). Edges belong to both."""
    areas = area_vectors(points, outward)
    marked = np.zeros(len(points), bool)
    marked[outward[sign * areas[:, 2] > 1e-3 * np.linalg.norm(areas, axis=1)]] = True
    return marked


def _consistent_patches(triangles: Ints) -> tuple[Ints, Bools]:
    """Number the connected patches, and say which triangles are wound against their patch."""
    count = len(triangles)
    start, end = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    edge = np.minimum(start, end) * (triangles.max() + 1) + np.maximum(start, end)
    order = np.argsort(edge, kind="stable")
    shared = edge[order[1:]] == edge[order[:-1]]
    first, second = order[:-1][shared], order[1:][shared]
    # Each triangle is two graph nodes, as given and flipped. Neighbours agree when they run
    # along their common edge in opposite directions.
    clash = count * (start[first] == start[second])
    rows = np.concatenate([first // 3, first // 3 + count])
    columns = np.concatenate([second // 3 + clash, second // 3 + count - clash])
    graph = coo_array((np.ones(len(rows)), (rows, columns)), shape=(2 * count, 2 * count))
    given, flipped = connected_components(graph, directed=False)[1].reshape(2, count)
    return np.unique(np.minimum(given, flipped), return_inverse=True)[1], flipped < given


def _covered(centres: Floats, patch: Ints, sheet: Bools) -> Bools:
    """For each open sheet, whether another one lies over it."""
    covered = np.zeros(len(sheet), bool)
    if sheet.sum() < 2:
        return covered
    plan = centres[sheet[patch]]
    owner = patch[sheet[patch]]
    near = KDTree(plan[:, :2]).query(plan[:, :2], k=min(8, len(plan)))[1]
    other = owner[near] != owner[:, None]
    below = other & (plan[near, 2] > plan[:, None, 2])
    votes = np.bincount(owner, below.any(axis=1), len(sheet))
    return votes > np.bincount(owner, minlength=len(sheet)) / 2
