"""A plain Python function as the solver."""

from functools import partial
from pathlib import Path

from ..base.errors import InputError, SolveError
from ..data.answer import Answer, Values
from ..plugin.settings import Choice, validate
from ..studies.sizing.config import PlainFunction
from ..studies.study_file import StudyFile
from .workers import Recipe


class FunctionSolver:
    def __init__(self, settings: PlainFunction) -> None:
        self.settings, self.opaque = settings, not settings.version

    def fingerprint(self) -> object:
        return [self.settings.role, self.settings.version]

    def solve(self, question: Values, folder: Path) -> Answer:
        try:
            outputs = self.settings.function(dict(question))
        except (InputError, SolveError):
            raise
        except Exception as error:
            raise SolveError(f"{type(error).__name__}: {error}") from None
        try:
            notes: dict[str, str] = {
                name: text for name, text in outputs.items() if isinstance(text, str)
            }
            values = {name: float(v) for name, v in outputs.items() if name not in notes}
        except (AttributeError, TypeError, ValueError):
            raise InputError(
                f"The solver function returned {outputs!r:.80}. Return a dict of numbers, as in "
                '{"mass": 12.5}, or raise aeroloop.SolveError.'
            ) from None
        return Answer(values, notes=notes)


def solver_recipe(study: StudyFile, choice: Choice) -> Recipe:
    if callable(choice.settings.get("function")):
        settings = validate(PlainFunction, choice.settings, f"{study.name}: solver")
        return Recipe(choice.plugin, partial(FunctionSolver, settings))
    return Recipe.chosen(study, choice)
