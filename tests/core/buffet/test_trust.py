"""Unsound models, flight conditions and random buffet."""

from dataclasses import replace
from functools import cache

import h5py
import numpy as np
import pytest
from scipy.signal import lfilter

import aeroloop
from aeroloop import InputError, Run
from aeroloop.aeroelastic import motion
from aeroloop.data.condition import Condition
from aeroloop.learning.fields.conditions import ConditionRange
from aeroloop.learning.fields.scoring import free_run_error, spectrum_error
from aeroloop_adapters.buffet_model.swept_wing import swept_wing
from tests.synthetic import SMALL, harmonic_run, training_run

WING = swept_wing(41, 3, False, 1.0)
XI = np.tile((1 + np.cos(np.linspace(0, 2 * np.pi, 81))) / 2, 3)
UPPER = WING.points[:, 2] > 1e-9


def excitation(steps, seed, period=20):
    return np.pad(motion.independent_saprbs(steps, 2, period, 3 * period, seed), ((32, 0), (0, 0)))


def shock_run(q, mach=0.8, jitter=0.0, **facts):
    """A steady flow whose shock moves aft with the Mach number, and a little with the motion."""
    lagging = lfilter([0.3], [1, -0.7], q @ [0.5, 1])
    place = 0.5 + 3 * (mach - 0.8) + 0.01 * lagging + jitter
    cp = -0.2 - UPPER * (
        0.4 - 0.4 * np.tanh((XI - place[:, None]) / 0.05) + 0.02 * lagging[:, None]
    )
    return Run(
        WING, 0.01 * np.arange(len(q)), q, cp.astype(np.float32), mach, 1.0, 340 * mach, **facts
    )


def buffet(steps, seed, period=20):
    """Narrow-band noise of unit variance."""
    pace, radius = 2 * np.pi / period, np.exp(-0.15 * 2 * np.pi / period)
    white = np.random.default_rng(seed).normal(size=steps + 20 * period)
    noise = lfilter([1], [1, -2 * radius * np.cos(pace), radius**2], white)[-steps:]
    return noise / noise.std()


@cache
def spanning():
    runs = [shock_run(excitation(250, n), mach) for n, mach in enumerate((0.74, 0.78, 0.84))]
    return aeroloop.fit_rom(runs, "pod_linear")


@cache
def random_rom(period=20):
    q = excitation(60 * period, 0, period)
    return aeroloop.fit_rom([shock_run(q, jitter=0.02 * buffet(len(q), 1, period))], "pod_linear")


def test_a_moving_shock_is_predicted_between_conditions(tmp_path):
    spanning().save(tmp_path / "model.h5")
    run = shock_run(0.7 * excitation(120, 9), 0.81)
    predicted = aeroloop.predict(tmp_path / "model.h5", run)
    error = free_run_error(predicted.cp[32:], run.cp[32:], UPPER)
    assert error < min(0.3, 2 * predicted.expected_error)
    assert not predicted.doubts


def test_without_a_warm_start_the_shock_is_placed_between_its_neighbours():
    rom = spanning().at(Condition(0.81))
    true = rom.adopt(shock_run(np.zeros((2, 2)), 0.81))[0].cp[:1]
    assert rom.domain.speed == pytest.approx(340 * 0.81)
    assert abs(rom.start.cp[-1:] - true).max() < 0.08


@pytest.mark.parametrize("case", ["between", "random"])
def test_stepping_gives_what_predicting_does(case):
    rom, mach = (spanning(), 0.81) if case == "between" else (random_rom(), 0.8)
    run = shock_run(0.5 * excitation(40, 3), mach)
    whole = rom.predict(run, seed=4).values["cp"][32:]
    weights = np.random.default_rng(0).normal(size=(3, len(XI)))
    fields, sums = (rom.march(run.excerpt(0, 32), seed=4, outputs=w) for w in (None, weights))
    np.testing.assert_allclose([fields(q) for q in run.q[32:]], whole, atol=1e-4)
    np.testing.assert_allclose([sums(q) for q in run.q[32:]], whole @ weights.T, atol=1e-3)


def test_a_condition_outside_the_trained_ones_is_doubted_and_an_unstated_one_refused():
    run = shock_run(0.5 * excitation(40, 3), 0.86)
    assert "outside the trained conditions" in " ".join(spanning().predict(run).doubts)
    with pytest.raises(InputError, match="`mach` is not stated"):
        spanning().predict(replace(run, mach=None))


def test_conditions_are_enclosed_by_their_hull_and_may_follow_each_other():
    def spanned(*rows):
        return ConditionRange.of(
            [shock_run(np.zeros((3, 2)), m, alpha_deg=a, reynolds=1e7 * m) for m, a in rows]
        )

    triangle = spanned((0.7, 0), (0.8, 0), (0.7, 4))
    assert triangle.free == ["mach", "alpha_deg"]
    np.testing.assert_allclose(triangle.weights(Condition(0.72, 2)), [0.3, 0.2, 0.5], atol=1e-3)
    assert not triangle.doubts(Condition(0.72, 2, 7.2e6))
    assert triangle.doubts(Condition(0.79, 3.5))
    assert triangle.doubts(Condition(0.72, 2, 3e6))


