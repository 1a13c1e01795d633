"""Converts long series on 168,686 points, beside `scipy.interpolate.griddata` for one snapshot.

    python -m benchmarks.readers [SNAPSHOTS]

TAU's series has SNAPSHOTS steps (2,000 by default) and the others a tenth of that. The steps of a
series are links to one file, so they take no room and come from the page cache.
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyvista
from scipy.interpolate import griddata

import aeroloop
from tests.adapters.surfaces import cases

WING = cases.wing(around=578, along=292)
WING = aeroloop.Surface(WING.points[:168_686], WING.cells[WING.cells.max(axis=1) < 168_686])
CP = cases.pressure(WING.points, 1)


def linked(first, pattern, count):
    for step in range(2, count + 1):
        first.with_name(pattern.format(step=step, time=step * cases.STEP)).hardlink_to(first)


def tau(folder, count):
    cases.write_grid(folder / "wing.grid", WING, volume=10_000_000)
    first = cases.write_solution(folder / "a", 1, cases.point_ids(WING), cp=CP, pressure=CP)
    linked(first, "a.surface.pval.unsteady_i={step}_t={time:.3e}", count)
    return ["--geometry", folder / "wing.grid"]


def vtu(folder, count):
    mesh = pyvista.PolyData.from_regular_faces(WING.points, WING.cells).cast_to_unstructured_grid()
    mesh.point_data["cp"] = CP
    mesh.save(folder / "a_1.vtu")
    linked(folder / "a_1.vtu", "a_{step}.vtu", count)
    return []


def tecplot(folder, count):
    with (folder / "a_1.dat").open("w") as file:
        file.write('VARIABLES = "x" "y" "z" "cp"\n')
        file.write(f"ZONE N={len(CP)}, E={len(WING.cells)}, F=FEBLOCK, ET=Quadrilateral\n")
        np.savetxt(file, np.r_[WING.points.T.ravel(), CP].reshape(-1, 4), "%.6E")
        np.savetxt(file, WING.cells + 1, "%d")
    linked(folder / "a_1.dat", "a_{step}.dat", count)
    return []


def convert(folder, options):
    """Run the command; return its CPU seconds, start-up included, and its peak megabytes."""
    # The child measures itself: its rusage would count the memory that it had before exec.
    script = (
        "import atexit, aeroloop.cli; "
        "atexit.register(lambda: print(open('/proc/self/status').read())); aeroloop.cli.main()"
    )
    arguments = ["convert", folder, "--time-step", "1", "--out", folder / "run.h5", *options]
    before = os.times()
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], check=True, capture_output=True
    )
    seconds = sum(os.times()[2:4]) - sum(before[2:4])
    return seconds, int(done.stdout.split(b"VmHWM:")[1].split()[0]) / 1024


def griddata_seconds():
    """The peer puts one snapshot on a 256 by 256 image."""
    plan = WING.points[:, :2] + np.random.default_rng(0).normal(0, 1e-6, (len(CP), 2))
    image = np.meshgrid(*(np.linspace(column.min(), column.max(), 256) for column in plan.T))
    started = time.process_time()
    griddata(plan, CP, tuple(image))
    return time.process_time() - started


if __name__ == "__main__":
    most, peer = int(sys.argv[1]) if len(sys.argv) > 1 else 2000, griddata_seconds()
    print(f"griddata: {peer:.2f} s a snapshot\n")
    print("| format | snapshots | CPU s | ms a snapshot | times griddata's speed | peak MB |")
    print("|---|---|---|---|---|---|")
    for write, count in ((tau, most), (vtu, most // 10), (tecplot, most // 10)):
        with TemporaryDirectory() as scratch:
            seconds, megabytes = convert(Path(scratch), write(Path(scratch), count))
        each = seconds / count
        cells = [write.__name__, count, f"{seconds:.1f}", f"{1e3 * each:.0f}", f"{peer / each:.0f}"]
        print("|", " | ".join(map(str, cells)), f"| {megabytes:.0f} |", flush=True)
