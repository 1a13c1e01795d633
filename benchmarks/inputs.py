"""Input files of any size, on a wing of 168,686 points like the buffet paper's.

The steps of a series are links to one file, so they take no room and come from the page cache.
"""

import numpy as np
import pandas as pd
import pyvista

import aeroloop
from aeroloop.aeroelastic import motion
from aeroloop.data.series import Frames
from tests.adapters.surfaces import cases

from .surrogate_problems import beam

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


def vtu(folder, count):
    mesh = pyvista.PolyData.from_regular_faces(WING.points, WING.cells).cast_to_unstructured_grid()
    mesh.point_data["cp"] = CP
    mesh.save(folder / "a_1.vtu")
    linked(folder / "a_1.vtu", "a_{step}.vtu", count)


def tecplot(folder, count):
    with (folder / "a_1.dat").open("w") as file:
        file.write('VARIABLES = "x" "y" "z" "cp"\n')
        file.write(f"ZONE N={len(CP)}, E={len(WING.cells)}, F=FEBLOCK, ET=Quadrilateral\n")
        np.savetxt(file, np.r_[WING.points.T.ravel(), CP].reshape(-1, 4), "%.6E")
        np.savetxt(file, WING.cells + 1, "%d")
    linked(folder / "a_1.dat", "a_{step}.dat", count)


def modal_run(path, modes):
    """An F06 and its deck, with 2,000 nodes in a box that fills the wing."""
    random = np.random.default_rng(modes)
    nodes = WING.points[random.choice(len(CP), 2000, replace=False)]
    cards = [f"GRID,{n},,{x:.5f},{y:.5f},{z:.5f}" for n, (x, y, z) in enumerate(nodes, 1)]
    path.with_suffix(".bdf").write_text("\n".join(["SOL 103", "CEND", "BEGIN BULK", *cards, ""]))
    shapes = np.sin(random.normal(0, 3, (modes, 1, 6)) * nodes.sum(axis=1, keepdims=True))
    path.write_text(cases.f06(np.linspace(5, 200, modes), shapes))


def beam_table(path, rows, seed):
    """Twelve sizes of a box beam, and its four results."""
    x, y = beam(4).sample(rows, seed)
    pd.DataFrame(x).add_prefix("t").join(y).to_csv(path, index=False)


def synthetic_run(path, chordwise, spanwise, snapshots):
    settings = {"chordwise": chordwise, "spanwise": spanwise}
    flow = aeroloop.Registry.installed().create("solver", "buffet_model", settings)
    case, q = flow.describe(), 0.005 * motion.independent_saprbs(snapshots, 2, 24, 96, seed=0)
    with flow.march(path.parent, case) as advance:
        cp = Frames(lambda row: advance(q[row]), (snapshots, len(case.surface.points)))
        run = aeroloop.Run(
            case.surface, case.step * np.arange(snapshots), q, cp, 0.85, 1.0, 1.0, synthetic=True
        )
        aeroloop.write_run(path, run)
    return aeroloop.read_run(path)
