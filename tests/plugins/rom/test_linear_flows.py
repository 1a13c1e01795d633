from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import brentq, newton

import aeroloop
from aeroloop.learning.fields.scoring import free_run_error
from aeroloop_plugins.rom.time_scales import stride_of

from . import typical_section as section

MODELS = ["pod_linear", "hybrid_rom"]


def error(rom, run):
    return free_run_error(rom.predict(run).values["cp"][32:], run.cp[32:], rom.upper)


def flutter_root(forces, pressure):
    def determinant(s):
        structure = np.diag(section.MASSES * (s**2 + section.FREQUENCIES**2))
        return np.linalg.det(structure - pressure * forces(s))

    return newton(determinant, 0.44j, tol=1e-9)


@pytest.fixture(scope="module", params=MODELS)
def rom(request):
    return aeroloop.fit_rom([section.solved(2400)], request.param)


def test_linear_data_are_learned_exactly(rom):
    assert error(rom, section.solved(400, seed=1)) < 5e-4


@pytest.mark.parametrize("k", [0.05, 0.1, 0.3, 1])
def test_the_forces_are_those_of_theory(rom, k):
    forces = section.forces_of(rom)
    np.testing.assert_allclose(forces(1j * k), section.exact_forces(1j * k), rtol=3e-3)


def test_flutter_onset_and_damping_are_those_of_theory(rom):
    both = section.forces_of(rom), section.exact_forces
    found, exact = (brentq(lambda q, f=f: flutter_root(f, q).real, 0.9, 1.2) for f in both)
    assert found == pytest.approx(exact, rel=2e-3)
    found, exact = (flutter_root(forces, 0.9).real for forces in both)
    assert found == pytest.approx(exact, rel=0.02)


@pytest.mark.parametrize("plugin", MODELS)
@pytest.mark.parametrize("apart", [0, 1e-5])
def test_modes_that_moved_together_are_right_together_and_modest_apart(plugin, apart):
    mix = [[1, 1], [0, apart]]
    rom = aeroloop.fit_rom([section.solved(1200, mix=mix)], plugin)
    assert error(rom, section.solved(400, seed=1, mix=mix)) < 1e-3
    assert error(rom, section.solved(400, seed=1)) < 1


def test_noisy_pressure_gives_a_model_that_stays_bounded():
    run = section.solved(1200)
    noise = np.random.default_rng(0).normal(0, 1e-3, run.cp.shape)
    rom = aeroloop.fit_rom([replace(run, cp=run.cp + noise)], "pod_linear")
    assert error(rom, section.solved(4000, seed=1)) < 0.06


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize(("period", "stride"), [(10, 1), (40, 1), (130, 5), (500, 20)])
def test_the_stride_follows_the_period_and_not_the_noise(period, stride, noise):
    time = np.arange(20 * period + 64)[:, None]
    z = np.sin(2 * np.pi * time / period + [0, 1])
    z += np.random.default_rng(0).normal(0, noise, z.shape)
    assert stride_of([(z, 0 * time)]) == pytest.approx(stride, rel=0.1)


def test_a_quick_mode_shortens_the_stride():
    time = np.arange(5000)[:, None]
    slow, quick = np.sin(time / 100), 1e-6 * np.sin(time / 10)
    assert stride_of([(slow, np.hstack([slow, quick]))]) == 2
