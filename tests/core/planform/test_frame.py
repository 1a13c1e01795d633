"""Loads in every axis convention, against integrals over the wing's own parameters."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest

from aeroloop import InputError, Surface, read_run
from aeroloop.aeroelastic.loads import Loads
from aeroloop.aeroelastic.planform.frame import Frame
from aeroloop.aeroelastic.planform.planform import Planform
from aeroloop.aeroelastic.planform.sides import area_vectors, wound_outward
from aeroloop.templates import BUNDLED

TURNS = [
    np.eye(3)[list(order)] * signs
    for order in permutations(range(3))
    for signs in product([1, -1], repeat=3)
]
SHAPES = {
    "swept": {},
    "section": {"rows": 2, "span": 0.1, "taper": 1, "sweep": 0, "dihedral": 0},
    "delta": {"span": 0.35, "taper": 0.05, "sweep": 2.7, "dihedral": 0},
    "forward": {"span": 9, "sweep": -0.5, "dihedral": -0.1},
    "full": {"full": True, "sweep": 0.02, "taper": 0.3},
}


def wing(rows=25, span=3.0, taper=0.5, sweep=0.6, dihedral=0.1, full=False):
    """A wing with x aft and z up that heaves, a cp with a lift of 1.5, and its planform area."""
    eta, around = np.meshgrid(
        np.linspace(-full, 1, rows), np.linspace(0, 2 * np.pi, 81), indexing="ij"
    )
    xi, side, out = (1 + np.cos(around)) / 2, np.sign(np.sin(around).round(9)), abs(eta)
    chord = 1 - (1 - taper) * out
    z = chord * (0.15 * side * np.sqrt(xi) + 0.06 * xi) * (1 - xi) + dihedral * span * out
    points = np.stack([sweep * span * out + chord * xi, span * eta, z], axis=-1).reshape(-1, 3)
    number = np.arange(eta.size).reshape(eta.shape)
    cells = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], -1)
    heave = np.tile([0, 0, 2.0], (1, eta.size, 1))
    cp = (-0.25 - 0.75 * side).ravel()
    return Surface(points, cells.reshape(-1, 4), heave), cp, (1 + full) * span * (1 + taper) / 2


def turned(surface, turn, seed=0):
    cells = np.random.default_rng(seed).permuted(surface.triangles, axis=1)
    return Surface(surface.points @ turn, cells, surface.modes @ turn)


def named(vector):
    return f"{'-+'[int(vector.sum() > 0)]}{'xyz'[abs(vector).argmax()]}"


def force_on(surface, cp):
    outward = wound_outward(surface.points, surface.triangles)
    return -cp[outward].mean(axis=1) @ area_vectors(surface.points, outward)


@pytest.mark.parametrize("shape", SHAPES)
def test_loads_are_the_same_in_all_48_axis_conventions_and_any_winding(shape):
    usual, cp, area = wing(**SHAPES[shape])
    taper, full = SHAPES[shape].get("taper", 0.5), shape == "full"
    moment = 1.5 * (1 + 2 * taper) / (3 + 3 * taper) / (1 + full)
    xi, force = Planform(usual).xi, force_on(usual, cp)
    assert force[2] == pytest.approx(1.5 * area, rel=0.01)
    for seed, turn in enumerate(TURNS if shape == "swept" else TURNS[::5]):
        surface = turned(usual, turn, seed)
        if seed % 2:
            planform = Planform(replace(surface, upper=cp < -0.5))
        else:
            planform = Planform(surface, Frame.of(surface, cp, up=named(turn[2])))
        assert planform.frame.directions["aft"] == named(turn[0])
        assert planform.upper[cp < -0.5].all()
        assert not planform.upper[cp > 0].any()
        np.testing.assert_allclose(planform.xi, xi, atol=1e-6)
        found = Loads.on(surface, planform).of(cp[None])[0]
        np.testing.assert_allclose(found, [1.5, moment, 1.5], rtol=0.01)
        np.testing.assert_allclose(force_on(surface, cp), force @ turn, atol=1e-9)


def test_the_axes_of_the_cfd_wing_are_found():
    run = read_run(BUNDLED / "buffet/unforced.h5")
    for turn in TURNS[::7]:
        frame = Frame.of(turned(run.surface, turn), run.cp[:1][0])
        assert [frame.directions[key] for key in ("aft", "up")] == [named(turn[0]), named(turn[2])]
        assert bool(frame.doubt) == (turn[2].sum() < 0)
        assert not frame.assumed


def test_a_push_towards_minus_z_is_lift_only_if_the_user_says_so():
    surface, cp, _ = wing()
    with pytest.raises(InputError, match='Set up = "-z" or up = "\\+z"'):
        Loads.on(surface, Planform(surface, Frame.of(surface, -cp)))
    loads = Loads.on(surface, Planform(surface, Frame.of(surface, -cp, up="z")))
    assert loads.of(-cp[None])[0, 0] == pytest.approx(-1.5, rel=0.01)
    with pytest.raises(InputError, match="thin along z"):
        Frame.of(surface, up="y")


def test_one_side_alone_faces_the_way_that_it_bulges(caplog):
    whole, cp, area = wing()
    top = cp[whole.cells].min(axis=1) < -0.5
    upper, lower = (replace(whole, cells=whole.cells[side]) for side in (top, ~top))
    for surface, lift in ((upper, 1), (lower, 0.5)):
        for turn in TURNS[::5]:
            force = force_on(turned(surface, turn), cp)
            assert force @ turn[2] == pytest.approx(lift * area, rel=0.01)
    assert "one side only" in caplog.text
    assert "taken for the suction side" in str(Frame.of(upper))
    with pytest.raises(InputError, match="export the suction side"):
        Loads.on(lower, Planform(lower))
    assert not Frame.of(upper, cp).doubt
    assert "may be the lower one" in Frame.of(turned(lower, np.diag([1, 1, -1])), cp).doubt
    with pytest.raises(InputError, match="lower side alone"):
        Planform(lower, Frame.of(lower, up="z"))


def test_a_flat_plate_that_lies_across_x_needs_aft():
    plate = Surface(np.array([[0.0, 0, 0], [0, 1, 0], [0, 1, 3], [0, 0, 3]]), np.arange(4)[None])
    assert "Set `aft`" in Frame.of(plate).doubt
    frame = Frame.of(plate, aft="-y", up="x")
    assert (frame.doubt, frame.directions) == (None, {"aft": "-y", "span": "+z", "up": "+x"})
