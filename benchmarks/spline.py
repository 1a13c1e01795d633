"""Splines 50 modes from 2,000 nodes onto 168,686 points, beside one bare SciPy call."""

import resource
import subprocess
import sys
import time

import numpy as np

MODES, NODES, POINTS = 50, 2000, 168_686
CASES = ("aeroloop, solid", "aeroloop, plate", "scipy RBFInterpolator, solid")


def measure(case):
    from scipy.interpolate import RBFInterpolator

    from aeroloop import Spline

    random = np.random.default_rng(0)
    nodes, points = (random.uniform(0, [6, 30, 0.6], (n, 3)) for n in (NODES, POINTS))
    nodes[:, 2] *= "solid" in case
    shapes = np.sin(random.normal(0, 0.1, (MODES, 1, 3)) * nodes.sum(axis=1, keepdims=True))
    started = time.process_time()
    if "scipy" in case:
        RBFInterpolator(nodes, np.hstack(list(shapes)), kernel="thin_plate_spline")(points)
    else:
        Spline(nodes, points, rotations=True).carry(shapes, shapes / 10)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"| {case} | {time.process_time() - started:.1f} | {megabytes:.0f} |")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(sys.argv[1])
    else:
        print("| spline | CPU s | peak MB |\n|---|---|---|", flush=True)
        for case in CASES:
            subprocess.run([sys.executable, "-m", "benchmarks.spline", case], check=True)
