"""Latin hypercube designs of the wing, solved."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import qmc

import aeroloop

LOWER = [5, 1, 1, 15, 1, 15, 5, 1, 5, 1]
UPPER = [15, 10, 10, 25, 10, 25, 15, 10, 15, 10]
INPUTS = [f"P{number}" for number in range(1, 11)]
OUTPUTS = ["mass", "frequency", "load_factor", "safety_factor"]


def solved(counts, density, seed):
    random = np.random.default_rng(seed)
    unit = np.vstack([qmc.LatinHypercube(len(INPUTS), rng=random).random(n) for n in counts])
    designs = pd.DataFrame(qmc.scale(unit, LOWER, UPPER), columns=INPUTS)
    solver = aeroloop.Registry.installed().create(
        "solver", "shell_fe", {"mesh": {"density": density}}
    )
    with tempfile.TemporaryDirectory() as folder:
        results = [solver.solve(row, Path(folder)).values for row in designs.to_dict("records")]
    return designs.join(pd.DataFrame(results)[OUTPUTS])
