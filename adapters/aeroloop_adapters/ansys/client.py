"""Runs one deck through PyMAPDL, as a program: ``python -m ...client JOB FOLDER``.

It runs beside the deck, and FOLDER takes the files of this attempt. PyMAPDL's calls have no
deadline, hold back Ctrl-C and change global state. In a process of its own it can be stopped,
along with any MAPDL that it launched.
"""

import os
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import psutil

from . import MapdlSettings
from .transport import check_port, check_release, check_switches

REQUEST = "request.json"
REASON = "reason.txt"
START_UP_LOG = "start-up.log"
# Exit statuses, besides 0.
UNAVAILABLE, LOST = 3, 4
POLL_SECONDS = 0.25
# Shared memory needs no MPI, which the Student edition and some VPNs cannot start.
SWITCHES = "-smp"


def main(job: str, attempt: Path) -> NoReturn:
    settings = MapdlSettings.model_validate_json(Path(REQUEST).read_bytes())
    # These would turn a launch into a connection that clears the server, or weaken the transport.
    unsafe = ("PYMAPDL_", "ANSYS_MAPDL_GRPC_ALLOWREMOTE")
    taken = {name: os.environ.pop(name) for name in [*os.environ] if name.startswith(unsafe)}
    with _ending_on_error(UNAVAILABLE, attempt):
        mapdl = _connect(settings) if settings.connects else _launch(settings, attempt, taken)
        if held := [path.name for path in settings.files if path.name in mapdl.list_files()]:
            raise FileExistsError(f"its folder already holds {held[0]}. Move that away")
    # gRPC can wait for ever for a server that has died.
    check = partial(_check_server, mapdl, settings)
    with _ending_on_error(LOST, attempt), _watching(check, LOST, attempt):
        _run(mapdl, job, settings.files)
    if not settings.connects:
        with suppress(Exception):
            mapdl.exit()
    # PyMAPDL's threads can keep the interpreter alive after the work is done.
    os._exit(0)


def _launch(settings: MapdlSettings, attempt: Path, environment: dict[str, str]) -> Any:
    from ansys.mapdl.core import launch_mapdl
    from ansys.tools.common.path import get_mapdl_path

    # Left to find no installation itself, PyMAPDL would prompt for a path.
    named = settings.mapdl_executable or environment.get("PYMAPDL_MAPDL_EXEC")
    executable = named or get_mapdl_path(allow_input=False)
    if not executable:
        raise FileNotFoundError(
            "no installation was found. Set `mapdl_executable`, or `port` for a running MAPDL, "
            "or `batch` to write the deck"
        )
    switches = environment.get("PYMAPDL_ADDITIONAL_SWITCHES", SWITCHES)
    check_switches(switches)
    check_release(str(executable), settings.transport_mode)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def check() -> None:
        check_port(port, settings.transport_mode)
        if (attempt / START_UP_LOG).exists():
            _check_alive()

    with _watching(check, UNAVAILABLE, attempt):
        mapdl = launch_mapdl(
            exec_file=str(executable),
            run_location=str(attempt),
            jobname="aeroloop",
            start_instance=True,
            port=port,
            nproc=settings.cores,
            license_type=settings.licence,
            additional_switches=switches,
            timeout=settings.start_timeout,
            mapdl_output=str(attempt / START_UP_LOG),
            **_transport(settings),
        )
    check()
    return mapdl


def _connect(settings: MapdlSettings) -> Any:
    from ansys.mapdl.core import Mapdl as Client

    port = settings.port or 50052
    if settings.transport_mode == "wnua":
        check_port(port, "wnua")
    mapdl = Client(
        ip=settings.host or "127.0.0.1",
        port=port,
        timeout=settings.start_timeout,
        disable_run_at_connect=True,
        **_transport(settings),
    )
    held = [("NODE", "MAXD"), ("KP", "MAXD"), ("ETYP", "MAX")]
    if any(mapdl.get_value(entity, 0, "NUM", item) for entity, item in held):
        raise RuntimeError(
            "that MAPDL holds a model, which is left as it is. Save and clear it, or use another"
        )
    return mapdl


def _transport(settings: MapdlSettings) -> dict[str, str | None]:
    certificates, sockets = settings.certs_dir, settings.uds_dir
    return {
        "transport_mode": settings.transport_mode,
        "certs_dir": str(certificates) if certificates else None,
        "uds_dir": str(sockets) if sockets else None,
    }


def _run(mapdl: Any, job: str, files: list[Path]) -> None:
    former = mapdl.jobname
    for path in files:
        mapdl.upload(str(path), progress_bar=False)
    listing = mapdl.input(str(Path(f"{job}.inp").absolute()))
    Path(f"{job}.out").write_text(listing, encoding="utf-8", newline="")
    with suppress(FileNotFoundError):
        mapdl.download(f"{job}.txt", target_dir=str(Path.cwd()))
    # A deck that stopped at an error has left our model behind.
    mapdl.finish()
    mapdl.clear()
    mapdl.jobname = former
    for name in mapdl.list_files():
        if name.startswith(job) or name in [path.name for path in files]:
            mapdl.slashdelete(name)


def _check_server(mapdl: Any, settings: MapdlSettings) -> None:
    if not settings.connects:
        _check_alive()
    elif not _within(settings.start_timeout, lambda: mapdl.channel_state == "READY"):
        raise ConnectionError("the connection to MAPDL was lost")


def _check_alive() -> None:
    def alive() -> bool:
        with suppress(psutil.NoSuchProcess):
            children = psutil.Process().children(recursive=True)
            return any(child.status() != psutil.STATUS_ZOMBIE for child in children)
        return False

    if not _within(2, alive):
        raise ChildProcessError("MAPDL ended unexpectedly")


def _within(seconds: float, condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return met


@contextmanager
def _watching(check: Callable[[], None], status: int, attempt: Path) -> Iterator[None]:
    """End this process as soon as `check` raises, wherever the block is stuck."""
    done = threading.Event()

    def watch() -> None:
        try:
            while not done.wait(POLL_SECONDS):
                check()
        except Exception as error:
            if not done.is_set():
                _give_up(status, attempt, error)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextmanager
def _ending_on_error(status: int, attempt: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        _give_up(status, attempt, error)


def _give_up(status: int, attempt: Path, error: BaseException) -> NoReturn:
    cause = " ".join(str(error.__cause__ or error).split())[:600] or type(error).__name__
    (attempt / REASON).write_text(cause.rstrip("."), encoding="utf-8")
    os._exit(status)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]).absolute())
