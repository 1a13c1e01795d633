import json
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import aeroloop
from aeroloop.io.storage import read_tree
from aeroloop.studies.buffet import responses
from aeroloop.studies.buffet import run as buffet
from aeroloop_adapters.buffet_model.solver import BuffetModel
from tests.adapters.wing.toy_wing import TOY
from tests.synthetic import SMALL, harmonic_run, training_run

STUDY = {
    "solver": {"plugin": "buffet_model", **SMALL},
    "surrogate": {"plugin": "pod_linear", "rank": 16, "delays": 2},
    "excitation": {"steps": 300, "amplitude": 0.001},
    "sweep": {"frequencies": [0.3, 0.4], "amplitudes": 0.0005, "modes": 1, "tolerance": 5},
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the study without its pictures."""
    monkeypatch.setattr(buffet, "sections", lambda findings: [])
    monkeypatch.setattr(responses, "sections", lambda *shown: [])
    return lambda **overrides: aeroloop.run(STUDY, out=tmp_path, overrides=overrides)


@pytest.fixture
def marches(monkeypatch):
    """Counts the solver's runs. Entries put into `faults` by run number change its pressure."""
    log, real = SimpleNamespace(count=0, faults={}), BuffetModel.march

    @contextmanager
    def march(self, folder, case):
        fault = log.faults.get(log.count, lambda cp: cp)
        log.count += 1
        with real(self, folder, case) as advance:
            yield lambda q: fault(advance(q))

    monkeypatch.setattr(BuffetModel, "march", march)
    return log


def sources(outcome):
    return [case["source"] for case in outcome.summary["sweep"]]


def test_auto_solves_what_it_doubts_and_learns_from_it(run):
    outcome = run(sweep={"amplitudes": [0.0005, 0.0036]})
    assert sources(outcome) == ["surrogate", "surrogate", "solver", "solver"]
    assert "outside the trained amplitudes" in outcome.summary["sweep"][2]["reason"]
    assert outcome.summary["solver_calls"] == 3
    assert aeroloop.load_model(outcome.folder / "model.h5").training_range.highest[0] > 0.0035
    assert outcome.passed
    assert outcome.summary["synthetic"]


@pytest.mark.parametrize("policy", ["auto", "replace"])
def test_the_worst_load_is_solved(run, policy):
    cases = run(sweep={"policy": policy, "amplitudes": [0.0001, 0.001]}).summary["sweep"]
    worst = max(cases, key=lambda case: case["result"]["loads"]["Root bending moment"]["peak"])
    assert (worst["source"], worst["reason"]) == ("solver", "worst load")
    assert not cases[0]["checked"]


def test_a_large_expected_error_alone_sends_a_case_to_the_solver(run):
    trusted = run(sweep={"frequencies": [0.3, 0.35, 0.4]}).summary["sweep"]
    assert [case["doubts"] for case in trusted] == [[]] * 3
    expected = min(case["estimated_error"] for case in trusted if not case["checked"])
    cases = run(sweep={"frequencies": [0.3, 0.35, 0.4], "tolerance": expected / 2}).summary["sweep"]
    assert all(case["checked"] and "expected error" in case["reason"] for case in cases)


def test_runs_that_stay_on_disk_give_the_same_study(run, monkeypatch):
    in_memory = run().summary["sweep"]
    monkeypatch.setattr("aeroloop.execution.ledger.LARGEST_IN_MEMORY", 100)
    assert run().summary["sweep"] == in_memory


def test_a_run_too_large_to_hold_is_refused_before_any_solve(run, marches):
    with pytest.raises(aeroloop.InputError, match="over the limit of 2,000,000,000 values"):
        run(solver={"chordwise": 100, "spanwise": 60}, excitation={"steps": 200_000})
    assert not marches.count


def test_exported_motions_are_those_that_the_solver_would_get(run, marches, tmp_path):
    assert not run(execution={"on": "export"}).passed
    assert (marches.count, len(list(tmp_path.glob("pending/*.csv")))) == (0, 3)
    table = aeroloop.read_table(tmp_path / "pending/excitation.csv").frame
    run()
    asked = [read_tree(path, "call")["question"]["q"] for path in tmp_path.glob("fields/*")]
    np.testing.assert_allclose(table[["q1", "q2"]], max(asked, key=len), atol=1e-15)


def test_a_doubted_case_beyond_the_budget_fails_the_study(run):
    outcome = run(sweep={"amplitudes": 0.0036, "budget": 0})
    assert sources(outcome) == ["surrogate", "surrogate"]
    assert not outcome.passed


def test_verify_flags_the_solver_run_that_went_wrong(run, marches):
    marches.faults[2] = lambda cp: 0.3 * cp
    outcome = run(sweep={"policy": "verify", "tolerance": 0.2})
    assert [bool(case["doubts"]) for case in outcome.summary["sweep"]] == [False, True]
    assert not outcome.passed


def test_a_run_with_nan_is_a_failure_and_not_data(run, marches):
    marches.faults[1] = lambda cp: np.nan * cp
    outcome = run(sweep={"policy": "verify"})
    assert outcome.summary["sweep"][0]["result"] is None
    assert "finite cp" in outcome.summary["failures"][0]


def test_a_failed_training_run_pauses_and_is_tried_again(run, marches):
    marches.faults[0] = lambda cp: np.nan * cp
    assert "failed on the training run" in run().summary["paused"]
    assert run().passed


def test_a_lost_licence_pauses_and_keeps_what_was_solved(run, marches):
    def refuse(cp):
        raise aeroloop.SolverUnavailableError("no licence")

    marches.faults[1] = refuse
    assert "no licence" in run(execution={"retries": 0}).summary["paused"]
    assert run().summary["solver_calls"] == marches.count - 1


def test_the_modes_of_the_shell_model_drive_the_flow_and_the_response(run):
    planform = {"semi_span": 4000, "root_chord": 1700, "tip_chord": 500, "sweep": 28}
    wing = {**TOY, "planform": planform, "count": 1}
    modes = {"plugin": "shell_fe", "settings": wing, "extrapolate": True}
    outcome = run(
        modes=modes,
        solver={"speed": 250},
        response={"dynamic_pressures": 1, "max_steps": 500},
        loads={"cases": 0},
    )
    natural = aeroloop.Registry.installed().create("mode_shapes", "shell_fe", wing).modes(None)
    assert outcome.summary["responses"][0]["frequency"] == pytest.approx(
        natural.frequencies[0], rel=0.02
    )


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ({"frequencies": [0.3] * 100, "amplitudes": [0.01] * 21}, "2,100 cases"),
        ({"frequencies": [0.3] * 100, "periods": 1000}, "steps in all"),
        ({"frequencies": 5}, "at least 6 a period"),
        ({"modes": 3}, "no mode 3"),
    ],
)
def test_an_impossible_sweep_is_refused_before_any_call(run, marches, sweep, message):
    with pytest.raises(aeroloop.InputError, match=message):
        run(sweep=sweep)
    assert marches.count == 0


