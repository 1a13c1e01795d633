import os
import subprocess
import sys
import time

import psutil
import pytest

from aeroloop import SolveError, SolverUnavailableError, failure, run_program
from aeroloop.execution import programs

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


def script(path):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\necho {path.parent.name}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.skipif(sys.platform == "win32", reason="needs shell scripts")
def test_a_program_is_found_from_the_calls_folder_and_path(tmp_path, monkeypatch):
    for folder in ("ours", "call", "bin"):
        script(tmp_path / folder / "solve")
    monkeypatch.chdir(tmp_path / "ours")
    log = tmp_path / "call/log"
    for name, found in [("./solve", "call"), ("solve", "bin")]:
        run_program([name], log, environment={"PATH": str(tmp_path / "bin")})
        assert log.read_text().strip() == found


def test_windows_is_given_a_full_path_and_a_process_group(tmp_path, monkeypatch):
    def refuse(command, **options):
        seen.update(options, program=command[0])
        raise OSError

    seen, batch_file = {}, script(tmp_path / "solve.BAT")
    monkeypatch.setenv("PATHEXT", ".EXE;.BAT")
    monkeypatch.setattr(programs, "WINDOWS", True)
    monkeypatch.setattr(programs, "_reaper", lambda owner: ("none", None))
    monkeypatch.setattr(subprocess, "Popen", refuse)
    with pytest.raises(SolverUnavailableError):
        run_program([f".{os.sep}solve"], tmp_path / "log")
    assert (seen["program"], seen["creationflags"]) == (batch_file, 0x200)


@pytest.mark.parametrize(
    "banner",
    [
        "License checkout successful (server 1055@lic)",
        "Abaqus License Manager checked out the following licenses:",
        "FlexNet Licensing v11.19, license server 27000@lic",
        "Checking out a license... done. The licence expires in 9 days.",
        "No license is required for this edition",
        "License checkout failed for mech_2\nLicense checkout successful for meba",
    ],
)
def test_a_licence_banner_excuses_no_failure(tmp_path, banner):
    (tmp_path / "log").write_text(f"{banner}\nERROR: negative Jacobian\n")
    error = failure("solve ended", 1, tmp_path / "log")
    assert type(error) is SolveError
    assert "negative Jacobian" in str(error)


@pytest.mark.parametrize(
    "refusal",
    [
        "FlexNet Licensing error:-5,357",
        "ANSYS LICENSE MANAGER ERROR:",
        "License checkout failed.",
        "Licensed number of users already reached.",
        "Cannot connect to license server system.",
        "License server machine is down or not responding.",
        "Unable to check out a solver licence",
        "All licenses are in use",
        "Lost connection to license server",
    ],
)
def test_a_refused_licence_is_quoted_and_blames_no_design(tmp_path, refusal):
    (tmp_path / "log").write_text(f"License checkout successful\n{refusal}\nExiting.\n")
    error = failure("solve ended", 1, tmp_path / "log")
    assert type(error) is SolverUnavailableError
    assert refusal in str(error)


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
