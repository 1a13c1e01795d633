"""Held-out error, interval coverage and fit time of table surrogates, beside their peers.

Each cell is the RMS error as a percentage of the mean, then the share of results inside the 90 %
interval, as medians over the seeds.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import pandas as pd

import aeroloop
from aeroloop.learning.tables.scoring import scores

from .surrogate_peers import SCIKIT, measure
from .surrogate_problems import TRUSS, beam, smooth
from .surrogate_wing_table import INPUTS, OUTPUTS


def analytic(problem, rows, outputs=None):
    def case(seed, options):
        (x, y), (new, actual) = problem.sample(rows, seed), problem.sample(500, 1000 + seed)
        return x, y[outputs or y.columns], new, actual[outputs or y.columns]

    return case


def wing(seed, options):
    """Seed 0 holds out the table's own 40 designs; each later seed holds out another 40."""
    table = aeroloop.read_table(options.wing).frame[:340]
    return split(table[INPUTS], table[OUTPUTS], np.roll(np.arange(340) >= 300, -40 * seed))


def real(path, inputs, outputs, groups=None):
    def case(seed, options):
        table = aeroloop.read_table(options.data / "data" / "tables" / path).frame
        group = table.groupby(groups or inputs).ngroup().to_numpy()
        held = np.random.default_rng(seed).permutation(group.max() + 1)[group] % 5 == 0
        return split(pd.get_dummies(table[inputs]), table[outputs], held)

    return case


def split(x, y, held):
    x = x.to_numpy(float)
    return x[~held], y[~held], x[held], y[held]


SWEEP = ["Angle", "Length", "Vel", "Displ"]
PANEL = ["rho_0", "xi", "gamma", "log10(zeta)", "num_stiff", "material"]
CASES = {
    "wing": wing,
    "truss": analytic(TRUSS, 300),
    "beam": analytic(beam(3), 300),
    "airfoil": real("uci/airfoil_self_noise.dat", ["Freq", *SWEEP], ["Pressure"], SWEEP),
    "energy": real("uci/ENB2012_data.csv", [f"x{n}" for n in range(1, 9)], ["y1", "y2"]),
    "panels": real("buckling/Nx_raw_stiffened.csv", PANEL, ["eig_FEA"]),
    "rows3000": analytic(smooth(10), 3000, ["ridge"]),
    "beam3000": analytic(beam(3), 3000, ["buckling"]),
    "inputs50": analytic(smooth(50), 500),
    "beam51": analytic(beam(17), 500, ["frequency", "buckling"]),
}


def row(case, method, options):
    figures, seconds = [], []
    for seed in range(options.seeds if method not in options.once else 1):
        x, y, new, actual = case(seed, options)
        result = measure(method, x, y.to_numpy(), new, seed, options.cap)
        if isinstance(result, str):
            return [""] * y.shape[1] + [result]
        found = scores(actual.to_numpy(), *result[:2])
        figures.append([(score.percent, score.coverage, score.mae) for score in found])
        seconds.append(result[2])
    cells = [
        (f"{mae:.3g} / " if options.mae else "")
        + f"{percent:.3g}"
        + ("" if method in SCIKIT else f" ({coverage:.0%})")
        for percent, coverage, mae in np.median(figures, axis=0)
    ]
    return [*cells, f"{np.median(seconds):.3g}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--methods", nargs="+", default=["auto", "smt", "botorch", *SCIKIT])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--once", nargs="*", default=[], help="methods to run for one seed only")
    parser.add_argument("--cap", type=int, default=600, help="CPU seconds for one fit")
    parser.add_argument(
        "--mae", action="store_true", help="show MAE / RMS, as the sizing paper does"
    )
    parser.add_argument("--wing", type=Path, help="a table of 340 solved designs")
    parser.add_argument("--data", type=Path, default=os.environ.get("AEROLOOP_TEST_DATA"))
    options = parser.parse_args()
    for name in options.cases:
        outputs = list(CASES[name](0, options)[1].columns)
        print(f"\n| {name} | {' | '.join(outputs)} | Fit, s |\n{'|---' * (len(outputs) + 2)}|")
        for method in options.methods:
            print(f"| {method} | {' | '.join(row(CASES[name], method, options))} |", flush=True)


if __name__ == "__main__":
    main()
