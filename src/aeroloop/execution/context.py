"""What every study runs in: its folder, ledger, workers, pauses and results."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..base.arrays import Tree
from ..io.storage import write_json
from ..io.writing import RESULT, atomic
from ..plugin.settings import Choice, validate
from ..plugin.study import Outcome, StudyFile
from ..report.blocks import Section, Text
from ..report.page import render
from .calls import PausedError, SolverCalls
from .exchange import PENDING, write_calls, write_pending
from .factory import SolverFactory
from .folder import claim_folder
from .ledger import Ledger
from .workers import Execution, ThisProcess, Workers, open_workers


class Context(ExitStack):
    """A study resumes by running again: it draws from `seed`, and the ledger has its answers.

    Attributes:
        study: Builds the plugins that the study's tables choose.
        pause: Why the study could not go on, once that has happened.
    """

    def __init__(self, study: StudyFile, folder: Path, seed: int = 0, workers: int = 1) -> None:
        super().__init__()
        self.study, self.folder, self.seed, self._count = study, folder, seed, workers
        given = study.tables.get("execution", {})
        self.execution = validate(Execution, given, f"{study.name}: execution")
        self.pause: PausedError | None = None
        self._root, self._claimed = self, False
        self._solvers: list[SolverCalls] = []

    def claim(
        self, identity: Tree, outputs: Sequence[str] = (), inputs: Sequence[Path | None] = ()
    ) -> None:
        """Take the folder, once the settings are checked. Without this, its first use does.

        Args:
            identity: What must not change when the study is resumed.
            outputs: Files that the study will `write`, which are refused now if they are taken.
        """
        if not self._claimed:
            identity = {"job": self.study.entry.plugin.name, **identity}
            outputs = ["calls.csv", "set-aside.csv", *outputs]
            self.enter_context(
                claim_folder(self.folder, identity, outputs, inputs, self.study.source)
            )
            self._claimed = True

    def solver(
        self,
        solver: Choice | SolverFactory,
        budget: int | None = None,
        purpose: str = "",
        *,
        needed: Sequence[str] | None = None,
        cheap: bool = False,
        confirm: bool = True,
    ) -> SolverCalls:
        """Return a solver behind the ledger and the workers.

        Args:
            budget: The most calls that may be spent under `purpose`, in all runs together.
            needed: The outputs that must be finite, and that an export asks for.
            cheap: It runs on this machine, and its calls are not the study's `solver_calls`.
            confirm: If the solver may have changed unseen, make one of its old calls again.
        """
        factory = (
            SolverFactory.chosen(self.study, solver, needed)
            if isinstance(solver, Choice)
            else solver
        )
        ledger, workers, execution = self._root.ledger, self._root.workers, self.execution
        if cheap and execution.on != "local":
            workers, execution = ThisProcess(), execution.model_copy(update={"on": "local"})
        calls = SolverCalls(factory, ledger, workers, execution, budget, purpose)
        old = [c for c in calls.calls if c.key in calls.unconfirmed and c.answer and c.answer.ok]
        if confirm and old:
            calls.confirm(old[-1], factory.needed)
            calls = SolverCalls(factory, ledger, workers, execution, budget, purpose)
            calls.unconfirmed.clear()
        self._solvers += [] if cheap else [calls]
        return calls

    def write(self, name: str) -> AbstractContextManager[Path]:
        """Yield a scratch path, which becomes the result `name` once it is written in full."""
        self.claim({})
        return atomic(self.folder / name, RESULT)

    @contextmanager
    def pausable(self) -> Iterator[None]:
        """Leave this block if the solver cannot go on, so that what is known is still reported."""
        try:
            yield
        except PausedError as error:
            self.pause = error

    def call(self, name: str, tables: Mapping[str, Any], folder: str = "") -> Outcome:
        """Run another study as a step, on the same ledger and workers, and in a folder below."""
        self.claim({})
        entry = self.study.registry.find(name, "study")
        study = replace(self.study, entry=entry, tables=dict(tables))
        with Context(study, self.folder / (folder or name), self.seed) as step:
            step._root, step.execution = self._root, self.execution
            outcome = step.publish(step.run())
        self._solvers[:0] = step._solvers
        if isinstance(workers := self._root.workers, ThisProcess):
            workers.solvers.clear()  # or each step's meshes would stay in memory
        if step.pause:
            raise step.pause
        return outcome

    def run(self) -> Outcome:
        """Run the study, and write the tables of its calls."""
        entry, outcome = self.study.entry, Outcome({})
        with self.pausable():
            outcome = entry.build(self.study.parse(entry.plugin.settings), self)
        self.claim({})
        for solver in self._solvers[-1:]:
            write_calls(self.folder, solver)
            if self.pause:
                write_pending(self._root.folder, solver, self.pause.pending)
            else:
                solver.forget_if_none_succeeded()
        common = {
            "job": entry.plugin.name,
            "status": "paused" if self.pause else "finished",
            "solver_calls": len({key for solver in self._solvers for key in solver.asked}),
        }
        outcome = replace(outcome, summary=common | outcome.summary)
        return self._paused(outcome, self.pause) if self.pause else outcome

    def publish(self, outcome: Outcome) -> Outcome:
        """Write the report and the summary."""
        kind = self.study.entry.plugin.name.replace("_", " ").capitalize()
        title = outcome.title or f"{kind} study: {self.study.name}"
        with self.write("report.html") as scratch:
            scratch.write_text(render(title, outcome.sections), encoding="utf-8")
        write_json(self.folder / "summary.json", RESULT, outcome.summary)
        return replace(outcome, folder=self.folder)

    @cached_property
    def ledger(self) -> Ledger:
        self.claim({})
        return self.enter_context(Ledger(self.folder))

    @cached_property
    def workers(self) -> Workers:
        return self.enter_context(open_workers(self.execution, self._count, self.folder))

    def _paused(self, outcome: Outcome, pause: PausedError) -> Outcome:
        line, folder = f"Paused. {pause}", self._root.folder
        if pause.pending:
            line += (
                f" Fill in the results in {folder / PENDING}, run `aeroloop import {folder} FILE`, "
                "and then run the same command again."
            )
        elif self.execution.on != "export":
            line += " Nothing is lost: run the same command to resume."
        return replace(
            outcome,
            summary={**outcome.summary, "status": "paused", "paused": str(pause)},
            headlines=[*outcome.headlines, line],
            sections=[Section("Paused", [Text(line, "warning")]), *outcome.sections],
            passed=False,
        )
