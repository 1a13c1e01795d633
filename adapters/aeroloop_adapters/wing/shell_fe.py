"""The wing on the built-in shell elements."""

from functools import cached_property
from pathlib import Path

import numpy as np

from aeroloop import InputError, Modes

from .fe.analysis import Analysis
from .fe.assembly import Assembly
from .fe.element import plane_stress
from .model.wing import FREQUENCIES, KG_PER_TONNE, MM_PER_M, CaseResult, Design, Results, WingModel
from .settings import WingModes
from .solver import WingSolver


class ShellSolver(WingSolver):
    @cached_property
    def analysis(self) -> Analysis:
        elasticity = plane_stress(self.wing.material.modulus, self.wing.material.poisson)
        return Analysis(Assembly(self.model.quads, elasticity, ties=self.model.ties))

    def analyse(self, model: WingModel, design: Design, folder: Path | None = None) -> Results:
        found = self.analysis.solve(design.thickness, design.density, design.forces, FREQUENCIES)
        cases = zip(
            found.displacements, found.stresses, found.load_factors, found.buckles, strict=True
        )
        return Results(design.mass, found.frequencies, found.modes, [CaseResult(*c) for c in cases])


class ShellModes:
    """The wing's vibration modes in metres, each with a generalised mass of 1 kg."""

    def __init__(self, settings: WingModes) -> None:
        self.settings = settings

    def recognises(self, path: Path) -> bool:
        return False

    def modes(self, path: Path | None) -> Modes:
        if path is not None:
            raise InputError(f"shell_fe computes its own modes and cannot read {path}. Omit it.")
        solver, count = ShellSolver(self.settings), self.settings.count
        design = solver.model.design(self.settings.thickness)
        found = solver.analysis.solve(design.thickness, design.density, design.forces[:0], count)
        points = solver.model.quads.points / MM_PER_M
        largest = [mode.flat[np.abs(mode).argmax()] for mode in found.modes]
        return Modes(
            node_ids=np.arange(1, len(points) + 1),
            points=points,
            translations=found.modes * np.sign(largest)[:, None, None] / np.sqrt(KG_PER_TONNE),
            frequencies=found.frequencies,
            masses=np.ones(count),
        )
