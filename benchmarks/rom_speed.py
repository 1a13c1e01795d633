"""Time and memory of the pressure models at the published size, on synthetic data.

python -m benchmarks.rom_speed [sweep] [epoch] [memory [--snapshots N]]

The baseline is the published networks in a plain PyTorch loop. Times are CPU times.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import mse_loss

import aeroloop
from aeroloop.data.run import blocks
from aeroloop_plugins.rom.paper.networks import CODE, WINDOW, Autoencoder, Stepper

from .inputs import synthetic_run

CASES = 16


def seconds(work, repeats=1):
    started = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - started) / repeats


def sweep(folder, _):
    run = synthetic_run(folder / "run.h5", 128, 257, 400)  # 65,535 points, as in 128 x 512
    rom = aeroloop.fit_rom([run], settings={"steps": 10})
    start = run.excerpt(0, 32)
    motions = [np.vstack([start.q, run.q[32:232] * share]) for share in np.linspace(0, 1, CASES)]

    def ours():
        for answer in rom.predict_motions(start, motions):
            list(blocks(answer.values["cp"]))

    decoder = Autoencoder(512, 128).decoder.to(memory_format=torch.contiguous_format).eval()
    stepper, codes, q = Stepper(2), torch.rand(1, WINDOW, CODE), torch.rand(1, WINDOW, 2)
    with torch.no_grad():
        decoder(stepper(codes, q))
        plain = seconds(lambda: decoder(stepper(codes, q)), 30)
    return "One field of a 16-case sweep, 65,535 points", seconds(ours) / (CASES * 200), plain


def epoch(*_):
    """Batches are timed and multiplied up to an epoch of 1,600 snapshots."""

    def train(network, loss, batch, fused):
        optimizer = torch.optim.Adam(network.parameters(), 1e-4, fused=fused)

        def step():
            optimizer.zero_grad()
            loss().backward()
            optimizer.step()

        step()
        return seconds(step, 2 if batch > 1 else 20) * 1600 / batch

    def both(layout, windows, ours):
        images, stepper = torch.rand(32, 1, 512, 128), Stepper(2)
        codes, q = torch.rand(windows, WINDOW, CODE), torch.rand(windows, WINDOW, 2)
        autoencoder = Autoencoder(512, 128).to(memory_format=layout)
        first = train(autoencoder, lambda: autoencoder.loss(images, ours), len(images), ours)
        return first + train(
            stepper, lambda: mse_loss(stepper(codes, q), codes[:, 0]), windows, ours
        )

    ours, plain = both(torch.channels_last, 224, True), both(torch.contiguous_format, 1, False)
    return "One epoch of the published networks, 128 x 512, in bfloat16", ours, plain


def memory(folder, snapshots):
    run = synthetic_run(folder / "run.h5", 206, 411, snapshots)
    taken = seconds(lambda: aeroloop.fit_rom([run], settings={"steps": 30}))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    label = f"A fit of 30 steps on {snapshots:,} snapshots of {run.cp.shape[1]:,} points"
    return f"{label} (peak {peak:.1f} GB)", taken, None


def main():
    parts = {"sweep": sweep, "epoch": epoch, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--snapshots", type=int, default=2000)
    arguments = parser.parse_args()
    print("| What | Ours, s | Plain loop, s | Ratio |\n|---|---|---|---|")
    for name in arguments.parts:
        with tempfile.TemporaryDirectory() as folder:
            label, ours, plain = parts[name](Path(folder), arguments.snapshots)
        beside = f"{plain:.3g} | {plain / ours:.1f}" if plain else " | "
        print(f"| {label} | {ours:.3g} | {beside} |", flush=True)


if __name__ == "__main__":
    main()
