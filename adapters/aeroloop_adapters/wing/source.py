"""The wing as a source of shell models."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from aeroloop.base.arrays import Ints
from aeroloop.data.shell_model import KG_PER_TONNE, MM_PER_M, Material, Part, ShellModel, SizedModel

from .defaults import with_defaults
from .layout import WingLayout
from .loads import describe_loads, fuel_per_area, load_case, root_support
from .members import assign
from .mesh import WingMesh
from .refinement import Refinement
from .settings import WingSettings

# Shares of the root chord. Thinner walls are lost in rounding, and thicker ones are no shells.
THINNEST, THICKEST = 1e-5, 0.05
# In mm. Anything thinner was given in metres.
FOIL = 0.01


class ParametricWing:
    def __init__(self, settings: WingSettings, loaded: bool = True) -> None:
        self.wing = with_defaults(settings, loaded)

    def fingerprint(self) -> dict[str, Any]:
        return self.wing.model_dump(mode="json", include=set(WingSettings.model_fields))

    def model(self, refinement: Mapping[str, Any]) -> ShellModel:
        wing, plan, mesh = self.wing, self.wing.planform, self._mesh(refinement)
        span, chord = mesh.span / MM_PER_M, mesh.chord
        parts, part = self._parts(mesh)
        return ShellModel(
            name="wing",
            quads=mesh.quads,
            parts=parts,
            part=part,
            baseline={name: group.baseline for name, group in wing.groups.items()},
            limits=(max(THINNEST * plan.root_chord, FOIL), THICKEST * plan.root_chord),
            spread_masses=fuel_per_area(wing, mesh),
            point_masses=np.zeros(len(mesh.quads.points)),
            supports=[root_support(wing, mesh)],
            cases={name: load_case(wing, mesh, case) for name, case in wing.cases.items()},
            patches=mesh.averages,
            panel_length=plan.semi_span / (len(wing.ribs.stations) - 1),
            locate=lambda e: f"{span[e]:.2f} m from the root at {chord[e]:.0%} chord",
        )

    def refinement(self, factor: float, hot: Mapping[int, float] | None = None) -> dict[str, Any]:
        if hot is None:
            return asdict(Refinement([factor], factor))
        mesh, at = self._mesh(self.refinement(1)), list(hot)
        factors = factor * np.array(list(hot.values()))
        in_depth = factors[~np.isin(at, mesh.of_kind("skins", mesh.member))].max(initial=1)
        places = mesh.span[at].tolist(), mesh.chord[at].tolist()
        return asdict(Refinement(factors.tolist(), float(in_depth), *places))

    def notes(self, sized: SizedModel) -> dict[str, str]:
        wing, plan, material = self.wing, self.wing.planform, self.wing.material
        held = f"spars held over {wing.support:g} mm" if wing.support else "root clamped"
        summary = (
            f"semi-span {plan.semi_span:g} mm, sweep {plan.sweep:g} degrees, {held}, "
            f"{wing.fuel:g} kg of fuel, modulus {material.modulus:g} MPa, yield "
            f"{material.yield_stress:g} MPa, stress averaged over {wing.stress_length:.3g} mm"
        )
        return {"model": summary, **describe_loads(wing, sized)}

    def _mesh(self, refinement: Mapping[str, Any]) -> WingMesh:
        return WingMesh(WingLayout(self.wing, Refinement(**refinement)))

    def _parts(self, mesh: WingMesh) -> tuple[list[Part], Ints]:
        """Each member is a part, and so is each piece of skin that a flange is bonded to."""
        given, variable = self.wing.material, assign(mesh.members, self.wing.groups)
        density = given.density / KG_PER_TONNE / MM_PER_M**3
        material = Material(given.modulus, given.poisson, density, given.yield_stress)
        pairs, part = np.unique([mesh.flange, mesh.member], axis=1, return_inverse=True)
        parts = []
        for flange, member in pairs.T:
            own = mesh.members[member]
            name = str(own) if flange < 0 else f"flange of {mesh.members[flange]}"
            layers = [variable[i] for i in (flange, member) if i >= 0]
            thickness = {layer: layers.count(layer) for layer in layers}
            parts.append(Part(name, material, thickness, cover=own.kind == "upper skin"))
        return parts, part.ravel()
