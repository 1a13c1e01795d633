"""Station loads, statistics and projection, against answers that are known in closed form."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from scipy.signal import lfilter

import aeroloop
from aeroloop.aeroelastic.planform.frame import Frame
from aeroloop.aeroelastic.planform.planform import Planform
from aeroloop.aeroelastic.projection import project
from aeroloop.aeroelastic.spline.model_axes import ModelAxes
from aeroloop.aeroelastic.stations import Stations
from aeroloop.aeroelastic.statistics import Stationarity, design_peak
from aeroloop.io.load_files import lumped
from aeroloop.io.mass_table import MassTable
from aeroloop_adapters.buffet_model.swept_wing import swept_wing


def plate(chordwise=9, spanwise=4):
    """A chord of 2 and a span of 5."""
    x, y = (
        a.ravel() for a in np.meshgrid(np.linspace(0, 2, chordwise), np.linspace(0, 5, spanwise))
    )
    first = np.arange(len(x)).reshape(spanwise, -1)[:-1, :-1].reshape(-1, 1)
    cells = first + np.array([0, 1, chordwise + 1, chordwise])
    return aeroloop.Surface(np.column_stack([x, y, 0 * x]), cells, upper=np.ones(len(x), bool))


@pytest.mark.parametrize("columns", list(permutations(range(3))))
@pytest.mark.parametrize("signs", [(1, 1, 1), (-1, 1, 1), (1, -1, 1), (1, 1, -1)])
def test_station_loads_are_exact_between_the_rows_of_a_mesh_in_any_axes(columns, signs):
    frame, flat = Frame(columns, (signs[0], 1, signs[2])), plate()
    turn = np.zeros((3, 3))
    turn[range(3), columns] = signs
    planform = Planform(replace(flat, points=flat.points @ turn), frame)
    stations = Stations.on(planform, np.array([0, 0.17, 0.5, 0.93]), axis=0.25)
    rest = 5 - stations.spans
    suction = (-np.ones(len(flat.points)) @ stations.weights).reshape(-1, 3)
    np.testing.assert_allclose(suction, np.column_stack([2 * rest, rest**2, -rest]), rtol=1e-5)
    tip = stations.of_forces(np.array([[0, 4.8, 0.5]]) @ turn, np.array([[1, 2, 3.0]]) @ turn)
    expected = [[3, 3 * (4.8 - span) - 1, 1.5 + 0.5] for span in stations.spans]
    np.testing.assert_allclose(tip, expected, atol=1e-9)


def narrow_band(steps, seed, columns=1):
    radius, angle = np.exp(-0.05 * 2 * np.pi / 20), 2 * np.pi / 20
    noise = np.random.default_rng(seed).normal(size=(steps + 500, columns))
    return lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], noise, axis=0)[500:]


def test_the_design_peak_of_a_random_signal_is_the_mean_of_its_true_maxima():
    long = narrow_band(50_000, 1, 40)
    estimates = design_peak(narrow_band(20_000, 2, 20), 50_000, 20)
    assert estimates.mean() == pytest.approx(long.max(axis=0).mean(), rel=0.04)
    assert estimates.std() < 0.08 * estimates.mean()


@pytest.mark.parametrize("period", [7.3, 50.0])
def test_the_design_peak_of_a_periodic_signal_is_its_own_peak(period):
    phase = 2 * np.pi * np.arange(5000) / period
    wave = (np.cos(phase) + 0.2 * (period > 10) * np.cos(2 * phase))[:, None]
    peaks = [design_peak(sign * wave, 1e9, period)[0] for sign in (1, -1)]
    np.testing.assert_allclose(peaks, [1.2, 0.8] if period > 10 else 1, rtol=0.02)


@pytest.mark.parametrize(("spans", "settled"), [(1, False), (4, False), (12, True), (-9, False)])
def test_a_resonance_has_settled_only_once_it_has_built_up(spans, settled):
    time = np.linspace(0, 1, 6000)
    size = 1 - np.exp(-spans * time) if spans > 0 else np.exp(spans * time)
    signal = (size * np.sin(6000 / 23.7 * 2 * np.pi * time))[:, None]
    found = Stationarity.of(signal, 23.7)
    assert found.settled == settled
    assert not settled or signal[found.start :].std() == pytest.approx(0.5**0.5, rel=0.005)


def test_the_stated_sampling_error_is_the_scatter_between_samples():
    samples = narrow_band(12_000, 3, 60)
    stated = np.mean([Stationarity.of(sample[:, None], 20).uncertainty for sample in samples.T])
    scatter = samples.std(axis=0).std() / samples.std()
    assert 0.9 * scatter < stated < 1.6 * scatter


def test_a_combination_of_trained_modes_is_recovered_and_a_twist_is_left_over():
    wing = swept_wing(9, 9, False, 1.0)
    planform, mix = Planform(wing), np.array([[2.0, -30], [0, 1e-3]])
    new = np.einsum("mk,kni->mni", mix, wing.modes)
    factors, left_over = project(new, wing.modes, planform, np.array([0.1, 5]))
    np.testing.assert_allclose(factors, mix, atol=1e-8)
    assert left_over.max() < 1e-9

    flat = plate()
    x, y, _ = flat.points.T
    heave, twist = (np.outer(z, [0, 0, 1]) for z in (1 + 0 * x, 1 - x))
    slide = np.outer(y, [1, 0, 0])
    shapes, slow = np.array([heave + 0.1 * twist, slide]), np.array([0.2, 0.2])
    factors, left_over = project(shapes, heave[None], Planform(flat), slow)
    # An incidence of 0.1 weighs as much as a unit heave at k = 0.2 on a chord of 2.
    np.testing.assert_allclose([*factors[:, 0], *left_over], [1, 0, 0.5**0.5, 0], atol=1e-3)


def test_lumping_keeps_force_and_moment():
    random = np.random.default_rng(0)
    points, forces = random.normal(size=(2500, 3)), random.normal(size=(2500, 2, 3))
    sites, loads = lumped(points, forces)
    assert len(sites) == 2000
    np.testing.assert_allclose(loads[..., :3].sum(axis=0), forces.sum(axis=0))
    moments = np.cross(sites[:, None], loads[..., :3]) + loads[..., 3:]
    np.testing.assert_allclose(moments.sum(axis=0), np.cross(points[:, None], forces).sum(axis=0))


@pytest.mark.parametrize(
    "text",
    [
        "x,y,z,mass,pitch_inertia\n500,1500,0,0.02,800\n",
        "Masses of the wing\n\nX [m];Y [m];Z [m];Mass [kg];Iyy [kg m^2]\n0,5;1,5;0;20;0,8\n",
    ],
)
def test_a_mass_table_is_read_in_the_units_of_the_model(tmp_path, text):
    (tmp_path / "mass.csv").write_text(text)
    table = MassTable.read(tmp_path / "mass.csv", ModelAxes(unit="mm", kilograms=1000))
    np.testing.assert_allclose(
        [*table.points[0], *table.masses, *table.radii], [500, 1500, 0, 0.02, 200]
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y,weight\n1,2\n", "no column `mass`"),
        ("y,mass\n1,2\n2,-1\n", "row 2 has a negative mass"),
        ("y,mass\n1,2\n2,\n", "row 2 has no number for 'mass'"),
        ("y,mass [kg/m]\n1,2\n", "is in kg/m"),
    ],
)
def test_a_bad_mass_table_is_refused(tmp_path, text, message):
    (tmp_path / "mass.csv").write_text(text)
    with pytest.raises(aeroloop.InputError, match=f"mass.csv: .*{message}"):
        MassTable.read(tmp_path / "mass.csv", ModelAxes())


def test_half_and_whole_models_keep_the_loads_of_the_wing_that_they_share():
    points, masses = np.array([[0, -2.0, 0], [0, 0, 0], [0, 2, 0]]), np.array([3.0, 10, 3])
    halved = ModelAxes(side=-1).weighed(points, masses)[1]
    np.testing.assert_allclose(halved, [3, 5, 0])
    half = ModelAxes(length=0.0254, force=4.448, scale=0.5, side=1, mirrored=True)
    places, both = half.weighed(points[1:], np.array([5.0, 3]))
    assert (both.sum(), both @ places[:, 1]) == (2, 0)
    nodes, loads = half.in_model(points, np.ones((3, 1, 6)))
    np.testing.assert_allclose(half.placed(nodes), points)
    np.testing.assert_allclose(loads[:, 0, 2], np.array([0, 0.5, 1]) * 4 / 4.448)
    np.testing.assert_allclose(loads[2, 0, 3], 8 / 4.448 / 0.0254)
