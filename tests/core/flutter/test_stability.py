import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import aeroloop
from aeroloop.aeroelastic.stability.linear_flow import LinearFlow
from aeroloop.aeroelastic.stability.locus import Locus
from aeroloop.aeroelastic.stability.pencil import components
from aeroloop.aeroelastic.stability.rational import Rational
from aeroloop.aeroelastic.stability.system import AeroelasticSystem

from . import section


def locus(flow, pressures, frequencies=section.FREQUENCIES, masses=section.MASSES, damping=0):
    return Locus.of(AeroelasticSystem.of(flow, frequencies, masses, damping), pressures)


def test_forces_are_those_of_theory_with_k_on_the_semichord(flow):
    for k in (0, 0.05, 0.3):
        exact = section.exact_forces(1j * k * section.SPEED / (section.CHORD / 2))
        assert flow.forces(k) == pytest.approx(exact, abs=0.003 * abs(exact).max())
    assert flow.oscillation is None
    with pytest.raises(aeroloop.InputError, match="known from k = 0"):
        flow.forces(5)


@pytest.mark.parametrize("damping", [0, 0.02])
def test_roots_and_onset_are_those_of_theory(flow, damping):
    found = locus(flow, [500, 1500, 4000], damping=damping)
    for pressure in (500, 1500):
        exact = section.exact_roots(pressure, damping=damping)
        for root in found.roots(pressure)[:2]:
            nearest = exact[abs(exact - root.value).argmin()]
            assert root.growth_rate == pytest.approx(nearest.real, rel=0.01)
            assert root.frequency == pytest.approx(nearest.imag / 2 / np.pi, rel=0.002)
    assert found.onset.dynamic_pressure == pytest.approx(
        section.exact_onset(damping=damping), 0.005
    )


def test_divergence_is_where_the_stiffness_vanishes(flow):
    onset = locus(flow, [1e5], frequencies=[3, 2]).onset
    stiffness = section.MASSES[1] * (4 * np.pi) ** 2
    assert onset.kind == "divergence"
    assert onset.dynamic_pressure == pytest.approx(stiffness / section.exact_forces(0)[1, 1], 0.005)


def test_no_onset_below_the_highest_pressure(flow):
    assert locus(flow, [0.98 * section.exact_onset()]).onset is None


@pytest.mark.parametrize(("sign", "expected"), [(1, 0), (-1, None)])
def test_a_fed_mode_is_unstable_at_any_pressure_and_an_untouched_one_never(sign, expected):
    def march():
        past = np.zeros(2)

        def advance(q):
            nonlocal past
            rate, past = q - past, q
            return 5 + rate * [sign, 0]

        return advance

    onset = locus(LinearFlow.of(march, np.ones(2), 0.1, 1), [0.01], [0.02, 0.05], [1, 1]).onset
    assert (onset and onset.dynamic_pressure) == expected


@pytest.mark.parametrize("sign", [1, -1])
def test_a_flows_own_oscillation_is_no_instability_even_at_resonance(sign):
    own, step = 0.3, 0.5

    def march():
        z = 1 + 0j

        def advance(q):
            nonlocal z
            z = (z + step * (0.05 * (1 - abs(z) ** 2) * z + 0.1 * q[0])) * np.exp(1j * own * step)
            return np.array([sign * z.real])

        return advance

    flow = LinearFlow.of(march, np.array([0.01]), 0.1, step)
    assert flow.oscillation == pytest.approx(own / 2 / np.pi, rel=0.005)
    found = locus(flow, [1e-4], [flow.oscillation], [1], 0.02)
    assert found.onset is None
    assert [root.mode for root in found.roots(1e-4)] == [1]


def test_three_modes_on_one_trained_mode_need_only_its_pulses():
    felt, loaded, starts = np.array([[2.0], [-1], [0]]), np.array([1, 3, 0.5]), []

    def march():
        starts.append(1)
        return lambda q: loaded * (q @ felt)

    flow = LinearFlow.of(march, np.array([0.5, 1, 0.01]), 0.1, 1, felt)
    assert flow.transfer(0.3j) == pytest.approx(np.outer(loaded, felt), abs=1e-6)
    assert len(starts) == 3


def test_a_faint_drift_of_the_model_is_no_divergence():
    def march():
        drift = 0

        def advance(q):
            nonlocal drift
            drift = drift + 1e-4 * q
            return drift + 0.5 * q

        return advance

    flow = LinearFlow.of(march, np.ones(1), 0.1, 1)
    stiffness = (2 * np.pi * 0.05) ** 2
    assert locus(flow, [stiffness], [0.05], [1], 0.02).onset is None
    onset = locus(flow, [4 * stiffness], [0.05], [1], 0.02).onset
    assert onset.dynamic_pressure == pytest.approx(2 * stiffness, rel=0.1)


def test_the_error_of_a_growth_rate_is_that_of_perturbed_forces(flow):
    system = locus(flow, [1500]).system
    root, random, changes = locus(flow, [1500]).roots(1500)[0].value, np.random.default_rng(0), []
    for _ in range(300):
        noise = 1e-4 * (random.normal(size=(2, 2)) + 1j * random.normal(size=(2, 2))) / np.sqrt(2)

        def determinant(s, noise):
            return np.linalg.det(system.restoring(s) - 1500 * flow.transfer(s) * (1 + noise))

        slope = determinant(root + 1e-6, 0) / 1e-6
        changes.append((determinant(root, noise) / slope).real)
    assert np.std(changes) == pytest.approx(1e-4 * system.sensitivity(1500, root), rel=0.15)


@given(st.integers(0, 1000))
def test_a_rational_matrix_is_recovered_with_a_stable_state_space(seed):
    random = np.random.default_rng(seed)
    pole = complex(-random.uniform(0.02, 0.3), random.uniform(0.2, 0.9))
    lag, (a, b, c, d) = random.uniform(0.05, 1), random.normal(size=(4, 2, 2))

    def exact(s):
        s = np.asarray(s)[..., None, None]
        return a + b * s + c * lag / (s + lag) + d / ((s - pole) * (s - pole.conjugate()))

    s = 0.02 + 1j * np.linspace(0, 1, 60)
    (lags, drive, lagged, direct), point = Rational.fit(s, exact(s))[0].state_space(), 0.4j
    inputs = np.kron(point ** np.arange(3)[:, None], np.eye(2))
    found = (lagged @ np.linalg.solve(point * np.eye(len(lags)) - lags, drive) + direct) @ inputs
    assert found == pytest.approx(exact(point), abs=0.01 * abs(exact(point)).max())
    assert np.linalg.eigvals(lags).real.max() < 0


@given(st.floats(-3, 1), st.floats(-50, 50))
def test_the_pencil_does_not_take_an_offset_for_amplitude(growth, offset):
    time, roots = 0.01 * np.arange(200), np.array([growth + 20j, -2 + 45j])
    q = (np.exp(np.outer(time, roots)) @ [[1, 0.3j], [0.5, 1]]).real + offset
    found = sorted(components(q, 0.01), key=lambda part: part.root.imag)
    assert [part.root for part in found] == pytest.approx(roots, abs=1e-5)
    assert found[0].shape[1] / found[0].shape[0] == pytest.approx(0.3j, abs=1e-5)
