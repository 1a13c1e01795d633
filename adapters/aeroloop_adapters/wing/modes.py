"""The wing as a source of modes."""

from pathlib import Path

import numpy as np

from aeroloop import InputError, Modes

from .settings import WingModes


class ShellModes:
    """The wing's vibration modes in metres, each with a generalised mass of 1 kg."""

    def __init__(self, settings: WingModes) -> None:
        self.settings = settings

    def recognises(self, path: Path) -> bool:
        return False

    def modes(self, path: Path | None) -> Modes:
        if path is not None:
            raise InputError(f"shell_fe computes its own modes and cannot read {path}. Omit it.")
        # Every source is asked about every file, so the solver is imported only here.
        from .model.wing import KG_PER_TONNE, MM_PER_M
        from .shell_fe import ShellSolver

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
