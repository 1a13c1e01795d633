"""A shell model as a source of modes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from aeroloop.base.errors import InputError
from aeroloop.data.modes import Modes

from . import ShellModesSettings


class ShellModes:
    """Vibration modes in metres, each with a generalised mass of 1 kg."""

    def __init__(self, settings: ShellModesSettings) -> None:
        self.settings = settings

    def recognises(self, path: Path) -> bool:
        return False

    def modes(self, path: Path | None) -> Modes:
        if path is not None:
            raise InputError(f"shell_fe computes its own modes and cannot read {path}. Omit it.")
        # Every source is asked about every file, so the solver is imported only here.
        from aeroloop.data.shell_model import KG_PER_TONNE, MM_PER_M

        from .analysis import Analysis
        from .solver import structure_of

        source, count = self.settings.source(loaded=False), self.settings.count
        model = replace(source.model(source.refinement(1)), cases={})
        sized = model.sized(self.settings.thickness)
        found = Analysis(structure_of(model), sized).solve(count)
        points = model.quads.points / MM_PER_M
        largest = [mode.flat[np.abs(mode).argmax()] for mode in found.modes]
        return Modes(
            node_ids=np.arange(1, len(points) + 1),
            points=points,
            translations=found.modes * np.sign(largest)[:, None, None] / np.sqrt(KG_PER_TONNE),
            frequencies=found.frequencies,
            masses=np.ones(count),
        )
