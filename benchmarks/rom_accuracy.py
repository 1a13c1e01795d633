"""Free-run error of the pressure models, trained on a folder's `train.h5`, tested on the rest.

python -m benchmarks.rom_accuracy FOLDER... [--seeds N] [--ablate] [--paper] [--finer N]

A folder may have several `train*.h5`, at several flow conditions, and `--also` adds more.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import periodogram

import aeroloop
from aeroloop.aeroelastic.planform.planform import Planform
from aeroloop.learning.fields.scoring import free_run_error

MODELS = {"pod_linear": ("pod_linear", {}), "hybrid_rom": ("hybrid_rom", {})}
PAPER = {"paper preset": ("hybrid_rom", {})}
ABLATIONS = {
    "linear path alone": ("hybrid_rom", {"lstm": False, "cnn": False}),
    "with the LSTM only": ("hybrid_rom", {"cnn": False}),
    "with the CNN only": ("hybrid_rom", {"lstm": False}),
}


def error(rom, run):
    answer, upper = rom.predict(run), Planform(run.surface).upper
    return free_run_error(answer.values["cp"][32:], run.cp[32:], upper)


def finer(run, factor):
    """The run with `factor` times as many snapshots, by a spline in time."""
    if factor == 1:
        return run
    time = np.linspace(run.time[0], run.time[-1], factor * (len(run.time) - 1) + 1)
    q, cp = (CubicSpline(run.time, part)(time) for part in (run.q, run.cp[:]))
    return replace(run, time=time, q=q, cp=cp.astype(np.float32))


def frequency(cp):
    """Cycles per step of the strongest line in the liveliest points."""
    lively = cp[:, cp.std(axis=0).argsort()[-30:]]
    frequencies, power = periodogram(lively, window="hann", nfft=2**17, axis=0)
    return frequencies[power.sum(axis=1).argmax()]


def drift(rom, unforced):
    """Amplitude and frequency over the last of 100 periods, against the solved unforced flow."""
    true = unforced.cp[32:]
    period = 1 / frequency(true)
    length, steps = round(period * (len(true) // period)), 32 + round(100 * period)
    q = np.zeros((steps, unforced.q.shape[1]))
    request = replace(unforced, time=unforced.step * np.arange(steps), q=q, cp=unforced.cp[:32])
    late = rom.predict(request).values["cp"][-length:]
    amplitude = np.linalg.norm(late.std(axis=0)) / np.linalg.norm(true[-length:].std(axis=0))
    return f"{amplitude - 1:+.1%}, {frequency(late) * period - 1:+.2%}"


def paper_settings(training, seconds):
    """The published recipe at its fastest here, with as many steps as fit into `seconds`."""
    settings, taken = {"preset": "paper", "window_batch": 224, "bfloat16": True}, []
    for steps in (1, 11):
        started = time.process_time()
        aeroloop.fit_rom([training.excerpt(0, 320)], settings={**settings, "steps": steps})
        taken.append(time.process_time() - started)
    return {**settings, "steps": int(10 * seconds / (taken[1] - taken[0]))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--ablate", action="store_true", help="train without each network instead")
    parser.add_argument("--paper", action="store_true", help="add it, with ten times the time")
    parser.add_argument("--finer", type=int, default=1, help="multiply the snapshots a period")
    parser.add_argument("--also", type=Path, nargs="*", default=[], help="more training runs")
    arguments = parser.parse_args()
    print("| Set | Model | Seed | Mean error | Each test | Held out | After 100 periods | CPU s |")
    print("|---|---|---|---|---|---|---|---|")
    for folder in arguments.folders:
        paths = sorted(folder.glob("*.h5")) + arguments.also
        runs = {path: finer(aeroloop.read_run(path), arguments.finer) for path in paths}
        training = [runs.pop(path) for path in paths if path.stem.startswith("train")]
        unforced = [run for path, run in runs.items() if path.stem.startswith("unforced")]
        models = (ABLATIONS if arguments.ablate else MODELS) | (PAPER if arguments.paper else {})
        seconds = 0
        for label, (plugin, settings) in models.items():
            settings = paper_settings(training[0], 10 * seconds) if label in PAPER else settings
            for seed in range(1 if plugin == "pod_linear" else arguments.seeds):
                started = time.process_time()
                rom = aeroloop.fit_rom(training, plugin, settings, seed=seed)
                seconds = time.process_time() - started
                errors = [error(rom, run) for run in runs.values()]
                each = ", ".join(f"{value:.3f}" for value in errors)
                held = drift(rom, unforced[0]) if unforced else ""
                print(
                    f"| {folder.name} | {label} | {seed} | {np.mean(errors):.3f} | {each} | "
                    f"{rom.held_out.error:.3f} | {held} | {seconds:.0f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
