"""A rerun never reports what a solver no longer says, and a broken set-up costs little."""

import shutil
from pathlib import Path

import pytest

import aeroloop
from aeroloop import SolveError
from tests.core.sizing.bar import LIGHTEST, bar, logged


def test_a_function_that_changed_unseen_is_searched_again(run, tmp_path):
    def loaded(design):
        return {**bar(design), "stiffness": bar(design)["stiffness"] / float(load.read_text())}

    load = tmp_path / "load.txt"
    load.write_text("1")
    first = run(loaded, version=None).summary
    load.write_text("2")
    best = run(loaded, version=None).summary["best"]
    assert best["outputs"] == loaded(best["inputs"])
    assert best["outputs"]["mass"] == pytest.approx(LIGHTEST * 2**0.5, rel=2e-3)
    kept = (tmp_path / "out" / "set-aside.csv").read_text().splitlines()
    assert len(kept) == 1 + first["solver_calls"]


@pytest.mark.parametrize(("version", "again"), [(None, 1), ("1", 0)])
def test_an_unchanged_function_is_asked_once_more_unless_it_has_a_version(run, version, again):
    calls = []
    first = run(logged(calls), version=version).summary
    assert run(logged(calls), version=version).summary["best"] == first["best"]
    assert len(calls) == first["solver_calls"] + again


def test_two_study_files_of_one_name_keep_their_own_results(cli):
    cli("init", "command", "light")
    shutil.copytree("light", "heavy")
    script = Path("heavy/solve.py")
    script.write_text(script.read_text().replace("5000.0", "6000.0"))
    for name in ("light", "heavy", "light"):
        cli("run", f"{name}/study.toml", "--set", "search.budget=2")
    assert len({path.read_text() for path in Path("results").glob("*/calls.csv")}) == 2


def test_one_error_every_time_stops_the_study_within_three_calls(run):
    def broken(design):
        raise SolveError("cannot open mesh/nodes.inp")

    calls = []
    outcome = run(logged(calls, broken))
    assert (len(calls), outcome.passed) == (3, False)
    assert "cannot open mesh/nodes.inp" in outcome.headlines[-1]
    assert run(bar).summary["best"]["outputs"]["mass"] == pytest.approx(LIGHTEST, rel=2e-3)


def test_a_spent_budget_is_not_called_finished(run):
    outcome = run(search__budget=4)
    assert outcome.summary["status"] == "out_of_budget"
    assert "budget" in " ".join(outcome.headlines)


def test_an_equality_is_met_within_its_tolerance(run):
    best = run(constraints__stiffness={"min": 4, "max": 4}, search__budget=25).summary["best"]
    assert best["feasible"]
    assert best["outputs"]["stiffness"] == pytest.approx(4, rel=1e-3)
    assert best["outputs"]["mass"] == pytest.approx(2 * 8**0.5, rel=3e-3)


def test_an_import_can_be_corrected_and_ok_is_no_failure(run, tmp_path):
    def best_after(mass):
        table.write_text(f"case,mass,strength,stiffness,failed\n{case},{mass},9,9,ok\n")
        assert aeroloop.import_results(tmp_path / "out", table) == 1
        return run(execution__on="export").summary["best"]["outputs"]["mass"]

    run(execution__on="export")
    case = (tmp_path / "out" / "pending.csv").read_text().splitlines()[1].partition(",")[0]
    table = tmp_path / "results.csv"
    assert [best_after(2.05), best_after(20.5)] == [2.05, 20.5]


def test_a_later_search_in_the_folder_does_not_change_a_replay(run):
    first = run(search__budget=4).summary["best"]
    assert run(constraints__strength__min=3.9).summary["best"]["outputs"]["mass"] < 5
    assert run(search__budget=4).summary["best"] == first
