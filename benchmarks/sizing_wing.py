"""The bundled wing as a black box, with every solve kept in one ledger for all benchmarks."""

from contextlib import contextmanager
from pathlib import Path

from aeroloop import SolveError
from aeroloop.execution.context import Context
from aeroloop.plugin.settings import Choice
from aeroloop.studies.sizing.course import SearchCourse
from aeroloop.studies.sizing.run import prepare
from aeroloop.studies.study_file import open_study

from .problems import Case

FUEL = 6400
OUTPUTS = ("mass", "safety_factor", "load_factor", "frequency")


@contextmanager
def open_search(study, folder, seed=0):
    with Context(study, Path(folder), seed) as context:
        search = prepare(study.parse(study.entry.plugin.settings), context)()
        search.run = SearchCourse(search).run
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

    def case(self):
        tables = self._study.tables
        limits = [tables["constraints"][name] for name in OUTPUTS[1:]]
        variables = list(tables["variables"].values())
        return Case(f"Wing, mesh density {self.density}", variables, self.respond, limits, 0, FUEL)
