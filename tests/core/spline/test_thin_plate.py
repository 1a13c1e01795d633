import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RBFInterpolator

from aeroloop.aeroelastic.spline.thin_plate import Spline
from tests.adapters.surfaces import cases

POINTS = cases.wing().points
ETA = np.linspace(0, 1, 25)
BEAM = np.column_stack([0.2 + 0.3 * ETA, 1.2 * ETA, 0 * ETA])
SOLID = np.random.default_rng(0).uniform([0, 0, -0.02], [0.7, 1.2, 0.02], (80, 3))
LAYOUTS = {
    "solid": SOLID,
    "coincident": np.vstack([SOLID, SOLID[:9], SOLID[:3] + 1e-12]),
    "plate": SOLID * [1, 1, 0],
    "tilted plate": (SOLID * [1, 1, 0] + SOLID[:, 1:2] * [0, 0, 0.1]).round(6),
    "beam": BEAM,
    "kinked beam": BEAM + np.maximum(ETA - 0.4, 0)[:, None] * [0.15, 0, 0.05],
    "beam with a pylon": np.vstack([BEAM, BEAM[9] + np.outer([1, 2], [-0.04, 0, -0.03])]),
    "beam with a fin and a fuselage": np.vstack(
        [
            BEAM,
            BEAM[0] + np.outer(ETA[1:], [2, 0, 0]),
            BEAM[0] + [2, 0, 0] + np.outer(ETA[1:], [0, 0, 1]),
        ]
    ),
    "two nodes": BEAM[[0, -1]],
    "one node": BEAM[:1],
}


def rigid(points, shift, turn):
    return (shift + np.cross(turn, points))[None]


@pytest.mark.parametrize("layout", LAYOUTS)
@given(st.integers(0, 1000))
def test_rigid_motion_is_exact(layout, seed):
    nodes, (shift, turn) = LAYOUTS[layout], np.random.default_rng(seed).normal(size=(2, 3))
    rotations = np.broadcast_to(turn, (1, *nodes.shape))
    moved = Spline(nodes, POINTS, True).carry(rigid(nodes, shift, turn), rotations)
    assert abs(moved - rigid(POINTS, shift, turn)).max() < 1e-10


@pytest.mark.parametrize("layout", ["solid", "coincident", "plate", "tilted plate", "beam"])
def test_rigid_motion_is_exact_without_rotations(layout):
    nodes, turn = LAYOUTS[layout], np.cross(BEAM[-1] - BEAM[0], [1, 2, 3])
    moved = Spline(nodes, POINTS).carry(rigid(nodes, 1, turn))
    assert abs(moved - rigid(POINTS, 1, turn)).max() < 1e-10


def test_it_is_scipys_thin_plate_spline():
    values = np.sin(4 * SOLID)
    expected = RBFInterpolator(SOLID, values, kernel="thin_plate_spline")(POINTS)
    np.testing.assert_allclose(Spline(SOLID, POINTS).carry(values[None])[0], expected, atol=1e-9)


# Beside a fuselage the wing's root follows that, and not the wing's own beam.
@pytest.mark.parametrize(
    ("layout", "root", "error"),
    [
        ("beam", 0, 0.01),
        ("beam with a pylon", 0, 0.05),
        ("beam with a fin and a fuselage", 0.4, 0.12),
    ],
)
def test_a_beams_rotations_twist_the_surface(layout, root, error):
    nodes, axis = LAYOUTS[layout], (BEAM[-1] - BEAM[0]) / np.linalg.norm(BEAM[-1] - BEAM[0])

    def twist(points):
        turn = np.sin((points - BEAM[0]) @ axis)[:, None] * axis
        return np.cross(turn, points - BEAM[0])[None], turn[None]

    exact = twist(POINTS)[0]
    moved = Spline(nodes, POINTS, True).carry(*twist(nodes))
    assert abs(moved - exact)[:, POINTS[:, 1] >= root].max() < error * abs(exact).max()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("rotations", [True, False])
def test_the_transpose_conserves_force_moment_and_work(layout, rotations):
    nodes, random = LAYOUTS[layout], np.random.default_rng(1)
    spline, forces = Spline(nodes, POINTS, rotations), random.normal(size=POINTS.shape)
    nodal, moments = spline.gather(forces)
    np.testing.assert_allclose(nodal.sum(axis=0), forces.sum(axis=0), atol=1e-9)
    torque = (np.cross(nodes, nodal) + moments).sum(axis=0)
    np.testing.assert_allclose(torque, np.cross(POINTS, forces).sum(axis=0), atol=1e-9)
    shifts, turns = random.normal(size=(2, 1, *nodes.shape))
    work = (spline.carry(shifts, turns if rotations else None) * forces).sum()
    assert (shifts * nodal + rotations * turns * moments).sum() == pytest.approx(work, abs=1e-8)
