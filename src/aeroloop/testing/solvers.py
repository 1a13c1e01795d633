"""What a `Solver` of designs promises."""

from contextlib import chdir
from pathlib import Path
from typing import Any

from ..base.hashing import digest
from ..data.answer import Answer, Values
from ..plugin.solver import Solver, ask
from .subject import Subject, require, require_same


def _numbers(solver: Any, question: Values, folder: Path) -> list[float]:
    answer: Answer = ask(solver, question, folder)
    require(answer.ok, f"It failed on the sample question: {answer.reason}")
    require(answer.values, "It gave no values.")
    return [value for _, value in sorted(answer.flattened().items())]


def has_a_steady_fingerprint(subject: Subject, folder: Path) -> None:
    """Its fingerprint must be plain data, the same for equal settings and after a solve."""
    solver = subject.new(Solver)
    before = digest(solver.fingerprint())
    _numbers(solver, subject.sample or {}, folder)
    for other in (solver, subject.new(Solver)):
        require(digest(other.fingerprint()) == before, "It changed, so no answer would be reused.")


def forgets_earlier_questions(subject: Subject, folder: Path) -> None:
    """An answer must not depend on what was solved before it."""
    question, solver = subject.sample or {}, subject.new(Solver)
    first = _numbers(solver, question, folder / "first")
    ask(solver, {name: 1.05 * value for name, value in question.items()}, folder / "other")
    for before, after in zip(first, _numbers(solver, question, folder / "again"), strict=True):
        require_same(before, after, 1e-4)


def stays_in_its_folder(subject: Subject, folder: Path) -> None:
    """It must write only in the folder that it is given, since solves run side by side."""
    with chdir(folder):
        solver = subject.new(Solver)
        _numbers(solver, subject.sample or {}, folder / "own")
        require(Path.cwd() == folder.resolve(), "It changed the working folder.")
    strays = [path.name for path in folder.iterdir() if path.name != "own"]
    require(not strays, f"It wrote {', '.join(strays)} into the working folder.")


PROMISES = [has_a_steady_fingerprint, forgets_earlier_questions, stays_in_its_folder]
