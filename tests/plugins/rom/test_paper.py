import numpy as np
import pytest
import torch

import aeroloop
from aeroloop_adapters.flow.swept_wing import swept_wing
from aeroloop_plugins.rom.paper import images
from aeroloop_plugins.rom.paper.networks import Autoencoder, Stepper
from tests.synthetic import harmonic_run


@pytest.mark.parametrize(("full_span", "nodes"), [(False, 512), (True, 1024)])
def test_the_grid_has_the_published_size_and_its_patches_meet_at_the_kink(full_span, nodes):
    grid = images.paper_grid(aeroloop.Planform(swept_wing(9, 21, full_span, 1.0)))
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


def test_it_trains_and_predicts_the_same_after_saving(monkeypatch, tmp_path):
    monkeypatch.setattr(images, "CHORDWISE", 32)
    monkeypatch.setattr(images, "PER_PATCH", 16)
    rom = aeroloop.fit_rom([harmonic_run()], settings={"preset": "paper", "steps": 8})
    losses = rom.curves["autoencoder: mean square error"].training
    assert losses[-1] < losses[0]
    rom.save(tmp_path / "model.h5")
    request = harmonic_run().excerpt(0, 40)
    before, after = (
        model.predict(request).values["cp"][:]
        for model in (rom, aeroloop.load_model(tmp_path / "model.h5"))
    )
    np.testing.assert_allclose(after, before, atol=1e-6)
