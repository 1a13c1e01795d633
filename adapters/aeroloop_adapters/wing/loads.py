"""The wing's support, its fuel, and its loads as consistent nodal forces."""

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.data.quads import Quads, gauss, lagrange
from aeroloop.data.shell_model import (
    KG_PER_TONNE,
    LoadCase,
    SizedModel,
    Support,
    mean_motion,
    rigid_motions,
)

from .mesh import WingMesh
from .settings import CaseSettings, Force, WingSettings

MPA_PER_BAR = 0.1
GRAVITY = 9806.65  # mm/s2
REACTIONS = "force ({}, {}, {}) N and moment ({}, {}, {}) N m"


def root_support(wing: WingSettings, mesh: WingMesh) -> Support:
    """The whole root section, or the mean motion of the spars' root ends with their flanges."""
    if not wing.support:
        return Support(np.flatnonzero(mesh.quads.points[:, 1] == 0))
    spars = mesh.of_kind("spars", np.where(mesh.flange < 0, mesh.member, mesh.flange))
    areas = _nodal_areas(mesh.quads[spars], 0, wing.support)
    return Support(np.flatnonzero(areas), areas[areas != 0])


def fuel_per_area(wing: WingSettings, mesh: WingMesh) -> Floats:
    floor, fuel = mesh.of_kind("lower skin", mesh.member), np.zeros(len(mesh.quads))
    floor = floor[(wing.spars.front < mesh.chord[floor]) & (mesh.chord[floor] < wing.spars.rear)]
    fuel[floor] = wing.fuel / KG_PER_TONNE / mesh.quads.areas[floor].sum()
    return fuel


def load_case(wing: WingSettings, mesh: WingMesh, case: CaseSettings) -> LoadCase:
    skin = mesh.quads[mesh.of_kind("lower skin", mesh.member)]
    forces, start = np.zeros_like(skin.points), 0.0
    for zone in case.pressure:
        end = zone.end * wing.planform.semi_span
        shapes, normals = _band(skin, start, end)
        forces += zone.bar * MPA_PER_BAR * skin.gather(shapes.mT @ normals)
        start = end
    for force in case.forces:
        forces += _remote_force(wing, mesh, force)
    return LoadCase(case.scale * forces, case.scale * np.array([0, 0, -case.gravity * GRAVITY]))


def describe_loads(wing: WingSettings, sized: SizedModel) -> dict[str, str]:
    """Each case's resultants, in words. The reactions are those that balance the loads."""
    model, notes = sized.model, {"load_cases": ", ".join(wing.cases)}
    metres = (model.quads.points - [wing.planform.root_chord / 4, 0, 0]) / 1000
    totals = np.tensordot(sized.forces, rigid_motions(metres), ((1, 2), (1, 2)))
    for (name, case), total in zip(model.cases.items(), totals, strict=True):
        weight, suffix = case.acceleration[2] * sized.mass + 0, f"_{name}" * (len(wing.cases) > 1)
        notes[f"total_load{suffix}"] = (
            f"{total[2]:.6g} N upwards: {total[2] - weight:.6g} N applied "
            f"and {weight:.6g} N of weight"
        )
        notes[f"root_moment{suffix}"] = (
            f"{total[3]:.6g} N m in bending and {total[4]:.6g} N m nose up, "
            "about the root's quarter chord"
        )
        held = [f"{x:.6g}" for x in np.where(abs(total) > 1e-9 * abs(total).max(), -total, 0)]
        notes[f"reactions{suffix}"] = REACTIONS.format(*held)
    return notes


def _remote_force(wing: WingSettings, mesh: WingMesh, force: Force) -> Floats:
    web = mesh.quads[mesh.of_kind("rear spar", mesh.member)]
    y, reach = np.array([force.station, force.spread / 2]) * wing.planform.semi_span
    centre, means = mean_motion(web.points, _nodal_areas(web, y - reach, y + reach))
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