def test_a_model_of_one_condition_refuses_another_incidence(tmp_path):
    aeroloop.write_run(tmp_path / "given.h5", harmonic_run())
    request = aeroloop.convert(tmp_path / "given.h5", tmp_path / "other.h5", alpha_deg=0)
    rom = aeroloop.fit_rom([replace(training_run(), alpha_deg=-1.5)], "pod_linear")
    with pytest.raises(InputError, match=r"alpha_deg 0, and the model -1\.5"):
        rom.predict(request)


@pytest.mark.parametrize("period", [20, 80])
def test_random_buffet_keeps_its_size_and_spectrum(period):
    q = np.zeros((400 * period, 2))
    true = shock_run(q, jitter=0.02 * buffet(len(q), 2, period))
    answer = random_rom(period).predict(true)
    found, solved = (cp[32:][:, UPPER] for cp in (answer.values["cp"], true.cp))
    assert found.sum(axis=1).std() == pytest.approx(solved.sum(axis=1).std(), rel=0.1)
    assert spectrum_error(found, solved) < 0.15
    assert not answer.doubts


def test_noise_follows_its_seed_and_can_be_left_out(cli, tmp_path):
    random_rom().save(tmp_path / "model.h5")
    aeroloop.write_run(
        tmp_path / "in.h5", shock_run(np.zeros((300, 2)), jitter=0.02 * buffet(300, 5))
    )

    def predicted(*options):
        assert cli("predict", "model.h5", "in.h5", "--out", "out.h5", *options).status == 0
        return aeroloop.read_run(tmp_path / "out.h5").cp[200:]

    assert np.array_equal(predicted(), predicted("--seed", "0"))
    assert not np.allclose(predicted(), predicted("--seed", "1"), atol=0.01)
    assert predicted("--no-random").std(axis=0).max() < 0.1 * predicted().std(axis=0).max()


def test_a_steady_flow_gets_no_noise_and_a_periodic_one_stays_alive():
    assert spanning().random is None
    rom = aeroloop.fit_rom([training_run()], "pod_linear")
    step = rom.march(seed=0)
    late = np.array([step(np.zeros(2)) for _ in range(6000)])[-320:]
    assert late.std(axis=0).max() == pytest.approx(rom.start.cp[:].std(axis=0).max(), rel=0.15)


def test_a_model_worse_than_the_mean_field_fails_every_command(cli, tmp_path):
    run = shock_run(excitation(400, 0))
    cp = run.cp.copy()
    cp[346:] = 2 * cp[0] - cp[346:]  # the held-out end answers the other way round
    aeroloop.write_run(tmp_path / "run.h5", replace(run, cp=cp))
    (tmp_path / "study.toml").write_text('data.train = ["run.h5"]\nsurrogate.plugin = "pod_linear"')
    for command in (
        ("fit", "run.h5", "--plugin", "pod_linear", "--out", "model.h5"),
        ("predict", "model.h5", "run.h5", "--out", "out.h5"),
        ("run", "study.toml", "--out", "study"),
    ):
        result = cli(*command)
        assert result.status == 1
        assert "worse than the mean field" in result.out
    with h5py.File(tmp_path / "out.h5") as file:
        assert file.attrs["expected_error"] > 0.5
        assert "worse than the mean field" in file.attrs["doubts"]


def test_a_sweep_of_incidence_solves_both_sides_of_the_onset(tmp_path):
    tables = {
        "solver": {"plugin": "buffet_model", **SMALL, "chordwise": 25, "spanwise": 3},
        "surrogate": {"plugin": "pod_linear", "rank": 8, "delays": 4},
        "excitation": {"steps": 200, "amplitude": 0.002},
        "conditions": {"alpha_deg": [1, 2, 4, 5], "periods": 8, "tolerance": 1},
    }
    summary = aeroloop.run(tables, out=tmp_path / "out").summary
    (onset,) = summary["buffet_onsets"]
    assert (onset["between"], onset["source"]) == ([2, 4], "solver")
    assert onset["alpha_deg"] == pytest.approx(3, abs=0.5)
    assert summary["conditions"][2]["frequency"] == pytest.approx(0.6 / (2 * np.pi), rel=0.01)
    saved = {"model": str(tmp_path / "out/model.h5"), "conditions": {"alpha_deg": [4.5, 7]}}
    inside, outside = aeroloop.run(saved, out=tmp_path / "again").summary["conditions"]
    assert (inside["source"], inside["buffet"]) == ("surrogate", True)
    assert "outside the trained conditions" in " ".join(outside["doubts"])
    with pytest.raises(InputError, match="only its incidence"):
        aeroloop.run(tables | {"conditions": {"mach": [0.7]}}, out=tmp_path / "other")


def test_a_network_that_cannot_follow_random_buffet_gives_way_to_the_linear_model():
    q = excitation(600, 0)
    run = shock_run(q, jitter=0.02 * buffet(len(q), 1))
    rom = aeroloop.fit_rom([run], "hybrid_rom", {"steps": 4})
    assert (rom.plugin, rom.is_random, rom.faults) == ("pod_linear", True, [])
