"""The speed of the swarm beside pymoo's, and what the loop itself costs."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

import aeroloop
from aeroloop import Problem
from aeroloop.design.goal import Goal, Limit
from aeroloop.design.space import Space, Variable
from aeroloop.execution.context import Context
from aeroloop.execution.factory import SolverFactory
from aeroloop.studies.study_file import open_study

from .problems import CLASSICS, structure
from .sizing_wing import open_search

EVALUATIONS = 10_000


def timed(function, *arguments, clock=time.process_time):
    started = clock()
    return function(*arguments), clock() - started


def our_swarm(space, goal, respond, seed):
    problem = Problem(space, goal, respond, EVALUATIONS)
    swarm = aeroloop.Registry.installed().create("optimizer", "pso")
    swarm.search(problem, np.random.default_rng(seed))
    best = problem.history.best()
    return best.cost[0] if best.violation[0] == 0 else np.inf


def pymoo_swarm(space, goal, respond, seed):
    from pymoo.algorithms.soo.nonconvex.pso import PSO
    from pymoo.core.problem import Problem as Theirs
    from pymoo.optimize import minimize

    class Wrapped(Theirs):
        def _evaluate(self, x, out, *_, **__):
            y = respond(space.round(x))
            out["F"], out["G"] = y[:, 0], -goal.margins(y)

    sizes = {"n_var": len(space), "n_ieq_constr": len(goal.limits)}
    problem = Wrapped(**sizes, xl=space.lower, xu=space.upper)
    found = minimize(problem, PSO(), ("n_eval", EVALUATIONS), seed=seed).F
    return np.inf if found is None else found[0]


def swarms(seeds):
    print(
        "| Surrogate of | pso, s | pymoo, s | Ratio | pso, best | pymoo, best |\n"
        + "|---" * 6
        + "|"
    )
    for case in (structure(20), CLASSICS[1], CLASSICS[4], CLASSICS[5]):
        space = Space({str(i): Variable(**variable) for i, variable in enumerate(case.variables)})
        limits = [Limit(str(i), *next(iter(limit.items()))) for i, limit in enumerate(case.limits)]
        x = space.sample(100, np.random.default_rng(0))
        model = aeroloop.Registry.installed().create("surrogate", "auto")
        y = np.array([case.respond(*row) for row in x.tolist()])
        model.fit(x, y, weights=np.ones_like(y))
        problem = space, Goal("f", limits), lambda x, model=model: model.predict(x)[0]
        ours, theirs = (
            np.median([timed(swarm, *problem, seed) for seed in range(seeds)], axis=0)
            for swarm in (our_swarm, pymoo_swarm)
        )
        times = f"{ours[1]:.2f} | {theirs[1]:.2f} | {theirs[1] / ours[1]:.1f}"
        print(f"| {case.name} | {times} | {ours[0]:.6g} | {theirs[0]:.6g} |", flush=True)


def ledger(calls):
    """Time direct PSO on an instant solver, with the fits of its verifying surrogate set aside."""
    study = open_study(structure(20).study(policy="verify", budget=calls), ["pso"])
    with tempfile.TemporaryDirectory() as folder:
        with open_search(study, folder) as search:
            fit, fitting = search.learner.fit_near, []

            def timed_fit(*arguments):
                model, seconds = timed(fit, *arguments)
                fitting.append(seconds)
                return model

            search.learner.fit_near = timed_fit
            seconds = timed(search.run)[1] - sum(fitting)
        print(f"Loop overhead: {1000 * seconds / search.solver.spent:.2f} ms a call")
        _, seconds = timed(lambda: aeroloop.run(study.tables, out=folder))
        print(f"Resuming {search.solver.spent:,} calls, with the report: {seconds:.1f} s")


def sampling(designs, wait):
    """Time a solver that waits, so that the figure holds on a machine with no core to spare."""

    class Waiting:
        def fingerprint(self):
            return wait

        def solve(self, question, folder):
            time.sleep(wait)
            return aeroloop.Answer(question)

    def sample(workers):
        with (
            tempfile.TemporaryDirectory() as path,
            Context(open_study({}), Path(path), workers=workers) as context,
        ):
            context.solver(SolverFactory("waiting", Waiting)).answer(
                [{"x": x} for x in range(designs)]
            )

    one, two = (timed(sample, workers, clock=time.perf_counter)[1] for workers in (1, 2))
    print(f"{designs} solves of {wait} s, wall time: {one:.1f} s, and {two:.1f} s on two workers")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["swarms", "ledger", "sampling"])
    parser.add_argument("--seeds", type=int, default=5)
    options = parser.parse_args()
    arguments = {"swarms": [options.seeds], "ledger": [10_000], "sampling": [120, 1.0]}
    for part in (swarms, ledger, sampling):
        if part.__name__ in options.parts:
            part(*arguments[part.__name__])


if __name__ == "__main__":
    main()
