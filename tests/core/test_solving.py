import json

import pytest

import aeroloop
from aeroloop import Answer, InputError, Plugin, Registry, SolveError, hookimpl

STUDY = """
[variables]
ribs = { min = 2, max = 5, initial = 4 }
rest = { min = 2, max = 9 }

[objective]
minimize = "mass"

[solver]
plugin = "shell_fe"
mesh = { density = 0.2 }
ribs = { stations = [0, 1], section_breaks = [] }
stringers = { count = 0 }
planform = { semi_span = 2000, root_chord = 800, tip_chord = 400 }
cases.lift = { pressure = [{ end = 1, bar = 0.1 }] }
groups.ribs = { parts = ["ribs"], baseline = 9 }
groups.rest = { parts = ["skins", "spars"], baseline = 8 }
"""


class Echo:
    def __init__(self, settings):
        pass

    def fingerprint(self):
        return "echo"

    def solve(self, question, folder):
        (folder / "log").write_text("why")
        if question.get("x", 0) < 0:
            raise SolveError(f"see {folder / 'log'}")
        return Answer(dict(question), notes={"folder": str(folder)})


@pytest.fixture
def registry(tmp_path, monkeypatch):
    class Hooks:
        @hookimpl
        def aeroloop_solvers(self):
            return [Plugin("echo", "Returns its question.", Echo)]

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    registry = Registry()
    registry.register(Hooks())
    return registry


@pytest.fixture
def study(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    return tmp_path / "study.toml"


def test_inputs_are_laid_over_initial_values(registry, tmp_path):
    tables = {"variables": {"x": {"initial": 1}, "y": {"initial": 2, "max": 3}, "z": {}}}
    answer = aeroloop.solve(tables, {"y": 50}, plugin="echo", registry=registry)
    assert answer.values == {"x": 1, "y": 50}
    assert not list(tmp_path.iterdir())
    with pytest.raises(InputError, match=r"no variable 'X'\. Did you mean 'x'"):
        aeroloop.solve(tables, {"X": 1}, plugin="echo", registry=registry)


def test_the_files_that_a_failure_points_to_are_kept(registry, tmp_path):
    answer = aeroloop.solve(inputs={"x": -1}, plugin="echo", registry=registry)
    assert answer.status == "failed"
    assert answer.reason == f"see {next(tmp_path.glob('*/log'))}"


def test_json_has_the_outputs(cli, study):
    base, thicker = (json.loads(cli("solve", study, *x, "--json").out) for x in ([], ["ribs=14"]))
    assert base["outputs"].keys() >= {"mass", "frequency", "load_factor", "safety_factor"}
    assert thicker["outputs"]["mass"] > base["outputs"]["mass"]


def test_out_gets_pictures_and_is_never_overwritten(cli, study, tmp_path):
    done = cli("solve", study, "--out", "wing")
    assert done.status == 0
    assert "m from the root" in done.out
    written = {path.name for path in (tmp_path / "wing").iterdir()}
    assert written >= {"answer.json", "wing.vtu", "1-thickness.png", "5-buckling.png"}
    assert json.loads((tmp_path / "wing/answer.json").read_text())["inputs"] == {"ribs": 4}
    again = cli("solve", study, "--out", "wing")
    assert again.status == 2
    assert "left as it is" in again.err


def test_a_failed_solve_exits_with_1_and_its_reason(cli, study):
    failed = cli("solve", study, "ribs=0", "--json")
    assert failed.status == 1
    assert "impossible geometry" in failed.err
    assert json.loads(failed.out)["outputs"] == {}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["P11=3"], "no variable 'P11'"),
        (["P1=3,5"], "valid number"),
        (["P1=3", "P1=4"], "twice"),
        (["missing.toml"], "no such study"),
        (["--plugin", "shel_fe"], "Did you mean 'shell_fe'"),
        (["--set", "solver.fule=1"], "Did you mean 'fuel'"),
        (["--set", "mesh.density=2"], "solver"),
    ],
)
def test_bad_input_exits_with_2(cli, arguments, message):
    refused = cli("solve", *arguments)
    assert refused.status == 2
    assert message in refused.err
