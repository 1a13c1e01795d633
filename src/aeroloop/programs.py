"""Runs an outside program under a time limit and leaves none of its processes behind."""

import os
import subprocess
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from .errors import SolveError, SolverUnavailableError

# Children inherit this variable, so it finds them even after they have left their parent.
TAG = "AEROLOOP_PROGRAM"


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


@contextmanager
def started(
    command: Sequence[str],
    folder: Path,
    environment: Mapping[str, str] | None = None,
    **streams: Any,
) -> Iterator["subprocess.Popen[bytes]"]:
    """Yield a running program. It and all that it starts end with the block."""
    tag = uuid.uuid4().hex
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, **(environment or {}), TAG: tag},
            **{"stdin": subprocess.DEVNULL, **streams},
        )
    except OSError as error:
        raise SolverUnavailableError(
            f"{command[0]} cannot be started ({error.strerror}). Install it, or give its full path."
        ) from None
    with process:
        try:
            yield process
        finally:
            process.kill()
            _kill_tagged(tag)


def _kill_tagged(tag: str) -> None:
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(TAG) == tag:
                process.kill()
