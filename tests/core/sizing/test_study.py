import csv
import json

import pytest

import aeroloop
from aeroloop import InputError, SolveError, SolverUnavailableError
from tests.core.sizing.bar import LIGHTEST, bar, logged


@pytest.mark.parametrize("optimizer", ["trust_region", "pso", "lshade"])
@pytest.mark.parametrize("policy", ["auto", "replace", "verify"])
def test_the_optimum_is_solved_on_gauges_within_rules_and_budget(run, optimizer, policy):
    calls, direct = [], policy == "verify" and optimizer != "trust_region"
    options = {
        "optimizer__plugin": optimizer,
        "search__policy": policy,
        "search__budget": 150 if direct else 14,
        "variables__a__step": 0.1,
        "variables__b__values": [0.5, 1, 1.2, 1.6, 2, 3, 4],
        "constraints__stiffness__min": 2.99 if policy == "replace" else 3,
        "rules__slender": "a >= 1.5 * b",
    }
    summary = run(logged(calls), **options).summary
    best = summary["best"]
    assert best["inputs"] == {"a": 2.5, "b": 1.2}
    assert (best["outputs"], best["source"], best["feasible"]) == (
        bar(best["inputs"]),
        "solver",
        True,
    )
    assert len(set(calls)) == len(calls) == summary["solver_calls"] <= summary["budget"]
    assert all(a >= 1.5 * b - 1e-9 and a == round(a, 1) for a, b in calls)
    assert run(logged(calls), **options).summary == summary
    assert len(calls) == summary["solver_calls"]


@pytest.mark.parametrize(
    "options",
    [{}, {"optimizer__plugin": "pso"}, {"search__policy": "replace", "search__holdout": 2}],
)
def test_a_study_paused_again_and_again_ends_as_an_unbroken_one(run, options):
    calls = []

    def licensed(design):
        nonlocal tries
        tries += 1
        if tries % 3 == 0:
            raise SolverUnavailableError("no licence")
        calls.append(design)
        return bar(design)

    tries = 0
    while (outcome := run(licensed, execution__retries=0, **options)).summary["status"] == "paused":
        assert not outcome.passed
    assert outcome.summary == run(out="unbroken", **options).summary
    assert len(calls) == outcome.summary["solver_calls"]


def test_new_limits_reuse_all_answers_and_a_new_solver_none(run):
    calls = []
    first = run(logged(calls)).summary
    assert first["best"]["outputs"]["mass"] == pytest.approx(LIGHTEST, rel=2e-3)
    second = run(logged(calls), constraints__strength__min=9).summary
    assert second["best"]["outputs"]["mass"] == pytest.approx(3 + 2 * 1, rel=2e-3)
    assert second["reused_calls"] == first["solver_calls"] > second["solver_calls"]
    heavier = run(lambda design: {**bar(design), "mass": 2 * bar(design)["mass"]}, version="2")
    assert heavier.summary["reused_calls"] == 0
    assert heavier.summary["best"]["outputs"]["mass"] == pytest.approx(2 * LIGHTEST, rel=2e-3)


def test_a_raised_budget_goes_on(run):
    calls = []
    run(logged(calls), search__budget=3)
    summary = run(logged(calls), search__budget=6).summary
    assert len(set(calls)) == len(calls) == summary["solver_calls"] <= 6


def test_another_study_is_refused_untouched(run, tmp_path):
    run(search__budget=3)
    before = (tmp_path / "out" / "ledger.sqlite").read_bytes()
    with pytest.raises(InputError, match="differs in: objective"):
        run(objective__minimize="strength")
    assert (tmp_path / "out" / "ledger.sqlite").read_bytes() == before


def test_infeasible_gives_the_nearest_design(run):
    outcome = run(constraints__strength__min=50, search__budget=7)
    best = outcome.summary["best"]
    assert (outcome.passed, best["feasible"], best["inputs"]["a"]) == (False, False, 5)
    assert "misses strength by 50 %" in outcome.headlines[0]


def test_failed_solves_steer_the_search(run):
    def brittle(design):
        if design["a"] < 2.4:
            raise SolveError("no mesh")
        return bar(design)

    summary = run(brittle, search__budget=20).summary
    assert summary["failed_calls"] > 0
    assert summary["best"]["outputs"]["mass"] < 1.05 * (2.4 + 2 * 3 / 2.4)


@pytest.mark.parametrize("optimizer", ["trust_region", "pso", "lshade"])
def test_if_nothing_succeeds_it_says_so_and_remembers_nothing(run, optimizer):
    calls = []
    for _ in range(2):
        outcome = run(logged(calls, lambda _: {"mass": float("nan")}), optimizer__plugin=optimizer)
    assert "No design has been solved" in outcome.headlines[0]
    assert (outcome.passed, len(calls)) == (False, 6)


def test_a_wrong_surrogate_is_corrected_until_the_optimum_holds(run):
    def kinked(design):
        thin = design["a"] < 2.1
        return {**bar(design), "strength": design["a"] ** 2 * (0.9 if thin else 1)}

    options = {"search__policy": "replace", "search__samples": 3, "search__refit": False}
    summary = run(kinked, optimizer__plugin="pso", **options).summary
    assert summary["best"]["feasible"]
    assert summary["solver_calls"] > 4
    assert summary["best"]["outputs"]["mass"] < 1.2 * LIGHTEST


def test_a_guide_saves_solver_calls(run):
    def coarse(design):
        return {**bar(design), "strength": 1.3 * design["a"] ** 2.1}

    summary = run(guide=coarse, constraints__strength__min=9, search__budget=5).summary
    assert summary["best"]["feasible"]
    assert summary["best"]["outputs"]["mass"] == pytest.approx(3 + 2 * 1, rel=5e-3)
    assert summary["guide_calls"] > summary["solver_calls"]


