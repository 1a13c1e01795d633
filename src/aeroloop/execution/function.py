"""A plain Python function as the solver."""

from collections.abc import Callable
from pathlib import Path

from pydantic import Field

from ..base.errors import InputError, SolveError
from ..data.answer import Answer, Values
from ..plugin.settings import Settings


class FunctionSettings(Settings):
    function: Callable[[dict[str, float]], Values]
    version: str = Field("", coerce_numbers_to_str=True)
    """Your word that answers stay the same for as long as this does."""
    table: str
    """The type of the table that names it, which tells two functions of one study apart."""


class FunctionSolver:
    def __init__(self, settings: FunctionSettings) -> None:
        self.settings, self.opaque = settings, not settings.version

    def fingerprint(self) -> object:
        return [self.settings.table, self.settings.version]

    def solve(self, question: Values, folder: Path) -> Answer:
        try:
            outputs = self.settings.function(dict(question))
        except (InputError, SolveError, MemoryError):
            raise
        except Exception as error:
            raise SolveError(f"{type(error).__name__}: {error}") from None
        try:
            return Answer.of(outputs)
        except AttributeError:
            fault = f"returned {outputs!r:.80}"
        except ValueError as error:
            fault = str(error)
        raise InputError(
            f'The solver function {fault}. Return a dict of numbers, as in {{"mass": 12.5}}, or '
            "raise aeroloop.SolveError."
        )
