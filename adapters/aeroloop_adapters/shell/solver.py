"""The `shell_fe` solver."""

from functools import cached_property
from pathlib import Path

import numpy as np
import psutil

from aeroloop.base.errors import InputError
from aeroloop.data.shell_model import ShellModel, SizedModel

from ..fe.solution import FREQUENCIES, Solution
from ..fe.solver import LESS_MEMORY, FiniteElementSolver
from .analysis import Analysis
from .assembly import Assembly
from .element import plane_stress

# At the peak of one analysis. Meshes of 9,000 to 60,000 nodes take 42 to 47 kB a node.
GB_PER_NODE = 5e-5


class ShellSolver(FiniteElementSolver):
    @cached_property
    def analysis(self) -> Analysis:
        return analysis_of(self.model)

    def analyse(self, sized: SizedModel, folder: Path | None = None) -> Solution:
        found = self.analysis.solve(sized.thickness, sized.density, sized.forces, FREQUENCIES)
        found.mass = sized.mass
        return found


def analysis_of(model: ShellModel) -> Analysis:
    _check_memory(len(model.quads.points))
    elasticity = np.array([plane_stress(*part.material[:2]) for part in model.parts])[model.part]
    return Analysis(Assembly(model.quads, elasticity, model.fixed, model.ties, model.point_masses))


def _check_memory(nodes: int) -> None:
    """Short of memory, the system or the factorisation would end the run without a word."""
    process, free = psutil.Process(), psutil.virtual_memory().available
    if hasattr(process, "rlimit") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free = min(free, limit - process.memory_info().vms)
    if nodes * GB_PER_NODE > free / 1e9:
        raise InputError(
            f"Not enough memory: a mesh of {nodes:,} nodes needs about "
            f"{nodes * GB_PER_NODE:.2g} GB, and {free / 1e9:.2g} GB are free. {LESS_MEMORY}"
        )
