"""What one analysis of `shell_fe` costs with all derivatives, beside a plain one.

python -m benchmarks.derivatives [DECK]

A deck, such as the one that `benchmarks.large_deck` writes, takes the place of the two wings.
"""

import json
import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from aeroloop import Registry

KINDS = ["ribs", "front spar", "rear spar", "upper skin", "lower skin"]
KINDS += ["upper stringers", "lower stringers"]
EVERY_BAY = {
    "ribs": {"section_breaks": "all"},
    "cases": {"down": {"loads_of": "cruise", "scale": -0.4}},
    "groups": {k.replace(" ", "_"): {"parts": [k], "baseline": 8, "each": True} for k in KINDS},
}


def timed(solver, derivatives, folder):
    solver.derivatives, started = derivatives, time.process_time()
    return solver.solve({}, folder), time.process_time() - started


def row(name, settings, folder):
    solver = Registry.installed().create("solver", "shell_fe", settings)
    _ = solver.structure
    plain = min(timed(solver, False, folder)[1] for _ in range(2))
    answer, seconds = timed(solver, True, folder)
    return [
        name,
        f"{len(solver.model.baseline)}, {len(solver.model.cases)}",
        f"{sum(map(len, answer.entries.values())):,}",
        f"{plain:.1f} s",
        f"{seconds:.1f} s",
        f"{seconds / plain:.1f}",
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB",
        f"{len(json.dumps(vars(answer))) / 1e3:,.0f} kB",
    ]


def main(decks):
    wings = {"The default wing": {}, "Each member in each bay": EVERY_BAY}
    print("| Model | Variables, cases | Entries | Plain | With derivatives | Ratio |", end="")
    print(" Memory | Answer |\n" + "|---" * 8 + "|")
    with TemporaryDirectory() as folder:
        for name, settings in ({Path(d).name: {"model": d} for d in decks} or wings).items():
            print("|", " | ".join(row(name, settings, Path(folder))), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
