"""A wing of the user's own takes nothing from the airliner, and says what it carries."""

import re
import tomllib
from pathlib import Path
from types import SimpleNamespace

import meshio
import numpy as np
import psutil
import pytest
import rslab

import aeroloop
from aeroloop import InputError, Registry
from aeroloop.base.hashing import digest
from aeroloop.plugin.settings import merged, nested

UAV = {
    "planform": {"semi_span": 1500, "root_chord": 260, "tip_chord": 260, "sweep": 0},
    "aerofoil": "NACA 0012",
    "spars": {"front": 0.25, "rear": 0.65, "flange": 10},
    "stringers": {"count": 1, "height": 4, "flange": 3},
    "material": {"modulus": 70000, "density": 2700, "yield_stress": 240},
    "ribs": {"stations": [0, 0.25, 0.5, 0.75, 1], "section_breaks": [], "flange": 5},
    "cases": {"pullup": {"pressure": [{"end": 1, "bar": 0.003144}], "gravity": 0, "scale": 9}},
    "groups": {
        "spars": {"parts": ["spars"], "baseline": 1},
        "sheet": {"parts": ["skins", "stringers", "ribs"], "baseline": 0.5},
    },
}
COARSE = {"mesh.density": 0.1}


def solve(wing, changes=COARSE):
    return aeroloop.solve({"solver": merged(wing, nested(changes))})


def numbers(note):
    return [float(x) for x in re.findall(r"-?[0-9][-+.e0-9]*", note)]


def test_a_small_wing_agrees_with_beam_theory(tmp_path):
    """The section has I = 46,127 mm4, and carries 0.7357 N/mm at half its chord."""
    answer = Registry.installed().create("solver", "shell_fe", UAV).solve({}, tmp_path)
    assert answer.values["safety_factor"] == pytest.approx(0.844, rel=0.04)
    assert answer.values["frequency"] == pytest.approx(14.0, rel=0.01)
    assert answer.values["mass"] == answer.values["structural_mass"]
    lift = 0.003144 * 0.1 * 9 * 260 * 1500
    assert numbers(answer.notes["total_load"]) == pytest.approx([lift, lift, 0], rel=1e-5)
    moments = [lift * 0.75, -lift * 0.065]
    assert numbers(answer.notes["root_moment"]) == pytest.approx(moments, rel=1e-5)
    reactions = [0, 0, -lift, -moments[0], -moments[1], 0]
    assert numbers(answer.notes["reactions"]) == pytest.approx(reactions, rel=1e-5)
    Registry.installed().create("solver", "shell_fe", UAV).illustrate(tmp_path)
    tip = meshio.read(tmp_path / "wing.vtu").point_data["displacement"][:, 2].max()
    assert tip == pytest.approx(144.2, rel=0.02)


def test_the_default_mesh_resolves_the_buckles_of_long_bays():
    """Six elements to a bay give 0.253, and a converged mesh 0.1757."""
    answer = solve(UAV, {"ribs.stations": [0, 0.5, 1]})
    assert answer.values["load_factor"] == pytest.approx(0.1757, rel=0.02)


def test_the_manuals_light_aircraft_carries_its_share_of_the_lift():
    page = (Path(__file__).parents[3] / "docs/wing.md").read_text("utf-8")
    wing = tomllib.loads(page.split("```toml")[1].split("```")[0])["solver"]
    answer, hidden = solve(wing), 550 / 5550
    on_fuselage = 2 / np.pi * (np.arcsin(hidden) + hidden * np.sqrt(1 - hidden**2)) + 0.88 / 8.255
    lift, weight = 500 * (1 - on_fuselage / 2), answer.values["structural_mass"]
    wanted = 5.7 * 9.80665 * np.array([lift - weight, lift, -weight])
    assert numbers(answer.notes["total_load_pullup"]) == pytest.approx(wanted, rel=1e-5)


