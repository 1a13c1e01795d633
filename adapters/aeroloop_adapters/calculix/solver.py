"""The `calculix` solver: runs ccx, and guards against the answers that it gets wrong in silence."""

import re
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop.base.errors import InputError, SolveError, SolverUnavailableError
from aeroloop.data.answer import Values
from aeroloop.data.quads import unit
from aeroloop.data.shell_model import ShellModel, SizedModel
from aeroloop.execution.programs import run_program

from ..fe.solution import Solution, element_stresses, out_of_plane
from ..fe.solver import FiniteElementSolver
from ..shell.analysis import Analysis
from ..shell.solver import structure_of
from . import CalculixSettings
from .deck import CalculixDeck
from .results import read_results

# ccx finds the buckling factors nearest 1: it skips those far below, and blurs those far above.
# So each load is scaled until the lowest factor found is so high that no other can hide below 1.
LEAST_FACTOR, AIMED_FACTOR, MOST_FACTOR = 15, 1000, 30_000
MOST_RUNS = 4
# S8R locks in a wall that is thinner than this share of a panel's length, by our trials.
STOUT = 0.005
# With more threads, SPOOLES gives eigenvalues that change from run to run.
THREAD_VARIABLES = ["OMP_NUM_THREADS", "NUMBER_OF_CPUS", "CCX_NPROC_EQUATION_SOLVER"]


class CalculixSolver(FiniteElementSolver):
    def __init__(self, settings: CalculixSettings) -> None:
        # A deck can only be split evenly.
        self.focus = settings.focus and not settings.model
        super().__init__(settings, 1 if self.focus else settings.refinement)
        self.settings = settings

    def refinement_for(self, question: Values) -> dict[str, Any]:
        if self.model.quads.order != 2:
            raise InputError("calculix: its linear shells are far too stiff. Use mesh.order = 2.")
        self._program()
        if not self.focus:
            return self.refinement
        return self.source.refinement(self.settings.refinement, hot_spots(self.model, question))

    def analyse(self, sized: SizedModel, folder: Path) -> Solution:
        deck, job = CalculixDeck(sized), folder / sized.model.name
        scales = np.full(len(sized.forces), 1 / AIMED_FACTOR)
        for _ in range(MOST_RUNS):
            job.with_suffix(".inp").write_text(deck.text(scales), encoding="ascii")
            found = read_results(self._run(job), deck, scales)
            factors = np.nan_to_num(found.load_factors / scales, posinf=AIMED_FACTOR)
            if ((factors > LEAST_FACTOR) & (factors < MOST_FACTOR)).all():
                return found
            scales *= factors / AIMED_FACTOR
        raise SolveError("CalculiX's buckling factors do not settle: the model is nearly singular.")

    def _program(self) -> str:
        if found := shutil.which(self.settings.ccx):
            return str(Path(found).absolute())
        raise SolverUnavailableError(
            f"{self.settings.ccx} was not found. Install CalculiX (Debian: calculix-ccx; "
            "conda-forge: calculix), or set `ccx` to its path."
        )

    def _run(self, job: Path) -> str:
        log, listing = job.with_suffix(".log"), job.with_suffix(".dat")
        listing.unlink(missing_ok=True)
        one_thread = dict.fromkeys(THREAD_VARIABLES, "1")
        command = [self._program(), "-i", job.name]
        status = run_program(command, log, self.settings.timeout, one_thread)
        text = log.read_text(encoding="latin-1")
        # ccx can end with status 0 after an error.
        if error := re.search(r"\*ERROR.*(\n {3,}\S.*)*", text):
            raise SolveError(f"CalculiX: {' '.join(error[0].split())}. See {log}.")
        if status or "Job finished" not in text or not listing.exists():
            raise SolveError(f"CalculiX stopped early, with status {status}. See {log}.")
        return listing.read_text(encoding="latin-1")


def hot_spots(model: ShellModel, question: Values) -> dict[int, float]:
    """The elements with the buckle or the peak stress, and how much finer locking makes each."""
    sized, quads = model.sized(question), model.quads
    found = Analysis(structure_of(model), sized).solve(modes=0)
    bending = out_of_plane(model, found.buckling[np.argmin(found.load_factors)].shapes[0])
    buckled = bending > 0.3 * bending.max()
    used = element_stresses(model, found).max(axis=0) / model.materials[:, 3]
    curved = np.ptp(unit(quads.normals(quads.knots, quads.knots)), axis=1).max(axis=1) > 1e-8
    locking = (STOUT * model.panel_length / sized.thickness) ** np.where(curved, 0.75, 0.47)
    finer = np.where(buckled, np.clip(locking, 1, 2.5), 1)
    return {int(e): finer[e] for e in np.flatnonzero(buckled | (used > 0.9 * used.max()))}
