"""The real PyMAPDL client, in its own process, against the stand-in."""

import sys
import tempfile
import threading
from pathlib import Path

import psutil
import pytest

from aeroloop import InputError
from aeroloop.kinds.solver import ask
from tests.adapters.wing.toy_wing import toy

pytest.importorskip("ansys.mapdl.core")
pytest.importorskip("mapdl_archive")
grpc = pytest.importorskip("grpc")

from tests.adapters.wing.mapdl_stand_in import serving  # noqa: E402

SMALL = {"mesh": {"density": 0.2, "order": 1}}
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix sockets and scripts")


@pytest.fixture(autouse=True)
def sockets(monkeypatch):
    """A folder of our own for Unix sockets, with a path short enough for them."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("ANSYS_MAPDL_UDS_PATH", folder)
        monkeypatch.delenv("PYMAPDL_MAPDL_EXEC", raising=False)
        yield folder


@pytest.fixture
def server(tmp_path):
    (tmp_path / "server").mkdir()
    with serving(tmp_path / "server", "127.0.0.1:0") as (stand_in, port):
        stand_in.settings = {"port": port, "transport": "insecure", "start_timeout": 10}
        yield stand_in


def call(tmp_path, **settings):
    return ask(toy("mapdl", refinement=1, **SMALL | settings), {}, tmp_path / "call")


def installation(tmp_path, script):
    program = tmp_path / "ansys_inc/v252/ansys/bin/ansys252"
    program.parent.mkdir(parents=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return {"mapdl_executable": program, "cores": 1}


def test_a_running_server_is_used_and_left_as_it_was(server, tmp_path):
    answer = call(tmp_path, **server.settings)
    assert answer.values == pytest.approx(ask(toy(**SMALL), {}, tmp_path).values, rel=1e-4)
    assert server.job == "owner"
    assert not [command for command in server.commands if "EXIT" in command.upper()]
    assert not list(server.folder.glob("wing*"))


def test_a_server_that_holds_a_model_is_not_cleared(server, tmp_path):
    server.nodes = 12
    answer = call(tmp_path, **server.settings)
    assert answer.status == "unavailable"
    assert "holds a model" in answer.reason
    assert server.decks == 0
    assert not [command for command in server.commands if "CLEAR" in command.upper()]


def test_an_error_that_the_client_does_not_raise_is_a_failure(server, tmp_path):
    server.extra_output = " *** ERROR ***     CP = 0.1\n Element 7 is turning inside out.\n"
    answer = call(tmp_path, **server.settings)
    assert answer.status == "failed"
    assert "Element 7 is turning inside out" in answer.reason


def test_a_deck_that_the_client_repeats_after_a_dropped_call_still_solves(server, tmp_path):
    def drop_the_first(context):
        if server.decks == 1:
            context.abort(grpc.StatusCode.UNAVAILABLE, "dropped")

    server.before_deck = drop_the_first
    assert call(tmp_path, **server.settings).ok
    assert server.decks == 2


def test_a_server_that_never_answers_meets_the_time_limit(server, tmp_path):
    release = threading.Event()
    server.before_deck = lambda context: release.wait(60)
    answer = call(tmp_path, **server.settings, timeout=8)
    release.set()
    assert answer.status == "failed"
    assert "time limit of 8 s" in answer.reason
    assert not [child for child in psutil.Process().children() if "client" in str(child.cmdline())]


@posix
def test_no_fall_back_to_an_insecure_transport(server, tmp_path, monkeypatch):
    monkeypatch.setenv("PYMAPDL_GRPC_TRANSPORT", "insecure")
    monkeypatch.setenv("ANSYS_MAPDL_GRPC_TRANSPORT", "insecure")
    answer = call(tmp_path, port=server.settings["port"], start_timeout=5)
    assert answer.status == "unavailable"
    assert "transport uds" in answer.reason
    assert not server.commands


def test_another_host_needs_a_named_transport():
    with pytest.raises(InputError, match="mtls"):
        toy("mapdl", host="solver.example")


@posix
def test_a_launched_mapdl_solves_and_is_stopped(tmp_path, server, monkeypatch):
    # Left alone, these would make PyMAPDL connect to that server and clear it.
    monkeypatch.setenv("PYMAPDL_START_INSTANCE", "False")
    monkeypatch.setenv("PYMAPDL_PORT", str(server.settings["port"]))
    root = Path(__file__).parents[1]
    script = (
        f'PYTHONPATH="{root}" exec "{sys.executable}" -m tests.adapters.wing.mapdl_stand_in "$@"'
    )
    answer = call(tmp_path, **installation(tmp_path, script))
    assert answer.ok, answer.reason
    assert not server.commands
    pid = int((tmp_path / "call/mapdl/pid").read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@posix
def test_a_licence_failure_is_quoted_and_blames_no_design(tmp_path):
    script = "printf 'ANSYS LICENSE MANAGER ERROR:\\n\\nAll seats are taken.\\n'; exit 1"
    answer = call(tmp_path, **installation(tmp_path, script), start_timeout=5)
    assert answer.status == "unavailable"
    assert "All seats are taken" in answer.reason
