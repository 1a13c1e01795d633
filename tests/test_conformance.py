"""Every built-in plugin that needs no outside program passes the suite, and broken ones fail it."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
import pyuff
import pyvista

import aeroloop
from aeroloop import Answer, Plugin, Registry, hookimpl
from aeroloop.plugin.registry import HOOKS
from aeroloop.testing import checks
from aeroloop.testing.subject import ConformanceError
from tests.adapters.flow.test_tau import FLOW, STAND_IN
from tests.adapters.surfaces import cases
from tests.adapters.wing.toy_wing import TOY
from tests.core.sizing.bar import bar
from tests.synthetic import SMALL

TUNED = {"trials": 2, "folds": 3}
TRAINED = {**TUNED, "epochs": 20, "final_epochs": 150}
SETTINGS = {
    "pdrn": {**TRAINED, "learning_rate": 0.01, "dropout": 0.0},
    "ann": TRAINED,
    "ensemble": {"trials": 1, "folds": 2},
    "sklearn": {"regressor": "KNeighborsRegressor"},
    "svr": TUNED,
    "gpr": TUNED,
    "hybrid_rom": {"steps": 6},
    "buffet_model": SMALL,
    "shell_fe": TOY,
}
ELSEWHERE = {"su2", "calculix", "mapdl", "buffet_sizing"}  # checked in integration/
BUILT_IN = [
    (entry.kind, entry.plugin.name)
    for entry in Registry.installed().entries
    if entry.package == "aeroloop" and entry.plugin.name not in ELSEWHERE
]


def tau_reader(folder):
    return {}, next((cases.write_case(folder, [1]) / "Outputs").iterdir())


def tau_solver(folder):
    case = cases.write_case(folder, [7])
    (case / "wing.para").write_text(FLOW + (case / "wing.para").read_text())
    restart = next((case / "Outputs").iterdir())
    return {"parameters": case / "wing.para", "restart": restart, "commands": [STAND_IN]}, None


def mesh(folder):
    plane = pyvista.Plane().cast_to_unstructured_grid()
    plane["cp"] = plane.points[:, 0]
    plane.save(folder / "surface.vtu")
    return {}, folder / "surface.vtu"


def uff(folder):
    zeros, nodes = np.zeros(2), np.array([1, 2])
    mode = pyuff.prepare_55(
        model_type=1, analysis_type=2, data_ch=2, spec_data_type=8, data_type=2, load_case=1,
        r1=zeros, r2=zeros, r3=zeros + 1, node_nums=nodes, mode_n=1, freq=3.0,
    )  # fmt: skip
    pyuff.UFF(str(folder / "modes.uff")).write_sets(mode)
    return {}, folder / "modes.uff"


def text(name, content):
    def write(folder):
        (folder / name).write_text(content)
        return {}, folder / name

    return write


def nastran(folder):
    cases.write_modal_run(folder / "modes.f06")
    return {}, folder / "modes.f06"


def ansys(folder):
    return {}, pytest.importorskip("ansys.mapdl.reader.examples").rstfile


def command(folder):
    script = aeroloop.init("command", folder) / "solve.py"
    return {"command": [sys.executable, str(script)]}, {"diameter": 80, "wall": 2, "sleeve": 1}


SIZING = {
    "variables": {"a": {"min": 1, "max": 5}, "b": {"min": 0.5, "max": 4}},
    "objective": {"minimize": "mass"},
    "constraints": {"stiffness": {"min": 3}},
    "solver": {"function": bar, "version": 1},
}
BUFFET = {
    "solver": {"plugin": "buffet_model", **SMALL},
    "surrogate": {"plugin": "pod_linear"},
    "excitation": {"steps": 200, "amplitude": 0.001, "frequencies": [0.4, 0.7]},
}
SAMPLES = {
    ("data_source", "tau"): tau_reader,
    ("data_source", "mesh"): mesh,
    ("data_source", "table"): text("t.csv", "a,b\n1,2\n3,4\n5,6\n"),
    ("mode_shapes", "nastran"): nastran,
    ("mode_shapes", "uff"): uff,
    ("mode_shapes", "ansys"): ansys,
    ("mode_shapes", "mode_table"): text(
        "m.csv", "mode,frequency,node,x,y,z,dz\n1,2,1,0,0,0,0\n1,2,2,0,1,0,1\n"
    ),
    ("solver", "tau"): tau_solver,
    ("solver", "command"): command,
    ("solver", "shell_fe"): lambda folder: (TOY, {"ribs": 6.0}),
    ("study", "sizing"): lambda folder: ({}, SIZING),
    ("study", "buffet"): lambda folder: ({}, BUFFET),
}


@pytest.mark.parametrize(("kind", "name"), BUILT_IN)
def test_a_built_in_conforms(kind, name, tmp_path):
    settings, sample = SAMPLES.get((kind, name), lambda _: (SETTINGS.get(name), None))(tmp_path)
    suite = checks(kind, name, settings, sample=sample)
    assert suite
    for check in suite:
        check()


class Unseeded:
    def search(self, problem, rng):
        problem.evaluate(problem.space.sample(problem.remaining, np.random.default_rng()))


class Endless:
    def search(self, problem, rng):
        while True:
            problem.evaluate(problem.space.sample(50, rng))


class Counting:
    calls = 0

    def fingerprint(self):
        return self.calls

    def solve(self, question, folder):
        self.calls += 1
        return Answer({"mass": 1.0})


class Overconfident:
    state = restore = None

    def fit(self, x, y, **_):
        self.slopes = np.linalg.lstsq(np.column_stack([x, x[:, 0] ** 0]), y)[0]

    def predict(self, x):
        mean = x @ self.slopes[:-1] + self.slopes[-1]
        return mean, 0 * mean


@pytest.mark.parametrize(
    ("kind", "plugin", "message"),
    [
        ("optimizer", Unseeded(), "must draw all random numbers from `rng`"),
        ("optimizer", Endless(), "`problem.remaining` is 0"),
        ("solver", Counting(), "no answer would be reused"),
        ("surrogate", Overconfident(), "within three standard deviations"),
        ("surrogate", SimpleNamespace(fit=None), "it lacks: predict, restore, state"),
        ("data_source", SimpleNamespace(recognises=bool, read=None), "claimed a JPEG"),
        ("mode_shapes", SimpleNamespace(recognises=bool, modes=lambda _: {}), "It gave a dict"),
    ],
)
def test_a_broken_plugin_is_told_what_it_broke(kind, plugin, message):
    hook = hookimpl(lambda self: [Plugin("broken", "", lambda settings: plugin)])
    registry = Registry()
    registry.register(type("Hooks", (), {HOOKS[kind]: hook})())
    complaints = []
    for check in checks(kind, "broken", registry=registry):
        try:
            check()
        except ConformanceError as error:
            complaints.append(str(error))
    assert any(message in complaint for complaint in complaints)
