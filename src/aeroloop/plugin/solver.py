"""A solver: the expensive source of truth."""

import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np

from ..base.errors import SolveError, SolverUnavailableError
from ..data.answer import Answer, Values, plain

if TYPE_CHECKING:
    from ..report.blocks import Picture

DERIVATIVES = "derivatives"  # a setting that a study turns on, if the solver has it, to get them
REFINEMENT = "mesh_refinement"  # in a question to a `Remeshable` solver, beside the variables


@runtime_checkable
class Solver(Protocol):
    """Answers one question at a time, and may keep what it has set up for the next.

    One that runs code which may read anything sets the attribute `opaque`. A study then solves
    again before it relies on the answers of an earlier run. One that leaves its work to be run by
    hand, and is unavailable until then, sets `deferred`: a study then pauses without retrying.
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


@runtime_checkable
class Remeshable(Protocol):
    """A solver with a mesh of its own making. A sizing study checks its optimum on a finer one."""

    def refined(self, factor: float) -> Solver | None:
        """Return this solver with at least `factor` times the elements along each direction.

        It is asked before every such solve, so keep the last one. None says that the mesh is fixed.
        """


def on_its_mesh(solver: Solver, question: Values) -> tuple[Solver, Values]:
    """Take `REFINEMENT` out of a question, and return the solver for the mesh that it asks for."""
    if REFINEMENT not in question or not isinstance(solver, Remeshable):
        return solver, question
    design = {name: value for name, value in question.items() if name != REFINEMENT}
    return solver.refined(question[REFINEMENT]) or solver, design


def ask(
    solver: Solver, question: Values, folder: Path, needed: Collection[str] | None = None
) -> Answer:
    """Make one solver call. A failure comes back as a status with a reason, never as a number.

    Args:
        needed: The outputs that must be finite; by default all. Any other that is not is a note.
    """
    folder.mkdir(parents=True, exist_ok=True)
    started = time.perf_counter()
    try:
        solver, question = on_its_mesh(solver, question)
        answer = _finite(solver.solve(question, folder), needed)
    except SolverUnavailableError as error:
        answer = Answer({}, status="unavailable", reason=str(error))
    except SolveError as error:
        answer = Answer({}, status="failed", reason=str(error))
    except MemoryError:
        reason = "the solver ran out of memory. Use a smaller model, fewer workers or more memory."
        answer = Answer({}, status="failed", reason=reason)
    return replace(answer, source="solver", seconds=time.perf_counter() - started)


def _finite(answer: Answer, needed: Collection[str] | None) -> Answer:
    values = {k: v if np.ndim(v) > 1 else plain(v) for k, v in answer.values.items()}
    lost = [name for name, value in values.items() if not _is_finite(value)]
    if faults := [name for name in lost if needed is None or name in needed]:
        raise SolveError(f"the solver gave NaN or infinity for {faults[0]!r}")
    return replace(
        answer,
        values={name: value for name, value in values.items() if name not in lost},
        notes={**answer.notes, **dict.fromkeys(lost, "NaN or infinity")},
        gradients={
            name: {variable: plain(slope) for variable, slope in slopes.items()}
            for name, slopes in answer.gradients.items()
            if name not in lost and all(map(_is_finite, slopes.values()))
        },
    )


def _is_finite(value: Any) -> bool:
    return bool(np.isfinite(list(value.values()) if isinstance(value, dict) else value).all())
