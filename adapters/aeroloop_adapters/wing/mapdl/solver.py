"""The `mapdl` solver: launches MAPDL, connects to one, or leaves a deck for a batch run."""

import sys
import uuid
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from aeroloop import SolveError, SolverUnavailableError, atomic, digest, run_program

from ..model.export import ExportedMesh
from ..model.refinement import Refinement
from ..model.wing import Design, Results, WingModel
from ..settings import Mapdl
from ..solver import WingSolver
from . import client
from .deck import Deck
from .listing import check_licence, check_messages
from .results import read_results

# Servers die now and then for reasons that have nothing to do with the design.
ATTEMPTS = 2


class MapdlSolver(WingSolver):
    def __init__(self, settings: Mapdl) -> None:
        super().__init__(settings)
        self.settings = settings

    @cached_property
    def model(self) -> WingModel:
        return WingModel(self.wing, Refinement.uniform(self.settings.refinement))

    @cached_property
    def deck(self) -> Deck:
        return Deck(ExportedMesh(self.model), self.wing.material)

    def analyse(self, model: WingModel, design: Design, folder: Path) -> Results:
        if self.settings.batch:
            job = f"wing{digest([self.fingerprint(), dict(design.variables)])[:12]}"
            folder = self.settings.batch
            self._await_batch(design, folder, job)
        else:
            job = f"wing{uuid.uuid4().hex[:12]}"
            (folder / f"{job}.inp").write_text(self.deck.text(design, job), encoding="ascii")
            self._run(folder, job)
        listing = _read(folder / f"{job}.out")
        try:
            results = _read(folder / f"{job}.txt")
            if job not in results:
                check_licence(listing)
            check_messages(listing)
            return read_results(results, listing, self.deck, design, job)
        except SolveError as error:
            raise type(error)(f"{error} See {folder / job}.out.") from None

    def _await_batch(self, design: Design, folder: Path, job: str) -> None:
        """The job's name stands for the model and the design, so no other results can be read."""
        if (folder / f"{job}.out").exists() and not (folder / f"{job}.lock").exists():
            return
        if not (folder / f"{job}.inp").exists():
            with atomic(folder / f"{job}.inp", "MAPDL deck") as scratch:
                scratch.write_text(self.deck.text(design, job), encoding="ascii")
        raise SolverUnavailableError(
            f"MAPDL has not yet finished the deck in {folder}. There, run `mapdl -b -j {job} "
            f"-i {job}.inp -o {job}.out`, and then repeat this command."
        )

    def _run(self, folder: Path, job: str) -> None:
        if not all(find_spec(name) for name in ("ansys", "ansys.mapdl", "ansys.mapdl.core")):
            raise SolverUnavailableError(
                "PyMAPDL is not installed. Run `pip install 'aeroloop[ansys]'`, or set `batch` to "
                "a folder for the deck."
            )
        (folder / client.REQUEST).write_text(self.settings.model_dump_json(), encoding="utf-8")
        command, log = [sys.executable, "-m", client.__name__, job], folder / "client.log"
        for _ in range(ATTEMPTS):
            try:
                status = run_program(command, log, self.settings.timeout)
            except SolveError:
                check_licence(_read(folder / client.START_UP_LOG))
                raise SolveError(
                    f"MAPDL did not finish within its time limit of {self.settings.timeout:g} s. "
                    f"See {folder}, or raise `timeout`."
                ) from None
            if not status:
                return
            check_licence(_read(folder / client.START_UP_LOG))
            if status != client.LOST:
                break
        reason = _read(folder / client.REASON) or f"the client ended with status {status}"
        raise SolverUnavailableError(
            f"MAPDL cannot be used (transport {self.settings.transport_mode}): {reason}. See {log}."
        )


def _read(path: Path) -> str:
    return path.read_text(encoding="latin-1") if path.exists() else ""
