from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np
import pytest
import pyvista

import aeroloop
from aeroloop import InputError, Modes, Plugin, Registry, Surface, hookimpl
from aeroloop.aeroelastic.spline import transfer
from aeroloop.aeroelastic.spline.selection import kinds_of
from aeroloop.io.loading import read_modes
from tests.adapters.surfaces import cases

WING = cases.wing()
BOTH = Surface(
    np.vstack([WING.points, WING.points * [1, -1, 1]]),
    np.vstack([WING.cells, WING.cells + len(WING.points)]),
)
NODES = cases.wing(10, 14).points * [1, 1, 0.8]
HALF = Modes(
    np.arange(len(NODES)), NODES, cases.shapes(NODES), np.array([3.0, 9.0]), masses=np.ones(2)
)
SIDES = np.vstack([NODES, NODES * [1, -1, 1]])
FULL = Modes(
    np.arange(len(SIDES)),
    SIDES,
    np.array([1 + 0 * SIDES, *(SIDES[:, 1:2] ** n * [0, 0, 1] for n in (2, 3, 4))]),
    np.array([0.02, 3, 5, 9]),
    masses=np.full(4, 6.0),
)


@dataclass
class Computed:
    found: Modes

    @hookimpl
    def aeroloop_mode_shapes(self):
        return [Plugin("computed", "", lambda settings: self)]

    def modes(self, path):
        return self.found


def spline(modes, surface=WING, **options):
    registry = Registry()
    registry.register(Computed(modes))
    return aeroloop.spline_modes(None, surface, plugin="computed", registry=registry, **options)


def test_smooth_modes_arrive_on_the_surface():
    assert abs(spline(HALF).shapes - WING.modes).max() < 3e-3


def test_kinds_are_told_apart():
    assert kinds_of(FULL) == ["rigid", "symmetric", "antisymmetric", "symmetric"]
    assert kinds_of(HALF) == [None, None]


@pytest.mark.parametrize(
    ("choice", "numbers"),
    [
        ({}, [2, 3, 4]),
        ({"select": [4, 1]}, [4, 1]),
        ({"min_frequency": 4, "max_frequency": 6}, [3]),
        ({"symmetry": "symmetric"}, [2, 4]),
        ({"count": 2}, [2, 3]),
    ],
)
def test_choosing_modes(choice, numbers):
    assert spline(FULL, BOTH, **choice).numbers.tolist() == numbers


def test_half_a_surface_carries_half_the_mass():
    assert spline(FULL).masses.tolist() == [3, 3, 3]
    assert spline(FULL, BOTH).masses.tolist() == [6, 6, 6]


@pytest.mark.parametrize(("mirror", "sign"), [("symmetric", 1), ("antisymmetric", -1)])
def test_mirroring(mirror, sign):
    result = spline(HALF, BOTH, mirror=mirror)
    assert abs(result.shapes - np.hstack([WING.modes, sign * WING.modes])).max() < 5e-3
    assert result.masses.tolist() == [2, 2]


def test_a_full_size_model_in_millimetres_and_other_axes():
    turn = np.array([[0, 1, 0], [0, 0, -1], [1, 0, 0]])
    large = replace(
        HALF, points=4e4 * (NODES - 1) @ turn, translations=4e4 * HALF.translations @ turn
    )
    result = spline(large, units="mm", scale=0.025, axes="y,-z,x", offset=(1, 1, 1))
    np.testing.assert_allclose(result.shapes, spline(HALF).shapes, atol=1e-9)
    np.testing.assert_allclose(result.frequencies, [120, 360])
    np.testing.assert_allclose(result.masses, 1e3 * 0.025**3 / 4e4**2)


def test_scaling_to_a_share_of_the_chord_keeps_mass_and_shape_consistent():
    plain, scaled = spline(HALF), spline(HALF, amplitude=0.01, chord=0.4)
    np.testing.assert_allclose(scaled.peaks, 0.004)
    np.testing.assert_allclose(scaled.masses / scaled.peaks**2, plain.masses / plain.peaks**2)
    with pytest.raises(InputError, match="mode 1 does not move"):
        spline(replace(HALF, translations=0 * HALF.translations), amplitude=0.01, chord=0.4)


