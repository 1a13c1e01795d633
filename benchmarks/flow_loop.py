"""The ROM against live SU2, on the case of `aeroloop init su2`.

AEROLOOP_SU2=... python -m benchmarks.flow_loop FOLDER
"""

import os
import sys
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

import aeroloop

TRAINED = 1.2 * 0.02  # the template's largest amplitude, with the excitation's margin
SAME_EXCITATION = {"excitation.amplitude": 0.02, "excitation.frequencies": [0.3, 0.6]}


def whole_study(study, out):
    summary = aeroloop.run(study, out=out).summary
    seconds = summary["seconds"]
    print(f"The whole study: {sum(os.times()[:4]):.0f} CPU s, {summary['solver_calls']} calls")
    print(f"Field error of the test motion: {summary['tests']['both']['error']:.3f}")
    print(f"One step, s: SU2 {seconds['solver_step']:.3g}, ROM {seconds['rom_step']:.3g}")
    solved = summary["responses"][-1]
    predicted = next(
        r for r in summary["responses"] if r["dynamic_pressure"] == solved["dynamic_pressure"]
    )
    for name in ("frequency", "peak_displacement", "growth_rate"):
        print(f"Coupled {name}: SU2 {solved[name]}, ROM {predicted[name]}")


def every_case_solved(study, out):
    sweep = {"policy": "verify", "amplitudes": [0.01, 0.02, 3 * TRAINED]}
    summary = aeroloop.run(study, out=out, overrides={"sweep": sweep, **SAME_EXCITATION}).summary
    cases = [case for case in summary["sweep"] if case["error"] is not None]
    print("\n| Mode | k | Amplitude | Expected error | True error | Force, % | Phase, degrees |")
    print("|---|---|---|---|---|---|---|")
    for case in cases:
        mode, true, found = case["mode"] - 1, case["result"], case["prediction"]
        force = found["force_amplitude"][mode] / true["force_amplitude"][mode] - 1
        phase = (found["force_phase"][mode] - true["force_phase"][mode] + 180) % 360 - 180
        print(
            f"| {mode + 1} | {case['frequency']} | {case['amplitude']:.1%} | "
            f"{case['estimated_error']:.3f} | {case['error']:.3f} | "
            f"{100 * force:+.1f} | {phase:+.1f} |"
        )
    pairs = np.array([[case["estimated_error"], case["error"]] for case in cases])
    print(f"\nRank correlation of expected and true error: {spearmanr(pairs).statistic:.2f}")


def beyond_the_training(study, out):
    sweep = {"frequencies": 0.6, "modes": 2, "amplitudes": [0.01, 3 * TRAINED]}
    summary = aeroloop.run(study, out=out, overrides={"sweep": sweep, **SAME_EXCITATION}).summary
    for case in summary["sweep"]:
        print(f"auto, amplitude {case['amplitude']:.1%}: {case['source']} {case['reason']}")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    if not folder.exists():
        aeroloop.init("su2", folder)
    for part in (whole_study, every_case_solved, beyond_the_training):
        part(folder / "study.toml", folder / "out")
        (folder / "out/report.html").replace(folder / f"{part.__name__}.html")
