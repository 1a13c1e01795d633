"""Solver calls to a feasible design within 1 % of the optimum, beside SciPy on logarithms.

Every method begins at the same random designs, and sees only the outputs.
"""

import argparse
import tempfile
import time
from contextlib import suppress

import numpy as np

from aeroloop.studies.study_file import open_study

from .problems import CLASSICS, FREE_VESSEL, HELD_OUT, structure
from .search_peer import scipy_trace
from .sizing_wing import open_search

METHODS = ("trust_region", "SLSQP", "COBYLA")


class _GoalReachedError(Exception):
    pass


def trace(method, case, seed, budget):
    """Return the best feasible objective after each call."""
    start, best = case.start(seed), []
    if method != "trust_region":
        return scipy_trace(method, case, start, budget)
    study = open_study(case.study(start, budget=budget))
    with tempfile.TemporaryDirectory() as folder, open_search(study, folder, seed) as search:

        def note(calls):
            if calls:
                last = search.solved(search.solver.calls[-1:])
                best.append(min([*best[-1:], last.cost[0] if last.violation[0] == 0 else np.inf]))
                if best[-1] <= case.goal:
                    raise _GoalReachedError

        search.solver.on_spend = note
        with suppress(_GoalReachedError):
            search.run()
    return np.array(best)


def cell(method, case, seeds, budget):
    """The median, and then the calls from each start. A dash never arrived."""
    traces = (trace(method, case, seed, budget) for seed in range(seeds))
    calls = [len(best) if best[-1] <= case.goal else np.inf for best in traces]
    each = ", ".join(f"{count:g}" for count in calls)
    return f"{np.median(calls):g} ({each})".replace("inf", "-")


def main():
    parts = {
        "classics": [*CLASSICS, FREE_VESSEL],
        "held-out": HELD_OUT,
        "structures": map(structure, (20, 21, 22)),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--budget", type=int, default=150)
    options = parser.parse_args()
    print(f"| Problem | Variables | {' | '.join(METHODS)} |\n|---|---|---|---|---|")
    for case in (case for part in options.parts for case in parts[part]):
        cells = " | ".join(cell(name, case, options.seeds, options.budget) for name in METHODS)
        print(f"| {case.name} | {len(case.variables)} | {cells} |", flush=True)
    print(f"\nCPU time: {time.process_time():.0f} s")


if __name__ == "__main__":
    main()
