"""The joined study on a small wing, with a live flow solver."""

import json
import re
from pathlib import Path

import pytest

import aeroloop

STUDY = """
[variables]
skin = { min = 0.5, max = 15.0 }
webs = { min = 0.5, max = 15.0 }
[objective]
minimize = "structural_mass"
[constraints]
safety_factor = { min = 1.5 }
[search]
mesh_check = false
pictures = false
[solver]
plugin = "shell_fe"
planform = { semi_span = 4000, root_chord = 1700, tip_chord = 500, sweep = 28 }
ribs = { count = 4, section_breaks = [] }
stringers = { count = 0 }
skins = "box"
mesh = { density = 0.4, per_bay = 4 }
cases.turn.manoeuvre = { load_factor = 3, mass = 5000, centre_of_pressure = 0.35 }
groups.skin = { parts = ["skins"], baseline = 4 }
groups.webs = { parts = ["spars", "ribs"], baseline = 4 }
[cycles]
case = "turn"
[buffet]
solver = { plugin = "buffet_model", chordwise = 13, spanwise = 9, speed = 230 }
surrogate = { plugin = "pod_linear" }
excitation = { steps = 600 }
modes = { settings = { count = 1 }, extrapolate = true }
response = { dynamic_pressures = [12000], damping = 0.03, max_steps = 3000 }
loads = { cases = 2 }
"""


def test_it_sizes_confirms_resumes_and_hands_its_cases_to_mapdl(cli):
    Path("study.toml").write_text(STUDY)
    assert cli("run", "study.toml", "--out", "out").status == 0
    summary = json.loads(Path("out/summary.json").read_text())
    assert summary["buffet_loads"]["confirmed"]
    assert summary["buffet_adds"]["structural_mass"]["added"] > 0

    # The sized wing carries the manoeuvre's root moment and the peak of the buffet on top of it.
    notes, sized_for = summary["best"]["notes"], summary["cycles"][-2]["root_loads"]["bending"]
    moments = [float(notes[key].split()[0]) for key in notes if key.startswith("root_moment_")]
    turn = float(notes["root_moment_turn"].split()[0])
    assert max(abs(moment - turn) for moment in moments) == pytest.approx(sized_for, rel=0.03)

    solves = sorted(Path("out/solves").iterdir())
    assert aeroloop.run("study.toml", out="out").summary["best"] == summary["best"]
    assert sorted(Path("out/solves").iterdir()) == solves

    waiting = cli("verify", "out", "--plugin", "mapdl", "--set", "solver.batch=decks")
    assert (waiting.status, "Paused" in waiting.out) == (1, True)
    deck = next(Path("decks").glob("*.inp")).read_text()
    assert len(re.findall("ANTYPE,STATIC", deck)) == len(moments) == 3
