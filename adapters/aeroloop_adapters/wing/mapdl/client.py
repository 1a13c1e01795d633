"""Runs one deck through PyMAPDL, as a program: ``python -m ...client JOB``, in the job's folder.

PyMAPDL's calls have no deadline, hold back Ctrl-C and change global state. In a process of its
own it can be stopped, along with any MAPDL that it launched.
"""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..settings import Mapdl

REQUEST = "request.json"
REASON = "reason.txt"
START_UP_LOG = "start-up.log"
# Exit statuses, besides 0.
UNAVAILABLE, LOST = 3, 4
JOB_NAME = "aeroloop"


def main(job: str) -> int:
    settings = Mapdl.model_validate_json(Path(REQUEST).read_bytes())
    # These would turn a launch into a connection that clears the server, or change the transport.
    for name in [*os.environ]:
        if name.startswith("PYMAPDL_") and name != "PYMAPDL_MAPDL_EXEC":
            del os.environ[name]
    try:
        mapdl = _connect(settings) if settings.connects else _launch(settings)
    except Exception as error:
        return _give_up(UNAVAILABLE, error)
    try:
        _run(mapdl, job)
    except Exception as error:
        return _give_up(LOST, error)
    finally:
        if not settings.connects:
            with suppress(Exception):
                mapdl.exit()
    return 0


def _launch(settings: Mapdl) -> Any:
    from ansys.mapdl.core import launch_mapdl
    from ansys.tools.common.path import get_mapdl_path

    # Left to find no installation itself, PyMAPDL would prompt for a path.
    named = settings.mapdl_executable or os.environ.get("PYMAPDL_MAPDL_EXEC")
    executable = named or get_mapdl_path(allow_input=False)
    if not executable:
        raise FileNotFoundError(
            "no installation was found. Set `mapdl_executable`, or `port` for a running MAPDL, "
            "or `batch` to write the deck"
        )
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    return launch_mapdl(
        exec_file=str(executable),
        run_location=str(Path("mapdl").absolute()),
        jobname=JOB_NAME,
        start_instance=True,
        port=port,
        nproc=settings.cores,
        license_type=settings.licence,
        timeout=settings.start_timeout,
        mapdl_output=str(Path(START_UP_LOG).absolute()),
        **_transport(settings),
    )


def _connect(settings: Mapdl) -> Any:
    from ansys.mapdl.core import Mapdl as Client

    mapdl = Client(
        ip=settings.host or "127.0.0.1",
        port=settings.port,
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


def _transport(settings: Mapdl) -> dict[str, str | None]:
    certificates, sockets = settings.certs_dir, settings.uds_dir
    return {
        "transport_mode": settings.transport_mode,
        "certs_dir": str(certificates) if certificates else None,
        "uds_dir": str(sockets) if sockets else None,
    }


def _run(mapdl: Any, job: str) -> None:
    # Under our own job name, no result file of the server's owner is overwritten.
    former = mapdl.jobname
    mapdl.finish()
    mapdl.jobname = JOB_NAME
    listing = mapdl.input(str(Path(f"{job}.inp").absolute()))
    Path(f"{job}.out").write_text(listing, encoding="utf-8")
    with suppress(FileNotFoundError):
        mapdl.download(f"{job}.txt", target_dir=str(Path.cwd()))
        mapdl.slashdelete(job, "txt")
    # A deck that stopped at an error has left our model behind.
    mapdl.finish()
    mapdl.clear()
    mapdl.jobname = former


def _give_up(status: int, error: BaseException) -> int:
    cause = " ".join(str(error.__cause__ or error).split())[:600] or type(error).__name__
    Path(REASON).write_text(cause.rstrip("."), encoding="utf-8")
    return status


if __name__ == "__main__":
    # PyMAPDL's threads can keep the interpreter alive after the work is done.
    os._exit(main(sys.argv[1]))
