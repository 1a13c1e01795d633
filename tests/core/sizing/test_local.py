"""The search with derivatives or members' margins."""

import csv
from itertools import product

import numpy as np
import pytest

import aeroloop
from aeroloop import SolveError, SolverUnavailableError
from aeroloop.learning.local.laws import Laws
from benchmarks.problems import CLASSICS
from tests.core.sizing.bar import logged
from tests.core.sizing.structures import (
    CANTILEVER,
    FORCES,
    HEIGHTS,
    LIGHTEST,
    LOADS,
    NEEDED,
    PANELS,
    cantilever,
    derived,
    panels,
)


@pytest.fixture
def size(tmp_path):
    def call(study, solver, out="out", **overrides):
        overrides = {"search.pictures": False} | {
            k.replace("__", "."): v for k, v in overrides.items()
        }
        tables = {**study, "solver": {"function": solver, "version": 1}}
        return aeroloop.run(tables, out=tmp_path / out, overrides=overrides).summary

    return call


def settled(summary, name="mass"):
    assert (summary["status"], summary["converged"]) == ("finished", True)
    assert summary["best"]["feasible"]
    return summary["best"]["outputs"][name]


@pytest.mark.parametrize("seed", range(5))
def test_laws_have_the_slopes_that_they_state_and_move_without_changing(seed):
    rng = np.random.default_rng(seed)
    entries = dict(zip("abcdef", rng.normal(0, 3, 6), strict=True))
    laws = Laws.of(entries, rng.normal(size=(6, 4)), rng.choice([-1, 1]), rng.normal(), 2.0)
    laws, (first, second) = laws.curved(rng.uniform(-1, 3)), rng.normal(0, 0.3, (2, 4))
    growth, slopes = laws.change(first)
    nudged = np.array([laws.change(first + nudge)[0] for nudge in 1e-7 * np.eye(4)]).T
    np.testing.assert_allclose((nudged - growth[:, None]) / 1e-7, slopes, atol=1e-4)
    np.testing.assert_allclose(
        laws.moved(first).moved(second).values, laws.moved(first + second).values
    )


def test_derivatives_reach_the_closed_form_and_price_the_limit(size):
    summary = size(CANTILEVER, derived(cantilever))
    assert settled(summary) == pytest.approx(LIGHTEST, rel=1e-3)
    assert (summary["method"], summary["solver_calls"] <= 6) == ("derivatives", True)
    assert list(summary["best"]["inputs"].values()) == pytest.approx(HEIGHTS, rel=0.03)
    assert set(summary["sized_by"].values()) == {"deflection"}
    tighter = size(CANTILEVER, derived(cantilever), constraints__deflection__max=0.95)
    cost = (settled(tighter) - settled(summary)) / 5
    assert summary["limit_costs"]["deflection"] == pytest.approx(cost, rel=0.06)
    assert tighter["solver_calls"] <= 2


@pytest.mark.parametrize("case", [CLASSICS[i] for i in (0, 1, 3, 5)], ids=lambda case: case.name)
def test_published_optima(size, case):
    summary = size(case.study(), derived(case.solve))
    assert settled(summary, "f") == pytest.approx(case.optimum, rel=3e-3)
    assert summary["solver_calls"] <= 20


@pytest.mark.parametrize("level", [40, 0])
def test_an_equality_as_in_hock_and_schittkowski_71(size, level):
    def problem(design):
        a, b, c, d = x = np.array(list(design.values()))
        return {"mass": a * d * (a + b + c) + c, "product": x.prod(), "squares": x @ x - 40 + level}

    constraints = {"product": {"min": 25}, "squares": {"min": level, "max": level}}
    study = {**CANTILEVER, "variables": {"x": {"min": 1, "max": 5, "count": 4}}}
    summary = size({**study, "constraints": constraints}, derived(problem))
    assert settled(summary) == pytest.approx(17.014, rel=2e-3)


def test_maximising_the_worst_of_many_entries(size):
    study = {**PANELS, "objective": {"maximize": "stress"}, "constraints": {"mass": {"max": 200}}}
    summary = size(study, derived(panels), variables__t__min=0.1)
    assert min(settled(summary, "stress").values()) == pytest.approx(200 / FORCES.sum(), rel=3e-3)


