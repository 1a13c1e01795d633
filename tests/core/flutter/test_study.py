import numpy as np
import pytest
from scipy.io import loadmat

import aeroloop
from aeroloop.studies.buffet.flutter import run as flutter

from . import section

EXACT = section.exact_onset()
RESPONSE = {
    "frequencies": section.FREQUENCIES,
    "masses": section.MASSES,
    "dynamic_pressures": [6000],
    "max_steps": 200,
}


@pytest.fixture(scope="module")
def model(recorded, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.h5"
    aeroloop.fit_rom([recorded], "pod_linear").save(path)
    return str(path)


@pytest.fixture
def run(model, tmp_path, monkeypatch):
    """Runs a study of the saved model, without the pictures of the other steps."""
    monkeypatch.setattr("aeroloop.studies.buffet.run.sections", lambda findings: [])
    monkeypatch.setattr(flutter, "stability_blocks", lambda rows, loci: [])
    registry = aeroloop.Registry.installed()
    registry.register(section)

    def call(solver=None, response=(), **tables):
        study = {"model": model, "response": RESPONSE | dict(response), **tables}
        study |= {} if solver is None else {"solver": {"plugin": "section", **solver}}
        return aeroloop.run(study, out=tmp_path, registry=registry)

    return call


def test_without_a_solver_the_onset_is_predicted_and_the_export_has_it_too(run):
    outcome = run(response={"dynamic_pressures": [1000, 4000]})
    onset = outcome.summary["flutter"]
    assert onset["dynamic_pressure"] == pytest.approx(EXACT, rel=0.005)
    assert (onset["kind"], onset["source"], onset["doubts"]) == ("flutter", "surrogate", [])
    assert 0 < onset["dynamic_pressure_error"] < 0.05 * EXACT
    coupled = loadmat(outcome.folder / "state_space.mat")["A_coupled"]
    for n, response in enumerate(outcome.summary["responses"]):
        growth = max(root["growth_rate"] for root in response["roots"])
        assert growth == pytest.approx(np.linalg.eigvals(coupled[..., n]).real.max())


@pytest.mark.parametrize("slope", [1, 1.3, 0.7])
def test_the_solver_encloses_the_onset_and_corrects_the_other_structures(run, slope):
    outcome = run({"slope": slope}, {"frequency_factors": [1, 1.05, 1.1]})
    onset, *_, last = outcome.summary["onsets"]
    assert onset["source"] == "solver"
    assert onset["dynamic_pressure"] == pytest.approx(section.exact_onset(slope=slope), rel=0.015)
    assert {run["growth_rate"] > 0 for run in onset["runs"]} == {False, True}
    assert bool(onset["disagreement"]) == (slope != 1)
    assert slope != 1 or len(onset["runs"]) == 2
    stiffer = section.exact_onset(slope=slope, frequencies=1.1 * np.array(section.FREQUENCIES))
    assert last["source"] == "surrogate"
    assert last["dynamic_pressure"] == pytest.approx(stiffer, rel=0.02)


def test_divergence_is_confirmed_too(run):
    onset = run({"slope": 1.1}, {"frequencies": [3, 1.5]}).summary["flutter"]
    assert (onset["kind"], onset["source"]) == ("divergence", "solver")
    exact = section.exact_onset(frequencies=[3, 1.5], slope=1.1)
    assert onset["dynamic_pressure"] == pytest.approx(exact, rel=0.01)


def test_verify_finds_an_onset_that_the_model_missed(run):
    response = {"dynamic_pressures": [0.9 * EXACT]}
    outcome = run({"slope": 1.3}, response, flutter={"policy": "verify"})
    onset = outcome.summary["flutter"]
    assert onset["dynamic_pressure"] == pytest.approx(section.exact_onset(slope=1.3), rel=0.01)
    assert onset["disagreement"] == "the ROM predicted no onset"
    assert not outcome.passed


def test_an_onset_that_the_budget_left_open_is_not_called_solved(run):
    onset = run({}, flutter={"budget": 1}).summary["flutter"]
    assert onset["source"] == "surrogate"
    assert "budget" in onset["doubts"][-1]
    resumed = run({}).summary
    assert resumed["flutter"]["source"] == "solver"
    assert resumed["flutter"]["runs"][0] == onset["runs"][0]


def test_replace_solves_only_the_lowest_onset_whatever_it_shows(run):
    outcome = run({"slope": 1.1}, {"frequency_factors": [1.1, 1]}, flutter={"policy": "replace"})
    assert [row["source"] for row in outcome.summary["onsets"]] == ["surrogate", "solver"]


def test_a_failed_run_leaves_a_doubted_prediction_and_fails_the_study(run, monkeypatch):
    monkeypatch.setattr(
        section.Section, "stepper", lambda self: lambda q: np.full(12, np.nan if q.any() else 0)
    )
    outcome = run({})
    assert outcome.summary["flutter"]["source"] == "surrogate"
    assert "failed" in outcome.summary["flutter"]["doubts"][-1]
    assert not outcome.passed


def test_a_boundary_trains_and_confirms_at_each_mach_number(run):
    tables = {
        "flutter": {"conditions": [{"mach": 0.6}], "variants": {"heavy": {"masses": [400, 48]}}},
        "surrogate": {"plugin": "pod_linear"},
    }
    rows = run({}, **tables).summary["onsets"]
    assert [(row["mach"], row["structure"]) for row in rows] == [
        (mach, name) for mach in (0.3, 0.6) for name in ("as given", "heavy")
    ]
    for row in rows:
        masses = [400, 48] if row["structure"] == "heavy" else section.MASSES
        exact = section.exact_onset(mach=row["mach"], masses=masses)
        assert row["dynamic_pressure"] == pytest.approx(exact, rel=0.01)


def test_the_onset_is_confirmed_in_a_flow_that_buffets(run):
    tables = {"model": None, "surrogate": {"plugin": "pod_linear"}, "excitation": {"steps": 900}}
    summary = run({"buffet": 0.05}, **tables).summary
    assert summary["linear_model"]["flow_frequency"] == pytest.approx(20 / 2 / np.pi, rel=0.01)
    assert summary["flutter"]["source"] == "solver"
    assert summary["flutter"]["dynamic_pressure"] == pytest.approx(EXACT, rel=0.01)


def test_a_scaled_wing_flutters_at_the_scaled_pressure(run):
    """Twice the size and three times the speed, at the same mass ratio and reduced frequencies."""
    response = {
        "frequencies": [1.5 * f for f in section.FREQUENCIES],
        "masses": [8 * mass for mass in section.MASSES],
        "dynamic_pressures": [5e4],
    }
    onset = run({}, response, scale={"chord": 4, "speed": 150}).summary["flutter"]
    assert onset["dynamic_pressure"] == pytest.approx(9 * EXACT, rel=0.01)
    assert onset["predicted_dynamic_pressure"] == pytest.approx(9 * EXACT, rel=0.01)


def test_a_variant_needs_a_value_for_each_mode(run):
    with pytest.raises(aeroloop.InputError, match=r"variants\.light\.masses"):
        run(flutter={"variants": {"light": {"masses": [1]}}})
