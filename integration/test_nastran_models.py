"""Nastran models: against commercial results, in CalculiX, and as the manual takes them."""

import json
import re
import shutil
from pathlib import Path

import pytest

import aeroloop
from tests.adapters.nastran.decks import FRAME, METAL, TRUSS, stiffened_panel, write

DOCS = Path(__file__).parents[1] / "docs"
needs_ccx = pytest.mark.skipif(not shutil.which("ccx"), reason="needs CalculiX")

# What MSC or Simcenter Nastran printed. A displacement is the length of the largest one.
NASTRAN = {
    "crm_like_box_buckling/sol_105_4344_elements.bdf": {
        "mass": 6.519,
        "displacement": 1.3442875e-2,
        "load_factor": 13358.9,
    },
    "crm_like_box_buckling/sol_105_8856_elements.bdf": {
        "displacement": 1.3445644e-2,
        "load_factor": 12702.1,
    },
    "nastran_wingbox/wingbox_stitched_together-000.bdf": {
        "mass": 72.5664,
        "displacement": 6.72559,
        "stress": 41818.8,
    },
    "goland_sol200/goland_final_test.bdf": {"mass": 224.9817, "frequency": 1.981382},
    "nastran_plate/plate.bdf": {"displacement": 3.79922e-5},
}
TOLERANCES = {"mass": 1e-3, "displacement": 0.02, "frequency": 0.02}


@pytest.fixture
def models(shared):
    return shared / "data/shell_models"


@pytest.mark.parametrize("deck", NASTRAN)
def test_shell_fe_agrees_with_nastran(models, deck):
    answer = aeroloop.solve(models / deck)
    for name, value in NASTRAN[deck].items():
        assert answer.values[name] == pytest.approx(value, rel=TOLERANCES.get(name, 0.05)), name
    if "crm" in deck:
        assert ("too coarse" in answer.notes.get("mesh", "")) == ("4344" in deck)


def test_the_derivatives_agree_with_nastrans(models):
    deck = models / "goland_sol200/goland_final_test.bdf"
    slopes = aeroloop.solve(deck, overrides={"solver.derivatives": True}).gradients
    assert slopes["mass"] == pytest.approx({"SkT": 7.6e-3, "PsA": 6e-4}, rel=1e-3)
    lowest = {name: modes[0] for name, modes in slopes["frequency"].items()}
    assert lowest == pytest.approx({"SkT": 7.474895, "PsA": 2.9586e-6}, rel=1e-3)


@needs_ccx
def test_calculix_takes_membranes_rods_and_masses(models):
    found = aeroloop.solve(models / "goland_sol200/goland_final_test.bdf", plugin="calculix").values
    assert found["mass"] == pytest.approx(224.9817, rel=1e-5)
    assert found["frequency"] == pytest.approx(1.981382, rel=0.01)


@needs_ccx
@pytest.mark.parametrize(("panel", "density"), [(True, 3), (False, 8)])
def test_calculix_takes_every_kind_of_element(tmp_path, panel, density):
    deck = stiffened_panel(tmp_path / "panel.bdf") if panel else FRAME
    own = aeroloop.solve(deck, overrides={"solver.mesh.density": density}).values
    found = aeroloop.solve(deck, plugin="calculix").values
    for name in own.keys() - {"frequency_3", "frequency_4"}:  # those need a finer mesh
        assert found[name] == pytest.approx(own[name], rel=0.04 if panel else 1e-3), name


@needs_ccx
def test_calculix_takes_a_model_with_two_freedoms(tmp_path):
    deck = write(tmp_path / "truss.bdf", *METAL, *TRUSS)
    found = aeroloop.solve(deck, plugin="calculix").values
    assert found == pytest.approx(aeroloop.solve(deck).values, rel=1e-4)


@needs_ccx
def test_the_manual_leads_from_a_deck_to_a_validated_optimum(cli, tmp_path):
    shutil.copytree(DOCS / "tailplane", tmp_path, dirs_exist_ok=True)
    commands = re.findall(
        r"(?m)^aeroloop ((?:solve|init|run|verify) .*)", (DOCS / "nastran.md").read_text("utf-8")
    )
    assert len(commands) == 5
    for command in commands:
        ended = cli(*command.split())
        assert ended.status == 0, (command, ended.out, ended.err)
    summary = json.loads(Path("result/summary.json").read_text())
    assert summary["verifications"][0]["outputs"]["load_factor"] >= 1.5
    before, after = (aeroloop.solve(deck).values for deck in ("box.bdf", "result/sized/box.bdf"))
    assert after["structural_mass"] < 0.75 * before["structural_mass"]
    assert after["load_factor"] >= 1.57
    assert Path("result/sized/mesh.bdf").read_bytes() == Path("mesh.bdf").read_bytes()