def test_a_guide_that_misjudges_one_failure_mode_leaves_no_spare_in_the_other(run):
    def parts(design, flattery=1.0):
        a, b = design["a"], design["b"]
        return {"mass": 5 * a + b, "strength": {"a": a**2, "b": flattery * b**2}, "stiffness": 9}

    summary = run(parts, guide=lambda design: parts(design, 1.5), search__budget=3).summary
    assert summary["best"]["feasible"]
    assert summary["best"]["outputs"]["mass"] == pytest.approx(5 * 2 + 2, rel=5e-3)


def test_a_table_is_learned_from_but_never_reported(run, tmp_path):
    rows = [(a, b, a + 2 * b, 1.5 * a**2, a * b) for a in (1, 1.8, 3, 5) for b in (0.5, 1.7, 4)]
    lines = ["A;b;mass;strength;stiffness", *(";".join(map(str, row)) for row in rows)]
    (tmp_path / "old.csv").write_text("\n".join(lines))
    best = run(search__start=tmp_path / "old.csv", search__budget=4).summary["best"]
    assert best["outputs"] == bar(best["inputs"])
    assert best["outputs"]["mass"] == pytest.approx(LIGHTEST, rel=5e-3)


def test_maximising_from_an_initial_design(run):
    calls = []
    options = {"objective": {"minimize": None, "maximize": "stiffness"}, "variables__a__initial": 3}
    best = run(logged(calls), constraints__mass__max=8, **options).summary["best"]
    assert calls[0] == (3, 2.25)
    assert best["outputs"]["stiffness"] == pytest.approx(8, rel=5e-3)


def test_exported_cases_come_back_as_solved(run, tmp_path):
    pending = tmp_path / "out" / "pending.csv"
    while (outcome := run(execution__on="export", workers=2)).summary["status"] == "paused":
        rows = list(csv.DictReader(pending.read_text("utf-8-sig").splitlines()))
        with pending.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(r | bar({name: float(r[name]) for name in "ab"}) for r in rows)
        assert aeroloop.import_results(tmp_path / "out", pending) == len(rows)
    assert outcome.summary["best"]["outputs"]["mass"] == pytest.approx(LIGHTEST, rel=2e-3)
    assert aeroloop.import_results(tmp_path / "out", pending) == 0
    pending.write_text(f"case,a,mass,strength,stiffness\n{rows[0]['case']},77,1,2,3\n")
    with pytest.raises(InputError, match="other inputs"):
        aeroloop.import_results(tmp_path / "out", pending)


def test_names_stay_text(tmp_path):
    name, output = '=1+1 "<script>" $é_{$', "<b>@mass"
    study = {
        "variables": {name: {"min": 1, "max": 2}},
        "objective": {"minimize": output},
        "solver": lambda design: {output: design[name]},
    }
    aeroloop.run(study, out=tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert page.count("<img") == 4
    header = next(csv.reader((tmp_path / "calls.csv").read_text("utf-8-sig").splitlines()))
    assert header[:2] == [f"'{name}", output]
    assert json.loads((tmp_path / "summary.json").read_text())["best"]["inputs"] == {name: 1}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"variables__a__max": float("inf")}, "variables.a.max"),
        ({"variables__a__min": 9}, "Swap them"),
        ({"variables__a__min": True}, "variables.a.min"),
        ({"variables__a__initial": 20}, "out of bounds"),
        ({"constraints__strength__tolerance": 1}, "for an equality"),
        ({"workers": 0}, "workers"),
        ({"search__budgt": 9}, "Did you mean 'budget'"),
        ({"search__budget": 10**9}, "search.budget"),
        ({"rules__r": "a > 100"}, "no design within the bounds"),
        ({"rules__r": "c > 1"}, "rules.r: 'c' is not a variable"),
        ({"optimizer__radious": 1}, "Did you mean 'radius'"),
        ({"search__ranking": "penalty"}, "objective.target"),
    ],
)
def test_bad_studies_are_refused_before_the_folder_is_made(run, tmp_path, overrides, message):
    with pytest.raises(InputError, match=message):
        run(**overrides)
    assert not (tmp_path / "out").exists()


def test_a_misnamed_output_stops_the_study_early(run):
    calls = []
    with pytest.raises(InputError, match="Did you mean 'strength'"):
        run(logged(calls), constraints__strenght__min=1)
    assert len(calls) == 3


def test_verify_flags_the_solve_that_went_wrong_and_auto_saves_solves(run):
    calls = []

    def glitch(design):
        return {**bar(design), "mass": bar(design)["mass"] * (3 if len(calls) == 25 else 1)}

    options = {"optimizer__plugin": "pso", "search__budget": 30, "report": True}
    outcome = run(logged(calls, glitch), search__policy="verify", **options)
    assert outcome.summary["disagreements"] >= 1
    assert f"mass was solved as {3 * (calls[24][0] + 2 * calls[24][1]):.4g}" in (
        outcome.folder / "report.html"
    ).read_text("utf-8")
    assert run(search__policy="verify", out="sound", **options).summary["disagreements"] == 0


def test_the_default_search_solves_only_what_the_surrogate_cannot_rule_out(run):
    auto, verify = (
        run(search__policy=p, search__budget=40, out=p).summary for p in ("auto", "verify")
    )
    assert auto["surrogate_answers"] > verify["surrogate_answers"] == 0
    assert auto["solver_calls"] < verify["solver_calls"]
    assert auto["best"]["outputs"]["mass"] == pytest.approx(LIGHTEST, rel=1e-3)
