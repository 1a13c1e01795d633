"""Load cases against hand sums, and a plain rectangular box against beam theory."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad

from aeroloop import InputError, Registry
from aeroloop.base.hashing import digest
from aeroloop.data.run import Run
from aeroloop.data.shell_model import rigid_motions
from aeroloop.data.surface import Surface
from aeroloop.io.run_file import write_run
from aeroloop.plugin.settings import merged, nested
from aeroloop_adapters.wing.aerofoil import surfaces

G, SPAN, E = 9.80665, 4000, 70000
# A tube 200 mm wide and 50 mm deep with 2 mm walls, whose centre lies at x = 200 mm.
BOX = {
    "planform": {"semi_span": SPAN, "root_chord": 500, "tip_chord": 500, "sweep": 0},
    "aerofoil": {"x": [0, 0.3, 0.6, 1], "upper": [0.05] * 4, "lower": [-0.05] * 4},
    "skins": "box",
    "spars": {"front": 0.2, "rear": 0.6, "flange": 0},
    "stringers": {"count": 0},
    "ribs": {"count": 9, "section_breaks": [], "flange": 0},
    "material": {"modulus": E, "poisson": 0.3, "density": 2700},
    "groups": {"wall": {"parts": ["skins", "spars", "ribs"], "baseline": 2}},
    "mesh": {"density": 0.4, "per_bay": 6},
}
EI = E * (2 * 200 * 2 * 25**2 + 2 * 2 * 50**3 / 12)
GJ = E / 2.6 * 4 * (200 * 50) ** 2 * 2 / 500
PULLUP = {"load_factor": 2, "mass": 100, "centre_of_pressure": 0.25}
CRANKED = {
    "planform": {"root_chord": 900, "tip_chord": 300, "sweep": 25, "dihedral": 4, "twist": -4}
    | {"kink": 0.375, "kink_chord": 550, "inner_sweep": 10},
    "aerofoil": "NACA 2412",
}


def box(case, changes=None, **dotted):
    wing = merged(BOX | {"cases": {"only": case}}, changes or {})
    return Registry.installed().create("solver", "shell_fe", merged(wing, nested(dotted)))


def resultant(solver):
    """Force and moment about the origin, weight included."""
    model = solver.model
    return (rigid_motions(model.quads.points) * model.sized({}).forces[0]).sum(axis=(1, 2))


def table(**columns):
    return {"force_table": {k: np.atleast_1d(v) for k, v in columns.items()}, "gravity": 0}


def test_an_elliptic_lift_bends_and_twists_the_box_as_beam_theory_says(tmp_path):
    case = {"manoeuvre": PULLUP | {"lift": "Elliptic"}, "gravity": 0}
    values = box(case).solve({}, tmp_path).values

    def lift(y):
        return 100 * G * 4 / (np.pi * SPAN) * np.sqrt(1 - (y / SPAN) ** 2)

    rise = quad(lambda y: lift(y) * y**2 * (3 * SPAN - y) / 6 / EI, 0, SPAN)[0]
    turn = quad(lambda y: lift(y) * 75 * y / GJ, 0, SPAN)[0]
    assert values["tip_deflection"] == pytest.approx(rise, rel=0.02)
    assert values["tip_twist"] == pytest.approx(np.degrees(turn), rel=0.04)


def test_a_force_and_a_torque_at_the_tip_agree_with_beam_theory(tmp_path):
    values = box(table(x=200, y=SPAN, fz=-300, my=-1e5)).solve({}, tmp_path).values
    assert values["tip_deflection"] == pytest.approx(300 * SPAN**3 / 3 / EI, rel=0.01)
    assert values["tip_twist"] == pytest.approx(np.degrees(1e5 * SPAN / GJ), rel=0.03)


def test_a_tip_mass_sags_and_swings_as_beam_theory_says(tmp_path):
    masses = [{"kg": 30, "station": 1, "chord": 0.4}]
    values = box({"gravity": 1}, masses=masses).solve({}, tmp_path).values
    own, stiffness = values["structural_mass"], 3 * EI / SPAN**3
    assert values["mass"] == pytest.approx(own + 30)
    assert values["tip_deflection"] == pytest.approx(G * (30 + 3 / 8 * own) / stiffness, rel=0.01)
    hertz = np.sqrt(1e3 * stiffness / (30 + 33 / 140 * own)) / (2 * np.pi)
    assert values["frequency"] == pytest.approx(hertz, rel=0.01)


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
    assert answer.notes["loads"].startswith("2 g on 100 kg with Schrenk lift at 25% chord, 2 g")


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


@pytest.fixture
def flow():
    """BOX's planform in metres, with suction that gives a lift coefficient of 0.3 and then 0.9."""
    x, y = (1 - np.cos(np.linspace(0, np.pi, 31))) / 2, np.linspace(0, 4, 41)
    lower, upper = surfaces("NACA 0012", x)
    loop = np.column_stack([np.r_[x[::-1], x[1:]], np.r_[upper[::-1], lower[1:]]]) / 2
    points = np.array([[a, b, c] for b in y for a, c in loop])
    grid = np.arange(len(points)).reshape(len(y), -1)
    cells = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], -1)
    cp = -1.8 * (points[:, 2] > 1e-9) * 2 * points[:, 0] * (1 - 2 * points[:, 0])
    surface = Surface(points, cells.reshape(-1, 4))
    return Run(surface, np.arange(2.0), np.zeros((2, 0)), np.array([cp, 3 * cp]))


def under(flow, folder, points=None, **cfd):
    surface = flow.surface if points is None else replace(flow.surface, points=points)
    write_run(folder / "flow.h5", replace(flow, surface=surface))
    cfd = {"file": folder / "flow.h5", "dynamic_pressure": 1000, **cfd}
    return box({"cfd": cfd, "gravity": 0})


def test_cfd_pressure_keeps_its_lift_and_bends_the_box_as_beam_theory_says(flow, tmp_path):
    solver = under(flow, tmp_path)
    assert resultant(solver)[2:5] == pytest.approx(1200 * np.array([1, 2000, -250]), rel=0.005)
    rise = solver.solve({}, tmp_path).values["tip_deflection"]
    assert rise == pytest.approx(1200 * SPAN**3 / 8 / EI, rel=0.02)
    assert resultant(under(flow, tmp_path, snapshot=-1))[2] == pytest.approx(1800, rel=0.005)


def test_a_port_wing_model_in_other_axes_gives_the_same_loads(flow, tmp_path):
    points = flow.surface.points[:, [0, 2, 1]] * [-100, 100, -100] + [30, 5, -20]
    placed = {"units": "mm", "scale": 0.1, "origin": [30, 5, -20], "aft": "-x", "up": "y"}
    turned = resultant(under(flow, tmp_path, points, **placed))
    np.testing.assert_allclose(turned, resultant(under(flow, tmp_path)), rtol=1e-4, atol=1)


@pytest.mark.parametrize(
    ("cfd", "message"),
    [
        ({"units": "mm"}, "reaches 4 mm"),
        ({"origin": [0.2, 0, 0]}, "x = -200 to 300"),
        ({"origin": [0, 0, 1]}, "lies 10.. mm from the wing"),
        ({"up": "y"}, "thin along z"),
        ({"snapshot": 2}, "no snapshot 2"),
    ],
)
def test_a_surface_that_is_not_this_wing_is_refused(cfd, message, flow, tmp_path):
    with pytest.raises(InputError, match=message):
        under(flow, tmp_path, **cfd)
