"""Vectors, named entries and derivatives come through every route as they were given."""

import csv
import json
import sys

import pytest

import aeroloop
from aeroloop import Answer
from aeroloop.execution.ledger import Ledger

SCRIPT = """
def outputs(d):
    a, b = d["a"], d["b"]
    return {
        "mass": a + b,
        "stress": [4 / a, 9 / b],
        "margin": {"root": a - 1, "tip": b - 1},
        "life": float("inf"),
        "gradients": {
            "mass": {"a": 1, "b": 1},
            "stress": {"a": [-4 / a**2, 0], "b": [0, -9 / b**2]},
            "margin": {"a": {"root": 1}, "b": {"tip": 1}},
        },
    }

if __name__ == "__main__":
    import json
    json.dump(outputs(json.load(open("inputs.json"))), open("outputs.json", "w"))
"""
STUDY = {
    "variables": {"a": {"min": 1, "max": 6, "initial": 4}, "b": {"min": 1, "max": 6, "initial": 6}},
    "objective": {"minimize": "mass"},
    "constraints": {"stress": {"max": 2}, "margin": {"min": 1.5}},
    "search": {"budget": 25},
}


def outputs(design):
    exec(SCRIPT, names := {"__name__": "model"})
    return names["outputs"](design)


def first_answer(folder):
    with Ledger(folder) as ledger:
        return next(call.answer for call in ledger.calls() if call.question == {"a": 4, "b": 6})


def check(answer):
    assert answer.values == {"mass": 10, "stress": [1, 1.5], "margin": {"root": 3, "tip": 5}}
    assert answer.jacobian("stress", ["a", "b"]).tolist() == [[-0.25, 0], [0, -0.25]]
    assert answer.jacobian("margin", ["a", "b"]).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("route", ["function", "workers", "command"])
def test_a_limit_holds_for_every_entry(tmp_path, route):
    (tmp_path / "model.py").write_text(SCRIPT)
    command = {"plugin": "command", "command": [sys.executable, "-S", str(tmp_path / "model.py")]}
    study = {**STUDY, "solver": command if route == "command" else outputs}
    outcome = aeroloop.run(study, out=tmp_path / "out", workers=1 + (route == "workers"))
    assert outcome.summary["best"]["inputs"] == pytest.approx({"a": 2.5, "b": 4.5}, rel=0.01)
    check(first_answer(outcome.folder))
    assert "stress.1,stress.2,margin.root" in (outcome.folder / "calls.csv").read_text()
    assert json.loads((outcome.folder / "summary.json").read_text())["best"]["notes"] == {
        "life": "NaN or infinity"
    }


def test_entries_and_derivatives_are_imported(tmp_path):
    study = {**STUDY, "solver": outputs, "execution": {"on": "export"}}
    aeroloop.run(study, out=tmp_path)
    (case,) = csv.DictReader((tmp_path / "pending.csv").read_text().splitlines())
    cells = {
        "case": case["case"],
        "mass": 10,
        "stress.1": 1,
        "stress.2": 1.5,
        "margin.root": 3,
        "margin.tip": 5,
        "gradients.stress.a.1": -0.25,
        "gradients.stress.b.2": -0.25,
        "gradients.margin.a.root": 1,
        "gradients.margin.b.tip": 1,
    }
    (tmp_path / "done.csv").write_text(f"{','.join(cells)}\n{','.join(map(str, cells.values()))}\n")
    assert aeroloop.import_results(tmp_path, tmp_path / "done.csv") == 1
    answer = first_answer(tmp_path)
    assert answer.entries_of("stress") == {"1": 1, "2": 1.5}
    check(Answer({**answer.values, "stress": [1, 1.5]}, gradients=answer.gradients))
    aeroloop.run(study, out=tmp_path)
    assert "stress.1,stress.2,margin.root,margin.tip" in (tmp_path / "pending.csv").read_text()


@pytest.mark.parametrize("gradients", [{"y": {"x": [1, 2, 3]}}, {"z": {"x": 1}}, {"y": 1}])
def test_misshapen_derivatives_are_refused(gradients):
    with pytest.raises(aeroloop.InputError, match="by output, then by variable"):
        aeroloop.solve({"solver": lambda _: {"y": [1, 2], "gradients": gradients}})
