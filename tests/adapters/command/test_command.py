import json
import sys
from pathlib import Path

import pytest

from aeroloop import InputError, Registry
from aeroloop.plugin.solver import ask

WRITE = "open('outputs.json', 'w').write({!r})".format


def solve(tmp_path, script, *arguments, **settings):
    (tmp_path / "my solve.py").write_text(script)
    settings["command"] = [sys.executable, "-S", "my solve.py", *arguments]
    solver = Registry.installed().create("solver", "command", settings, tmp_path)
    return ask(solver, {"a b": 2.0}, tmp_path / "call")


def test_files_go_in_and_numbers_and_notes_come_out(tmp_path):
    (tmp_path / "load.txt").write_text("3")
    (tmp_path / "factor.txt").write_text("5")
    script = """import json, sys
product = json.load(open("inputs.json"))["a b"] * int(open("load.txt").read())
product *= int(open(sys.argv[1].partition("=")[2]).read())
json.dump({"y": product, "part": sys.argv[2]}, open("outputs.json", "w"))"""
    answer = solve(tmp_path, script, "--factor=factor.txt", "$HOME; 'x'", files=["load.txt"])
    assert (answer.values, answer.notes) == ({"y": 30}, {"part": "$HOME; 'x'"})


@pytest.mark.parametrize(
    ("script", "status", "reason"),
    [
        ("print('Licensed to us'); raise ValueError('no mesh')", "failed", "ValueError: no mesh"),
        ("", "failed", "wrote no outputs.json"),
        (WRITE('{"y": 1'), "failed", "unfinished"),
        (WRITE('{"y": NaN}'), "failed", "NaN"),
        (WRITE("[1]"), "failed", "no object"),
        (WRITE('{"y": 1}') + "; raise SystemExit(1)", "failed", "status 1"),
        ("raise SystemExit(75)", "unavailable", "status 75"),
        ("raise SystemExit('ANSYS LICENSE MANAGER ERROR')", "unavailable", "LICENSE"),
        ("print('No licence is free')", "unavailable", "licence"),
    ],
)
def test_faults_are_statuses(tmp_path, script, status, reason):
    answer = solve(tmp_path, script)
    assert (answer.status, answer.values) == (status, {})
    assert reason in answer.reason


def test_folders_and_subfolders_keep_their_places(tmp_path):
    for name, text in {"up/load": "3", "down/load": "5", "mesh/deep/n": "7"}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    script = """y = "".join(open(name).read() for name in ("up/load", "down/load", "mesh/deep/n"))
open("outputs.json", "w").write('{"y": %s}' % y)"""
    assert solve(tmp_path, script, files=["up/load", "down/load", "mesh"]).values == {"y": 357}


def test_a_named_file_that_the_program_writes_is_a_copy(tmp_path):
    (tmp_path / "job.dat").write_text("by hand")
    script = "import sys; open(sys.argv[1], 'w').write('new'); " + WRITE('{"y": 1}')
    assert solve(tmp_path, script, "job.dat").ok
    assert (tmp_path / "job.dat").read_text() == "by hand"


@pytest.mark.parametrize("name", ["python_solver.py", "test"])
def test_a_program_beside_the_study_is_part_of_the_solver(tmp_path, name):
    (tmp_path / name).touch()
    solver = Registry.installed().create("solver", "command", {"command": [f"./{name}"]}, tmp_path)
    assert [tmp_path / name] in solver.fingerprint()


def test_a_missing_program_is_bad_input(tmp_path):
    solver = Registry.installed().create("solver", "command", {"command": ["./absent"]}, tmp_path)
    with pytest.raises(InputError, match="not a program"):
        ask(solver, {}, tmp_path / "call")


def test_the_template_runs_and_is_verified(cli):
    cli("init", "command")
    ended = cli("run", "command/study.toml", "--out", "out", "--set", "search.budget=14")
    assert ended.status == 0
    script = Path("command/solve.py")
    Path("command/heavy.py").write_text(script.read_text().replace("5000.0", "9000.0"))
    heavy = ("--set", 'solver.command=["python", "heavy.py"]')
    assert cli("verify", "out", "--plugin", "command").status == 0
    ended = cli("verify", "out", "--plugin", "command", *heavy)
    assert (ended.status, "misses" in ended.out) == (1, True)
    summary = json.loads(Path("out/summary.json").read_text())
    stresses = [check["outputs"]["stress"] for check in summary["verifications"]]
    assert stresses == pytest.approx([f * summary["best"]["outputs"]["stress"] for f in (1, 1.8)])
    assert "Verified with command" in Path("out/report.html").read_text("utf-8")
    assert cli("verify", "command", "--plugin", "command").status == 2
