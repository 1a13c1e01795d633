import numpy as np
import pytest
import torch

import aeroloop
from aeroloop.aeroelastic.planform.planform import Planform
from aeroloop_adapters.buffet_model.swept_wing import swept_wing
from aeroloop_plugins.rom import training
from aeroloop_plugins.rom.paper import images
from aeroloop_plugins.rom.paper.networks import Autoencoder, Stepper
from tests.synthetic import harmonic_run


@pytest.mark.parametrize(("full_span", "nodes"), [(False, 512), (True, 1024)])
def test_the_grid_has_the_published_size_and_its_patches_meet_at_the_kink(full_span, nodes):
    grid = images.paper_grid(Planform(swept_wing(9, 21, full_span, 1.0)))
    assert grid.shape[1:] == (nodes, 128)
    assert grid.y[-256] == pytest.approx(0.35 * 4, abs=0.03)


def test_the_networks_have_the_published_shapes():
    with torch.device("meta"):
        network, image = Autoencoder(512, 128), torch.zeros(2, 1, 512, 128)
        assert network.encoder[:5](image).shape == (2, 512, 16, 4)
        assert network.encoder(image).shape == (2, 256)
        assert network(image).shape == image.shape
    lstm = Stepper(1).lstm
    assert (lstm.input_size, lstm.hidden_size, lstm.num_layers) == (257, 256, 3)


SETTINGS = {"preset": "paper", "steps": 8, "device": "cpu"}


@pytest.fixture(scope="module")
def rom():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(images, "CHORDWISE", 32)
        patch.setattr(images, "PER_PATCH", 16)
        yield aeroloop.fit_rom([harmonic_run()], settings=SETTINGS)


def test_it_trains_and_predicts_the_same_after_saving(rom, tmp_path):
    losses = rom.curves["autoencoder: mean square error"].training
    assert losses[-1] < losses[0]
    rom.save(tmp_path / "model.h5")
    request = harmonic_run().excerpt(0, 40)
    before, after = (
        model.predict(request).values["cp"][:]
        for model in (rom, aeroloop.load_model(tmp_path / "model.h5"))
    )
    np.testing.assert_allclose(after, before, atol=1e-6)


def test_an_interrupted_fit_resumes_to_the_same_model(rom, monkeypatch, tmp_path):
    monkeypatch.setattr(training, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    descend, calls = training.Stage._descend, []

    def interrupted(stage, step, random):
        calls.append((stage.name, step))
        if step == 7 and calls.count(calls[-1]) == 1:
            raise KeyboardInterrupt
        assert torch.backends.cudnn.deterministic
        return descend(stage, step, random)

    monkeypatch.setattr(training.Stage, "_descend", interrupted)
    for _ in ("autoencoder", "LSTM"):
        with pytest.raises(KeyboardInterrupt):
            aeroloop.fit_rom([harmonic_run()], settings=SETTINGS, checkpoints=tmp_path)
    resumed = aeroloop.fit_rom([harmonic_run()], settings=SETTINGS, checkpoints=tmp_path)
    assert calls.count(("autoencoder", 0)) == 1
    assert resumed.curves == rom.curves
    request = harmonic_run().excerpt(0, 40)
    np.testing.assert_array_equal(*(m.predict(request).values["cp"][:] for m in (resumed, rom)))


def test_a_model_for_the_cpu_loads_without_touching_a_gpu(rom, monkeypatch, tmp_path):
    rom.save(tmp_path / "model.h5")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "_lazy_init", pytest.fail)
    assert aeroloop.load_model(tmp_path / "model.h5").curves.keys() == rom.curves.keys()


def test_a_gpu_that_cannot_compute_is_passed_over_or_refused(monkeypatch):
    def broken():
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "_lazy_init", broken)
    assert training.choose_device("auto").type == "cpu"
    assert training.choose_device("cuda:1", required=False).type == "cpu"
    with pytest.raises(aeroloop.InputError, match='Set device = "cpu"'):
        training.choose_device("cuda")
