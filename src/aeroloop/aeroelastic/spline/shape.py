"""What a cloud of nodes is shaped like: a beam, a plate or a solid, and which way it lies."""

import numpy as np
from scipy.spatial import KDTree

from ...base.arrays import Floats, Ints
from ...data.surface import Surface
from ..planform.frame import Frame
from ..planform.sides import area_vectors, vertical_axis

# Nodes say nothing about a direction in which they spread over less than this share of the surface.
THIN = 0.1
FLAT = 1e-5  # of the structure's size: coordinates printed in eight columns are no more exact
SLENDER = 1.5  # span over length
IN_LINE = 0.7  # of the nodes round a node of a bare beam; the rest may be a pylon or a mass


def frame_of(surface: Surface) -> Frame:
    """The wing's axes. Points without cells show only which way they are thin."""
    points, triangles, sides = surface.points, surface.triangles, np.ptp(surface.points, axis=0)
    if not area_vectors(points, triangles).any():
        span = span_axis(points)
        return Frame((0, span, 3 - span), (1, 1, 1))
    up = vertical_axis(points, triangles)
    if up and sides[3 - up] > SLENDER * sides[0]:
        return Frame((0, 3 - up, up), (1, 1, 1))  # Plain from its outline, without cutting it.
    frame = Frame.of(surface)
    aft, span, up = frame.columns
    unknown = any("aft" in assumption for assumption in frame.assumed)
    # A surface that is long and reaches equally far to both sides is a pair of wings.
    if unknown and is_full(points, aft) and sides[aft] > 2 * sides[span]:
        return Frame((span, aft, up), (1, 1, 1))
    return frame


def span_axis(points: Floats) -> int:
    """With x aft, the span runs along y, or along z if y is up."""
    _, wide, tall = np.ptp(points, axis=0)
    return 2 if wide < tall / 2 else 1


def is_full(points: Floats, span: int) -> bool:
    """Whether the points reach about as far to each side of the plane of symmetry."""
    left, right = -points[:, span].min(), points[:, span].max()
    return bool(min(left, right) > 0.5 * max(left, right))


def principal_axes(nodes: Floats) -> tuple[Floats, Floats]:
    """Return the centre, and as rows the axes from the longest to the shortest."""
    centre = nodes.mean(axis=0)
    return centre, np.linalg.eigh((nodes - centre).T @ (nodes - centre))[1].T[::-1]


def dimension_of(nodes: Floats, points: Floats, rotations: bool, most: int | None = None) -> int:
    """Return the fewest principal axes over which the nodes can be splined onto the points."""
    centre, axes = principal_axes(nodes)
    local = (nodes - centre) @ axes.T
    spread, needed = np.ptp(local, axis=0), np.ptp(points @ axes.T, axis=0)
    rank = int(np.count_nonzero(spread > FLAT * spread[0]))
    if most is not None:
        return min(rank, most)
    for count in range(1, rank):
        # With rotations even a kinked beam or a wing with dihedral keeps its own dimension.
        steepest = 1.0 if rotations else 0.1
        if (spread[count:] < THIN * needed[count:]).all() or _is_graph(local, count, steepest):
            return count
    return rank


def _is_graph(local: Floats, count: int, steepest: float) -> bool:
    """Whether the other coordinates are a gentle function of the first `count`."""
    neighbours = list(range(1, min(2 * count + 2, len(local)) + 1))
    apart, near = KDTree(local[:, :count]).query(local[:, :count], neighbours)
    rise = np.linalg.norm(local[near, count:] - local[:, None, count:], axis=2)
    return bool((rise <= steepest * apart + FLAT * np.ptp(local[:, 0])).all())


def stick_arms(nodes: Floats, points: Floats, flat: bool) -> tuple[Ints, Floats]:
    """Give a cross of rigid arms to each node of a bare beam, so that its rotation counts.

    The arms of a `flat` structure stay in its plane.

    Returns:
        The node and the offset of each anchor: first the nodes themselves, then the arms' ends.
    """
    tree, normal = KDTree(nodes), principal_axes(nodes)[1][2]
    distance, nearest = tree.query(points[:: len(points) // 20_000 + 1])
    reach = np.zeros(len(nodes))
    np.maximum.at(reach, nearest, distance)
    spacing, closest = tree.query(nodes, 3)
    first, second = (nodes[closest[:, n]] - nodes for n in (1, 2))
    straight = np.linalg.norm(np.cross(first, second), axis=1) <= spacing[:, 1:].prod(axis=1) / 2
    lines = {
        n: principal_axes(nodes[closest[n]])[1]
        for n in np.flatnonzero(straight & (reach > 0)).tolist()
    }

    def is_bare(node: int) -> bool:
        """A shell's nodes may lie in rows too, but then other rows are near."""
        near = tree.query_ball_point(nodes[node], 1.01 * spacing[node, 2] + 2 * reach[node])
        aside = np.linalg.norm((nodes[near] - nodes[node]) @ lines[node][1:].T, axis=1)
        return bool(np.mean(aside < reach[node] / 3) > IN_LINE)

    bare = list(filter(is_bare, lines))
    # In a stick model the nodes near a junction need arms as well.
    is_stick_model = len(bare) > np.count_nonzero(reach) / 4
    parents, arms = [np.arange(len(nodes))], [np.zeros_like(nodes, float)]
    for node in lines if is_stick_model else bare:
        across = np.cross(normal, lines[node][:1]) if flat else lines[node][1:]
        cross = reach[node] * np.vstack([across, -across])
        arms.append(cross[tree.query(nodes[node] + cross)[0] > reach[node] / 2])
        parents.append(np.full(len(arms[-1]), node))
    return np.concatenate(parents), np.vstack(arms)


def spread_evenly(nodes: Floats, count: int) -> Ints:
    """Choose `count` nodes, each the farthest from those chosen before."""
    columns = np.ascontiguousarray(nodes.T, np.float32)
    chosen, distance = [int(nodes.sum(axis=1).argmax())], np.full(len(nodes), np.inf, np.float32)
    while len(chosen) < count:
        np.minimum(distance, ((columns - columns[:, chosen[-1:]]) ** 2).sum(axis=0), out=distance)
        chosen.append(int(distance.argmax()))
    return np.unique(chosen)
