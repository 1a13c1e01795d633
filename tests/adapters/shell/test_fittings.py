"""Triangles, beams, springs, bodies and links, against closed-form answers."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from aeroloop import InputError, SolveError
from aeroloop.data.fittings import BeamSection, Body, Link, Spring
from aeroloop.data.shell_model import LoadCase, Support
from aeroloop_adapters.fe.elimination import independent
from benchmarks.wing_shells import ALL, Shell, X, Y, Z, cylinder, plate
from tests.adapters.shell.models import METAL, beams_between, frame, in_triangles, solver_of

E, G = METAL.modulus, METAL.shear_modulus
BAR = BeamSection("bar", METAL, {}, 200, (4e3, 9e3), 5e3, (0.8, 0.6), fibres=[(5, 8), (-5, -8)])


def found(model):
    return solver_of(model).analyse(model.sized({}))


def cantilever(force, moment=(0, 0, 0), count=8, length=300):
    """A bar along a slanting line. Loads and motions are in its own axes."""
    points = np.outer(np.linspace(0, length, count + 1), [2, 1, 2]) / 3
    beams = beams_between(points, np.column_stack([range(count), range(1, count + 1)]), [BAR])
    fixed, loads = np.zeros((count + 1, 6), bool), np.zeros((2, count + 1, 3))
    fixed[0], loads[:, -1] = True, np.array([force, moment]) @ beams.axes[0]
    return frame(points, fixed, *loads, beams=beams), beams.axes[0]


def test_a_bar_bends_and_shears_as_timoshenko_says(tmp_path):
    model, axes = cantilever([-100, 30, 20])
    flexibility = 300**3 / (3 * E * np.array([4e3, 9e3])) + 300 / (G * 200 * np.array([0.8, 0.6]))
    expected = [-100 * 300 / (E * 200), *(flexibility * [30, 20])]
    np.testing.assert_allclose(axes @ found(model).displacements[0][-1], expected, rtol=1e-8)
    solver = solver_of(model)
    answer = solver.solve({}, tmp_path)
    stress = 100 / 200 + 300 * (30 * 5 / 4e3 + 20 * 8 / 9e3)
    assert answer.values["safety_factor"] == pytest.approx(400 / stress)
    assert answer.notes["safety_factor"] == "bar (fixed), beam 0"
    assert len(solver.illustrate(tmp_path)) == 5


def test_a_bar_buckles_and_vibrates_as_euler_says():
    solved = found(cantilever([-100, 0, 0], count=20, length=3000)[0])
    euler = np.pi**2 * E * np.array([4e3, 9e3]) / 6000**2
    np.testing.assert_allclose(solved.buckling[0].factors[0], euler[0] / 100, rtol=1e-4)
    omega = 1.8751**2 * np.sqrt(E * np.array([4e3, 9e3]) / (200 * METAL.density)) / 3000**2
    np.testing.assert_allclose(solved.frequencies[:2], omega / (2 * np.pi), rtol=2e-3)


def truss(force):
    """Two rods that meet at an apex, which is free to move in their plane and out of it."""
    points = np.array([[-300.0, 0, 0], [300, 0, 0], [0, 400, 0]])
    fixed = np.array([[True] * 6, [True] * 6, [False] * 6])
    rods = beams_between(points, [[0, 2], [1, 2]], [BeamSection("rod", METAL, {}, 10)])
    return frame(points, fixed, np.outer([0, 0, 1], force), beams=rods)


def test_a_truss_has_only_the_freedoms_that_its_rods_hold(tmp_path):
    values = solver_of(truss([0, 800, 0])).solve({}, tmp_path).values
    assert values["stress"] == pytest.approx(50)
    assert values["displacement"] == pytest.approx(50 / E * 500 / 0.8)
    omega = np.sqrt(2 * E * 0.6**2 / (500**2 * METAL.density))
    assert values["frequency"] == pytest.approx(omega / (2 * np.pi))
    assert {"frequency_3", "load_factor"}.isdisjoint(values)


def test_a_load_that_nothing_holds_is_refused():
    with pytest.raises(InputError, match=r"load loads the node at \(0, 400, 0\)"):
        found(truss([0, 800, 1]))


def test_a_body_on_a_chain_of_rigid_links_and_a_spring():
    points = np.outer([0, 100, 250], [1.0, 0, 0])
    stiffnesses = np.array([1e9, 1e9, 1e9, 1e9, 4e6, 1e12])
    links = [Link(n, ALL, np.array([n - 1]), np.ones((1, 6))) for n in (2, 1)]
    model = frame(
        points,
        np.zeros((3, 6), bool),
        np.outer([0, 0, 1], [0, 0, 8]),
        springs=[Spring([0], points[0], np.eye(3), stiffnesses)],
        bodies=[Body(2, 0.002, np.array([50.0, 0, 0]), 20 * np.eye(3))],
        links=links,
    )
    solved = found(model)
    assert solved.displacements[0][2, Z] == pytest.approx(8 * 250**2 / 4e6, rel=1e-6)
    omega = np.sqrt(4e6 / (20 + 0.002 * 300**2))
    assert solved.frequencies[0] == pytest.approx(omega / (2 * np.pi), rel=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_elimination_spans_all_that_the_equations_allow(seed):
    random = np.random.default_rng(seed)
    rows = sparse.random_array((12, 30), density=0.12, rng=random).toarray()
    rows = np.vstack([rows, rows[0] + 2 * rows[5]])
    basis, kept = independent(sparse.csr_array(rows), random.random(30) < 0.3)
    assert len(kept) == 30 - np.linalg.matrix_rank(rows)
    assert np.abs(rows @ basis).max() < 1e-9 * abs(basis).max()
    np.testing.assert_array_equal(basis[kept].toarray(), np.eye(len(kept)))


def test_a_moment_about_the_normal_reaches_the_supports():
    """The strip bends in its own plane, as under the couple of two forces."""
    shell = Shell(plate(200, 10), (20, 1), 1, E, 0, order=1)
    shell.fix(shell.at(u=0), ALL)
    moments = np.zeros_like(shell.forces)
    moments[shell.at(1, 0.5), Z] = 50
    model = shell.model(cases={"turn": LoadCase(shell.forces, np.zeros(3), moments)})
    moved = found(model).displacements[0][shell.at(0.5, 0.5), Y]
    assert moved == pytest.approx(50 * 100**2 / (2 * E * 10**3 / 12), rel=1e-3)


def test_a_support_in_slanting_axes_lets_its_node_slide():
    model, axes = cantilever([-100, 30, 20])
    held = [*model.supports, Support(np.array([8]), freedoms=[Y, Z])]
    moved = found(replace(model, supports=held, axes={8: axes})).displacements[0][-1]
    np.testing.assert_allclose(axes @ moved, [-100 * 300 / (E * 200), 0, 0], atol=1e-12)


def square_plate(count=10, thickness=1):
    shell = Shell(plate(1000, 1000), (count, count), thickness, E, 0.3, METAL.density, order=1)
    shell.fix(shell.edges(), [Z])
    shell.fix(shell.at(u=0), [X])
    shell.fix(shell.at(0, 0), [Y])
    return shell, E * thickness**3 / (12 * (1 - 0.3**2))


@pytest.mark.parametrize("thickness", [0.1, 5])
@pytest.mark.parametrize("which", [slice(None), slice(None, None, 3)])
def test_triangles_do_not_lock(which, thickness):
    shell, rigidity = square_plate(thickness=thickness)
    shell.load_line(shell.at(u=1), [-1000, 0, 0])
    shell.load_area([0, 0, 1e-6])
    solved = found(in_triangles(shell.model(), which))
    sag = solved.displacements[0][shell.at(0.5, 0.5)[0], Z]
    assert sag == pytest.approx(0.004062e6 / rigidity, rel=0.02)
    assert solved.load_factors[0] == pytest.approx(4 * np.pi**2 * rigidity / 1e6, rel=0.02)
    hertz = np.pi / 1e6 * np.sqrt(rigidity / (METAL.density * thickness))
    assert solved.frequencies[0] == pytest.approx(hertz, rel=0.02)


def test_a_roof_of_triangles_sags_as_scordelis_and_lo_found():
    shell = Shell(cylinder(25, 25, np.radians(40)), (16, 16), 0.25, 4.32e8, 0, order=1)
    shell.fix(shell.at(u=0), [X, 4, 5])
    shell.fix(shell.at(v=0), [Y, 3, 5])
    shell.fix(shell.at(u=1), [Y, Z])
    shell.load_area([0, 0, -90])
    moved = found(in_triangles(shell.model())).displacements[0]
    assert moved[shell.at(0, 1)[0], Z] == pytest.approx(-0.3024, rel=0.03)


@pytest.mark.parametrize("load", [[1000, 0, 0], [0, 0, 1]])
def test_a_case_that_cannot_buckle_spoils_no_other(load, tmp_path):
    shell, rigidity = square_plate(4)
    line = np.zeros((len(shell.forces), 1))
    line[shell.at(u=1), 0], line[shell.at(1, 0), 0], line[shell.at(1, 1), 0] = 1 / 8, 1 / 16, 1 / 16
    spread = line if load[0] else np.ones_like(line)
    cases = {"calm": LoadCase(spread * load, np.zeros(3))}
    assert "load_factor" not in solver_of(shell.model(cases=cases)).solve({}, tmp_path).values
    cases["push"] = LoadCase(line * [-1000, 0, 0], np.zeros(3))
    answer = solver_of(shell.model(cases=cases), derivatives=True).solve({}, tmp_path)
    assert answer.values["load_factor"] == pytest.approx(4 * np.pi**2 * rigidity / 1e6, rel=0.05)
    assert answer.notes["buckling"].endswith("in calm")


def test_a_mesh_is_called_coarse_where_it_misjudges_its_buckle(tmp_path):
    for count, coarse in ((1, True), (4, False)):
        shell, rigidity = square_plate(count)
        shell.load_line(shell.at(u=1), [-1000, 0, 0])
        answer = solver_of(shell.model()).solve({}, tmp_path)
        error = answer.values["load_factor"] / (4 * np.pi**2 * rigidity / 1e6) - 1
        assert ("mesh" in answer.notes, abs(error) > 0.03) == (coarse, coarse)


def test_a_loose_part_is_refused_though_nothing_loads_it():
    shell = Shell(plate(1, 1), (2, 2), 0.01, 1e6, 0.3)
    shell.fix(shell.at(u=0), [X, Y, Z])
    with pytest.raises(SolveError, match="singular"):
        shell.solve(modes=2)
