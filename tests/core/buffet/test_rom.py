from dataclasses import replace

import h5py
import numpy as np
import pytest

import aeroloop
from aeroloop import InputError
from aeroloop.learning.fields.scoring import free_run_error
from tests.synthetic import harmonic_run, shuffled, training_run


@pytest.fixture(scope="module")
def rom():
    return aeroloop.fit_rom([training_run()], "pod_linear")


def test_the_error_is_0_for_the_truth_and_1_for_its_mean():
    cp = np.random.default_rng(0).normal(5, 1, (50, 20))
    upper = np.arange(20) < 10
    assert free_run_error(np.where(upper, cp, 0), cp, upper) == 0
    assert free_run_error(np.tile(cp.mean(axis=0), (50, 1)), cp, upper) == pytest.approx(1)


def test_a_request_in_any_point_order_is_answered_in_that_order(rom):
    request, order = shuffled(harmonic_run())
    expected = rom.predict(harmonic_run()).values["cp"][:][:, order]
    np.testing.assert_array_equal(rom.predict(request).values["cp"][:], expected)


def test_nothing_after_the_warm_start_is_looked_at(rom):
    run = harmonic_run()
    short = rom.continued(replace(run, cp=run.cp[:32]))
    assert short.predicted_from == 32
    np.testing.assert_array_equal(short.cp[:], rom.continued(run).cp[:])
    np.testing.assert_array_equal(short.cp[:32], run.cp[:32])


@pytest.mark.parametrize(
    ("amplitude", "period", "doubt"),
    [(0.001, 27, None), (0.006, 27, "trained amplitudes"), (0.0005, 4, "trained frequencies")],
)
def test_motion_outside_the_training_is_flagged(rom, amplitude, period, doubt):
    answer = rom.predict(harmonic_run(amplitude, period))
    assert answer.source == "surrogate"
    assert [doubt in found for found in answer.doubts] == [True] * bool(doubt)


@pytest.mark.parametrize("amplitude", [0.0005, 0.001, 0.002, 0.006])
def test_the_true_error_is_near_the_expected_one_or_else_doubted(rom, amplitude):
    run = rom.adopt(harmonic_run(amplitude))[0]
    answer = rom.predict(run)
    true = free_run_error(answer.values["cp"][32:], run.cp[32:], rom.upper)
    assert answer.doubts or 0.4 < true / answer.errors["relative"] < 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda run: {"time": 2 * run.time}, "Resample the run"),
        (lambda run: {"time": run.time + 0.3 * (run.time > 50)}, "uneven time steps"),
        (lambda run: {"mach": 0.7}, "one flow condition"),
        (lambda run: {"cp": run.cp[:3]}, "too few snapshots"),
        (
            lambda run: {"surface": replace(run.surface, points=run.surface.points * 1e3)},
            "another surface",
        ),
        (
            lambda run: {"surface": replace(run.surface, modes=run.surface.modes * 2)},
            "other mode shapes",
        ),
    ],
)
def test_a_request_that_the_model_does_not_hold_for_is_refused(rom, change, message):
    with pytest.raises(InputError, match=message):
        rom.predict(replace(harmonic_run(), **change(harmonic_run())))


def test_a_prediction_is_never_taken_for_training_data(rom, tmp_path):
    aeroloop.write_run(tmp_path / "p.h5", rom.continued(harmonic_run()))
    with pytest.raises(InputError, match="holds predicted pressure"):
        aeroloop.fit_rom([aeroloop.read_run(tmp_path / "p.h5")], "pod_linear")


def rewrite(name, change):
    def damage(path):
        with h5py.File(path, "r+") as file:
            for each in name.split():
                file[each] = change(file.pop(each)[...])

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (
            rewrite("cp", lambda cp: np.where(np.arange(400)[:, None] == 7, np.nan, cp)),
            "NaN or infinity, first in row 7",
        ),
        (rewrite("cp", lambda cp: cp[:, 1:]), "`cp` has shape (400, 124), but (T, 125)"),
        (rewrite("cp", lambda cp: cp[:300]), "300 rows of `cp` but 400"),
        (rewrite("cp", np.ones_like), "never changes"),
        (rewrite("q", lambda q: q[1:]), "`q` has shape"),
        (rewrite("cells", lambda cells: cells + 1), "Number them from 0"),
        (rewrite("cp q time", lambda rows: rows[:40]), "too few snapshots: 40"),
        (rewrite("time", lambda time: time + (time > 100)), "uneven time steps"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "truncated"),
    ],
)
def test_a_bad_run_file_gets_one_message(cli, tmp_path, damage, message):
    aeroloop.write_run(tmp_path / "bad.h5", training_run())
    damage(tmp_path / "bad.h5")
    result = cli("fit", "bad.h5", "--plugin", "pod_linear", "--out", "model.h5")
    assert result.status == 2
    assert message in result.err
    assert len(result.err.splitlines()) == 1
    assert not (tmp_path / "model.h5").exists()
