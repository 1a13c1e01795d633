"""The wing's load cases as consistent nodal forces."""

from functools import partial

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.hashing import digest
from aeroloop.data.shell_model import MM_PER_M, LoadCase, mean_motion

from .bands import band, nodal_areas
from .cases import CaseSettings, Force
from .fittings import fuel_per_area
from .load_paths import AppliedLoads, LoadPaths
from .manoeuvre import NEWTONS_PER_KG, check_mass, running_lift
from .outline import Outline
from .settings import WingSettings

MPA_PER_BAR = 0.1
GRAVITY = NEWTONS_PER_KG * MM_PER_M


class WingCase:
    """One load case with its files read, ready for any mesh."""

    def __init__(self, name: str, wing: WingSettings) -> None:
        self.case, outline = wing.cases[name], Outline(wing.planform)
        self.fuel = wing.fuel if self.case.fuel is None else self.case.fuel
        check_mass(name, self.case, wing, outline)
        self._read = _read(self.case, outline)

    def contents(self) -> dict[str, str]:
        """What stands for the case's files in a fingerprint, wherever they lie."""
        return {key: digest([each[:3] for each in loads]) for key, loads in self._read.items()}

    def on(self, paths: LoadPaths) -> LoadCase:
        case, mesh, layout = self.case, paths.mesh, paths.layout
        forces, start = np.zeros_like(mesh.quads.points), 0.0
        if manoeuvre := case.manoeuvre:
            lift = partial(running_lift, manoeuvre, layout.outline)
            forces += paths.along_span(lift, manoeuvre.centre_of_pressure, 0, layout.ribs[-1])
        for zone in case.pressure:
            end = zone.end * layout.ribs[-1]
            forces += zone.bar * MPA_PER_BAR * _unit_pressure(paths, start, end)
            start = end
        for force in case.forces:
            forces += _remote_force(paths, force)
        for loads in self._read.get("force_table", ()):
            forces += paths.through_ribs(loads)
        for loads in self._read.get("cfd", ()):
            from .cfd import splined

            forces += paths.through_ribs(splined(loads, layout))
        more_fuel = mesh.quads.areas * fuel_per_area(mesh, self.fuel - layout.wing.fuel)[:, None]
        falling = case.scale * np.array([0, 0, -case.gravity * GRAVITY])
        return LoadCase(case.scale * forces, falling, masses=mesh.quads.gather(more_fuel))

    def __str__(self) -> str:
        case, parts = self.case, []
        if given := case.manoeuvre:
            parts.append(
                f"{given.load_factor:g} g on {given.mass:g} kg with {given.lift.title()} lift at "
                f"{given.centre_of_pressure:.0%} chord"
            )
        parts += ["pressure on the lower skin"] * bool(case.pressure)
        parts += [f"{force.newtons:g} N along {force.direction}" for force in case.forces]
        parts += [each.origin for loads in self._read.values() for each in loads]
        parts.append(f"{case.gravity:g} g on the wing with {self.fuel:g} kg of fuel")
        return ", ".join(parts) + f", all times {case.scale:g}" * (case.scale != 1)


def _read(case: CaseSettings, outline: Outline) -> dict[str, list[AppliedLoads]]:
    """The readers are slow to import, and most cases need none."""
    found = {}
    if case.force_table:
        from .force_table import table_loads

        found["force_table"] = [table_loads(table, outline) for table in case.force_table]
    if case.cfd:
        from .cfd import surface_loads

        found["cfd"] = [surface_loads(case.cfd, outline)]
    return found


def _unit_pressure(paths: LoadPaths, start: float, end: float) -> Floats:
    """On the whole chord, even where there is no skin to take it."""
    mesh, layout = paths.mesh, paths.layout
    if layout.wing.skins == "box":
        return paths.along_span(layout.outline.chord, 0.5, start, end)
    skin = mesh.quads[mesh.of_kind("lower skin", mesh.member)]
    shapes, normals = band(skin, start, end)
    return skin.gather(shapes.mT @ normals)


def _remote_force(paths: LoadPaths, force: Force) -> Floats:
    mesh, layout = paths.mesh, paths.layout
    y, reach = np.array([force.station, force.spread / 2]) * layout.ribs[-1]
    middle = layout.positions(layout.webs[-1:], np.array([y]), np.array([1.5]), np.zeros(1))
    target = middle + np.array([force.offset, 0, 0])
    load = force.newtons * np.eye(3)[["xyz".index(force.direction)]]
    if force.direction != "z":
        return paths.through_ribs(AppliedLoads(target, load, np.zeros((1, 3))))
    web = mesh.quads[mesh.of_kind("rear spar", mesh.member)]
    centre, means = mean_motion(web.points, nodal_areas(web, y - reach, y + reach))
    return np.tensordot(np.append(load, np.cross(target - centre, load)), means, 1)
