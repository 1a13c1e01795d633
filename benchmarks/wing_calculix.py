"""shell_fe against CalculiX on the baseline and random designs: agreement, and CPU time.

Usage: python -m benchmarks.wing_calculix [FIRST LAST], where design 0 is the baseline.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

from aeroloop import Registry

BOUNDS = np.array(
    [(5, 15), (1, 10), (1, 10), (15, 25), (1, 10), (15, 25), (5, 15), (1, 10), (5, 15), (1, 10)]
)
OUTPUTS = ("mass", "frequency", "load_factor", "safety_factor")


def design(thicknesses):
    return {f"P{i}": float(t) for i, t in enumerate(thicknesses, start=1)}


def random_design(seed):
    return design(np.random.default_rng(seed).uniform(*BOUNDS.T).round(1))


def cpu_seconds():
    """Of this process and its finished children."""
    return sum(os.times()[:4])


def timed(solver, question):
    with tempfile.TemporaryDirectory() as folder:
        start = cpu_seconds()
        return solver.solve(question, Path(folder)), cpu_seconds() - start


def main(first=0, last=5):
    registry = Registry.installed()
    ours, theirs = (registry.create("solver", name) for name in ("shell_fe", "calculix"))
    _ = ours.structure
    print(f"| P1 to P10 | Buckles in | {' | '.join(OUTPUTS)} | shell_fe, s | calculix, s |")
    print("|---" * 8 + "|")
    for seed in range(first, last + 1):
        question = random_design(seed) if seed else {}
        (own, quick), (other, slow) = timed(ours, question), timed(theirs, question)
        cells = [" ".join(f"{t:g}" for t in question.values()) or "baseline"]
        cells.append(own.notes["load_factor"].split(" (")[0])
        for name in OUTPUTS:
            value = own.values[name]
            cells.append(f"{value:.5g} ({other.values[name] / value - 1:+.2%})")
        print(f"| {' | '.join(cells)} | {quick:.1f} | {slow:.0f} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