def test_answers_are_reused_until_the_solver_changes(run, marches):
    first = run().summary
    paid = marches.count
    assert run().summary["sweep"] == first["sweep"]
    run(sweep={"tolerance": 6, "budget": 9})
    assert marches.count == paid == first["solver_calls"]
    run(solver={"frequency": 0.61})
    assert marches.count >= paid + 2


def test_the_coupled_rom_follows_the_coupled_solver(run, tmp_path):
    response = {"frequencies": [0.07, 0.12], "masses": [300, 300], "damping": 0.05, "steps": 600}
    response |= {"dynamic_pressures": 0.05, "solve": 0.05, "max_steps": 600, "kick": 0.0005}
    predicted, solved = run(response=response, flutter={"budget": 0}).summary["responses"]
    assert (predicted["source"], solved["source"]) == ("surrogate", "solver")
    for key, tolerance in {"frequency": 0.01, "growth_rate": 0.05, "rms_displacement": 0.2}.items():
        assert predicted[key] == pytest.approx(solved[key], rel=tolerance)
    assert solved["dominant_frequency"] == pytest.approx(0.6 / 2 / np.pi, rel=0.01)
    history = pd.read_csv(tmp_path / solved["loads"]["history"]).filter(like="displacement")
    highest = (history - history.mean()).abs().max().tolist()
    assert solved["peak_displacement"] == pytest.approx(highest, rel=0.05)
    assert max(solved["peak_displacement"]) < 0.0005 / 20


def test_a_recorded_study_leaves_a_report_a_model_and_paraview_files(cli, tmp_path):
    aeroloop.write_run(tmp_path / "train.h5", training_run())
    aeroloop.write_run(tmp_path / "test.h5", harmonic_run())
    (tmp_path / "gust.csv").write_text("time;q1;q2\n0;0;0\n20;0,001;0\n40;0;0\n")
    (tmp_path / "s.toml").write_text(
        """
        [data]
        train = "train.h5"
        test = [{ files = "test.h5", name = "<b>$x_</b>/.." }]
        [motions]
        gust = { kind = "table", file = "gust.csv" }
        [sweep]
        frequencies = 0.3
        modes = 1
        [response]
        frequencies = [0.04, 0.06]
        masses = [300, 300]
        dynamic_pressures = 0.05
        steps = 80
        max_steps = 400
        """
    )
    arguments = ["run", "s.toml", "--plugin", "pod_linear", "--out", "out"]
    assert cli(*arguments).status == 0
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["solver_calls"] == 0
    assert summary["tests"]["<b>$x_</b>/.."]["error"] < 0.6
    assert [case["checked"] for case in summary["sweep"]] == [False, False, True]
    assert summary["sweep"][2]["frequency"] == pytest.approx(0.6 * 16 / 27)
    page = (tmp_path / "out/report.html").read_text("utf-8")
    assert "<b>" not in page
    assert "predicted, unchecked" in page
    gust = aeroloop.read_run(tmp_path / "out/predictions/gust.h5")
    assert gust.predicted_from == 32
    assert gust.q[32 + 29, 0] == pytest.approx(0.001, rel=0.01)
    assert len(list((tmp_path / "out/paraview").glob("*.pvd"))) == 2

    refused = cli(*arguments, "--seed", "1")
    assert refused.status == 2
    assert "holds another study" in refused.err
    assert (tmp_path / "out/report.html").read_text("utf-8") == page
