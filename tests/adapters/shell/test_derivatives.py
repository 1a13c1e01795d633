"""Margins and their derivatives."""

from dataclasses import replace

import numpy as np
import pytest

from aeroloop.data.answer import Member
from aeroloop.data.fittings import BeamSection, Body, Link, Spring
from aeroloop.data.quads import Quads
from aeroloop.data.shell_model import LoadCase, Part
from benchmarks.wing_shells import ALL, Shell, X, Y, Z, bare_model, cylinder, plate
from tests.adapters.shell.models import METAL, beams_between, in_triangles, solver_of
from tests.adapters.wing.toy_wing import toy


def assert_derivatives(solver, folder, direction):
    """Every solved entry of every output changes along `direction` as its gradient says."""
    names, design = list(solver.model.baseline), np.array(list(solver.model.baseline.values()))
    step = design * direction * 2e-5
    here, ahead, behind = (
        solver.solve(dict(zip(names, design + k * step, strict=True)), folder) for k in (0, 1, -1)
    )
    for name in here.values:
        slopes = here.jacobian(name, names)
        first, last = behind.entries_of(name), ahead.entries_of(name)
        for row, label in enumerate(here.entries_of(name)):
            if row == 0 or (label in first.keys() & last.keys() and not Member.of(label).bound):
                change = (last[label] - first[label]) / 2
                tolerance = 1e-4 * np.abs(slopes[row] * design * 2e-5).sum()
                assert change == pytest.approx(slopes[row] @ step, abs=tolerance), (name, label)
    return here


def test_the_wings_derivatives_agree_with_finite_differences(tmp_path):
    cases = {"up": {}, "down": {"scale": -0.5}}
    solver = toy(derivatives=True, cases=cases)
    answer = assert_derivatives(solver, tmp_path, np.random.default_rng(0).normal(size=5))
    plain = toy(cases=cases).solve({}, tmp_path)
    assert plain.values == pytest.approx(answer.values, rel=2e-5)
    assert not plain.gradients
    for name in ("load_factor", "safety_factor"):
        assert min(answer.entries_of(name).values()) == answer.values[name]
        down = answer.entries_of(f"{name}_down")
        assert {Member.of(label).case for label in down} == {"down"}
        assert min(down.values()) == answer.values[f"{name}_down"]
    stressed = {Member.of(label)[1:3] for label in plain.entries_of("safety_factor")}
    assert stressed == {(part.name, case) for part in solver.model.parts for case in cases}


def test_so_do_those_of_a_model_with_every_kind_of_element(tmp_path):
    shell = Shell(cylinder(900, 600, 0.4), (3, 2), 2, 1, 0, order=1)
    shell.fix(shell.at(u=0), ALL)
    points = np.vstack([shell.quads.points, [700, 150, 950]])
    tip, edges, count = shell.at(u=1), [shell.at(v=0), shell.at(v=1)], len(points)
    sections = [
        BeamSection(
            "bar", METAL, {"area": 1}, 5, (900, 2e3), 700, (0.2, 0.1), 1e-7, [(4, 6), (-4, 1)]
        ),
        BeamSection("rod", METAL, {"area": 0.3, "thick": 4}),
    ]
    ends = np.vstack([np.column_stack([edge[:-1], edge[1:]]) for edge in edges])
    forces = np.zeros((count, 3))
    forces[-1] = [-900, 30, 10]
    model = bare_model(
        Quads(points, shell.quads.cells),
        shell.thickness,
        np.tile(METAL, (24, 1)),
        np.pad(shell.fixed, ((0, 1), (0, 0))),
        parts=[
            Part("thin", METAL, {"thin": 1}, shear=0),
            Part("thick", METAL, {"thick": 1, "thin": -0.2}, 1, bending=1.5),
        ],
        part=np.arange(24) // 12,
        baseline={"thin": 2, "thick": 3, "area": 40},
        spread_masses=np.full(24, 3e-9),
        cases={"load": LoadCase(forces, np.array([2e4, 0, -9e4]), forces[:, ::-1])},
        beams=beams_between(points, ends, sections, np.repeat([0, 1], 6)),
        links=[Link(count - 1, ALL, tip, np.tile([1, 1, 1, 0, 0, 0], (len(tip), 1)))],
        bodies=[Body(count - 1, 1e-3, np.array([5.0, 0, 9]), np.eye(3))],
        springs=[Spring([tip[0]], points[tip[0]], np.eye(3), np.full(6, 50.0))],
        probes={"sway": np.outer(np.arange(count) == tip[1], [0, -1, 1])},
    )
    solver = solver_of(in_triangles(model, slice(None, None, 5)), derivatives=True)
    for direction in np.eye(3):
        answer = assert_derivatives(solver, tmp_path, direction)
    assert answer.values["sway"] == abs(answer.values["sway_load"])
    assert len(solver.illustrate(tmp_path)) == 6


