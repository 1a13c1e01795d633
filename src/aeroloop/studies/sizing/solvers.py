"""The solver and the guide that a study's tables choose."""

from pathlib import Path

from ...base.errors import SolverUnavailableError
from ...data.answer import Answer, Values
from ...execution.factory import SolverFactory
from ...plugin.settings import Choice, merged
from ...plugin.solver import DERIVATIVES
from ...plugin.study import StudyFile
from .config import SizingStudy

NO_SOLVER = "elsewhere"


class Elsewhere:
    """Stands for the solver of a study that has none. Its cases are exported."""

    def fingerprint(self) -> object:
        return NO_SOLVER

    def solve(self, question: Values, folder: Path) -> Answer:
        raise SolverUnavailableError("the study has no [solver].")


def factories(
    settings: SizingStudy, study: StudyFile
) -> tuple[SolverFactory, SolverFactory | None]:
    """Return the solver and its guide. The one that steers is asked for derivatives, if it can."""
    solver, guide, needed = settings.solver, settings.guide, settings.goal().outputs
    if solver is None:
        return SolverFactory(NO_SOLVER, Elsewhere, needed=needed), None

    def steering(choice: Choice, inherited: dict[str, object]) -> SolverFactory:
        if "function" not in choice.settings:
            known = study.find("solver", choice).plugin.settings.model_fields
            given = {**inherited, DERIVATIVES: True} if settings.automatic else inherited
            table = merged({key: given[key] for key in given if key in known}, choice.settings)
            choice = Choice(plugin=choice.plugin, **table)
        return SolverFactory.chosen(study, choice, needed)

    if guide is None:
        return steering(solver, {}), None
    # A guide is of the same model, so it takes the solver's settings, unless it is another program.
    inherited = {} if "command" in guide.settings else solver.settings
    return SolverFactory.chosen(study, solver, needed), steering(guide, inherited)
