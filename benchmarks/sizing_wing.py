"""The bundled wing as a black box, with every solve kept in one ledger for all benchmarks."""

import tempfile
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from aeroloop import SolveError
from aeroloop.execution.context import Context
from aeroloop.plugin.settings import Choice
from aeroloop.studies.sizing.course import Course
from aeroloop.studies.sizing.run import prepare
from aeroloop.studies.study_file import open_study

from .problems import Case

FUEL = 6400
OUTPUTS = ("mass", "safety_factor", "load_factor", "frequency")


@contextmanager
def open_search(study, folder, seed=0):
    with Context(study, Path(folder), seed) as context:
        search = prepare(study.parse(study.entry.plugin.settings), context)()
        search.run = Course(search).run
        yield search


class Wing:
    def __init__(self, density, cache):
        self._study = open_study(None, overrides={"solver.mesh.density": density})
        self._folder = Path(cache, f"density-{density}")
        self._calls = Context(self._study, self._folder).solver(
            Choice(**self._study.tables["solver"])
        )
        self.density = density

    def respond(self, *sizes):
        design = dict(zip(self._study.tables["variables"], map(float, sizes), strict=True))
        (answer,) = self._calls.answer([design])
        if not answer.ok:
            raise SolveError(answer.reason)
        return [answer.values[name] for name in OUTPUTS]

    def solved(self):
        """Every design in the ledger, as rows of inputs and outputs."""
        calls = [call for call in self._calls.calls if call.answer.ok]
        return np.array([[*c.question.values(), *map(c.answer.values.get, OUTPUTS)] for c in calls])

    def case(self):
        tables = self._study.tables
        limits = [tables["constraints"][name] for name in OUTPUTS[1:]]
        variables = list(tables["variables"].values())
        return Case(f"Wing, mesh density {self.density}", variables, self.respond, limits, 0, FUEL)

    def best_known(self, calls):
        """Search on from all that the ledger holds, and return the case with the lightest mass."""
        case = self.case()
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, "all.csv")
            names = [f"x{i + 1}" for i in range(len(case.variables))] + ["f", "g1", "g2", "g3"]
            np.savetxt(table, self.solved(), "%.17g", ",", header=",".join(names), comments="")
            if calls:
                trace(case.study(budget=calls, start=table) | {"optimizer": {"tolerance": 0}}, 0)
        rows = self.solved()
        feasible = (rows[:, -3:] >= [limit["min"] for limit in case.limits]).all(axis=1)
        return replace(case, optimum=rows[feasible, -4].min())


class _GoalReachedError(Exception):
    pass


def trace(study, seed, goal=-np.inf):
    """Run a study without its report. Return the best feasible objective after each call."""
    best = []
    with (
        tempfile.TemporaryDirectory() as folder,
        open_search(open_study(study), folder, seed) as search,
    ):

        def note(calls):
            if calls:
                last = search.solved(search.solver.calls[-1:])
                best.append(min([*best[-1:], last.cost[0] if last.violation[0] == 0 else np.inf]))
                if best[-1] <= goal:
                    raise _GoalReachedError

        search.solver.on_spend = note
        with suppress(_GoalReachedError):
            search.run()
    return np.array(best)