@pytest.mark.parametrize(
    ("nodes", "surface", "message"),
    [
        (1000 * NODES, WING, r'factor of 0\.001 .*units = "mm"'),
        (37 * SIDES, WING, r"factor of 0\.02703"),
        (NODES / 3, WING, "factor of 3 "),
        (NODES + np.array([5, 0, 0]), WING, r"offset = \[-5, 0, "),
        (NODES, BOTH, "mirror"),
    ],
)
def test_no_overlap_is_an_error_with_a_remedy(nodes, surface, message):
    modes = Modes(np.arange(len(nodes)), nodes, nodes[None] ** 2, np.ones(1))
    with pytest.raises(InputError, match=message):
        spline(modes, surface)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_any_axis_convention_gives_the_same_modes(order):
    def turned(modes):
        points, shapes = modes.points[:, order], modes.translations[..., order]
        return replace(modes, points=points, translations=shapes)

    wing, both = (Surface(surface.points[:, order], surface.cells) for surface in (WING, BOTH))
    assert spline(turned(HALF), wing).masses.tolist() == [1, 1]
    assert spline(turned(FULL), wing).masses.tolist() == [3, 3, 3]
    assert spline(turned(FULL), both, symmetry="symmetric").numbers.tolist() == [2, 4]
    np.testing.assert_allclose(
        spline(turned(HALF), both, mirror="antisymmetric").shapes,
        spline(HALF, BOTH, mirror="antisymmetric").shapes[..., order],
        atol=1e-8,
    )


@pytest.mark.parametrize("order", list(permutations(range(3)))[1:])
def test_a_structure_in_other_axes_is_refused_with_the_axes_that_fit(order):
    axes = ",".join("xyz"[axis] for axis in np.argsort(order))
    with pytest.raises(InputError, match=f'axes = "{axes}"'):
        spline(replace(HALF, points=NODES[:, order]))


def test_four_corners_cover_the_plate_between_them():
    x, y = (a.ravel() for a in np.meshgrid(np.linspace(0, 1, 5), np.linspace(0, 1, 5)))
    plate = Surface(np.column_stack([x, y, 1e-18 * x]), np.array([[0, 4, 24, 20]]))
    corners = plate.points[[0, 4, 24, 20]] * [1, 1, 0]
    modes = Modes(np.arange(4), corners, corners[None, :, 1:2] * [0, 0, 1], np.ones(1))
    np.testing.assert_allclose(spline(modes, plate).shapes[0, :, 2], y, atol=1e-12)


def with_tail():
    tail = NODES * 0.3 + [1.5, 0, 0.2]
    shapes = np.hstack([HALF.translations, np.ones((2, *tail.shape))])
    ids = np.r_[HALF.node_ids, 1000 + HALF.node_ids]
    return replace(HALF, node_ids=ids, points=np.vstack([NODES, tail]), translations=shapes)


@pytest.mark.parametrize("options", [{}, {"nodes": "0-999"}])
def test_a_component_that_the_surface_lacks_is_left_out(options):
    np.testing.assert_allclose(
        spline(with_tail(), **options).shapes, spline(HALF).shapes, atol=1e-9
    )


def test_components_have_their_own_splines_and_take_back_their_loads():
    count = len(WING.points)
    aircraft = replace(BOTH, points=np.vstack([WING.points, WING.points * 0.3 + [1.5, 0, 0.2]]))
    result = spline(with_tail(), aircraft, components={"wing": "0-999", "tail": "1000-1999"})
    np.testing.assert_allclose(result.shapes[:, :count], spline(HALF).shapes, atol=1e-8)
    np.testing.assert_allclose(result.shapes[:, count:], 1, atol=1e-8)
    # Archimedes: a pressure that grows with depth lifts each tube by its volume.
    forces, _ = result.nodal_loads(-aircraft.points[:, 2])
    volume = np.pi * 0.5 * 0.05 * 0.4**2 * 1.2 * (1.2**2 + 1.2 * 0.7 + 0.7**2) / 3
    lifts = forces[:, 2].reshape(2, -1).sum(axis=1)
    np.testing.assert_allclose(lifts, [volume, volume * 0.3**3], rtol=0.02)


def test_a_dense_model_is_thinned(monkeypatch):
    monkeypatch.setattr(transfer, "MOST_NODES", 60)
    result = spline(HALF)
    assert len(result.attachment.components[0].nodes) == 60
    assert abs(result.shapes - WING.modes).max() < 0.01


def test_the_command_writes_files_that_read_back(cli, tmp_path):
    pyvista.PolyData.from_regular_faces(WING.points, WING.cells).save("wing.vtp")
    cases.write_modal_run(tmp_path / "wing.f06")
    done = cli("modes", "wing.f06", "--surface", "wing.vtp", "--units", "mm", "--out", "out")
    assert done.status == 0
    assert "rigid-body modes 1" in done.err
    modes = read_modes("out/modes.h5")
    assert (modes.labels.tolist(), modes.frequencies.tolist()) == ([2, 3], list(cases.HERTZ))
    assert abs(modes.translations - WING.modes).max() < 0.02
    np.testing.assert_allclose(
        pyvista.read("out/modes.vtu")["mode_3"], modes.translations[1], atol=1e-6
    )
    assert (tmp_path / "out/modes.png").read_bytes().startswith(b"\x89PNG")
    again = cli("modes", "out/modes.h5", "--surface", "wing.vtp", "--out", "out")
    assert "is an input" in again.err
