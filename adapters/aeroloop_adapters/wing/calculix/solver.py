"""The `calculix` solver: runs ccx, and guards against the answers that it gets wrong in silence."""

import re
import shutil
from pathlib import Path

import numpy as np

from aeroloop import Answer, InputError, SolveError, SolverUnavailableError, Values, run_program

from ..model.export import ExportedMesh
from ..model.refinement import Refinement
from ..model.wing import Design, Results, WingModel
from ..settings import Calculix
from ..shell_fe import ShellSolver
from ..solver import WingSolver
from .deck import deck
from .results import read_results

JOB = "wing"
# ccx finds the buckling factors nearest 1: it skips those far below, and blurs those far above.
# So each load is scaled until the lowest factor found is so high that no other can hide below 1.
LEAST_FACTOR, AIMED_FACTOR, MOST_FACTOR = 15, 1000, 30_000
MOST_RUNS = 4
# With more threads, SPOOLES gives eigenvalues that change from run to run.
THREAD_VARIABLES = ["OMP_NUM_THREADS", "NUMBER_OF_CPUS", "CCX_NPROC_EQUATION_SOLVER"]


class CalculixSolver(WingSolver):
    def __init__(self, settings: Calculix) -> None:
        if settings.mesh.order != 2:
            raise InputError("calculix: its linear shells are far too stiff. Use mesh.order = 2.")
        super().__init__(settings)
        self.settings = settings

    def solve(self, question: Values, folder: Path) -> Answer:
        self._program()
        return super().solve(question, folder)

    def model_for(self, question: Values) -> WingModel:
        factor = self.settings.refinement
        if not self.settings.focus:
            return WingModel(self.wing, Refinement.uniform(factor))
        guide = ShellSolver(self.wing)
        design = guide.model.design(question)
        found = guide.analyse(guide.model, design)
        return WingModel(self.wing, guide.model.hot_spots(design, found, factor))

    def analyse(self, model: WingModel, design: Design, folder: Path) -> Results:
        mesh = ExportedMesh(model)
        scales = np.full(len(design.forces), 1 / AIMED_FACTOR)
        for _ in range(MOST_RUNS):
            text = deck(mesh, self.wing.material, design, scales)
            (folder / f"{JOB}.inp").write_text(text, encoding="ascii")
            results = read_results(self._run(folder), mesh, scales)
            factors = np.array([case.load_factor for case in results.cases]) / scales
            if ((factors > LEAST_FACTOR) & (factors < MOST_FACTOR)).all():
                return results
            scales *= factors / AIMED_FACTOR
        raise SolveError("CalculiX's buckling factors do not settle: the model is nearly singular.")

    def _program(self) -> str:
        if found := shutil.which(self.settings.ccx):
            return str(Path(found).absolute())
        raise SolverUnavailableError(
            f"{self.settings.ccx} was not found. Install CalculiX (Debian: calculix-ccx; "
            "conda-forge: calculix), or set `ccx` to its path."
        )

    def _run(self, folder: Path) -> str:
        log, listing = folder / f"{JOB}.log", folder / f"{JOB}.dat"
        listing.unlink(missing_ok=True)
        one_thread = dict.fromkeys(THREAD_VARIABLES, "1")
        status = run_program([self._program(), "-i", JOB], log, self.settings.timeout, one_thread)
        text = log.read_text(encoding="latin-1")
        # ccx can end with status 0 after an error.
        if error := re.search(r"\*ERROR.*(\n {3,}\S.*)*", text):
            raise SolveError(f"CalculiX: {' '.join(error[0].split())}. See {log}.")
        if status or "Job finished" not in text or not listing.exists():
            raise SolveError(f"CalculiX stopped early, with status {status}. See {log}.")
        return listing.read_text(encoding="latin-1")
