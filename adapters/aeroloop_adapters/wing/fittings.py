"""What the wing has besides its walls: its support, fuel, point masses and tip outputs."""

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.data.fittings import Body, Link
from aeroloop.data.shell_model import KG_PER_TONNE, MM_PER_M, Support

from .bands import nodal_areas
from .load_paths import LoadPaths
from .mesh import WingMesh


def root_support(mesh: WingMesh) -> Support:
    """The whole root section, or the mean motion of the spars' root ends with their flanges."""
    if not (length := mesh.layout.wing.support):
        return Support(np.flatnonzero(mesh.station == 0))
    spars = mesh.of_kind("spars", np.where(mesh.flange < 0, mesh.member, mesh.flange))
    areas = nodal_areas(mesh.quads[spars], 0, length)
    return Support(np.flatnonzero(areas), areas[areas != 0])


def fuel_per_area(mesh: WingMesh, kg: float) -> Floats:
    (start, end), floor = mesh.layout.tank, mesh.of_box("lower skin")
    floor = floor[(start < mesh.span[floor]) & (mesh.span[floor] < end)]
    fuel = np.zeros(len(mesh.quads))
    fuel[floor] = kg / KG_PER_TONNE / mesh.quads.areas[floor].sum()
    return fuel


def point_masses(paths: LoadPaths) -> tuple[list[Body], list[Link]]:
    """Each mass follows the mean motion of the ribs beside it, and so stiffens nothing."""
    nodes, bodies, links = np.flatnonzero(paths.mesh.station < 0), [], []
    bays, shares = paths.between_ribs(paths.mesh.quads.points[nodes, 1])
    for mass, node, bay, share in zip(paths.layout.wing.masses, nodes, bays, shares, strict=True):
        inertia = np.diag(mass.inertia) * MM_PER_M**2 / KG_PER_TONNE
        bodies.append(Body(int(node), mass.kg / KG_PER_TONNE, np.zeros(3), inertia))
        inner, outer = paths.rings[bay : bay + 2]
        weights = np.append((1 - share) * inner.weights, share * outer.weights)
        kept = weights > 1e-9 * weights.max()
        leaders = np.append(inner.nodes, outer.nodes)[kept]
        links.append(
            Link(int(node), range(6), leaders, np.outer(weights[kept], [1, 1, 1, 0, 0, 0]))
        )
    return bodies, links


def tip_probes(paths: LoadPaths) -> dict[str, Floats]:
    """The rise in mm and the nose-up turn in degrees of the box's tip section."""
    tip, motion = paths.rings[-1], np.zeros((6, *paths.mesh.quads.points.shape))
    motion[:, tip.nodes] = tip.motion
    return {"tip_deflection": motion[2], "tip_twist": np.degrees(motion[4])}
