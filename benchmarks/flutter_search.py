"""The onset of flutter by SU2 alone: Brent's method on the growth rate of coupled runs."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from aeroloop.aeroelastic.coupling import Structure
from aeroloop.aeroelastic.loads import FORCES, Loads
from aeroloop.aeroelastic.planform.planform import Planform
from aeroloop.aeroelastic.stability.pencil import components
from aeroloop.data.condition import Condition
from aeroloop_adapters.su2 import Su2Settings
from aeroloop_adapters.su2.solver import Su2

# The aerofoil of `flutter.toml`. Each run is as long as one with which the study confirms an onset.
FREQUENCIES, MASSES, AXIS = np.array([13.0, 20.0]), np.array([96.0, 6.0]), 0.45
STEP, REST, PERIODS, KICK = 0.0012, 32, 4, 0.001
PRESSURES = 15_000, 100_000


def direct_search(folder, mach, factor):
    """Return the onset, to 1 %, and the flow steps that it took. Runs are kept in `folder`."""
    unsteady = {"CFL_NUMBER": 1000, "CFL_ADAPT": "NO"}
    settings = Su2Settings(config=folder / "aerofoil.cfg", time_step=STEP, unsteady=unsteady)
    solver = Su2(settings).at(Condition(mach=mach))
    case = solver.describe()
    modes = np.zeros((2, len(case.surface.points), 3))
    modes[0, :, 2], modes[1, :, 2] = 1, AXIS - case.surface.points[:, 0]
    case = replace(case, surface=replace(case.surface, modes=modes))
    loads, frequencies = Loads.on(case.surface, Planform(case.surface)), factor * FREQUENCIES
    unit, steps, spent = 1 / loads.reach, round(PERIODS / frequencies[0] / STEP), []

    def coupled(pressure):
        with tempfile.TemporaryDirectory() as work, solver.march(Path(work), case) as advance:
            rest = [advance(np.zeros(2)) for _ in range(REST)][-1] @ loads.weights
            sizes = KICK * unit, 20 * KICK * unit
            structure = Structure(frequencies, MASSES, 0, pressure, rest[FORCES], *sizes, steps)
            return structure.respond(advance, loads, STEP)["q"]

    def growth(pressure):
        kept = folder / "direct" / f"{mach}-{factor}-{pressure:.0f}.json"
        if not kept.exists():
            kept.parent.mkdir(exist_ok=True)
            kept.write_text(json.dumps(coupled(pressure).tolist()))
        q = np.array(json.loads(kept.read_text()))
        spent.append(REST + len(q))
        free = (q / unit)[steps // (2 * PERIODS) + 1 :]
        roots = np.array([part.root for part in components(free, STEP)])
        print(f"Mach {mach}, factor {factor}, {pressure:.0f} Pa: {np.round(roots, 2)}", flush=True)
        return roots.real.max()

    return brentq(growth, *PRESSURES, rtol=0.01), sum(spent)