def test_every_default_scales_with_the_wing():
    """Under the same stresses, a model a tenth the size has the same factors."""

    def at(size):
        planform = {"semi_span": 9000 * size, "root_chord": 3000 * size, "tip_chord": 1500 * size}
        loads = {"pressure": [{"end": 1, "bar": 0.1}], "forces": [{"newtons": 2e4 * size**2}]}
        return solve({"planform": planform, "cases": {"cruise": loads | {"gravity": 0}}}).values

    large, small = at(1), at(0.1)
    for name, power in {"mass": 3, "frequency": -1, "load_factor": 0, "safety_factor": 0}.items():
        assert small[name] == pytest.approx(large[name] * 0.1**power, rel=1e-4), name


@pytest.mark.parametrize("name", ["pullup", "cruise"])
def test_a_case_has_only_its_own_loads_and_the_weight(name):
    answer = solve(UAV | {"cases": {name: {"forces": [{"newtons": 100}], "scale": 2}}})
    weight = -2 * 9.80665 * answer.values["mass"]
    assert numbers(answer.notes["total_load"]) == pytest.approx([200 + weight, 200, weight], 1e-5)


def test_adding_a_case_drops_none():
    alone = solve({})
    added = COARSE | {"cases.pushover": {"loads_of": "cruise", "scale": -0.4}}
    both = solve({}, added)
    assert (alone.notes["load_cases"], both.notes["load_cases"]) == ("cruise", "cruise, pushover")
    assert both.values["safety_factor"] == pytest.approx(alone.values["safety_factor"])
    assert both.values["safety_factor_pushover"] == pytest.approx(
        both.values["safety_factor"] / 0.4
    )
    assert solve({}, added | {"cases.cruise.scale": 0}).notes["load_cases"] == "pushover"


@pytest.mark.parametrize(
    ("wing", "changes", "message"),
    [
        ({}, {"cases.pushover.scale": -0.4}, 'inherits none.*loads_of = "cruise"'),
        ({}, {"cases.pushover.loads_of": "cruse"}, "Did you mean 'cruise'"),
        ({}, {"planform.semi_span": 2000}, "its own root_chord and tip_chord"),
        ({}, {"planform": UAV["planform"]}, "no load case"),
        ({}, {"planform": {"semi_span": 1.5, "root_chord": 0.26}}, "semi_span.*in mm"),
        ({}, {"material.density": 2.823e-9}, "kg/m3"),
        ({}, {"material.density": 2.7}, "kg/m3"),
        ({}, {"material": {"modulus": 71e9, "yield_stress": 441e6}}, "MPa"),
        ({}, {"material.modulus": 71}, "MPa"),
        ({}, {"material.modulus": 724}, "strain"),
        ({}, {"support": 0.3}, "support.*in mm"),
        ({}, {"stringers.height": 0.065}, "height.*in mm"),
        ({}, {"cases.cruise.pressure": [{"end": 1, "bar": 25000}]}, "Pa"),
        ({}, {"cases.cruise.gravity": 9.81}, "multiple of g"),
        (UAV, {"fuel": 6400}, "does not fit"),
    ],
)
def test_what_cannot_be_meant_is_refused(wing, changes, message):
    with pytest.raises(InputError, match=message):
        solve(wing, changes)


def test_modes_need_no_load_case():
    source = Registry.installed().create("mode_shapes", "shell_fe", UAV | {"cases": {}})
    assert source.modes(None).frequencies[0] == pytest.approx(14.0, rel=0.01)


def test_stored_answers_of_the_default_wing_still_apply():
    fingerprint = Registry.installed().create("solver", "shell_fe").fingerprint()
    assert digest(fingerprint).startswith("ec68130fa12d0387")


def test_too_little_memory_is_a_clear_error(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1e6))
        with pytest.raises(InputError, match=r"Not enough memory.*mesh\.density"):
            solve(UAV)
    monkeypatch.setattr(rslab, "analyze", lambda *_, **__: np.empty(2**55))
    with pytest.raises(InputError, match="ran out of memory"):
        solve(UAV)
