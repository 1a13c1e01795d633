"""Tells the outside of a wing from the inside, in any axes and for any winding of its cells."""

import logging

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ...base.arrays import Bools, Floats, Ints
from .cuts import both_ways, bulge, chord_axis

log = logging.getLogger(__name__)


def area_vectors(points: Floats, triangles: Ints) -> Floats:
    a, b, c = points[triangles.T]
    return np.cross(b - a, c - a) / 2


def vertical_axis(points: Floats, triangles: Ints) -> int:
    """The axis along which a wing casts its largest shadow. In a near tie it is not x."""
    shadow = abs(area_vectors(points, triangles)).sum(axis=0) * [0.8, 1, 1]
    return 2 - int(shadow[::-1].argmax())


def wound_outward(points: Floats, triangles: Ints) -> Ints:
    """Rewind triangles so that their normals leave the wing.

    One side alone faces the way that it bulges, and a flat one along the positive axis.
    """
    if not len(triangles):
        return triangles
    vertical = vertical_axis(points, triangles)
    columns = [axis for axis in range(3) if axis != vertical] + [vertical]
    upright = points[:, columns]
    wound, one_sided = wound_upright(upright, triangles)
    sign = 1
    if one_sided:
        cuts = both_ways(upright, wound, sides_of(upright, wound))
        sign = bulge(cuts[chord_axis(cuts, one_sided) or 0]) or 1
        log.warning(
            "The surface has one side only, and is taken to face %s%s. If the flow is on its other "
            "side, the loads have the wrong sign: give both sides of the wing.",
            *("+" if sign > 0 else "-", "xyz"[vertical]),
        )
    return wound if sign * np.linalg.det(np.eye(3)[columns]) > 0 else wound[:, ::-1]


def wound_upright(points: Floats, triangles: Ints) -> tuple[Ints, bool]:
    """Wind outward a wing that is thin along z. Say if it has one side only, which faces +z."""
    # Zones repeat the points along their seams; joining them makes the wing one patch.
    joined = np.unique(points, axis=0, return_inverse=True)[1].ravel()
    patch, flip = _consistent_patches(joined[triangles])
    areas = np.where(flip, -1, 1)[:, None] * area_vectors(points, triangles)
    centres = points[triangles].mean(axis=1)
    net, gross, volumes = (
        np.stack([np.bincount(patch, column) for column in part.T], axis=1)
        for part in (areas, abs(areas), areas * (centres - centres.mean(axis=0)))
    )
    # A fin or a loose tip cap casts hardly any shadow along z, so it is measured on its own axis.
    edge_on = gross[:, 2] < 0.2 * gross.max(axis=1)
    volume = volumes[np.arange(len(gross)), np.where(edge_on, gross.argmax(axis=1), 2)]
    sheet = ~edge_on & (abs(net[:, 2]) > gross[:, 2] / 2)
    covered = _covered(centres, patch, sheet)
    inward = np.where(sheet, (net[:, 2] > 0) == covered, volume < 0)
    wound = np.where((flip ^ inward[patch])[:, None], triangles[:, ::-1], triangles)
    return wound, bool(gross[sheet & ~covered, 2].sum() > 0.75 * gross[:, 2].sum())


def sides_of(points: Floats, outward: Ints) -> Ints:
    """For each triangle, 1 if it faces up, -1 if it faces down, and 0 if it stands on edge."""
    areas = area_vectors(points, outward)
    lying = abs(areas[:, 2]) > 1e-3 * np.linalg.norm(areas, axis=1)
    sides: Ints = lying * np.sign(areas[:, 2]).astype(int)
    return sides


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
