"""A shell model as a source of modes."""

from dataclasses import replace
from pathlib import Path

from aeroloop.base.errors import InputError
from aeroloop.data.modes import Modes

from . import ShellModesSettings


class ShellModes:
    """Vibration modes of unit generalised mass: the wing's in SI, and a deck's in its own units."""

    def __init__(self, settings: ShellModesSettings) -> None:
        self.settings = settings

    def recognises(self, path: Path) -> bool:
        return False

    def modes(self, path: Path | None) -> Modes:
        if path is not None:
            raise InputError(f"shell_fe computes its own modes and cannot read {path}. Omit it.")
        # Every source is asked about every file, so the solver is imported only here.
        from .analysis import Analysis
        from .modal_model import as_modes
        from .solver import structure_of

        source = self.settings.source(loaded=False)
        model = replace(source.model(source.refinement(1)), cases={})
        sized = model.sized(self.settings.thickness)
        return as_modes(sized, Analysis(structure_of(model), sized).solve(self.settings.count))