def test_gauges_and_rules_give_what_trying_every_design_gives(size):
    gauges, calls = [2, 3, 3.5, 4, 5, 6, 7], []
    every = np.array(list(product(gauges, repeat=5)))
    every = every[((LOADS / every**3).sum(axis=1) <= 1) & (every[:, 4] >= 0.8 * every[:, 3])]
    study = {**CANTILEVER, "variables": {"x": {"values": gauges, "count": 5}}}
    summary = size(study, logged(calls, derived(cantilever)), rules__taper="x_5 >= 0.8 * x_4")
    assert settled(summary) == pytest.approx(0.0624 * every.sum(axis=1).min())
    assert all({*x} <= {*gauges} and x[4] >= 0.8 * x[3] for x in calls)


@pytest.mark.parametrize("factor", [-1, 0, 10])
def test_wrong_derivatives_are_noticed_and_measured(size, caplog, factor):
    assert settled(size(CANTILEVER, derived(cantilever, factor))) == pytest.approx(
        LIGHTEST, rel=2e-3
    )
    assert "contradict" in caplog.text


def test_it_slides_along_a_region_where_solves_fail(size):
    def frail(design):
        if design["x_5"] < 2.5:
            raise SolveError(f"no mesh at {design['x_5']}")
        return derived(cantilever)(design)

    rest = (LOADS[:4] ** 0.25).sum() ** (4 / 3) / (1 - 2.5**-3) ** (1 / 3)
    assert settled(size(CANTILEVER, frail)) == pytest.approx(0.0624 * (rest + 2.5), rel=3e-3)


def test_an_infeasible_problem_ends_at_the_nearest_design(size):
    summary = size(CANTILEVER, derived(cantilever), constraints__deflection__max=0.1)
    assert (summary["best"]["feasible"], summary["solver_calls"] < 6) == (False, True)
    assert set(summary["best"]["inputs"].values()) == {10}


def test_members_margins_alone_give_the_fully_stressed_design(size, tmp_path):
    summary = size(PANELS, panels, search__pictures=True)
    assert settled(summary) == pytest.approx(NEEDED.sum(), rel=3e-3)
    assert (summary["method"], summary["solver_calls"] <= 8) == ("margins", True)
    assert (summary["sized_by"]["t_1"], summary["sized_by"]["t_30"]) == ("buckling", "stress")
    assert summary["limit_costs"] == {}
    rows = list(csv.DictReader((tmp_path / "out/margins.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == 60
    assert float(rows[0]["margin"]) == min(summary["best"]["margins"].values())


def test_a_limit_that_no_member_owns_is_not_taken_for_settled(size):
    def both(design):
        return {**cantilever(design), "own": {name: x / 1.5 for name, x in design.items()}}

    short = size(CANTILEVER, both, constraints__own__min=1, search__budget=6)
    assert (short["status"], short["converged"]) == ("out_of_budget", False)
    assert settled(size(CANTILEVER, both, constraints__own__min=1)) == pytest.approx(
        LIGHTEST, rel=2e-3
    )


def test_a_guide_is_corrected_member_by_member(size):
    flattery = np.random.default_rng(0).uniform(0.8, 1.6, len(FORCES))
    summary = size(PANELS, panels, guide=derived(lambda design: panels(design, flattery)))
    assert settled(summary) == pytest.approx(NEEDED.sum(), rel=5e-3)
    assert summary["solver_calls"] <= 3


@pytest.mark.parametrize("choice", [{"optimizer__plugin": "trust_region"}, {"search__samples": 7}])
def test_the_users_choice_stands(size, choice):
    assert (
        size(CANTILEVER, derived(cantilever), search__budget=3, **choice)["method"] == "black_box"
    )


@pytest.mark.parametrize("solve", [derived(cantilever), derived(cantilever, -1)])
def test_a_paused_search_ends_as_an_unbroken_one(size, solve):
    tries = []

    def licensed(design):
        tries.append(design)
        if len(tries) % 4 == 0:
            raise SolverUnavailableError("no licence")
        return solve(design)

    while (summary := size(CANTILEVER, licensed, execution__retries=0))["status"] == "paused":
        assert not summary["converged"]
    assert summary == size(CANTILEVER, solve, out="unbroken")


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("wrap", [derived, lambda solve: solve], ids=["derivatives", "black box"])
def test_outputs_may_be_huge(size, wrap):
    def huge(design):
        return {name: 1e200 * value for name, value in cantilever(design).items()}

    options = {
        "constraints__deflection__max": 1e200,
        "search__budget": 10,
        "search__pictures": True,
    }
    assert size(CANTILEVER, wrap(huge), **options)["best"]["outputs"]["mass"] < 1.8e200
