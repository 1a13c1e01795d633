"""A solver: the expensive source of truth."""

import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np

from ..base.errors import SolveError, SolverUnavailableError
from ..data.answer import Answer, Values

if TYPE_CHECKING:
    from ..report.blocks import Picture


@runtime_checkable
class Solver(Protocol):
    """Answers one question at a time, and may keep what it has set up for the next.

    One that runs code which may read anything sets the attribute `opaque`. A study then solves
    again before it relies on the answers of an earlier run.
    """

    def fingerprint(self) -> object:
        """Return all that determines an answer besides the question: model, mesh, settings.

        It is hashed with `digest`, so a `Path` stands for the contents of that file. Leave out
        what cannot change an answer, such as a time limit.
        """

    def solve(self, question: Values, folder: Path) -> Answer:
        """Solve in the empty `folder`.

        Raises:
            SolveError: This question has no answer.
            SolverUnavailableError: No question can be answered now.
            InputError: The question is not one for this solver, such as an unknown variable.
        """


@runtime_checkable
class Illustrator(Protocol):
    """A solver that can also show what it found."""

    def illustrate(self, folder: Path) -> "list[Picture]":
        """Draw the solve that ran in `folder`, and write its ParaView files there."""


def ask(solver: Solver, question: Values, folder: Path) -> Answer:
    """Make one solver call. A failure comes back as a status with a reason, never as a number."""
    folder.mkdir(parents=True, exist_ok=True)
    started = time.perf_counter()
    try:
        answer = solver.solve(question, folder)
        for name, value in answer.values.items():
            if not np.isfinite(value).all():
                raise SolveError(f"the solver gave NaN or infinity for {name!r}")
    except SolverUnavailableError as error:
        answer = Answer({}, status="unavailable", reason=str(error))
    except SolveError as error:
        answer = Answer({}, status="failed", reason=str(error))
    return replace(answer, source="solver", seconds=time.perf_counter() - started)
