"""The real PyMAPDL client, in its own process, against the stand-in."""

import sys
import tempfile
import threading
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from aeroloop import InputError
from aeroloop.plugin.solver import ask
from aeroloop_adapters.ansys.transport import check_port
from integration.studies import ended, wait_for
from tests.adapters.wing.toy_wing import toy

pytest.importorskip("ansys.mapdl.core")
pytest.importorskip("mapdl_archive")
grpc = pytest.importorskip("grpc")

from tests.adapters.wing.mapdl_stand_in import serving  # noqa: E402

SMALL = {"mesh": {"density": 0.2, "order": 1}}
ROOT = Path(__file__).parents[1]
STAND_IN = (
    f'PYTHONPATH="$PYTHONPATH:{ROOT}" '
    f'exec "{sys.executable}" -m tests.adapters.wing.mapdl_stand_in "$@"'
)
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix sockets and scripts")


@pytest.fixture(autouse=True)
def sockets(monkeypatch):
    """A folder of our own for Unix sockets, with a path short enough for them."""
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("ANSYS_MAPDL_UDS_PATH", folder)
        monkeypatch.delenv("PYMAPDL_MAPDL_EXEC", raising=False)
        monkeypatch.delenv("PYMAPDL_ADDITIONAL_SWITCHES", raising=False)
        yield folder


@pytest.fixture
def server(tmp_path):
    (tmp_path / "server").mkdir()
    with serving(tmp_path / "server", "127.0.0.1:0") as (stand_in, port):
        stand_in.settings = {"port": port, "transport": "insecure", "start_timeout": 10}
        yield stand_in


def call(tmp_path, **settings):
    return ask(toy("mapdl", refinement=1, **SMALL | settings), {}, tmp_path / "call")


def installation(tmp_path, script=STAND_IN, release=252):
    program = tmp_path / f"ansys_inc/v{release}/ansys/bin/ansys{release}"
    program.parent.mkdir(parents=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    return {"mapdl_executable": program, "cores": 1}


def test_a_running_server_is_used_and_left_as_it_was(server, tmp_path):
    server.session.do_filname("owner")
    owned = [server.folder / name for name in ("file.rst", "owner.rst")]
    for path in owned:
        path.write_text("a week of work")
    answer = call(tmp_path, **server.settings)
    assert answer.values == pytest.approx(ask(toy(**SMALL), {}, tmp_path).values, rel=1e-4)
    assert {path.read_text() for path in owned} == {"a week of work"}
    assert server.session.job == "owner"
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


def test_a_listing_from_windows_keeps_its_line_ends_and_letters(server, tmp_path):
    server.newline = "\r\n"
    server.extra_output = " *** WARNING ***   CP = 0.1\n A small pivot term in C:\\Müller.\n"
    answer = call(tmp_path, **server.settings)
    assert "A small pivot term in C:\\Müller" in answer.reason
    assert b"\r\r" not in next((tmp_path / "call").glob("*.out")).read_bytes()


def test_a_server_that_dies_in_mid_solve_blames_no_design(server, tmp_path):
    server.before_deck = lambda context: server.stop()
    answer = call(tmp_path, **server.settings | {"start_timeout": 5}, timeout=100)
    assert answer.status == "unavailable"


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
    answer = call(tmp_path, **installation(tmp_path), licence="meba")
    assert answer.ok, answer.reason
    assert not server.commands
    (arguments,) = tmp_path.glob("call/*/arguments")
    assert arguments.read_text().endswith("-p meba -smp")
    assert_stopped(tmp_path)


def assert_stopped(tmp_path):
    (launched,) = tmp_path.glob("call/*/pid")
    wait_for(lambda: ended(int(launched.read_text())))


@posix
def test_a_crashed_mapdl_is_launched_again_with_the_users_switches(tmp_path, monkeypatch):
    (tmp_path / "crash").touch()
    monkeypatch.setenv("CRASH", str(tmp_path / "crash"))
    monkeypatch.setenv("PYMAPDL_ADDITIONAL_SWITCHES", "-dis -mpi openmpi")
    answer = call(tmp_path, **installation(tmp_path), timeout=100)
    assert answer.ok, answer.reason
    launches = [path.read_text() for path in tmp_path.glob("call/*/arguments")]
    assert [launch.endswith("uds -dis -mpi openmpi") for launch in launches] == [True, True]


@posix
@pytest.mark.parametrize(
    ("release", "switches", "reason"),
    [(231, "", "2023 R1"), (252, "-smp -transport insecure", "holds -transport")],
)
def test_what_cannot_be_secure_is_not_launched(tmp_path, monkeypatch, release, switches, reason):
    monkeypatch.setenv("PYMAPDL_ADDITIONAL_SWITCHES", switches)
    answer = call(tmp_path, **installation(tmp_path, release=release))
    assert answer.status == "unavailable"
    assert reason in answer.reason
    assert not list(tmp_path.glob("call/*/pid"))


@posix
def test_a_release_without_its_service_pack_is_stopped(tmp_path, monkeypatch):
    monkeypatch.setenv("UNPATCHED", "1")
    answer = call(tmp_path, **installation(tmp_path))
    assert answer.status == "unavailable"
    assert "2025 R2 SP03" in answer.reason
    assert_stopped(tmp_path)


@pytest.mark.parametrize(("ip", "is_open"), [("::", True), ("::ffff:127.0.0.1", False)])
def test_wnua_is_refused_on_a_port_that_the_network_can_reach(monkeypatch, ip, is_open):
    listener = SimpleNamespace(status=psutil.CONN_LISTEN, laddr=SimpleNamespace(ip=ip, port=50052))
    monkeypatch.setattr(psutil, "net_connections", lambda kind: [listener])
    with pytest.raises(ValueError, match="without authentication") if is_open else nullcontext():
        check_port(50052, "wnua")


@posix
@pytest.mark.parametrize("redirect", ["", "> .__tmp__.out"], ids=["linux", "windows"])
def test_a_licence_failure_is_quoted_and_blames_no_design(tmp_path, redirect):
    script = f"printf 'ANSYS LICENSE MANAGER ERROR:\\n\\nAll seats are taken.\\n' {redirect}"
    answer = call(tmp_path, **installation(tmp_path, f"{script}; sleep 1; exit 1"))
    assert answer.status == "unavailable"
    assert "All seats are taken" in answer.reason
