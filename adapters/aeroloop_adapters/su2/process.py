"""Finds SU2's Python, and talks to the child process that runs in it."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aeroloop import SolveError, SolverUnavailableError
from aeroloop.execution.programs import started

INSTALL = (
    "Install it, as with `micromamba create -p DIR -c conda-forge su2`, and set "
    "AEROLOOP_SU2 or `environment` to DIR."
)


@dataclass(frozen=True)
class Child:
    process: "subprocess.Popen[bytes]"
    log: Path

    def ask(self, question: object, timeout: float | None = None) -> dict[str, Any]:
        """Send one line of JSON and return the answer."""
        assert self.process.stdin
        assert self.process.stdout
        with suppress(BrokenPipeError):
            os.write(self.process.stdin.fileno(), json.dumps(question).encode() + b"\n")
        alarm = threading.Timer(timeout or threading.TIMEOUT_MAX, self.process.kill)
        alarm.start()
        try:
            line, late = self.process.stdout.readline(), alarm.finished.is_set()
        finally:
            alarm.cancel()
        if line.endswith(b"\n"):
            return dict(json.loads(line))
        if late:
            raise SolveError(
                f"SU2 was stopped at its time limit of {timeout:g} s. Raise `timeout`."
            )
        raise self._failure()

    def _failure(self) -> SolveError:
        text = self.log.read_bytes()[-20_000:].decode(errors="replace")
        if lacking := re.search(r"(?:Import|ModuleNotFound)Error: (.*)", text):
            return SolverUnavailableError(f"SU2's Python does not work ({lacking[1]}). {INSTALL}")
        stated = re.search(r"Error in .*\n-+\n((?s:.*?))\n-+ Error Exit", text)
        cause = " ".join((stated[1] if stated else text.strip().rpartition("\n")[2]).split())
        return SolveError(f"SU2 stopped: {cause[:400]} See {self.log}.")


@contextmanager
def child(folder: Path, log: str, environment: Path | None) -> Iterator[Child]:
    programs = _programs(environment)
    command = [_python(programs), str(Path(__file__).with_name("child.py"))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        (folder / log).open("wb") as file,
        started(command, folder, {"PYTHONPATH": str(programs)}, stderr=file, **pipes) as process,
    ):
        yield Child(process, folder / log)


def _python(programs: Path) -> str:
    """The Python of SU2's environment (on Windows, a folder up), else the PATH's, else ours."""
    folders = (programs, programs.parent, None)
    found = (shutil.which(name, path=path) for path in folders for name in ("python3", "python"))
    return next(filter(None, found), sys.executable)


def _programs(environment: Path | None) -> Path:
    """The folder that holds pysu2."""
    named = environment or os.environ.get("AEROLOOP_SU2")
    if not named and (program := shutil.which("SU2_CFD")):
        named = Path(program).resolve().parent
    for folder in (Path(named), Path(named, "bin")) if named else ():
        if (folder / "pysu2.py").is_file():
            return folder.absolute()
    where = f"in {named}" if named else "on the PATH"
    raise SolverUnavailableError(f"There is no SU2 with its Python wrapper {where}. {INSTALL}")
