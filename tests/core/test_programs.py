import subprocess
import sys
import time

import psutil
import pytest

from aeroloop import SolveError, SolverUnavailableError, run_program

# Starts a child that leaves its session, notes the child's id, and then sleeps as told.
PARENT = """
import pathlib, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"],
                         start_new_session=True)
pathlib.Path("id").write_text(str(child.pid))
pathlib.Path("id").rename("child")
time.sleep(float(sys.argv[1]))
"""


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def child_has_ended(folder):
    try:
        return psutil.Process(int((folder / "child").read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_arguments_stay_text(tmp_path):
    text = "a b; $(echo c) 'd'"
    command = [sys.executable, "-c", "import sys; print(sys.argv[1]); sys.exit(3)", text]
    assert run_program(command, tmp_path / "log") == 3
    assert (tmp_path / "log").read_text().strip() == text


def test_missing_program_is_unavailable(tmp_path):
    with pytest.raises(SolverUnavailableError, match="cannot be started"):
        run_program([str(tmp_path / "absent")], tmp_path / "log")


def test_time_limit(tmp_path):
    with pytest.raises(SolveError, match="time limit"):
        run_program([sys.executable, "-c", "import time; time.sleep(60)"], tmp_path / "log", 0.1)


def test_children_end_with_the_program(tmp_path):
    assert run_program([sys.executable, "-c", PARENT, "0"], tmp_path / "log") == 0
    assert soon(lambda: child_has_ended(tmp_path))


def test_children_end_when_aeroloop_is_killed(tmp_path):
    script = (
        "import aeroloop, pathlib, sys; aeroloop.run_program(sys.argv[1:], pathlib.Path('log'))"
    )
    command = [sys.executable, "-c", script, sys.executable, "-c", PARENT, "60"]
    with subprocess.Popen(command, cwd=tmp_path) as owner:
        assert soon((tmp_path / "child").exists)
        owner.kill()
    assert soon(lambda: child_has_ended(tmp_path))
