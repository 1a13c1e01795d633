"""The whole way from a flow in its own units to the load cases of a structure in others."""

import re

import numpy as np
import pandas as pd
import pytest

import aeroloop
from aeroloop.studies.buffet import responses
from aeroloop.studies.buffet import run as buffet
from aeroloop_adapters.nastran.deck import NastranDeck

from . import cantilever


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Trains once on the flow's own mode, and then runs studies of a beam from that model."""
    folder, registry = tmp_path_factory.mktemp("cantilever"), aeroloop.Registry.installed()
    registry.register(cantilever, "cantilever")
    solver = {"plugin": "cantilever"}
    training = {
        "solver": solver,
        "surrogate": {"plugin": "pod_linear", "rank": 2, "delays": 2},
        "excitation": {"steps": 4000, "amplitude": 0.05, "frequencies": [0.3, 1.5]},
    }
    study = {
        "model": folder / "trained/model.h5",
        "scale": {"chord": cantilever.CHORD, "speed": cantilever.SPEED},
        "modes": cantilever.write_structure(folder),
        "response": {"dynamic_pressures": cantilever.PRESSURE, "damping": cantilever.DAMPING},
        "loads": {"mass": folder / "mass.csv", "stations": [0.5], "exposure": 60},
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(buffet, "sections", lambda findings: [])
        patch.setattr(responses, "sections", lambda *shown: [])
        aeroloop.run(training, out=folder / "trained", registry=registry)
        yield lambda out, **changes: aeroloop.run(
            study, out=folder / out, overrides=changes, registry=registry
        )


@pytest.fixture(scope="module")
def outcome(run):
    response = {"solve": cantilever.PRESSURE, "steps": 5000}
    return run("both", solver={"plugin": "cantilever"}, response=response, flutter={"budget": 0})


@pytest.mark.parametrize("source", [0, 1], ids=["predicted", "solved"])
def test_the_loads_are_those_of_exact_random_response(outcome, source):
    response = outcome.summary["responses"][source]
    root, middle = response["loads"]["stations"]
    found = [response["rms_displacement"][0], response["loads"]["accelerations"]["tip"]["rms"]]
    found += [station[kind]["rms"] for station in (root, middle) for kind in ("shear", "bending")]
    assert found == pytest.approx(cantilever.exact() + cantilever.exact(0.5)[2:], rel=0.1)
    assert root["bending"]["mean"] == pytest.approx(0.4 * 10_000 * 12 * 3, rel=0.01)
    assert 3.2 < response["peak_displacement"][0] / found[0] < 4.4
    assert (response["motion"], response["exposure"]) == ("buffeting", 60)
    assert outcome.summary["modes"][0]["left_over"] < 0.01


def test_the_tables_hold_the_history_and_the_spectrum_of_the_summary(outcome):
    loads = outcome.summary["responses"][1]["loads"]
    history, spectra = (pd.read_csv(outcome.folder / loads[key]) for key in ("history", "spectra"))
    rms = loads["stations"][1]["bending"]["rms"]
    assert history["bending_0.5 [N m]"].std() == pytest.approx(rms, rel=1e-3)
    area = np.trapezoid(spectra["bending_0.5 [(N m)^2/Hz]"], spectra["frequency [Hz]"])
    assert area == pytest.approx(rms**2, rel=0.1)


@pytest.mark.parametrize("part", ["whole", "fluctuating"])
def test_each_format_of_a_load_case_adds_up_to_the_design_peak(outcome, part):
    cases, root = (
        outcome.summary["load_cases"],
        outcome.summary["responses"][1]["loads"]["stations"][0],
    )
    first, files = (
        cases["cases"][0],
        {k: outcome.folder / v for k, v in cases["files"][part].items()},
    )
    assert first["source"] == "solver"
    peak = root["bending"]["design_max"] - root["bending"]["mean"] * (part == "fluctuating")
    assert first[part]["bending"] == pytest.approx(peak, rel=0.02)
    expected = pytest.approx([first[part]["shear"], 1e3 * first[part]["bending"]], rel=0.005)

    table = pd.read_csv(files["table"]).query("case == 'buffet_1'")
    assert [table["fz [N]"].sum(), table["fz [N]"] @ table["y [mm]"]] == expected
    commands = re.findall(r"F,(\d+),FZ,(.*)", files["mapdl"].read_text().split("LSWRITE")[0])
    node, force = np.array(commands, float).T
    assert [force.sum(), force @ (200 * (node - 101))] == expected
    cards = [card for card in NastranDeck(files["nastran"]).all("FORCE") if card.integer(0) == 9001]
    node, force = np.array([[card.integer(1), card.real(6)] for card in cards]).T
    assert [force.sum(), force @ (200 * (node - 101))] == expected


def test_without_masses_the_loads_are_named_as_aerodynamic_only(run):
    outcome = run("bare", loads={"mass": None}, response={"max_steps": 700})
    response = outcome.summary["responses"][0]
    assert response["root_moment_content"] == response["loads"]["content"] == "aerodynamic only"
    assert "aerodynamic_bending_0" in (outcome.folder / response["loads"]["history"]).read_text()
    assert "aerodynamic" in outcome.summary["load_cases"]["files"]["whole"]["nastran"]
    assert "aerodynamic only" in " ".join(outcome.headlines)


def test_a_mode_outside_the_trained_ones_and_a_mass_that_does_not_fit_are_doubted(run, tmp_path):
    rows = [
        f"1,14,{x},{y},0,{y * (800 - x) / 6e6}" for x in (0, 2000) for y in range(0, 6001, 1000)
    ]
    (tmp_path / "twist.csv").write_text("\n".join(["mode,frequency,x,y,z,dz", *rows]))
    response = {"max_steps": 700, "masses": 50}
    summary = run("twist", modes={"file": tmp_path / "twist.csv"}, response=response).summary
    assert summary["modes"][0]["doubted"]
    doubts = " ".join(summary["load_cases"]["cases"][0]["doubts"])
    assert re.search(r"outside the trained modes lie \d+% of mode 1", doubts)
    assert "times its generalised mass" in doubts


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scale": {"speed": 5}}, "only 0.36 time steps a period"),
        ({"loads": {"points": {"pod": [8e5, 0, 0]}}}, "far from the wing"),
        ({"excitation": {"steps": 200}}, "`model` is already trained"),
    ],
)
def test_a_structure_that_does_not_fit_the_flow_is_refused(run, changes, message):
    with pytest.raises(aeroloop.InputError, match=message):
        run("refused", **changes)
