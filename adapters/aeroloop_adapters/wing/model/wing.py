"""The meshed wing, one design of it, and what a solver finds for that design."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite
from numbers import Real

import numpy as np

from aeroloop import Floats, InputError, SolveError, Values, suggest

from ..quads import CENTRE, unit
from ..settings import Wing
from .layout import Layout
from .loads import GRAVITY, applied_forces, rigid_motions, support_ties
from .mesh import WingMesh
from .parts import assign
from .refinement import Refinement, against_locking

FREQUENCIES = 4
KG_PER_TONNE = 1e3
MM_PER_M = 1e3
# Shares of the root chord. Thinner walls are lost in rounding, and thicker ones are no shells.
THINNEST, THICKEST = 1e-5, 0.05
# In mm. Anything thinner was given in metres.
FOIL = 0.01


@dataclass(frozen=True)
class Design:
    """The wing with one set of thicknesses.

    Attributes:
        thickness, density: (E,). The density of the tank's floor includes the fuel.
        forces: (cases, N, 3) all loads, weight included.
        mass: In kg, with fuel.
    """

    variables: Mapping[str, float]
    thickness: Floats
    density: Floats
    forces: Floats
    mass: float


@dataclass(frozen=True)
class CaseResult:
    """What one load case does. Shapes are translations (N, 3).

    Attributes:
        stress: (E, 4, 2, 3) xx, yy and xy in `Quads.frames`, at the stress points of both faces.
        load_factor: The lowest positive multiple of the loads at which the wing buckles.
    """

    displacement: Floats
    stress: Floats
    load_factor: float
    buckle: Floats


@dataclass(frozen=True)
class Results:
    """What every solver returns: its own mass in kg, modes (FREQUENCIES, N, 3), and each case."""

    mass: float
    frequencies: Floats
    modes: Floats
    cases: list[CaseResult]


class WingModel:
    """Mesh, thickness groups, fuel, support, loads and stress measure.

    Attributes:
        variable: (parts,) the name of each part's thickness.
        ties: (6, N, 3) the support's equations, if the spars are held.
        fixed: (N, 6) the freedoms that are zero, if the root is clamped.
    """

    def __init__(self, wing: Wing, refinement: Refinement | None = None) -> None:
        self.wing, self.refinement = wing, refinement or Refinement.uniform(1)
        self.mesh = mesh = WingMesh(Layout(wing, self.refinement))
        self.quads = mesh.quads
        self.variable = assign(mesh.parts, wing.groups)
        self.ties = support_ties(wing, mesh) if wing.support else None
        self.fixed = np.zeros((len(self.quads.points), 6), bool)
        self.fixed[self.quads.points[:, 1] == 0] = not wing.support
        self._applied = np.array([applied_forces(wing, mesh, case) for case in wing.cases.values()])
        self._normals = unit(self.quads.normals(CENTRE, CENTRE)[:, 0])
        floor = mesh.of_kind("lower skin", mesh.part)
        x = mesh.chord[floor]
        floor = floor[(wing.spars.front < x) & (x < wing.spars.rear)]
        self._fuel = np.zeros(len(self.quads))
        self._fuel[floor] = wing.fuel / KG_PER_TONNE / self.quads.areas[floor].sum()

    def design(self, question: Values) -> Design:
        """Give the wing these thicknesses in mm. Variables left out keep their baseline."""
        given = {name: group.baseline for name, group in self.wing.groups.items()} | dict(question)
        variables = {name: self._checked(name, value) for name, value in given.items()}
        by_part = np.array([*(variables[name] for name in self.variable), 0])
        thickness = by_part[self.mesh.part] + by_part[self.mesh.flange]
        density = self.wing.material.density / KG_PER_TONNE / MM_PER_M**3 + self._fuel / thickness
        masses = self.quads.gather(self.quads.areas * (density * thickness)[:, None])
        forces = self._applied.copy()
        for loads, (name, case) in zip(forces, self.wing.cases.items(), strict=True):
            loads[:, 2] -= case.gravity * GRAVITY * masses
            loads *= case.scale
            if not loads.any():
                raise InputError(f"cases.{name} has no load. Give it one, or remove it.")
        return Design(variables, thickness, density, forces, float(masses.sum()) * KG_PER_TONNE)

    def loading(self, design: Design) -> dict[str, str]:
        """What the wing carries, in words. The reactions are those that balance the loads."""
        wing, plan, material = self.wing, self.wing.planform, self.wing.material
        held = f"spars held over {wing.support:g} mm" if wing.support else "root clamped"
        notes = {
            "model": f"semi-span {plan.semi_span:g} mm, sweep {plan.sweep:g} degrees, {held}, "
            f"{wing.fuel:g} kg of fuel, modulus {material.modulus:g} MPa, yield "
            f"{material.yield_stress:g} MPa, stress averaged over {wing.stress_length:.3g} mm",
            "load_cases": ", ".join(wing.cases),
        }
        motions = rigid_motions((self.quads.points - [plan.root_chord / 4, 0, 0]) / MM_PER_M)
        for (name, case), forces in zip(wing.cases.items(), design.forces, strict=True):
            total = np.tensordot(motions, forces)
            weight = -case.scale * case.gravity * GRAVITY * design.mass / KG_PER_TONNE
            suffix = f"_{name}" if len(wing.cases) > 1 else ""
            notes[f"total_load{suffix}"] = (
                f"{total[2]:.6g} N upwards: {total[2] - weight:.6g} N applied "
                f"and {weight + 0:.6g} N of weight"
            )
            notes[f"root_moment{suffix}"] = (
                f"{total[3]:.6g} N m in bending and {total[4]:.6g} N m nose up, "
                "about the root's quarter chord"
            )
            notes[f"reactions{suffix}"] = (
                f"force {_vector(-total[:3])} N and moment {_vector(-total[3:])} N m"
            )
        return notes

    def patch_stress(self, stress: Floats) -> Floats:
        """The stress measure: von Mises of each patch's mean stress, on its worse face."""
        means = self.mesh.averages @ stress.reshape(-1, 6)
        xx, yy, xy = means.reshape(-1, 2, 3).T
        return np.asarray(np.sqrt(xx**2 + yy**2 - xx * yy + 3 * xy**2).max(axis=0))

    def by_element(self, patch_stress: Floats) -> Floats:
        """The highest value among the patches that reach each element."""
        overlaps, highest = self.mesh.averages.tocoo(), np.zeros(len(self.quads))
        np.maximum.at(highest, overlaps.col // 4, patch_stress[overlaps.row])
        return highest

    def most_stressed(self, patch_stress: Floats) -> int:
        """The element that has most of the worst patch."""
        return int(self.mesh.averages[[patch_stress.argmax()]].argmax()) // 4

    def most_bent(self, shape: Floats) -> int:
        """The element that moves furthest out of its own plane."""
        return int(self._out_of_plane(shape).argmax())

    def hot_spots(self, design: Design, results: Results, factor: float) -> Refinement:
        """Refine where the critical buckle moves most, and where the stress is highest."""
        buckle = min(results.cases, key=lambda case: case.load_factor).buckle
        bending = self._out_of_plane(buckle)
        stress = self.by_element(np.max([self.patch_stress(c.stress) for c in results.cases], 0))
        buckled = bending > 0.3 * bending.max()
        hot = np.flatnonzero(buckled | (stress > 0.9 * stress.max()))
        bay = self.wing.planform.semi_span / (len(self.wing.ribs.stations) - 1)
        skins = np.isin(hot, self.mesh.of_kind("skins", self.mesh.part))
        finer = np.where(buckled[hot], against_locking(design.thickness[hot], bay, skins), 1)
        span = self.quads.points[self.quads.cells[hot], 1].mean(axis=1)
        in_depth = float((factor * finer[~skins]).max(initial=1))
        places = span.tolist(), self.mesh.chord[hot].tolist()
        return Refinement((factor * finer).tolist(), in_depth, *places)

    def describe(self, element: int) -> str:
        """Name an element's part, its variable and its place."""
        part, span = self.mesh.named_part[element], self.quads.points[self.quads.cells[element], 1]
        flange = "flange of " if self.mesh.flange[element] >= 0 else ""
        return (
            f"{flange}{self.mesh.parts[part]} ({self.variable[part]}), "
            f"{span.mean() / MM_PER_M:.2f} m from the root at {self.mesh.chord[element]:.0%} chord"
        )

    def _out_of_plane(self, shape: Floats) -> Floats:
        normal = np.vecdot(shape[self.quads.cells], self._normals[:, None])
        return np.asarray(np.abs(normal).mean(axis=1))

    def _checked(self, name: str, value: object) -> float:
        if name not in self.wing.groups:
            raise InputError(
                f"The wing has no variable {name!r}. {suggest(name, self.wing.groups)}"
            )
        if isinstance(value, bool) or not isinstance(value, Real) or not isfinite(value):
            raise InputError(f"{name} = {value!r} is no thickness. Give mm, such as {name}=6.5.")
        least, most = (share * self.wing.planform.root_chord for share in (THINNEST, THICKEST))
        least = max(least, FOIL)
        if not least <= float(value) <= most:
            raise SolveError(
                f"impossible geometry: {name} = {float(value):g} mm. "
                f"On this wing a thickness must be from {least:g} to {most:g} mm."
            )
        return float(value)


def _vector(values: Floats) -> str:
    shown = np.where(np.abs(values) > 1e-9 * np.abs(values).max(), values, 0)
    return f"({', '.join(f'{value:.6g}' for value in shown)})"
