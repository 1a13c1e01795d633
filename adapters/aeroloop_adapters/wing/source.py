"""The wing as a source of shell models."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from aeroloop.base.arrays import Ints
from aeroloop.data.shell_model import (
    KG_PER_TONNE,
    MM_PER_M,
    Material,
    Part,
    ShellModel,
    ShellSource,
    SizedModel,
)

from .defaults import with_defaults
from .fittings import fuel_per_area, point_masses, root_support, tip_probes
from .layout import PER_BAY, WingLayout, elements_per_bay
from .load_paths import LoadPaths
from .loads import WingCase
from .members import assign
from .mesh import WingMesh
from .notes import describe_resultants, describe_wing
from .refinement import Refinement
from .settings import WingSettings

# Shares of the root chord. Thinner walls are lost in rounding, and thicker ones are no shells.
THINNEST, THICKEST = 1e-5, 0.05
# In mm. Anything thinner was given in metres.
FOIL = 0.01


class ParametricWing(ShellSource):
    def __init__(self, settings: WingSettings, loaded: bool = True) -> None:
        self.wing = with_defaults(settings, loaded)
        self._cases = {name: WingCase(name, self.wing) for name in self.wing.cases}

    def fingerprint(self) -> dict[str, Any]:
        stated = self.wing.model_dump(mode="json", include=set(WingSettings.model_fields))
        for name, case in self._cases.items():
            stated["cases"][name] |= case.contents()
        if ((per_bay := elements_per_bay(self.wing)) != PER_BAY).any():
            stated["mesh"]["per_bay"] = per_bay.round(6).tolist()
        return stated

    def model(self, refinement: Mapping[str, Any]) -> ShellModel:
        wing, plan, mesh = self.wing, self.wing.planform, self._mesh(refinement)
        span, chord = mesh.span / MM_PER_M, mesh.chord
        variables, baseline = assign(mesh.members, wing.groups)
        (parts, part), paths = self._parts(mesh, variables), LoadPaths(mesh)
        bodies, links = point_masses(paths)
        return ShellModel(
            name="wing",
            quads=mesh.quads,
            parts=parts,
            part=part,
            baseline=baseline,
            limits=(max(THINNEST * plan.root_chord, FOIL), THICKEST * plan.root_chord),
            spread_masses=fuel_per_area(mesh, wing.fuel),
            point_masses=np.zeros(len(mesh.quads.points)),
            supports=[root_support(mesh)],
            cases={name: case.on(paths) for name, case in self._cases.items()},
            patches=mesh.averages,
            panel_length=plan.semi_span / (len(wing.ribs.stations) - 1),
            locate=lambda e: f"{span[e]:.2f} m from the root at {chord[e]:.0%} chord",
            bodies=bodies,
            links=links,
            probes=tip_probes(paths),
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
        names = list(sized.model.cases)
        notes = {"model": describe_wing(self.wing), "load_cases": ", ".join(names)}
        for name, case in self._cases.items():
            notes["case" + f"_{name}" * (len(names) > 1)] = str(case)
        return notes | describe_resultants(self.wing, sized)

    def _mesh(self, refinement: Mapping[str, Any]) -> WingMesh:
        return WingMesh(WingLayout(self.wing, Refinement(**refinement)))

    def _parts(self, mesh: WingMesh, variable: list[str]) -> tuple[list[Part], Ints]:
        """Each member is a part, and so is each piece of skin that a flange is bonded to."""
        given = self.wing.material
        density = given.density / KG_PER_TONNE / MM_PER_M**3
        material = Material(given.modulus, given.poisson, density, given.yield_stress)
        pairs, part = np.unique([mesh.flange, mesh.member], axis=1, return_inverse=True)
        parts = []
        for flange, member in pairs.T:
            own = mesh.members[member]
            name = (
                str(own) if flange < 0 else f"flange of {mesh.members[flange]}, on the {own.kind}"
            )
            layers = [variable[i] for i in (flange, member) if i >= 0]
            thickness = {layer: layers.count(layer) for layer in layers}
            parts.append(Part(name, material, thickness, cover=own.kind == "upper skin"))
        return parts, part.ravel()
