"""A Mach series from live SU2: one model of all conditions against the nearest one's own.

python -m benchmarks.mach_series FOLDER [PLUGIN]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import aeroloop
from aeroloop.aeroelastic import motion
from aeroloop.aeroelastic.loads import reach_of
from aeroloop.data.condition import Condition, free_stream
from aeroloop.learning.fields.scoring import GIVEN, free_run_error

TRAINED, LEFT_OUT = (0.74, 0.76, 0.80, 0.82), 0.78


def solve(folder: Path) -> None:
    """Write a training run at each Mach number, and two tests at the one that is left out."""
    case = folder / "case" if (folder / "case").exists() else aeroloop.init("su2", folder / "case")
    settings = {"config": case / "aerofoil.cfg", "time_step": 0.0012}
    settings["unsteady"] = {"CFL_NUMBER": 1000, "CFL_ADAPT": "NO"}
    su2 = aeroloop.Registry.installed().create("solver", "su2", settings)
    wall = su2.describe().surface
    x, modes = wall.points[:, 0], np.zeros((2, *wall.points.shape))
    modes[0, :, 2], modes[1, :, 2] = 1, 0.35 - x
    unit = 1 / reach_of(modes)
    motions = {
        (f"train_{mach:.2f}", mach): 0.015 * unit * motion.independent_saprbs(560, 2, 30, 90, seed)
        for seed, mach in enumerate((*TRAINED, LEFT_OUT))
    }
    motions["harmonic", LEFT_OUT] = np.outer(motion.harmonic(42, 4), [0.008, 0.01] * unit)
    motions["chirp", LEFT_OUT] = np.outer(motion.chirp(80, 35, 4), [0, 0.012] * unit)
    for (name, mach), moving in motions.items():
        if (folder / f"{name}.h5").exists():
            continue
        solver, q = su2.at(Condition(mach)), np.pad(moving, ((GIVEN, 0), (0, 0)))
        flow = replace(solver.describe(), surface=replace(wall, modes=modes))
        with solver.march(folder / "work" / name, flow) as advance:
            cp = np.array([advance(row) for row in q], np.float32)
        run = aeroloop.Run(flow.surface, flow.step * np.arange(len(q)), q, cp, **free_stream(flow))
        aeroloop.write_run(folder / f"{name}.h5", run)


def compare(folder: Path, plugin: str) -> None:
    runs = [aeroloop.read_run(folder / f"train_{mach:.2f}.h5") for mach in TRAINED]
    sets = {"All four": runs, "Mach 0.76 alone": runs[1:2], "Mach 0.80 alone": runs[2:3]}
    print(f"| `{plugin}` trained on | Harmonic | Chirp | Random |\n|---|---|---|---|")
    for label, training in sets.items():
        rom, errors = aeroloop.fit_rom(training, plugin), []
        rom.save(folder / f"{plugin}-{label.split()[1]}.h5")
        for name in ("harmonic", "chirp", f"train_{LEFT_OUT}"):
            test = aeroloop.read_run(folder / f"{name}.h5")
            # A model of one condition refuses another, unless the run does not state it.
            asked = test if rom.conditions else replace(test, mach=None, speed=None)
            cp, upper = rom.predict(asked).values["cp"], test.surface.points[:, 2] > 0
            errors.append(f"{free_run_error(cp[GIVEN:], test.cp[GIVEN:], upper):.3f}")
        print(f"| {label} | {' | '.join(errors)} |")


if __name__ == "__main__":
    solve(Path(sys.argv[1]))
    compare(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "hybrid_rom")
