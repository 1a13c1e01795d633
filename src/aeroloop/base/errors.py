"""The errors that aeroloop raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the cause and the remedy."""


class SolveError(Exception):
    """The solver has no answer to this question. It is recorded as a failed solve."""


class SolverUnavailableError(SolveError):
    """The solver cannot run now (no program, no licence), which says nothing about the question."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or else all of them."""
    by_case = {choice.lower(): choice for choice in known}
    if close := get_close_matches(name.lower(), by_case, n=1):
        return f"Did you mean {by_case[close[0]]!r}?"
    return f"Choose from: {', '.join(sorted(by_case.values())) or 'nothing here'}."
