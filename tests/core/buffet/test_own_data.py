"""Taps, a wing that does not move, other axes, and data that a model does not hold for."""

from dataclasses import replace

import numpy as np
import pytest

import aeroloop
from aeroloop import InputError, Run, Surface
from aeroloop.aeroelastic import motion
from aeroloop.learning.fields.training_range import TrainingRange
from tests.synthetic import harmonic_run, training_run


def taps(steps, phase=0.0, modes=0, scattered=False, name="taps"):
    """A travelling wave at 12 positions, each of which has a tap on both sides."""
    x = np.tile(np.linspace(0.05, 0.9, 12), 2)
    y = np.sin(40 * x) * scattered
    time = 0.002 * np.arange(steps)
    cp = np.repeat([-1, 0.3], 12) * (1 + 0.1 * np.sin(170 * time[:, None] - 4 * x + phase))
    cp += np.random.default_rng(steps).normal(0, 0.002, cp.shape)
    shapes = None if modes else np.zeros((0, 24, 3))
    surface = Surface(np.column_stack([x, y, 0 * x]), np.zeros((0, 3), int), shapes)
    return Run(surface, time, np.zeros((steps, modes)), cp.astype(np.float32), name=name)


def study(folder, train, test, surrogate=None, **tables):
    for name, run in (("train", train), ("test", test)):
        aeroloop.write_run(folder / f"{name}.h5", run)
    data = {"train": [str(folder / "train.h5")], "test": [str(folder / "test.h5")]}
    tables |= {"data": data, "surrogate": surrogate or {"plugin": "pod_linear"}}
    return aeroloop.run(tables, out=folder / "out")


@pytest.mark.parametrize(("modes", "scattered"), [(0, False), (1, True)])
@pytest.mark.parametrize("surrogate", [{"plugin": "pod_linear"}, {"steps": 6}])
def test_a_study_learns_the_taps_of_a_fixed_wing(tmp_path, surrogate, modes, scattered):
    train, test = taps(400, 0, modes, scattered), taps(100, 1, modes, scattered)
    outcome = study(tmp_path, train, test, surrogate)
    assert outcome.summary["tests"]["test"]["baseline_error"] < 0.1
    assert outcome.summary["tests"]["test"]["doubts"] == []
    assert "no loads are shown" in (outcome.folder / "report.html").read_text()
    cp = aeroloop.load_model(outcome.folder / "model.h5").predict(test).values["cp"][:]
    np.testing.assert_allclose(cp.mean(axis=0), test.cp.mean(axis=0), atol=0.05)


@pytest.mark.parametrize("table", [{"sweep": {}}, {"response": {"dynamic_pressures": [1]}}])
def test_a_fixed_wing_has_no_sweep_or_response(tmp_path, table):
    with pytest.raises(InputError, match="does not move in any training run"):
        study(tmp_path, taps(400), taps(100, 1), **table)


def test_a_study_asks_which_way_is_up_and_then_reports_it(tmp_path):
    def inverted(run):
        old, flip = run.surface, np.array([-1, 1, -1])
        return replace(run, surface=Surface(old.points * flip, old.cells, old.modes * flip))

    runs = inverted(training_run()), inverted(harmonic_run())
    with pytest.raises(InputError, match='Set up = "-z"'):
        study(tmp_path, *runs)
    assert study(tmp_path, *runs, up="-z").summary["axes"] == {
        "aft": "-x",
        "span": "+y",
        "up": "-z",
    }


def test_a_test_cut_from_the_training_run_is_refused_or_noticed(tmp_path):
    whole = taps(500)
    with pytest.raises(InputError, match="100% of the test 'test' is also a training run"):
        study(tmp_path, whole, whole.excerpt(200, 300))
    outcome = study(tmp_path, whole.excerpt(0, 425), whole.excerpt(368))
    assert "25% of its snapshots were trained on" in outcome.summary["tests"]["test"]["doubts"][0]


@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (0.95, 0), (1, 0.03)])
def test_a_warm_start_from_another_flow_is_doubted(tmp_path, factor, shift):
    aeroloop.fit_rom([training_run()], "pod_linear").save(tmp_path / "model.h5")
    run = replace(harmonic_run(), cp=factor * harmonic_run().cp + shift)
    doubts = aeroloop.load_model(tmp_path / "model.h5").predict(run).doubts
    assert ["another flow" in doubt for doubt in doubts] == [True] * ((factor, shift) != (1, 0))


@pytest.mark.parametrize("lag", [0, 5])
def test_a_mix_of_modes_that_training_never_separated_is_doubted(lag):
    signals = motion.independent_saprbs(900, 3, 20, 80, seed=0)
    tied = signals.copy()
    tied[:, 1] = -3 * np.pad(signals[:, 0], (lag, 0))[:900]
    alone = np.outer(motion.harmonic(40, 5), [0.3, 0, 0])
    assert not TrainingRange.of([signals]).doubts(alone)
    assert not TrainingRange.of([tied]).doubts(0.8 * tied)
    assert not TrainingRange.of([tied]).doubts(alone[:, ::-1])
    assert "independently" in TrainingRange.of([tied]).doubts(alone)[0]
