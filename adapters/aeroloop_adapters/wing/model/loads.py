"""Loads as consistent nodal forces, and the support as equations, the same for every solver."""

import numpy as np

from aeroloop import Floats

from ..quads import Quads, gauss, lagrange
from ..settings import Case, Force, Wing
from .mesh import WingMesh

MPA_PER_BAR = 0.1
GRAVITY = 9806.65  # mm/s2


def support_ties(wing: Wing, mesh: WingMesh) -> Floats:
    """(6, N, 3): the mean translation and rotation of the spars' root ends, flanges included.

    Holding these at zero supports the wing and leaves the held faces free to deform.
    """
    spars = mesh.quads[mesh.of_kind("spars", mesh.named_part)]
    return _mean_motion(spars.points, _nodal_areas(spars, 0, wing.support))[1]


def applied_forces(wing: Wing, mesh: WingMesh, case: Case) -> Floats:
    """The forces (N, 3) of a case's pressures and point loads, before its `scale`."""
    skin = mesh.quads[mesh.of_kind("lower skin", mesh.part)]
    forces, start = np.zeros_like(skin.points), 0.0
    for zone in case.pressure:
        end = zone.end * wing.planform.semi_span
        shapes, normals = _band(skin, start, end)
        forces += zone.bar * MPA_PER_BAR * skin.gather(shapes.mT @ normals)
        start = end
    for force in case.forces:
        forces += _remote_force(wing, mesh, force)
    return forces


def _remote_force(wing: Wing, mesh: WingMesh, force: Force) -> Floats:
    web = mesh.quads[mesh.of_kind("rear spar", mesh.part)]
    y, reach = np.array([force.station, force.spread / 2]) * wing.planform.semi_span
    centre, means = _mean_motion(web.points, _nodal_areas(web, y - reach, y + reach))
    ends = web.points[[web.cells[0, 0], web.cells[-1, -1]]]
    target = np.array([np.interp(y, ends[:, 1], ends[:, 0]) + force.offset, y, centre[2]])
    lift = np.array([0, 0, force.newtons])
    return np.tensordot(np.append(lift, np.cross(target - centre, lift)), means, 1)


def _band(quads: Quads, start: float, end: float) -> tuple[Floats, Floats]:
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


def _nodal_areas(quads: Quads, start: float, end: float) -> Floats:
    shapes, normals = _band(quads, start, end)
    return quads.gather(np.einsum("epn,ep->en", shapes, np.linalg.norm(normals, axis=-1)))


def _mean_motion(points: Floats, areas: Floats) -> tuple[Floats, Floats]:
    """A face's centre, and the weights (6, N, 3) of the rigid motion that fits its own best.

    Transposed, the same weights spread a force and a moment over the face.
    """
    shares = np.where(np.abs(areas) > 1e-9 * areas.max(), areas, 0)
    shares /= shares.sum()
    centre = shares @ points
    rigid = rigid_motions(points - centre)
    weighted = rigid * shares[:, None]
    inertia = np.tensordot(weighted, rigid, ((1, 2), (1, 2)))
    return centre, np.tensordot(np.linalg.inv(inertia), weighted, 1)


def rigid_motions(points: Floats) -> Floats:
    """(6, N, 3): unit translations, then unit rotations about the origin."""
    axes = np.eye(3)[:, None]
    return np.concatenate([np.broadcast_to(axes, (3, *points.shape)), np.cross(axes, points)])
