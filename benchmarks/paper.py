"""Our versions of the sizing paper's Tables 7, 8 and 9, on the bundled wing."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from aeroloop.studies.study_file import open_study

from .sizing_wing import OUTPUTS, Wing, open_search
from .surrogate_wing_table import INPUTS, solved

CHECKPOINTS = (290, 340, 440, 540, 680)
HOURS_A_SOLVE = 0.5  # the paper's assumption


def searched(study, plugins=(), **search):
    """Return what was solved, the checks, and the CPU seconds spent outside the solver."""
    solve, solving = study["solver"], 0.0

    def timed(design):
        nonlocal solving
        started = time.process_time()
        outputs = solve(design)
        solving += time.process_time() - started
        return outputs

    opened = open_study({**study, "solver": timed, "search": search}, plugins)
    with (
        tempfile.TemporaryDirectory() as folder,
        open_search(opened, folder) as running,
    ):
        started = time.process_time()
        running.run()
        return (
            running.learner.solved,
            running.hierarchy.checks,
            time.process_time() - started - solving,
        )


def design_row(label, x, y):
    mass, safety, load, frequency = y
    sizes = ", ".join(f"{size:.2f}" for size in x)
    print(f"| {label} | {sizes} | {frequency:.3f} | {load:.3f} | {safety:.3f} | {mass:,.0f} |")


def surrogate_method(study, table):
    """Fit on the table's first 300 designs. Its 340 solves count, and then each check."""
    with tempfile.TemporaryDirectory() as folder:
        start = Path(folder, "300.csv")
        names = [*study["variables"], "f", *study["constraints"]]
        pd.read_csv(table)[[*INPUTS, *OUTPUTS]][:300].to_csv(start, header=names, index=False)
        search = {"policy": "replace", "samples": 0, "refit": False, "budget": 21, "start": start}
        _, checks, seconds = searched(study, ["pdrn", "pso"], **search)
    first, last = checks[0], checks[-1]
    design_row("PDRN + PSO, predicted", first.question.values(), first.predicted.values.values())
    design_row(
        "The same, solved (341 calls)", first.question.values(), first.solved.values.values()
    )
    if last is not first:
        label = f"Corrected, solved ({340 + len(checks)} calls)"
        design_row(label, last.question.values(), last.solved.values.values())
    return "PDRN + PSO", 340 + len(checks), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--density", type=float, default=0.3, help="of the wing's mesh")
    parser.add_argument("--cache", type=Path, default=Path("results/wing-solves"))
    parser.add_argument("--table", type=Path, help="340 designs, solved at that density")
    parser.add_argument("--skip-table-7", action="store_true")
    parser.add_argument("--direct", type=int, default=680, help="solves for direct PSO")
    options = parser.parse_args()
    study = Wing(options.density, options.cache).case().study()
    table = options.table or options.cache / f"340-at-{options.density}.csv"
    if not table.exists():
        solved([300, 40], options.density, 0).to_csv(table, index=False)
    if not options.skip_table_7:
        print("Table 7: MAE / RMS error in %", flush=True)
        methods = ["--methods", "ann", "ensemble", "svr", "gpr", "pdrn", "auto"]
        command = ["-m", "benchmarks.surrogates", "wing", f"--wing={table}", "--mae", "--seeds=1"]
        subprocess.run([sys.executable, *command, *methods], check=True)
    print("\nTable 8\n\n| Case | P1 to P10, mm | Hz | Load factor | Safety factor | Mass, kg |")
    print("|---" * 6 + "|")
    costs = [surrogate_method(study, table)]
    ours, _, seconds = searched(study, budget=25)
    design_row(f"trust_region ({len(ours)} calls)", ours.best().x[0], ours.best().y[0])
    costs.append(("trust_region", len(ours), seconds))
    sys.stdout.flush()
    direct, _, _ = searched(study, ["pso"], policy="verify", budget=options.direct)
    for calls in np.unique(np.minimum(CHECKPOINTS, options.direct)):
        design_row(
            f"Direct PSO ({calls} calls)", direct[:calls].best().x[0], direct[:calls].best().y[0]
        )
        costs.append(("Direct PSO", calls, 0))
    print("\nTable 9\n\n| Case | Solver calls | Fit and search, s | Hours, at 30 min a solve |")
    print("|---" * 4 + "|")
    for label, calls, seconds in costs:
        print(
            f"| {label} | {calls} | {seconds:.0f} | {calls * HOURS_A_SOLVE + seconds / 3600:.1f} |"
        )


if __name__ == "__main__":
    main()