def panels(thicknesses):
    """Separate square plates, each with a variable of its own and under the same push."""
    shell = Shell(plate(500, 500), (3, 3), 1, 1, 0)
    shell.fix(shell.edges(), [Z])
    shell.fix(shell.at(u=0), [X])
    shell.fix(shell.at(0, 0), [Y])
    shell.load_line(shell.at(u=1), [-1000, 0, 0])
    count, quads = len(thicknesses), shell.quads
    points = np.vstack([quads.points + np.array([0, 600 * n, 0]) for n in range(count)])
    cells = np.vstack([quads.cells + n * len(quads.points) for n in range(count)])
    fixed, forces = (np.tile(nodal, (count, 1)) for nodal in (shell.fixed, shell.forces))
    return replace(
        bare_model(Quads(points, cells), np.ones(len(cells)), [METAL] * len(cells), fixed, forces),
        parts=[Part(f"panel {n}", METAL, {f"t{n}": 1}) for n in range(count)],
        part=np.arange(count).repeat(len(quads)),
        baseline={f"t{n}": thickness for n, thickness in enumerate(thicknesses)},
    )


def test_a_repeated_eigenvalue_splits_into_branches_that_have_derivatives(tmp_path):
    answer = solver_of(panels([2, 2]), derivatives=True).solve({}, tmp_path)
    for name, power in (("load_factor", 3), ("frequency", 1)):
        solved = [not Member.of(label).bound for label in answer.entries_of(name)]
        powers = answer.jacobian(name, ["t0", "t1"])[solved][:2] * 2 / answer.values[name]
        np.testing.assert_allclose(np.sort(powers), [[0, power]] * 2, atol=0.01)
        np.testing.assert_allclose(powers.sum(axis=0), power, atol=0.01)


def test_the_lowest_of_many_equal_buckles_is_found(tmp_path):
    one, many = (solver_of(panels([2] * n)).solve({}, tmp_path).values for n in (1, 15))
    assert many["load_factor"] == pytest.approx(one["load_factor"], rel=1e-6)


def test_each_variable_has_its_own_buckle_however_far_from_the_lowest(tmp_path):
    thicknesses = np.array([1, 1.02, 1.5, 3])
    answer = solver_of(panels(thicknesses), derivatives=True).solve({}, tmp_path)
    entries = answer.entries_of("load_factor")
    slopes = answer.jacobian("load_factor", [f"t{n}" for n in range(4)])
    for n, thickness in enumerate(thicknesses):
        label = Member(f"t{n}", f"panel {n}", "load", bound=True).label
        exact = answer.values["load_factor"] * thickness**3
        assert entries[label] == pytest.approx(exact, rel=0.01)
        expected = np.eye(4)[n] * 3 * exact / thickness
        np.testing.assert_allclose(slopes[list(entries).index(label)], expected, 0.02, 1e-6)


@pytest.mark.parametrize(
    "member", [Member("skin"), Member("", "mode", "", 12), Member("t", "rib 1", "gust", 2, True)]
)
def test_a_label_gives_its_member_back(member):
    assert Member.of(member.label) == member


def test_a_load_that_goes_straight_into_the_supports_stresses_nothing(tmp_path):
    model = panels([2])
    cases = {"idle": LoadCase(model.fixed[:, :3] * 1.0, np.zeros(3))}
    solver = solver_of(replace(model, cases=cases), derivatives=True)
    answer = solver.solve({}, tmp_path)
    assert answer.values["displacement"] == 0
    assert {"load_factor", "safety_factor"}.isdisjoint(answer.values)
    assert answer.gradients["mass"]["t0"] == pytest.approx(answer.values["mass"] / 2)
