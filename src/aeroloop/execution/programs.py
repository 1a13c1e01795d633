"""Runs an outside program under a time limit and leaves none of its processes behind."""

import os
import re
import shutil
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

from ..base.errors import SolveError, SolverUnavailableError

# Children inherit this variable, so it finds them even after they have left their parent.
TAG = "AEROLOOP_PROGRAM"
TRY_AGAIN = 75  # EX_TEMPFAIL of sysexits.h
TAIL_BYTES = 2000
WINDOWS = sys.platform == "win32"
CREATE_NEW_PROCESS_GROUP = 0x200  # `subprocess` has this name only on Windows
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# Most commercial programs speak of their licence in every run, so only a refusal counts.
LICENCE_REFUSED = re.compile(
    r"""(?ix)
    (?<!no\ ) (licen[cs]\w* | flexnet | flexlm)
        ([ :]+ (manager|server|machine|system|check\ ?-?out|request|file|is|was|has|been|are))*
        [ :]+ (error|fail|unavailable|expired|denied|refused|lost|down\b|timed\ out|in\ use
               |not\ (available|found|responding)|does\ not\ support)
    | \b(no|lost|out\ of|not\ enough|insufficient|invalid) (\ \w+){0,2} \ licen[cs]es?\b
        (?!(\ \w+)?\ (required|needed|errors|problems))
    | \b(cannot|can't|could\ not|couldn't|unable\ to|failed\ to|error\ \w+ing)\b
        (\ [\w-]+){0,6} \ licen[cs]e
    | licen[cs]ed\ number\ of\ (\w+\ )?users
    """
)
LICENCE_GRANTED = re.compile(
    r"(?i)licen[cs]e( check ?-?out)?( was)? (successful|succeeded|granted|checked out)"
)

# Its input closes when this process ends, even by ``kill -9``. It then ends what was left running.
REAPER = """
import sys
sys.stdin.read()
from aeroloop.execution.programs import end_tagged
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
    """Return the error for a program that gave no answer, with the telling line of its log.

    It blames the machine if the status is 75 or the log ends with a match of `unavailable`, by
    default a licence error. Otherwise it blames the question.
    """
    lines = tail(log).splitlines()
    if unavailable is None:
        quoted = _licence_refusal(lines)
    else:
        quoted = lines[-1:] if unavailable and re.search(unavailable, "\n".join(lines)) else []
    words = "".join(f": {line.strip()[:200]}" for line in quoted or lines[-1:])
    passing = status == TRY_AGAIN or quoted
    return (SolverUnavailableError if passing else SolveError)(f"{what}{words} (see {log}).")


def tail(log: Path, size: int = TAIL_BYTES) -> str:
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - size, 0))
        return file.read().decode(errors="replace").strip()


def _licence_refusal(lines: Sequence[str]) -> list[str]:
    """Return the last line that refuses a licence, unless one was granted after it."""
    for line in reversed(lines):
        if LICENCE_REFUSED.search(line):
            return [line]
        if LICENCE_GRANTED.search(line):
            break
    return []


def find_program(name: str, folder: Path, search_path: str | None = None) -> str | None:
    """Return the full path of the program that a shell in `folder` would run, if there is one.

    Left to itself, Windows looks for ``./solve`` in our own folder, and finds no ``abaqus.bat``.
    """
    if Path(name).name == name:
        found = shutil.which(name, path=search_path)
    else:
        endings = [*os.environ.get("PATHEXT", "").split(";"), ""] if WINDOWS else [""]
        found = next(filter(None, (shutil.which(f"{folder / name}{end}") for end in endings)), None)
    return found and str(Path(found).absolute())


@contextmanager
def started(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str] | None = None,
    **streams: Any,
) -> Iterator["subprocess.Popen[bytes]"]:
    """Yield a running program. It and all that it starts end with the block."""
    with process_group() as tag:
        variables = {**os.environ, **(environment or {}), **tag}
        program = find_program(command[0], folder.absolute(), variables.get("PATH"))
        try:
            process = subprocess.Popen(
                [program or command[0], *command[1:]],
                cwd=folder,
                env=variables,
                **{"stdin": subprocess.DEVNULL, **_deaf_to_ctrl_c(), **streams},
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


def _deaf_to_ctrl_c() -> dict[str, Any]:
    """Return the options of `Popen` that keep Ctrl-C away: it would look like a failed solve."""
    return {"creationflags": CREATE_NEW_PROCESS_GROUP} if WINDOWS else {"start_new_session": True}


@contextmanager
def process_group() -> Iterator[dict[str, str]]:
    """Yield an environment variable. Processes that have it end with the block, or with us."""
    name, since = uuid.uuid4().hex, psutil.Process().create_time()
    try:
        yield {TAG: f"{os.environ.get(TAG, '')}/{_reaper(os.getpid())[0]}/{name}"}
    finally:
        end_tagged(name, since)


def end_tagged(name: str, since: float) -> None:
    """Kill the processes started after `since` whose tag holds `name`."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.create_time() >= since and name in process.environ().get(TAG, ""):
                process.kill()


@cache
def _reaper(_owner: int) -> tuple[str, "subprocess.Popen[bytes]"]:
    """Start this process's reaper, and return the name that it looks for."""
    name = uuid.uuid4().hex
    return name, subprocess.Popen(
        [sys.executable, "-P", "-c", REAPER, name, str(psutil.Process().create_time())],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={key: value for key, value in os.environ.items() if key != TAG},
        **_deaf_to_ctrl_c(),
    )
