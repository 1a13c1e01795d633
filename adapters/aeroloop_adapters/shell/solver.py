"""The `shell_fe` solver."""

from functools import cached_property
from pathlib import Path

import psutil

from aeroloop.base.errors import InputError
from aeroloop.data.shell_model import ShellModel, SizedModel

from ..fe.solution import FREQUENCIES, Solution
from ..fe.solver import LESS_MEMORY, FiniteElementSolver
from . import ShellSettings
from .analysis import Analysis
from .sensitivity import Sensitivity
from .structure import Discretisation

# At the peak of one analysis. Meshes of 9,000 to 60,000 nodes take 42 to 47 kB a node.
GB_PER_NODE = 5e-5
# Derivatives keep a second factorisation, and two buckles for each variable and case.
GB_PER_NODE_FOR_DERIVATIVES, GB_PER_NODE_OF_BUCKLE = 2e-5, 1.3e-7


class ShellSolver(FiniteElementSolver):
    def __init__(self, settings: ShellSettings) -> None:
        super().__init__(settings)
        self.derivatives = settings.derivatives
        # The 4-node element has changed since the first revision, and the 9-node one has not.
        self.revision += settings.mesh.order == 1 or settings.model is not None

    @cached_property
    def structure(self) -> Discretisation:
        return structure_of(self.model, self.derivatives)

    def analyse(self, sized: SizedModel, folder: Path | None = None) -> Solution:
        analysis = Sensitivity if self.derivatives else Analysis
        return analysis(self.structure, sized).solve(FREQUENCIES)


def structure_of(model: ShellModel, derivatives: bool = False) -> Discretisation:
    buckles = 2 * len(model.baseline) * len(model.cases)
    more = GB_PER_NODE_FOR_DERIVATIVES + buckles * GB_PER_NODE_OF_BUCKLE
    _check_memory(len(model.quads.points), GB_PER_NODE + derivatives * more)
    return Discretisation(model)


def _check_memory(nodes: int, gigabytes_each: float) -> None:
    """Short of memory, the system or the factorisation would end the run without a word."""
    process, free = psutil.Process(), psutil.virtual_memory().available
    if hasattr(process, "rlimit") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free = min(free, limit - process.memory_info().vms)
    if nodes * gigabytes_each > free / 1e9:
        raise InputError(
            f"Not enough memory: a mesh of {nodes:,} nodes needs about "
            f"{nodes * gigabytes_each:.2g} GB, and {free / 1e9:.2g} GB are free. {LESS_MEMORY}"
        )
