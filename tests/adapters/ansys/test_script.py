"""The user's own APDL script, on a stand-in that knows parameters and nothing else."""

import re
from collections import defaultdict
from pathlib import Path

import pytest

import aeroloop
from aeroloop import InputError

SCRIPT = """finish $ /clear
/title,Zugstab für $ 5
Area = 1 ! mm2
*set,length,100 $ force=3000
/input,material,mac
stress = force/area
mass = dens*area*length
/exit,nosave
stress = 0
"""


def mapdl(deck):
    """Run a deck as the APDL guide says: /CLEAR forgets parameters, and case does not matter."""
    values, written = defaultdict(lambda: 2.0**-100), []

    def read(path):
        lines = iter(path.read_text("latin-1").upper().splitlines())
        for line in lines:
            name, *fields = line.partition("!")[0].strip().split(",")
            if name in ("/EOF", "/EXIT"):
                return
            if name == "/CLEAR":
                values.clear()
            elif name == "/INPUT":
                read(deck.with_name(".".join(fields).lower()))
            elif name == "*VWRITE":
                label = next(lines)[2:-2]
                written.append(f"{values[fields[0]]:.15E}" if fields else label)
            elif name == "*SET" or "=" in name:
                target, formula = fields or name.split("=")
                values[target.strip()] = eval(formula, {}, values)

    read(deck)
    results = "\n".join(written).replace(deck.stem.upper(), deck.stem)
    deck.with_suffix(".txt").write_text(results)
    deck.with_suffix(".out").write_text("RUN COMPLETED")


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rod.inp").write_text(SCRIPT, "cp1252", newline="\r\n")
    Path("material.mac").write_text("dens=0.002")
    return {
        "variables": {"area": {"min": 5, "max": 50}, "length": {"min": 80, "max": 200}},
        "objective": {"minimize": "mass"},
        "constraints": {"stress": {"max": 200}},
        "solver": {
            "plugin": "mapdl",
            "script": "rod.inp",
            "files": "material.mac",
            "outputs": ["mass", "stress"],
            "batch": "decks",
        },
    }


def run_waiting_decks():
    decks = [deck for deck in Path().glob("decks/*/*.inp") if not deck.with_suffix(".out").exists()]
    for deck in decks:
        mapdl(deck)
    return len(decks)


def solved(study):
    design = {"area": 10, "length": 90}
    assert aeroloop.solve(study, design).status == "unavailable"
    run_waiting_decks()
    return aeroloop.solve(study, design)


def test_variables_replace_the_scripts_own_values(study):
    assert solved(study).values == pytest.approx({"mass": 0.002 * 10 * 90, "stress": 300})


def test_a_batch_study_pauses_with_all_its_decks_and_never_retries(study, monkeypatch):
    monkeypatch.setattr("aeroloop.execution.calls.time.sleep", pytest.fail)
    monkeypatch.setattr("aeroloop.studies.sizing.run.sections", lambda *_: [])
    batches = []
    while (outcome := aeroloop.run(study, out="out")).summary["status"] == "paused":
        assert re.search(r"Paused.*mapdl -b", outcome.headlines[-1])
        batches.append(run_waiting_decks())
        assert batches[-1]
    assert max(batches) > 1
    assert outcome.summary["solver_calls"] == sum(batches)
    assert outcome.summary["best"]["outputs"]["mass"] == pytest.approx(0.002 * 15 * 80, rel=1e-3)


def test_a_parameter_that_was_never_set_is_no_number(study):
    study["solver"]["outputs"] = ["mass", "stres"]
    assert "did not set the parameter stres" in solved(study).reason


def test_a_macro_that_overrides_a_variable_is_noticed(study):
    Path("material.mac").write_text("dens=0.002\narea=7")
    with pytest.raises(InputError, match="changed the variable area from 10 to 7"):
        solved(study)


@pytest.mark.parametrize(("name", "words"), [("width", "never uses"), ("a$/SYS", "cannot be")])
def test_a_variable_that_cannot_reach_the_script_is_refused(study, name, words):
    study["variables"][name] = {"min": 1, "max": 2}
    with pytest.raises(InputError, match=words):
        aeroloop.run(study, out="out")
