"""Runs an outside program under a time limit and leaves none of its processes behind."""

import os
import re
import signal
import subprocess
import sys
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from .errors import SolveError, SolverUnavailableError

# Children inherit this variable, so it finds them even after they have left their parent.
TAG = "AEROLOOP_PROGRAM"
TRY_AGAIN = 75  # EX_TEMPFAIL of sysexits.h
TAIL_BYTES = 2000
LICENCE_ERROR = (
    r"(?i)flexnet|flexlm"
    r"|licen[cs]\w* (manager |server )?(error|fail|unavailable|expired|denied)"
    r"|licen[cs]e (server|checkout|is not available|not available|not found|lost)"
    r"|\b(no|lost|obtain an?|get an?|check ?out an?|out of)( \w+)? licen[cs]e"
)

# Its input closes when this process ends, even by ``kill -9``. It then ends what was left running.
WARDEN = """
import sys
sys.stdin.read()
from aeroloop.programs import end_tagged
end_tagged(sys.argv[1], float(sys.argv[2]))
"""


def run_program(
    command: Sequence[str],
    log: Path,
    timeout: float | None = None,
    environment: Mapping[str, str] | None = None,
) -> int:
    """Run `command` without a shell in the folder of `log`, and return its exit status.

    Raises:
        SolverUnavailableError: The program cannot be started.
        SolveError: It ran for more than `timeout` seconds.
    """
    with (
        log.open("wb") as output,
        started(command, log.parent, environment, stdout=output, stderr=output) as process,
    ):
        try:
            return process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise SolveError(
                f"{command[0]} was stopped at its time limit of {timeout:g} s. "
                f"See {log}, or raise `timeout`."
            ) from None


def failure(what: str, status: int, log: Path, unavailable: str | None = None) -> Exception:
    """Return the error for a program that gave no answer, with the last line of its log.

    It blames the machine if the status is 75 or the log ends with a match of `unavailable`, by
    default a licence error. Otherwise it blames the question.
    """
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - TAIL_BYTES, 0))
        tail = file.read().decode(errors="replace").strip()
    last = "".join(f": {line.strip()[:200]}" for line in tail.splitlines()[-1:])
    pattern = LICENCE_ERROR if unavailable is None else unavailable
    passing = status == TRY_AGAIN or (pattern and re.search(pattern, tail))
    return (SolverUnavailableError if passing else SolveError)(f"{what}{last} (see {log}).")


@contextmanager
def started(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str] | None = None,
    **streams: Any,
) -> Iterator["subprocess.Popen[bytes]"]:
    """Yield a running program. It and all that it starts end with the block."""
    with family() as tag:
        try:
            # In a session of its own it never sees Ctrl-C, which would look like a failed solve.
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, **(environment or {}), **tag},
                start_new_session=True,
                **{"stdin": subprocess.DEVNULL, **streams},
            )
        except OSError as error:
            raise SolverUnavailableError(
                f"{command[0]} cannot be started ({error.strerror}). "
                "Install it, or give its full path."
            ) from None
        with process:
            try:
                yield process
            finally:
                process.kill()
                if sys.platform != "win32":
                    with suppress(OSError):
                        os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def family() -> Iterator[dict[str, str]]:
    """Yield an environment variable. Processes that have it end with the block, or with us."""
    name, since = uuid.uuid4().hex, psutil.Process().create_time()
    try:
        yield {TAG: f"{os.environ.get(TAG, '')}/{_warden(os.getpid())[0]}/{name}"}
    finally:
        end_tagged(name, since)


def end_tagged(name: str, since: float) -> None:
    """Kill the processes started after `since` whose tag holds `name`."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.create_time() >= since and name in process.environ().get(TAG, ""):
                process.kill()


@cache
def _warden(_owner: int) -> tuple[str, "subprocess.Popen[bytes]"]:
    """Start this process's warden, and return the name that it looks for."""
    name = uuid.uuid4().hex
    return name, subprocess.Popen(
        [sys.executable, "-P", "-c", WARDEN, name, str(psutil.Process().create_time())],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={key: value for key, value in os.environ.items() if key != TAG},
        start_new_session=True,
    )
