"""Has MAPDL run a deck: launches it, connects to it, or leaves the deck for a batch run."""

import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from aeroloop.base.errors import InputError, SolveError, SolverUnavailableError
from aeroloop.base.hashing import digest
from aeroloop.execution.programs import run_program
from aeroloop.io.writing import atomic

from . import MapdlSettings, client
from .listing import check_licence, check_messages

# Servers die now and then for reasons that have nothing to do with the design.
ATTEMPTS = 2
# On Windows, PyMAPDL sends what MAPDL prints to this file.
WINDOWS_LISTING = ".__tmp__.out"
# Carries any byte of a user's script through unchanged.
ENCODING = "latin-1"


class JobOutput(NamedTuple):
    job: str
    results: str
    listing: str


@dataclass(frozen=True)
class Runner:
    settings: MapdlSettings

    @contextmanager
    def run(
        self, name: str, case: object, text: Callable[[str], str], folder: Path
    ) -> Iterator[JobOutput]:
        """Run the deck that `text` gives for a job name. `case` is all that determines it.

        A `SolveError` from reading the results gets the listing's path.
        """
        if batch := self.settings.batch:
            job = name[:4] + digest(case)[:12]
            # A user's script may write files of any name, so it gets a folder of its own.
            folder = batch / job if self.settings.script else batch
            self._await_batch(text, folder, job)
        else:
            job = name[:4] + uuid.uuid4().hex[:12]
            (folder / f"{job}.inp").write_text(text(job), encoding=ENCODING)
            self._run(folder, job)
        listing, results = _read(folder / f"{job}.out"), _read(folder / f"{job}.txt")
        try:
            if job not in results:
                check_licence(listing)
            check_messages(listing)
            yield JobOutput(job, results, listing)
        except SolveError as error:
            raise type(error)(f"{error} See {folder / job}.out.") from None

    def _await_batch(self, text: Callable[[str], str], folder: Path, job: str) -> None:
        """The job's name stands for the model and the design, so no other results can be read."""
        deck, lock = folder / f"{job}.inp", folder / f"{job}.lock"
        command = f"`mapdl -b -j {job} -i {job}.inp -o {job}.out`"
        if lock.exists():
            raise SolverUnavailableError(
                f"MAPDL is still running the deck, or was killed: {lock} exists. Wait for it, or "
                f"else delete that file and run {command} there. Then repeat this command."
            )
        if (folder / f"{job}.out").exists():
            return
        if folder.exists() and not folder.is_dir():
            raise InputError(f"solver.batch: {folder} is a file. Name a folder.")
        for path, mark in ((deck, f"END {job}"), (folder / f"{job}.txt", "RESULTS")):
            if path.exists() and mark not in _read(path):
                raise InputError(
                    f"{path} was not written by aeroloop or its deck, and is left as it is. "
                    "Move it, or set `batch` to another folder."
                )
        if not deck.exists():
            with atomic(deck, "MAPDL deck") as scratch:
                scratch.write_text(text(job), encoding=ENCODING)
            self._copy_files(folder)
        raise SolverUnavailableError(
            f"MAPDL has not yet run the deck in {folder}. There, run {command}, and then repeat "
            "this command."
        )

    def _copy_files(self, folder: Path) -> None:
        for path in self.settings.files:
            shutil.copyfile(path, folder / path.name)

    def _run(self, folder: Path, job: str) -> None:
        if not all(find_spec(name) for name in ("ansys", "ansys.mapdl", "ansys.mapdl.core")):
            raise SolverUnavailableError(
                "PyMAPDL is not installed. Run `pip install 'aeroloop[ansys]'`, or set `batch` to "
                "a folder for the deck."
            )
        (folder / client.REQUEST).write_text(self.settings.model_dump_json(), encoding="utf-8")
        reasons = []
        for _ in range(ATTEMPTS):
            # A MAPDL that crashed leaves a lock file, which would stop the next in that folder.
            attempt = Path(tempfile.mkdtemp(prefix="mapdl-", dir=folder))
            if not (status := self._run_client(attempt, job)):
                return
            _check_start_up(attempt)
            reasons.append(_read(attempt / client.REASON) or f"the client's status was {status}")
            if status != client.LOST:
                break
        reason = "; then ".join(dict.fromkeys(reasons))
        raise SolverUnavailableError(
            f"MAPDL cannot be used (transport {self.settings.transport_mode}): {reason}. "
            f"See {attempt} and {attempt.name}.log."
        )

    def _run_client(self, attempt: Path, job: str) -> int:
        command = [sys.executable, "-m", client.__name__, job, attempt.name]
        try:
            return run_program(command, attempt.with_suffix(".log"), self.settings.timeout)
        except SolveError:
            _check_start_up(attempt)
            raise SolveError(
                f"MAPDL did not finish within its time limit of {self.settings.timeout:g} s. "
                f"See {attempt.parent}, or raise `timeout`."
            ) from None


def _check_start_up(attempt: Path) -> None:
    for name in (client.START_UP_LOG, WINDOWS_LISTING):
        check_licence(_read(attempt / name))


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
