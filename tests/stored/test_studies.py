"""Studies that version 1 left half finished go on, and pay for nothing twice."""

import json
import runpy
import tomllib
from pathlib import Path

import pytest

import aeroloop
from aeroloop.execution.ledger import Ledger

LIGHTEST = 2 * 6**0.5


@pytest.fixture
def calls(expected, monkeypatch):
    """Returns a function that lists the designs which the bar's solver has been given."""
    log = Path("new.calls").absolute()
    log.touch()
    monkeypatch.setenv("CALLS", str(log))
    return lambda: log.read_text().splitlines()


@pytest.mark.parametrize("folder", ["command", "function"])
def test_a_paused_search_goes_on(calls, folder):
    study = "bar.toml"
    if folder == "function":
        study = tomllib.loads(Path(study).read_text())
        study["solver"] = runpy.run_path("solve.py")["bar"]
    summary = aeroloop.run(study, out=folder).summary
    assert summary["best"]["outputs"]["mass"] == pytest.approx(LIGHTEST, rel=1e-3)
    paid = Path(f"{folder}.calls").read_text().splitlines()
    assert len(set(paid) & set(calls())) <= 1  # the one that shows the solver to be the same
    assert len(Path(folder, "calls.csv").read_text().splitlines()) == 1 + len({*paid, *calls()})


def test_a_finished_study_is_verified_and_its_model_predicts(calls):
    stored = json.loads(Path("finished/summary.json").read_text())["best"]
    verified = aeroloop.verify("finished", "command")
    assert verified.summary["best"]["inputs"] == stored["inputs"]
    assert verified.summary["verifications"][0]["outputs"] == pytest.approx(stored["outputs"])
    Path("ask.csv").write_text("a,b\n2,2\n")
    assert aeroloop.predict("finished/model.h5", "ask.csv")["mass"][0] == pytest.approx(6, rel=1e-3)


def test_exported_cases_are_imported(calls):
    pending = Path("export/pending.csv")
    header, *rows = pending.read_text().splitlines()
    designs = [(row.rstrip(","), *map(float, row.split(",")[1:3])) for row in rows]
    pending.write_text("\n".join([header, *(f"{r},{a + 2 * b},{a * b}," for r, a, b in designs)]))
    assert aeroloop.import_results("export", pending) == 3
    summary = aeroloop.run("bar.toml", out="export", overrides={"execution.on": "export"}).summary
    assert summary["best"]["outputs"]["mass"] == min(a + 2 * b for _, a, b in designs if a * b > 3)
    assert not calls()


def test_a_flow_study_keeps_its_solved_run(expected):
    with Ledger(Path("flow")) as ledger:
        (paid,) = ledger.calls()
    sweep = aeroloop.run("flow.toml", out="flow").summary["sweep"]
    assert sweep[1]["result"]["force_amplitude"] == pytest.approx(expected["flow"][1])
    with Ledger(Path("flow")) as ledger:
        kept, _ = ledger.calls()
    assert (kept.key, kept.answer.seconds) == (paid.key, paid.answer.seconds)


def test_a_study_killed_in_training_goes_on(expected):
    assert aeroloop.run("recorded.toml", out="recorded").summary["status"] == "finished"
    assert aeroloop.load_model("recorded/model.h5").plugin == "hybrid_rom"
