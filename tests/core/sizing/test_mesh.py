"""The mesh check, on panels whose buckling error is known, and a study with no solver."""

import csv

import numpy as np
import pytest

import aeroloop
from aeroloop import Answer, InputError, Plugin, Registry, Settings, hookimpl
from tests.core.sizing.bar import LIGHTEST, bar
from tests.core.sizing.structures import NEEDED, PANELS, derived, panels


class MeshSettings(Settings):
    density: float = 1
    finest: float = 99
    strength: float = 1
    derivatives: bool = False


class Meshed:
    def __init__(self, settings):
        self.settings = settings

    def fingerprint(self):
        return [self.settings.density, self.settings.strength]

    def refined(self, factor):
        update = {"density": factor * self.settings.density, "derivatives": False}
        return Meshed(self.settings.model_copy(update=update))

    def solve(self, question, folder):
        settings = self.settings
        if settings.density > settings.finest:
            raise InputError("Not enough memory.")

        def solve(design):
            errors = np.linspace(0.35, 0, len(design)) / settings.density**3
            return panels(design, settings.strength * (1 + errors))

        return Answer.of((derived(solve) if settings.derivatives else solve)(question))


@pytest.fixture
def size(tmp_path):
    class Hooks:
        @hookimpl
        def aeroloop_solvers(self):
            return [Plugin("meshed", "", Meshed, MeshSettings)]

    registry = Registry.installed()
    registry.register(Hooks())

    def call(**overrides):
        study = {**PANELS, "solver": {"plugin": "meshed"}, "search": {"pictures": False}}
        overrides = {key.replace("__", "."): value for key, value in overrides.items()}
        return aeroloop.run(study, out=tmp_path, overrides=overrides, registry=registry)

    return call


def true_margin(summary, strength=1):
    return min(panels(summary["best"]["inputs"], strength)["buckling"].values()) / 1.5 - 1


@pytest.mark.parametrize("derivatives", [{}, {"solver__derivatives": False}])
def test_the_optimum_holds_on_the_converged_mesh(size, derivatives):
    assert true_margin(size(search__mesh_check=False, **derivatives).summary) < -0.2
    outcome = size(**derivatives)
    summary, mesh = outcome.summary, outcome.summary["mesh"]
    assert (outcome.passed, summary["converged"], mesh["converged"]) == (True, True, True)
    assert true_margin(summary) >= 0
    assert summary["best"]["outputs"]["mass"] < 1.03 * NEEDED.sum()
    fine = Meshed(MeshSettings(density=mesh["refinement"])).solve(summary["best"]["inputs"], None)
    assert summary["best"]["outputs"] == fine.values
    assert 1 < mesh["errors"]["buckling"] / (0.35 / mesh["refinement"] ** 3) < 2
    assert size(**derivatives).summary == summary


def test_a_black_boxs_optimum_is_only_thickened(size):
    start = np.maximum(1.01 * NEEDED * np.where(np.arange(len(NEEDED)) < 5, 0.92, 1), 1)
    tables = {
        f"variables__t_{number}": {"min": t, "max": 25 if number < 6 else t, "initial": t}
        for number, t in enumerate(start.tolist(), 1)
    }
    summary = size(optimizer__plugin="pso", search__budget=10, **tables).summary
    assert (summary["method"], summary["best"]["feasible"]) == ("black_box", True)
    assert true_margin(summary) >= 0
    assert summary["best"]["outputs"]["mass"] < 1.03 * NEEDED.sum()


@pytest.mark.parametrize("options", [{"search__budget": 1}, {"solver__finest": 1}])
def test_a_design_that_was_not_checked_is_not_feasible(size, options):
    outcome = size(**options)
    assert (
        min(outcome.summary["best"]["margins"].values()) < 0 or "Not shown" in outcome.headlines[0]
    )
    assert (outcome.passed, outcome.summary["converged"]) == (False, False)


def test_a_raised_budget_finishes_the_check(size):
    assert size(search__budget=6).summary["status"] == "out_of_budget"
    summary = size(search__budget=30).summary
    assert (summary["converged"], true_margin(summary) >= 0) == (True, True)


def test_a_guide_takes_the_solvers_model(size):
    guide = {"plugin": "meshed", "density": 0.8}
    outcome = size(guide=guide, solver__strength=0.3, solver__density=3)
    assert 0 <= true_margin(outcome.summary, 0.3) < 0.02
    assert outcome.summary["solver_calls"] <= 3
    first = next(csv.DictReader((outcome.folder / "calls.csv").read_text("utf-8-sig").splitlines()))
    assert float(first["buckling.t_20"]) > 1


def test_a_table_alone_gives_a_predicted_optimum_and_goes_on_from_its_solve(tmp_path):
    designs = np.random.default_rng(0).uniform([1, 0.5], [5, 4], (12, 2))
    rows = [{"a": a, "b": b} | bar({"a": a, "b": b}) for a, b in designs.tolist()]
    table, pending = tmp_path / "old.csv", tmp_path / "out" / "pending.csv"
    table.write_text("\n".join(",".join(map(str, r)) for r in [rows[0], *map(dict.values, rows)]))
    study = {
        "variables": {"a": {"min": 1, "max": 5, "initial": 4}, "b": {"min": 0.5, "max": 4}},
        "objective": {"minimize": "mass"},
        "constraints": {"stiffness": {"min": 3}},
        "search": {"start": table, "evaluations": 1500, "pictures": False},
    }
    outcome = aeroloop.run(study, out=pending.parent)
    best = outcome.summary["best"]
    assert (best["source"], best["feasible"], outcome.summary["solver_calls"]) == (
        "surrogate",
        False,
        0,
    )
    assert best["outputs"]["mass"] == pytest.approx(LIGHTEST, rel=0.01)
    assert outcome.headlines[0].startswith("Predicted optimum, not solved")
    while outcome.summary["status"] == "paused":
        (case,) = csv.DictReader(pending.read_text("utf-8-sig").splitlines())
        design = {name: float(case[name]) for name in "ab"}
        assert design == outcome.summary["predicted"]["inputs"]
        case |= bar(design)
        pending.write_text("\n".join(",".join(map(str, row)) for row in (case, case.values())))
        aeroloop.import_results(pending.parent, pending)
        outcome = aeroloop.run(study, out=pending.parent)
    best = outcome.summary["best"]
    assert (best["source"], best["feasible"], outcome.summary["predicted"]) == (
        "solver",
        True,
        None,
    )
    assert best["outputs"]["mass"] == pytest.approx(LIGHTEST, rel=3e-3)
