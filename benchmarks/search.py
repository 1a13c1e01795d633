"""Solver calls to a feasible design within 1 % of the optimum, beside BoTorch.

BoTorch is slow, so it runs only to twice our median: far enough to tell whether we need half.
"""

import argparse
import time

import numpy as np

from .problems import CLASSICS, structure
from .sizing_wing import Wing, trace


def calls_needed(case, best):
    reached = np.flatnonzero(best <= case.goal)
    return reached[0] + 1 if len(reached) else np.inf


def spelled(case, best):
    if np.isfinite(calls := calls_needed(case, best)):
        return str(calls)
    gap = 100 * (best[-1] - case.optimum) / (case.optimum - case.fixed)
    return f"not in {len(best)} ({f'{gap:.1f} % off' if np.isfinite(gap) else 'infeasible'})"


def row(case, traces, peer_seeds):
    median, theirs = np.median([calls_needed(case, best) for best in traces]), []
    if peer_seeds:
        from .search_peer import botorch_trace

        cap = int(2 * min(median, max(map(len, traces))))
        theirs = [spelled(case, botorch_trace(case, seed, cap)) for seed in range(peer_seeds)]
    ours = ", ".join(spelled(case, best) for best in traces)
    name = f"{case.name} ({case.optimum:.6g})"
    print(f"| {name} | {median:g} | {ours} | {', '.join(theirs)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["classics", "structures", "wing", "guided"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--peer-seeds", type=int, default=5)
    parser.add_argument("--budget", type=int, default=60)
    parser.add_argument("--density", type=float, default=1.0, help="of the wing's mesh")
    parser.add_argument("--guide-density", type=float, default=0.3)
    parser.add_argument("--polish", type=int, default=30, help="solves to find the best known wing")
    parser.add_argument("--cache", default="results/wing-solves")
    options = parser.parse_args()
    seeds = range(options.seeds)
    print("| Problem (optimum) | Median calls | By seed | BoTorch, by seed |\n|---|---|---|---|")
    if options.part in ("classics", "structures"):
        for case in CLASSICS if options.part == "classics" else map(structure, range(20, 23)):
            study = case.study(budget=options.budget)
            row(case, [trace(study, seed, case.goal) for seed in seeds], options.peer_seeds)
    else:
        wing = Wing(options.density, options.cache)
        study = wing.case().study(budget=options.budget)
        if options.part == "guided":
            study["guide"] = Wing(options.guide_density, options.cache).case().solve
        # Without polishing, the best known wing is that of earlier runs, and a run may stop there.
        goal = -np.inf if options.polish else wing.best_known(0).goal
        traces = [trace(study, seed, goal) for seed in seeds]
        row(wing.best_known(options.polish), traces, options.peer_seeds * ("guide" not in study))
    print(f"\nCPU time: {time.process_time():.0f} s")


if __name__ == "__main__":
    main()
