"""The cycles, with formulas in place of the two studies that they call."""

import tomllib
from pathlib import Path

import pytest

import aeroloop
from aeroloop import InputError
from aeroloop.execution.context import Context
from aeroloop.plugin.study import Outcome
from aeroloop.templates import BUNDLED

MANOEUVRE = 100.0


@pytest.fixture
def run(tmp_path, monkeypatch):
    """One thickness carries the manoeuvre and a peak load, which is a function of it."""
    study = tomllib.loads((BUNDLED / "buffet_sizing.toml").read_text())
    study["variables"] = {"t": {"min": 1, "max": 50}}
    study["search"] = {"mesh_check": False}
    study["solver"]["mesh"] = {"density": 0.1}
    peaks, asked = {}, []

    def sizing(tables):
        needed = (MANOEUVRE + peaks.get(tables["solver"].get("loads"), 0)) / 10
        needed *= 1.05 if tables["search"]["mesh_check"] else 1
        t = max(needed, tables["variables"]["t"]["min"])
        best = {"inputs": {"t": t}, "outputs": {"structural_mass": 7 * t}, "margins": {}}
        facts = {"status": "finished", "converged": True, "solver_calls": 3, "solver": "shell_fe"}
        return {**facts, "best": {**best, "feasible": t <= 50}, "sized_by": {}, "mesh": None}

    def buffet(tables, folder, predicted, solved, motion):
        t, source = tables["modes"]["settings"]["thickness"]["t"], "surrogate"
        peak = predicted(t)
        if tables["response"]["solve"]:
            peak, source = solved(t), "solver"
        peaks[str(folder / "cases.csv")] = peak
        load = {"mean": 5.0, "design_max": 5 + peak, "design_min": 5 - peak}
        station = dict.fromkeys(["shear", "bending", "torque"], load)
        case = {"dynamic_pressure": 1, "frequency_factor": 1, "doubts": [], "motion": motion}
        return {
            "responses": [{**case, "source": source, "loads": {"stations": [station]}}],
            "load_cases": {"files": {"fluctuating": {"table": "cases.csv"}}} if peak else None,
            "modes": [{"mode": 1, "frequency": t, "left_over": 0}],
            "failures": [],
        }

    def call(predicted, solved=None, motion="buffeting", **overrides):
        def step(context, name, tables, folder):
            asked.append(tables)
            folder = context.folder / folder
            if name == "sizing":
                return Outcome(sizing(tables), ["Infeasible."], folder=folder)
            return Outcome(buffet(tables, folder, predicted, solved, motion), folder=folder)

        monkeypatch.setattr(Context, "call", step)
        overrides = {key.replace("__", "."): value for key, value in overrides.items()}
        overrides |= {"buffet.solver.plugin": "buffet_model"} if solved else {}
        return aeroloop.run(study, out=tmp_path / "out", overrides=overrides)

    call.asked = asked
    return call


def test_the_cycles_end_at_the_fixed_point_and_train_once(run):
    summary = run(lambda t: 2 * t).summary
    assert summary["best"]["inputs"]["t"] == pytest.approx(MANOEUVRE / 8, rel=1e-3)
    assert summary["buffet_adds"]["structural_mass"]["added"] == pytest.approx(7 * 2.5, rel=5e-3)
    assert (summary["best"]["feasible"], summary["buffet_loads"]["confirmed"]) == (True, False)
    flows = [tables for tables in run.asked if "response" in tables]
    assert ["data" in tables for tables in flows] == [True] + [False] * (len(flows) - 1)
    assert Path(flows[-1]["model"]).parts[-3:] == ("cycle-0", "buffet", "model.h5")


def test_the_last_cycles_check_the_mesh_and_that_is_not_put_down_to_buffet(run):
    summary = run(lambda t: 2 * t, lambda t: 2 * t, search__mesh_check=True).summary
    assert summary["best"]["inputs"]["t"] == pytest.approx(10.5 / (1 - 0.21), rel=5e-3)
    assert summary["buffet_adds"]["t"]["added"] == pytest.approx(2.5, rel=5e-3)
    assert sum(bool(tables.get("response", {}).get("solve")) for tables in run.asked) == 1


def test_a_resonance_ends_on_a_design_that_carries_its_own_loads(run):
    def resonant(t):
        return 5 + 40 / (1 + (t - 10.3) ** 2)

    summary = run(resonant).summary
    t = summary["best"]["inputs"]["t"]
    assert (summary["best"]["feasible"], summary["no_thinner"]) == (True, True)
    assert 10 * t >= MANOEUVRE + resonant(t)


def test_loads_that_have_not_settled_are_no_result(run):
    outcome = run(lambda t: 5 * t, cycles__most=2)
    assert (outcome.passed, outcome.summary["status"]) == (False, "out_of_budget")
    assert "cycles.most" in outcome.headlines[0]


@pytest.mark.parametrize(("solved", "t"), [(8, 11), (30, 13)])
def test_the_solver_confirms_the_loads_or_raises_them(run, solved, t):
    summary = run(lambda t: 10, lambda t: solved).summary
    assert summary["best"]["inputs"]["t"] == t
    assert summary["buffet_loads"]["confirmed"]


@pytest.mark.parametrize(
    ("peak", "motion", "passed", "words"),
    [
        (0, "stable", True, "buffet adds nothing"),
        (0, "diverged", False, "unstable"),
        (900, "buffeting", False, "Infeasible"),
    ],
)
def test_other_endings_are_named(run, peak, motion, passed, words):
    outcome = run(lambda t: peak, motion=motion)
    assert outcome.passed == outcome.summary["best"]["feasible"] == passed
    assert words in " ".join(outcome.headlines)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"buffet__response__dampin": 0.1}, "Did you mean 'damping'"),
        ({"buffet__response__frequencies": [3]}, "each cycle sets this"),
        ({"cycles__case": "pulup"}, "Did you mean 'pullup'"),
        ({"solver__plugin": "command"}, "takes no load cases"),
    ],
)
def test_a_mistake_is_found_before_any_step(run, change, words):
    with pytest.raises(InputError, match=words):
        run(lambda t: 1, **change)
    assert not run.asked
