"""A flutter boundary from the ROM with SU2, against direct searches with SU2 alone.

AEROLOOP_SU2=... python -m benchmarks.flutter FOLDER [MACH:FACTOR ...]

Without pairs, all fifteen onsets are searched for directly. A second call reuses every run.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np

import aeroloop

from .flutter_search import REST, direct_search

MACH_NUMBERS, FACTORS = [0.70, 0.74, 0.78], [0.8, 0.9, 1.0, 1.1, 1.2]
TRAINING_STEPS = 500


def boundary(folder):
    """Return the study's onsets, and all the flow steps that they took."""
    overrides = {
        "excitation.steps": TRAINING_STEPS,
        "response.frequency_factors": FACTORS,
        "flutter.conditions": [{"mach": mach} for mach in MACH_NUMBERS],
    }
    summary = aeroloop.run(folder / "flutter.toml", out=folder / "out", overrides=overrides).summary
    steps = len(MACH_NUMBERS) * TRAINING_STEPS + summary["flutter_steps"]
    onsets = {(row["mach"], row["frequency_factor"]): row for row in summary["onsets"]}
    return onsets, steps + REST * summary["solver_calls"]


def main(folder, searched):
    if not folder.exists():
        aeroloop.init("su2", folder)
    onsets, steps = boundary(folder)
    direct = {case: direct_search(folder, *case) for case in searched}
    print("\n| Mach | Factor | Direct, Pa | Its steps | Study, Pa | Source | Off by | ROM alone |")
    print("|---|---|---|---|---|---|---|---|")
    for case, (true, spent) in sorted(direct.items()):
        row = onsets[case]
        found, alone = row["dynamic_pressure"], row.get("predicted_dynamic_pressure")
        print(
            f"| {case[0]} | {case[1]} | {true:.0f} | {spent} | {found:.0f} | {row['source']} | "
            f"{found / true - 1:+.1%} | {f'{alone / true - 1:+.1%}' if alone else ''} |"
        )
    whole = len(onsets) * np.mean([spent for _, spent in direct.values()])
    print(f"\nThe study took {steps} flow steps, which is {steps / whole:.2f} of {whole:.0f}.")
    print(f"That is for {len(onsets)} direct searches, from the mean of {len(direct)}.")


if __name__ == "__main__":
    pairs = [tuple(map(float, pair.split(":"))) for pair in sys.argv[2:]]
    main(Path(sys.argv[1]), pairs or list(product(MACH_NUMBERS, FACTORS)))
