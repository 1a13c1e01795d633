from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import conv_transpose2d

import aeroloop
from aeroloop.learning.fields.scoring import free_run_error
from aeroloop_plugins.rom.hybrid.decoder import CHANNELS, COARSE_CHANNELS, HIDDEN, Decoder
from aeroloop_plugins.rom.hybrid.encoding import Encoding
from aeroloop_plugins.rom.hybrid.ensemble import NetworkEnsemble, Tie
from aeroloop_plugins.rom.hybrid.free_runs import FreeRuns
from aeroloop_plugins.rom.hybrid.identification import LinearPath
from aeroloop_plugins.rom.hybrid.network import Blueprint, FrozenNetwork
from aeroloop_plugins.rom.hybrid.settling import Settling
from aeroloop_plugins.rom.pod import Pod
from aeroloop_plugins.rom.settings import HybridSettings
from aeroloop_plugins.rom.training import seeded

from . import typical_section as section


def wave(period, periods=12):
    """A self-excited wave, and a part that follows a slower motion."""
    time = np.arange(period * periods)[:, None]
    q = np.sin(2 * np.pi * time / (2.7 * period))
    cp = np.sin(2 * np.pi * time / period - 3 * section.X) + 0.3 * q * section.Y
    return aeroloop.Run(section.SURFACE, time[:, 0] * 1.0, q, cp.astype(np.float32))


def untrained(run, period, stride=1, cnn=False):
    """A network that holds only its fitted linear path, and its free runs on this run."""
    pod = Pod.of([run], 8)
    encoding = Encoding.of(pod, [(pod.history(run), run.q)], period, stride)
    encoding = replace(encoding, settling=None)
    recording = encoding.record(run, from_start=True)
    path = LinearPath.fit([recording[:2]], stride, 20, 8)
    blueprint = Blueprint.of(path, recording.values, run.surface, encoding)
    with seeded(0):
        network = blueprint.build(encoding, HybridSettings(cnn=cnn))
    return encoding, FreeRuns([recording], stride, network)


def test_the_drawing_is_pytorchs_transposed_convolution():
    nodes, corner = np.arange(48)[:, None].repeat(4, 1), np.tile([1.0, 0, 0, 0], (48, 1))
    decoder = Decoder(3, np.ones((1, 48)), np.ones(48), (6, 4), nodes, corner)
    features = torch.randn(5, HIDDEN + 3)
    coarse = decoder.coarse(features[:, :HIDDEN]).view(10, COARSE_CHANNELS, 3, 2)
    images = conv_transpose2d(coarse, decoder.enlarge.weight, decoder.enlarge.bias, 2, 1)
    images = 2 * (images + decoder.uniform(features).view(10, CHANNELS, 1, 1))
    theirs = images.view(5, 2, CHANNELS, 24).permute(1, 3, 2, 0).reshape(48, -1)
    ours = decoder.to_sites @ decoder.draw(features).detach().flatten(1).numpy()
    np.testing.assert_allclose(ours, theirs.detach(), atol=1e-5)


def test_the_decoders_gradient_is_right():
    decoder = untrained(wave(30), 30, cnn=True)[1].network.decoder.double()
    decoder.jumps.data.normal_()
    states = torch.randn(2, decoder.linear.in_features, dtype=torch.double, requires_grad=True)
    inputs = states, decoder.thresholds, decoder.jumps
    # The backward pass overwrites what the forward pass kept, so it cannot be repeated.
    assert torch.autograd.gradcheck(
        lambda states, *_: decoder(states), inputs, fast_mode=True, nondet_tol=np.inf
    )


def test_a_member_predicts_what_its_network_was_trained_to():
    run = wave(30)
    encoding, runs = untrained(run, 30, cnn=True)
    with torch.no_grad(), seeded(1):
        for weight in runs.network.parameters():
            weight += 0.02 * torch.randn_like(weight)
        window = torch.hstack([runs.z, runs.u])[None, :16]
        values = runs.network.decoder(runs.network.states(window, runs.u[16:60, None])[:, 0])
    model = NetworkEnsemble(encoding, [FrozenNetwork(runs.network)])
    expected = encoding.pod.fields(values.numpy() @ encoding.sites.lift * encoding.size)
    np.testing.assert_allclose(
        model.predict(run.cp[:16], run.q[None, :60])[0][:], expected, atol=1e-4
    )


def test_a_stride_still_gives_every_snapshot():
    run = wave(300)
    encoding, runs = untrained(run, 300, stride=10)
    model = NetworkEnsemble(encoding, [FrozenNetwork(runs.network)])
    predicted = model.predict(run.cp[:32], run.q[None, :632])[0][:]
    assert free_run_error(predicted, run.cp[32:632], run.surface.upper) < 0.03
    weights = np.random.default_rng(0).normal(size=(3, 12))
    advance = model.march_outputs(run.cp[:32], run.q[:32], weights)
    stepped = [advance(q) for q in run.q[32:70]]
    np.testing.assert_allclose(stepped, predicted[:38] @ weights.T, atol=1e-4)


def test_tied_members_keep_the_amplitude_that_free_ones_lose():
    run = wave(30)
    encoding, runs = untrained(run, 30)
    tie = Tie.fit(*runs.states_and_coordinates(), runs.network.dynamics.states, 30)
    members = [FrozenNetwork(runs.network), FrozenNetwork(runs.network)]
    n = runs.network.dynamics.states
    for member, change in zip(members, (0.002, -0.002), strict=True):
        roots, vectors = np.linalg.eig(member.step[:n])
        turned = abs(roots) * np.exp(1j * np.angle(roots) * (1 + change))
        member.step[:n] = (vectors * turned @ np.linalg.inv(vectors)).real
    q = wave(30, 100).q[None]
    free, tied = (
        NetworkEnsemble(encoding, members, ties).predict(run.cp[:16], q)[0][-90:][:, 0].std()
        for ties in ([], [tie, tie])
    )
    assert free < 0.4 * 0.707
    assert tied == pytest.approx(0.707, rel=0.07)


@pytest.mark.parametrize("drift", [0, 0.01])
def test_a_flow_that_still_settles_is_told_from_one_that_has(drift):
    time, random = np.arange(1500)[:, None], np.random.default_rng(0)
    history = np.sin(time / 5 + np.arange(6)) + random.normal(0, 1e-3, (1500, 6))
    history[:, :1] += drift * np.exp(-time / 120)
    settling = Settling.of([history], 30, 1)
    assert settling.decay == pytest.approx(np.exp(-1 / (120 if drift else 240)))
    assert settling.read(history[100:]) == pytest.approx(settling.decay**100)
    stranger = replace(settling, signatures=settling.signatures + 1)
    assert stranger.read(history[100:]) == pytest.approx(np.exp(-100 / 120) * bool(drift), abs=0.05)


def test_only_a_steady_start_is_prolonged():
    for run, steady in ((section.solved(400), True), (wave(30), False)):
        runs = untrained(run, 30)[1]
        assert (len(runs.z) > len(run.q)) == steady


def test_a_mix_of_modes_that_was_never_trained_gives_no_input():
    run = section.solved(400, mix=[[1, 2], [0, 0]])
    encoding, _ = untrained(run, 30)
    both = np.array([[0.01, 0.02], [0.01, -0.02]])
    along, across = encoding.inputs(both, both, np.zeros(2))
    assert abs(along).min() > 0.01
    np.testing.assert_allclose(across, 0, atol=1e-9)
