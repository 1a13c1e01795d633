"""The wing against the real CalculiX, real MAPDL output, and a real MAPDL where there is one."""

import os
import shutil

import h5py
import numpy as np
import pytest

import aeroloop
from aeroloop import Registry, SolveError, SolverUnavailableError
from aeroloop.data.shell_model import rigid_motions
from aeroloop.io.loading import read_modes
from aeroloop.plugin.solver import ask
from aeroloop_adapters.ansys.listing import check_licence, check_messages, eigenvalues
from tests.adapters.shell.strip import on_strip
from tests.adapters.wing.toy_wing import TOY, toy
from tests.adapters.wing.tube import BOX, EI, SPAN, table

TOLERANCES = {"mass": 0.001, "frequency": 0.02, "load_factor": 0.05, "safety_factor": 0.05}
needs_ccx = pytest.mark.skipif(not shutil.which("ccx"), reason="needs CalculiX")
needs_mapdl = pytest.mark.skipif(
    not any(name.startswith(("AWP_ROOT", "AEROLOOP_TEST_MAPDL")) for name in os.environ),
    reason="needs a licensed MAPDL: set AEROLOOP_TEST_MAPDL",
)


def assert_agree(other, own):
    assert other.ok, other.reason
    for name, tolerance in TOLERANCES.items():
        assert other.values[name] == pytest.approx(own.values[name], rel=tolerance), name


def test_the_baseline_is_near_the_papers():
    paper = {"mass": 10853, "frequency": 1.355, "load_factor": 1.116, "safety_factor": 1.046}
    values = aeroloop.solve().values
    assert {name: values[name] for name in paper} == pytest.approx(paper, rel=0.05)


@needs_ccx
def test_calculix_agrees_with_shell_fe(tmp_path):
    settings = {"mesh": {"density": 1}, "stringers": {"count": 1, "height": 40, "flange": 20}}
    solver = toy("calculix", **settings)
    assert_agree(ask(solver, {}, tmp_path / "ccx"), ask(toy(**settings), {}, tmp_path / "own"))
    assert len(solver.illustrate(tmp_path / "ccx")) == 6


@needs_ccx
def test_calculix_agrees_on_a_clamped_root(tmp_path):
    """Without a flange, whose swept corner at the clamp is a singular point."""
    settings = {"support": 0, "stringers": {"count": 1, "height": 40, "flange": 0}}
    other = ask(toy("calculix", mesh={"density": 1}, **settings), {}, tmp_path / "ccx")
    assert_agree(other, ask(toy(mesh={"density": 2}, **settings), {}, tmp_path / "own"))


@needs_ccx
def test_calculix_agrees_on_a_cranked_box_with_an_engine(tmp_path):
    planform = TOY["planform"] | {"kink": 0.5, "kink_chord": 1600, "inner_sweep": 10, "twist": -4}
    pullup = {"load_factor": 2.5, "mass": 6000, "centre_of_pressure": 0.3}
    settings = {
        "planform": planform,
        "skins": "box",
        "support": 0,
        "stringers": {"count": 1, "height": 40, "flange": 0},
        "masses": [{"kg": 400, "station": 0.6, "chord": -0.2, "height": -300}],
        "cases": {"pullup": {"manoeuvre": pullup, "fuel": 0, "pressure": [], "forces": []}},
    }
    other = ask(toy("calculix", mesh={"density": 1}, **settings), {}, tmp_path / "ccx")
    own = ask(toy(mesh={"density": 2}, **settings), {}, tmp_path / "own")
    assert_agree(other, own)
    for tip in ("tip_deflection", "tip_twist"):
        assert other.values[tip] == pytest.approx(own.values[tip], rel=0.02)


@needs_ccx
@pytest.mark.parametrize("ends", [False, True])
def test_calculix_agrees_on_a_model_that_is_no_wing(tmp_path, ends):
    other, own = (on_strip(toy(name), ends) for name in ("calculix", "shell_fe"))
    assert_agree(ask(other, {}, tmp_path / "ccx"), ask(own, {}, tmp_path / "own"))


@needs_ccx
def test_calculix_finds_factors_far_below_one(tmp_path):
    cases = {"light": {}, "crushing": {"scale": 1e4}}
    solver = toy("calculix", cases=cases, focus=False, refinement=1, mesh={"density": 0.2})
    values = ask(solver, {}, tmp_path).values
    for factor in ("load_factor", "safety_factor"):
        assert values[factor] == pytest.approx(values[f"{factor}_light"] / 1e4, rel=1e-3)
    assert values["load_factor"] < 0.01


