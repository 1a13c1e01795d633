"""The wing on the built-in shell elements."""

from functools import cached_property
from pathlib import Path

from .fe.analysis import Analysis
from .fe.assembly import Assembly
from .fe.element import plane_stress
from .fe.memory import check_memory
from .model.wing import FREQUENCIES, CaseResult, Design, Results, WingModel
from .solver import WingSolver


class ShellSolver(WingSolver):
    @cached_property
    def analysis(self) -> Analysis:
        check_memory(len(self.model.quads.points))
        elasticity = plane_stress(self.wing.material.modulus, self.wing.material.poisson)
        return Analysis(Assembly(self.model.quads, elasticity, self.model.fixed, self.model.ties))

    def analyse(self, model: WingModel, design: Design, folder: Path | None = None) -> Results:
        found = self.analysis.solve(design.thickness, design.density, design.forces, FREQUENCIES)
        cases = zip(
            found.displacements, found.stresses, found.load_factors, found.buckles, strict=True
        )
        return Results(design.mass, found.frequencies, found.modes, [CaseResult(*c) for c in cases])
