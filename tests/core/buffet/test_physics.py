from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aeroloop.aeroelastic import motion
from aeroloop.aeroelastic.coupling import Structure
from aeroloop.aeroelastic.harmonics import Harmonics, steady_period
from aeroloop.aeroelastic.loads import Loads
from aeroloop.aeroelastic.planform.planform import Planform
from aeroloop.learning.fields.training_range import TrainingRange
from aeroloop_adapters.buffet_model.swept_wing import swept_wing

# cp is the generalised force of one mode, as its own single point.
DIRECT = Loads(np.array([[0.0, 0.0, 1.0]]), np.ones(3), np.ones(1))


@pytest.mark.parametrize("winding", [1, -1])
def test_uniform_suction_lifts_at_the_centroid(winding):
    wing = swept_wing(30, 41, False, 1.0)
    wing = replace(wing, cells=wing.cells[:, ::winding])
    eta = np.linspace(0, 1, 4001)
    chord = np.interp(eta, [0, 0.35, 1], [1.7, 1.0, 0.4])
    loads = Loads.on(wing, Planform(wing))
    suction = -1.0 * (wing.points[:, 2] > 1e-9)
    expected = [np.average(eta**power, weights=chord) for power in (0, 1, 2)]
    np.testing.assert_allclose(loads.of(suction[None])[0, :3], expected, rtol=0.01)
    np.testing.assert_allclose(loads.of(np.ones((1, len(suction))))[0, :3], 0, atol=1e-4)
    assert loads.references[0] == pytest.approx(4 * chord.mean(), rel=1e-3)


def structure(damping=0.0, pressure=1.0, steps=1500):
    one = np.ones(1)
    return Structure(2 * one, 3 * one, damping, pressure, 0 * one, 0.01 * one, one, steps)


@pytest.mark.parametrize(("stiffness", "damper"), [(0, 0), (60, 0.5), (-60, -0.5)])
def test_a_linear_flow_gives_the_eigenvalue_of_the_coupled_system(stiffness, damper):
    step, past = 0.005, [0.0, 0.0]

    def flow(q):
        past.append(q[0])
        rate = (3 * past[-1] - 4 * past[-2] + past[-3]) / (2 * step)
        return np.array([stiffness * q[0] + damper * rate])

    q = structure(damping=0.002).respond(flow, DIRECT, step)["q"][100:, 0]
    recurrence = np.linalg.lstsq(np.column_stack([q[1:-1], q[:-2]]), q[2:])[0]
    found = np.log(np.roots([1, *-recurrence])[0]) / step
    root = np.roots([3, 2 * 0.002 * 3 * 4 * np.pi - damper, 3 * (4 * np.pi) ** 2 - stiffness])[0]
    assert found.real == pytest.approx(root.real, abs=0.003)
    assert abs(found.imag) == pytest.approx(abs(root.imag), rel=0.001)


@pytest.mark.parametrize(
    ("period", "forcing"), [(40, 40), (4.3, 4.3), (4.3, 50), (7, 9), (2.5, 50), (0.3, 50)]
)
def test_a_mode_of_few_steps_a_period_has_its_true_response(period, forcing):
    step, ratio, steps = 0.5 / period, period / forcing, iter(range(1, 1501))
    found = structure(damping=0.03).respond(
        lambda q: np.sin([2 * np.pi * next(steps) / forcing]), DIRECT, step
    )
    phase = 2 * np.pi * np.arange(1201, 1501) / forcing
    exact = (np.exp(1j * phase) / (3 * (4 * np.pi) ** 2 * (1 - ratio**2 + 0.06j * ratio))).imag
    np.testing.assert_allclose(found["q"][1200:, 0], exact, atol=0.01 * exact.max())
    np.testing.assert_allclose(
        found["acceleration"][1200:, 0] / (4 * np.pi) ** 2,
        -(ratio**2) * exact,
        atol=0.01 * exact.max(),
    )


def test_the_kick_gives_its_amplitude_in_a_vacuum():
    q = structure().respond(lambda q: 0 * q, DIRECT, 0.005)["q"]
    assert q[200:].max() == pytest.approx(0.01, rel=0.005)


def test_a_diverging_response_is_stopped_at_its_limit():
    q = structure().respond(lambda q: 1e3 * q, DIRECT, 0.005)["q"]
    assert len(q) < 1500
    assert 0.8 < abs(q).max() <= 1


@pytest.mark.parametrize(("buffet", "locked"), [(0, 1), (0.03, 0.5)])
def test_the_first_harmonic_is_found_beside_buffet(buffet, locked):
    phase = 2 * np.pi * np.arange(1000) / 41.3
    cp = 0.2 + 0.03 * np.sin(phase - 0.4) + buffet * np.sin(1.5 * phase)
    found = Harmonics.of(cp[:, None], 0.01 * np.sin(phase), 41.3, DIRECT)
    assert found.forces[0] == pytest.approx(3 * np.exp(-0.4j), rel=0.005)
    assert found.locked == pytest.approx(locked, abs=0.02)


def test_buffet_at_twice_the_frequency_is_not_lock_in():
    phase = 2 * np.pi * np.arange(200) / 40
    cp = np.sin(phase) + 3 * np.sin(2.03 * phase)
    assert Harmonics.of(cp[:, None], np.sin(phase), 40, DIRECT).locked < 0.2


def test_only_a_sine_has_a_steady_period():
    assert steady_period(motion.harmonic(23.7, 5)) == pytest.approx(23.7)
    assert steady_period(motion.chirp(40, 20, 8)) is None
    assert steady_period(motion.pulse(30, 3)) is None


@given(st.integers(0, 10_000), st.floats(12, 60), st.floats(2, 5))
def test_the_excitation_covers_its_band_with_independent_modes(seed, shortest, ratio):
    signals = motion.independent_saprbs(2000, 2, shortest, ratio * shortest, seed)
    np.testing.assert_allclose([signals.min(axis=0), signals.max(axis=0)], [[-1, -1], [1, 1]])
    assert abs(signals[0]).max() < 0.2
    assert abs(np.corrcoef(signals.T)[0, 1]) < 0.1
    for period in (shortest, ratio * shortest):
        assert not TrainingRange.of([signals]).doubts(
            np.outer(motion.harmonic(period, 5), [0.83, 0.83])
        )