@pytest.mark.parametrize(
    ("file", "row"), [("harmonic_k06_full.h5", 0), ("native/surface_00040.vtu", 41)]
)
def test_cfd_pressure_gives_the_lift_that_su2_reports(shared, file, row):
    folder = shared / "cfd/euler_wing"
    cfd = {"file": folder / file, "dynamic_pressure": 50_000, "snapshot": 0}
    wing = {
        "planform": {"semi_span": 1196, "root_chord": 806, "tip_chord": 453, "sweep": 26.7},
        "aerofoil": "NACA 0010",
        "cases": {"transonic": {"cfd": cfd, "gravity": 0}},
        "mesh": {"density": 0.1},
    }
    model = Registry.installed().create("solver", "shell_fe", wing).model
    arms = rigid_motions(model.quads.points - [470, 0, 0])
    total = (arms * model.cases["transonic"].forces).sum(axis=(1, 2))
    with h5py.File(folder / "harmonic_k06_full.h5") as run:
        force, alpha = 50_000 * run.attrs["area"], np.radians(run.attrs["alpha_deg"])
        lift = total[2] * np.cos(alpha) - total[0] * np.sin(alpha)
        assert lift / force == pytest.approx(run["cl"][row], rel=0.01)
        assert total[4] / force / (1000 * run.attrs["chord"]) == pytest.approx(
            run["cmy"][row], abs=0.002
        )


def test_the_box_of_the_simple_transonic_wing_lies_where_its_published_mesh_does(shared):
    """Outboard of the fuselage, seen from above."""
    theirs = 1000 * read_modes(shared / "data/shell_models/stw_tacs/wingbox-L2-Order2.bdf").points
    wing = {
        "planform": {"semi_span": 12500, "root_chord": 4625, "tip_chord": 1500, "sweep": 25.32},
        "skins": "box",
        "spars": {"front": 0.15, "rear": 0.65},
        "cases": {"weight": {"gravity": 1}},
        "mesh": {"density": 0.1},
    }
    ours = Registry.installed().create("solver", "shell_fe", wing).model.quads.points
    ours = ours + np.array([7500 * 1.5 / 14, 1500, 0])
    for y in (1500, 14000):
        own, other = (points[abs(points[:, 1] - y) < 2, 0] for points in (ours, theirs))
        assert [own.min(), own.max()] == pytest.approx([other.min(), other.max()], abs=5)


def test_a_study_thickens_the_wall_until_the_tip_stays_within_its_limit(tmp_path):
    study = {
        "variables": {"wall": {"min": 1, "max": 6}},
        "objective": {"minimize": "mass"},
        "constraints": {"tip_deflection": {"max": 100 * SPAN**3 / EI / 1.5}},
        "solver": BOX | {"plugin": "shell_fe", "mesh": {"density": 0.2}},
    }
    study["solver"]["cases"] = {"down": table(x=200, y=SPAN, fz=-300)}
    summary = aeroloop.run(study, out=tmp_path).summary
    assert summary["best"]["inputs"]["wall"] == pytest.approx(3, rel=0.02)


@needs_mapdl
def test_a_licensed_mapdl_agrees_with_shell_fe():
    assert_agree(
        aeroloop.solve(plugin="mapdl", overrides={"solver.refinement": 3}), aeroloop.solve()
    )


@pytest.fixture
def listing(shared):
    return lambda name: (shared / "data/mapdl" / name).read_text()


def test_eigenvalues_are_read_from_real_listings(listing):
    (multipliers,) = eigenvalues(listing("ring_cylinder_buckling.out"))
    assert (len(multipliers), multipliers[0], multipliers[-1]) == (10, 0.6249351, 0.64191576)
    (hertz,) = eigenvalues(listing("pcb_modal.out"))
    assert (len(hertz), hertz[0], hertz[-1]) == (10, 21.6842828023, 43.83753554036)


@pytest.mark.parametrize(
    "name", ["pcb_modal.out", "ring_cylinder_buckling.out", "ring_cylinder_static_prestress.out"]
)
def test_sound_runs_pass_with_their_warnings(listing, name):
    assert check_licence(listing(name)) is check_messages(listing(name)) is None


def test_real_failures_are_quoted(listing):
    with pytest.raises(SolveError, match="Element 17426 has excessive thickness change"):
        check_messages(listing("ring_cylinder_not_converged.out"))
    with pytest.raises(SolverUnavailableError, match="same job name"):
        check_messages(listing("lock_file_error.txt"))
    with pytest.raises(SolverUnavailableError, match=r"demo users.*mech_2.*-5,357"):
        check_licence(listing("licence_failure.txt"))
