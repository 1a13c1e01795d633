"""A study that is a plugin gets the ledger, pausing, export and report, and can call another."""

import pytest

import aeroloop
from aeroloop import Plugin, Registry, Settings, hookimpl
from aeroloop.plugin.settings import Choice
from aeroloop.plugin.study import Outcome
from tests.core.sizing.bar import LIGHTEST, bar, logged


class Scan(Settings):
    points: list[float]
    solver: Choice


def scan(study, context):
    solver = context.solver(study.solver, needed=["mass"])
    answers = solver.answer([{"a": a, "b": 1.0} for a in study.points])
    return Outcome({"masses": [answer.values["mass"] for answer in answers]})


def front(study, context):
    masses = []
    for limit in study.points:
        tables = {
            "variables": {"a": {"min": 1, "max": 5}, "b": {"min": 0.5, "max": 4}},
            "objective": {"minimize": "mass"},
            "constraints": {"stiffness": {"min": limit}},
            "solver": context.study.tables["solver"],
        }
        masses.append(
            context.call("sizing", tables, f"{limit:g}").summary["best"]["outputs"]["mass"]
        )
    return Outcome({"masses": masses})


@pytest.fixture
def run(tmp_path):
    class Hooks:
        @hookimpl
        def aeroloop_studies(self):
            return [Plugin("scan", "", scan, Scan), Plugin("front", "", front, Scan)]

    registry = Registry.installed()
    registry.register(Hooks())
    return lambda **tables: aeroloop.run(tables, out=tmp_path, registry=registry)


def test_a_study_is_found_by_its_tables_and_notices_a_changed_solver(run):
    calls = []
    for _ in range(2):
        outcome = run(points=[1, 2, 3], solver=logged(calls))
    assert outcome.summary == {
        "job": "scan",
        "status": "finished",
        "solver_calls": 3,
        "masses": [3, 4, 5],
    }
    assert len(calls) == 3 + 1
    assert run(points=[1, 2, 3], solver=lambda d: {"mass": d["a"]}).summary["masses"] == [1, 2, 3]


def test_it_pauses_for_exported_cases(run, tmp_path):
    study = {"points": [1], "solver": bar, "execution": {"on": "export"}}
    assert "aeroloop import" in run(**study).headlines[0]
    pending = tmp_path / "pending.csv"
    pending.write_text(pending.read_text().replace(",,", ",7,"))
    aeroloop.import_results(tmp_path, pending)
    assert run(**study).summary["masses"] == [7]


def test_one_study_calls_another_on_the_same_ledger(run, tmp_path):
    calls = []
    outcome = run(study="front", points=[3, 6], solver={"function": logged(calls), "version": 1})
    assert outcome.summary["masses"] == pytest.approx([LIGHTEST, LIGHTEST * 2**0.5], rel=2e-3)
    assert outcome.summary["solver_calls"] == len(calls) == len(set(calls))
    assert (tmp_path / "6" / "report.html").exists()
