from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

import aeroloop
from aeroloop.aeroelastic.planform.planform import Planform
from aeroloop.learning.fields.scoring import free_run_error
from aeroloop_plugins.rom import training
from aeroloop_plugins.rom.hybrid.recurrence import Recurrence
from aeroloop_plugins.rom.pod import Pod
from tests.synthetic import harmonic_run, shuffled, training_run

HYBRID = "aeroloop_plugins.rom.hybrid"
QUICK = {"steps": 12, "device": "cpu"}


@pytest.fixture(scope="module", autouse=True)
def small():
    """Two networks share the steps, and the linear model tries few sizes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("aeroloop_plugins.rom.linear.RANKS", (8,))
        patch.setattr(f"{HYBRID}.trainer.MEMBERS", 2)
        patch.setattr(f"{HYBRID}.trainer.FEWEST_STEPS", 6)
        yield


def forecast(rom):
    run = harmonic_run()
    return rom.predict_motions(run.excerpt(0, 32), [run.q])[0].values["cp"][32:]


def error(rom):
    upper = Planform(harmonic_run().surface).upper
    return free_run_error(forecast(rom), harmonic_run().cp[32:], upper)


@pytest.fixture(scope="module")
def quick():
    return aeroloop.fit_rom([training_run()], settings=QUICK)


def test_the_recurrence_is_pytorchs_lstm_and_its_gradient_is_right():
    torch.manual_seed(0)
    shapes = [(2, 5), (2, 2), (5, 3), (5, 8), (4, 2, 3), (4, 2, 8)]
    inputs = [torch.randn(shape, dtype=torch.double, requires_grad=True) for shape in shapes]
    assert torch.autograd.gradcheck(lambda *given: Recurrence.apply(*given), inputs)
    state, memory, _, gates, _, gate_drive = inputs
    theirs = [0, 1, 2, 3, 6, 7, 4, 5]  # PyTorch orders its gates i, f, g, o
    weight = torch.cat([gates[:3], torch.eye(8)]).T[theirs]
    x = torch.cat([state[:, :3], gate_drive[0]], dim=1)
    h, _ = torch.lstm_cell(x, (state[:, 3:], memory), weight, gates[3:].T[theirs])
    torch.testing.assert_close(Recurrence.apply(*inputs)[0, :, 3:], h)


def test_the_streamed_pod_is_the_svd(monkeypatch):
    monkeypatch.setattr("aeroloop.data.run.VALUES_PER_BLOCK", 5000)
    cp = training_run().cp
    pod = Pod.of([training_run().excerpt(0, 150), training_run().excerpt(150)], 10)
    singular = np.linalg.svd(cp - cp.mean(axis=0), compute_uv=False)[:10]
    np.testing.assert_allclose(pod.spread, singular / np.sqrt(len(cp)), rtol=1e-3)


def test_it_beats_the_linear_model_from_several_runs(monkeypatch):
    monkeypatch.setattr(f"{HYBRID}.trainer.MEMBERS", 1)
    runs = [training_run(1000).excerpt(0, 600), shuffled(training_run(1000).excerpt(600))[0]]
    hybrid = aeroloop.fit_rom(runs, settings={"steps": 250})
    assert error(hybrid) < 0.8 * error(aeroloop.fit_rom(runs, "pod_linear"))
    (curve,) = hybrid.curves.values()
    assert curve.validation[-1] < curve.validation[0] / 2
    assert hybrid.surrogate._trainer.cycles


def test_the_seed_fixes_the_model_and_the_point_order_does_not(quick):
    again = aeroloop.fit_rom([shuffled(training_run())[0]], settings=QUICK)
    np.testing.assert_array_equal(forecast(again), forecast(quick))
    other = aeroloop.fit_rom([training_run()], settings=QUICK, seed=1)
    assert not np.array_equal(forecast(other), forecast(quick))


def test_an_interrupted_fit_resumes_to_the_same_model(tmp_path, monkeypatch):
    settings = {**QUICK, "steps": 80}
    unbroken = aeroloop.fit_rom([training_run()], settings=settings)
    monkeypatch.setattr(training, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    descend, calls = training.Stage._descend, []

    def interrupted(*arguments):
        calls.append(None)
        if len(calls) == 35:
            raise KeyboardInterrupt
        return descend(*arguments)

    monkeypatch.setattr(training.Stage, "_descend", interrupted)
    with pytest.raises(KeyboardInterrupt):
        aeroloop.fit_rom([training_run()], settings=settings, checkpoints=tmp_path)
    resumed = aeroloop.fit_rom([training_run()], settings=settings, checkpoints=tmp_path)
    assert len(calls) < 80 + 20
    np.testing.assert_array_equal(forecast(resumed), forecast(unbroken))


def test_stepping_equals_a_whole_run(quick):
    advance = quick.march(harmonic_run().excerpt(0, 32))
    stepped = [advance(q) for q in harmonic_run().q[32:]]
    np.testing.assert_allclose(stepped, forecast(quick), atol=1e-4)


def test_a_wing_at_rest_can_be_learned():
    run = replace(harmonic_run(0.0), surface=replace(harmonic_run().surface, modes=None))
    rom = aeroloop.fit_rom([run], settings={**QUICK, "cnn": False})
    assert rom.held_out.error < 0.5


def test_a_missing_gpu_is_named():
    with pytest.raises(aeroloop.InputError, match="no GPU 'cuda:99'"):
        aeroloop.fit_rom([training_run()], settings={"device": "cuda:99"})


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_cpu(quick):
    on_gpu = aeroloop.fit_rom([training_run()], settings={**QUICK, "device": "cuda"})
    assert error(on_gpu) == pytest.approx(error(quick), rel=0.1)


def test_a_flow_that_only_follows_the_wing_ends_its_training_without_noise():
    run = training_run()
    pattern = np.random.default_rng(0).normal(size=(2, run.cp.shape[1]))
    lagging = lfilter([0.2], [1, -0.8], run.q, axis=0) @ pattern
    forced = aeroloop.fit_rom(
        [replace(run, cp=run.cp[0] + 50 * lagging + 10 * abs(lagging))], settings=QUICK
    )
    assert not forced.surrogate._trainer.cycles


def test_the_thread_count_changes_nothing(quick):
    before = torch.get_num_threads()
    torch.set_num_threads(before % 2 + 1)
    with threadpool_limits(before % 2 + 1):
        other = forecast(aeroloop.fit_rom([training_run()], settings=QUICK))
    torch.set_num_threads(before)
    np.testing.assert_array_equal(other, forecast(quick))


def test_the_prediction_is_the_mean_of_its_members_at_first(quick):
    cp, q = training_run().cp[:32], training_run().q[None, :33]
    first, second = (member.predict(cp, q)[0][:] for member in quick.surrogate.members())
    assert not np.array_equal(first, second)
    np.testing.assert_allclose(
        quick.surrogate.predict(cp, q)[0][:], (first + second) / 2, atol=1e-5
    )


def test_a_saved_model_of_several_conditions_tells_them_apart(tmp_path):
    run = training_run()
    runs = [replace(run, cp=run.cp + 0.05 * alpha, alpha_deg=alpha) for alpha in (1.0, 3.0)]
    aeroloop.fit_rom(runs, settings={**QUICK, "cnn": False}).save(tmp_path / "model.h5")
    between = replace(run, cp=run.cp + 0.1, alpha_deg=2.0).excerpt(0, 100)
    for true in (between, runs[1].excerpt(0, 100)):
        predicted = aeroloop.load_model(tmp_path / "model.h5").predict(true).values["cp"][32:]
        assert predicted.mean() == pytest.approx(true.cp[32:].mean(), abs=0.01)
