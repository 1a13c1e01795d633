"""Load cases against hand sums."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aeroloop import InputError
from aeroloop.base.hashing import digest
from tests.adapters.wing.tube import CRANKED, PULLUP, SPAN, G, box, resultant, table


def test_a_force_between_ribs_makes_no_peak_that_grows_with_the_mesh(tmp_path):
    case = table(x=-100, y=2210, z=-150, fx=-400, fy=200, fz=500)
    short = {"ribs": {"count": 5}, "stress_length": 100}
    coarse, fine = (
        box(case, short, mesh={"density": d, "per_bay": 12}).solve({}, tmp_path) for d in (1, 1.6)
    )
    for output in ("safety_factor", "load_factor"):
        assert fine.values[output] == pytest.approx(coarse.values[output], rel=0.03)
        assert float(fine.notes[output].split(" m from")[0].split()[-1]) < 0.5


@settings(max_examples=8)
@given(st.integers(0, 99), st.sampled_from(["box", "whole"]), st.sampled_from([1, 2]))
def test_any_table_and_any_manoeuvre_arrive_exactly_on_any_mesh(seed, skins, order):
    rng = np.random.default_rng(seed)
    wing = CRANKED | {"skins": skins, "mesh": {"density": rng.uniform(0.1, 0.8), "order": order}}
    points = rng.uniform([0, 0, -200], [1500, SPAN + 50, 300], (30, 3))
    loads = rng.normal(size=(30, 6)) * np.repeat([1e2, 1e5], 3)
    names = ["x", "y", "z", "fx", "fy", "fz", "mx", "my", "mz"]
    case = table(**dict(zip(names, np.hstack([points, loads]).T, strict=True)))
    wanted = loads.sum(axis=0) + np.pad(np.cross(points, loads[:, :3]).sum(axis=0), (3, 0))
    np.testing.assert_allclose(resultant(box(case, wing)), wanted, rtol=1e-7)

    y = np.linspace(0, SPAN, 40001)
    chord = np.interp(y, [0, 1500, SPAN], [900, 550, 300])
    ellipse = np.sqrt(1 - (y / SPAN) ** 2)
    lift = 100 * G * sum(shape / np.trapezoid(shape, y) for shape in (chord, ellipse)) / 2
    quarter = 225 + np.tan(np.radians([10, 25])) @ [y.clip(0, 1500), (y - 1500).clip(0)]
    x = quarter + 0.15 * chord * np.cos(np.radians(4 * y / SPAN))
    wanted += np.pad(np.trapezoid([lift, lift * y, -lift * x], y), (2, 1))
    case["manoeuvre"] = PULLUP | {"centre_of_pressure": 0.4}
    np.testing.assert_allclose(resultant(box(case, wing)), wanted, rtol=1e-4)


def test_a_manoeuvre_is_relieved_by_its_own_fuel_and_masses(tmp_path):
    wing = {"fuel": 20, "tank_ribs": [1, 5], "masses": [{"kg": 8, "station": 0.3, "chord": -0.5}]}
    full, empty = (box({"manoeuvre": PULLUP} | case, wing) for case in ({}, {"fuel": 0}))
    np.testing.assert_allclose(
        resultant(full) - resultant(empty), 40 * G * np.array([0, 0, -1, -1000, 200, 0]), atol=1e-6
    )
    bare = box({"manoeuvre": PULLUP})
    np.testing.assert_allclose(
        resultant(empty) - resultant(bare), 16 * G * np.array([0, 0, -1, -1200, -250, 0]), atol=1e-6
    )
    answer = bare.solve({}, tmp_path)
    assert resultant(bare)[2] == pytest.approx(G * (100 - 2 * answer.values["mass"]))
    assert answer.notes["case"].startswith("2 g on 100 kg with Schrenk lift at 25% chord, 2 g")


def test_the_fuselage_takes_the_lift_that_falls_on_it():
    case = {"manoeuvre": PULLUP | {"lift": "elliptic"}, "gravity": 0}
    share = 1 - 2 / np.pi * (np.arcsin(0.2) + 0.2 * np.sqrt(0.96))
    solver = box(case, {"planform": {"fuselage_half_width": 1000}})
    assert resultant(solver)[2] == pytest.approx(100 * G * share, rel=1e-5)


def test_pressure_and_forces_reach_a_box_without_nose_or_tail():
    case = {"pressure": [{"end": 0.3, "bar": 0.01}], "gravity": 0}
    case["forces"] = [{"newtons": -50, "station": 0.6, "direction": "x"}]
    wanted = [-50, 0, 600, 600 * 600, -600 * 250, 50 * 2400]
    np.testing.assert_allclose(resultant(box(case)), wanted, atol=1e-6)


def test_a_case_adds_its_table_to_those_of_another():
    base = {"manoeuvre": PULLUP, "fuel": 5, "force_table": {"x": [0], "y": [900], "fz": [7]}}
    more = {"loads_of": "base", "force_table": {"x": [0], "y": [900], "fz": [30]}}
    forces = box(more, {"cases": {"base": base}}).model.sized({}).forces.sum(axis=1)
    np.testing.assert_allclose(forces[0] - forces[1], [0, 0, 30], atol=1e-9)


@pytest.mark.parametrize(
    "text",
    [
        "x,y,z,fx,fz,my [N mm]\n100,1500,0,250,2500,500\n200,3000,-50,0,1000,0\n",
        "Gear loads\n\nNode;X [m];Y [m];Z [m];Fx [kN];FZ (kN);My [N m]\n"
        "7;0,1;1,5;0;0,25;2,5;0,5\n\n8;0,2;3;-0,05;0;1;0\n",
    ],
)
def test_a_file_of_forces_is_read_in_its_own_units(text, tmp_path):
    (path := tmp_path / "gear.csv").write_text(text)
    wanted = [250, 0, 3500, 6.75e6, -449_500, -375_000]
    solver = box({"force_table": str(path), "gravity": 0})
    np.testing.assert_allclose(resultant(solver), wanted, atol=1e-6)
    before = digest(solver.fingerprint())
    moved = path.rename(tmp_path / "moved.csv")
    assert digest(box({"force_table": moved, "gravity": 0}).fingerprint()) == before
    moved.write_text(text.replace("2500", "2600").replace("2,5", "2,6"))
    assert digest(box({"force_table": moved, "gravity": 0}).fingerprint()) != before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,fz\n0.1,1.5,100\n0.1,3,100\n", r"y \[m\]"),
        ("x,y,fz\n100,-1500,100\n100,1500,100\n", "row 1 .* one wing only"),
        ("x,y,fz,case\n100,1500,100,1\n100,1500,100,2\n", "'case' would be left out"),
        ("x,y,fz,my\n100,1500,100,1\n100,900,100,2\n", "'my' has no unit"),
        ("x,y,fz\n100,1500,\n100,900,100\n", "row 1 of 'fz' has no number"),
        ("x,y,fz [kg]\n100,1500,1\n100,900,100\n", "needed in N"),
        ("x,y,z\n100,1500,1\n100,900,100\n", "at least one of fx"),
    ],
)
def test_a_doubtful_table_is_refused(text, message, tmp_path):
    (path := tmp_path / "loads.csv").write_text(text)
    with pytest.raises(InputError, match=f"loads.csv: .*{message}"):
        box({"force_table": path, "gravity": 0})


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"force_table": {"x": [0], "y": [900], "fz": [7]}}, "needs `gravity`"),
        ({"force_table": {"x": [0], "y": [900], "fz": [7, 8]}}, "equally long"),
        ({"manoeuvre": PULLUP, "pressure": [{"end": 1, "bar": 0.1}]}, "each give the wing its"),
        ({"manoeuvre": PULLUP | {"mass": 0.1}}, "whole aircraft, in kg"),
        ({"manoeuvre": PULLUP, "fuel": 60}, "whole aircraft, in kg"),
        ({"manoeuvre": PULLUP | {"centre_of_pressure": 25}}, "fractions of the chord"),
        ({"pressure": "loads.csv"}, "`force_table`"),
        ({"gravity": 1, "fuel": 900}, "does not fit"),
    ],
)
def test_a_doubtful_case_is_refused(case, message):
    with pytest.raises(InputError, match=message):
        _ = box(case).model
