"""The `mapdl` solver, for a shell model or for the user's own script."""

from functools import cached_property, partial
from pathlib import Path

from aeroloop.data.shell_model import SizedModel

from ..fe.serendipity import SerendipityMesh
from ..fe.solution import Solution
from ..fe.solver import FiniteElementSolver
from . import MapdlSettings
from .deck import ApdlDeck
from .results import read_results
from .runner import Runner
from .script import ScriptSolver


def mapdl_solver(settings: MapdlSettings) -> "MapdlSolver | ScriptSolver":
    return ScriptSolver(settings) if settings.script else MapdlSolver(settings)


class MapdlSolver(FiniteElementSolver):
    def __init__(self, settings: MapdlSettings) -> None:
        super().__init__(settings, settings.refinement)
        self.runner, self.deferred = Runner(settings), bool(settings.batch)

    @cached_property
    def deck(self) -> ApdlDeck:
        return ApdlDeck(SerendipityMesh(self.model))

    def analyse(self, sized: SizedModel, folder: Path) -> Solution:
        case, text = [self.fingerprint(), dict(sized.variables)], partial(self.deck.text, sized)
        with self.runner.run(sized.model.name, case, text, folder) as (job, results, listing):
            return read_results(results, listing, self.deck, sized, job)
