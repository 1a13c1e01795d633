"""The solver as an oracle: no call is lost, paid for twice, or made beyond the budget."""

import errno
import logging
import shutil
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ..answer import Answer, Values
from ..storage import digest
from .fingerprint import Fingerprint
from .ledger import Call, Ledger, Plain
from .workers import Attempt, Execution, Recipe, ThisProcess, WorkerDiedError, Workers, open_workers

log = logging.getLogger(__name__)

SOLVES = "solves"
OVER_BUDGET = Answer({}, status="unavailable", reason="the budget of solver calls is spent")
DIED = Answer({}, status="failed", reason="the worker process died twice on this case")
FULL_DISK_BYTES = 1_000_000


class PausedError(Exception):
    """The study cannot go on now. Nothing is lost, and running it again resumes it.

    Attributes:
        pending: With ``on = "export"``, the calls that are to be made elsewhere.
    """

    def __init__(self, message: str, pending: Sequence[Call] = ()) -> None:
        super().__init__(message)
        self.pending = pending


@dataclass(frozen=True)
class Desk:
    """What all the solvers of one study share."""

    ledger: Ledger
    workers: Workers
    execution: Execution

    def at_hand(self) -> "Desk":
        """Return the desk for a cheap solver, which runs here rather than wait in a queue."""
        if self.execution.on == "local":
            return self
        return Desk(self.ledger, ThisProcess(), self.execution.model_copy(update={"on": "local"}))


@contextmanager
def open_desk(folder: Path, execution: Execution, workers: int) -> Iterator[Desk]:
    """Open the ledger and the workers of a folder that `claim_folder` holds."""
    with Ledger(folder) as ledger, open_workers(execution, workers, folder) as opened:
        yield Desk(ledger, opened, execution)


class SolverCalls:
    """Answers from the ledger where it can, and otherwise from the solver.

    A search is known by its `purpose` and `budget`. Run again, it counts its calls as it did the
    first time, so it takes the same path. Under a new budget, what it has spent stays spent.

    Attributes:
        inherited: The calls made before this search first began. They are free.
        spent: How many calls this search has used, replayed ones included.
        made: How many of those were made by this process.
        on_spend: Told of each call that is spent, for a progress bar.
    """

    def __init__(
        self, recipe: Recipe, desk: Desk, budget: int | None = None, purpose: str = ""
    ) -> None:
        self.recipe, self.desk, self.purpose = recipe, desk, purpose
        self.budget = sys.maxsize if budget is None else budget
        self.solver = recipe.make()
        self._fingerprint = Fingerprint(recipe.name, self.solver.fingerprint(), desk.ledger)
        self.identity = self._fingerprint.digest
        self.on_spend: Callable[[int], None] = lambda _: None
        self._search = digest([recipe.conditions, purpose, budget])[:16]
        self._calls = {
            call.key: call
            for call in desk.ledger.calls(self.identity)
            if call.answer and (call.answer.ok or call.conditions == recipe.conditions)
        }
        start = self.recall("start", lambda: max((call.row for call in self.calls), default=0))
        self.inherited = [call for call in self.calls if call.row <= start]
        self._counted = {call.key for call in self.inherited}
        self.spent = sum(call.purpose == purpose for call in self.inherited)
        self._paid = sum(call.purpose == purpose for call in self.calls)
        self.made = 0

    @property
    def calls(self) -> list[Call]:
        """All that the ledger knows of this solver."""
        return list(self._calls.values())

    @property
    def batch(self) -> int:
        """How many calls can be made at once."""
        return self.desk.workers.count

    @property
    def remaining(self) -> int:
        return max(self.budget - self.spent, 0)

    def recall(self, name: str, decide: Callable[[], Plain]) -> Plain:
        """Make a decision of this search once; on a replay, read it from the ledger."""
        return self.desk.ledger.recall(self.identity, f"{self._search} {name}", decide)

    def forget_if_none_succeeded(self) -> None:
        """Failures everywhere blame the set-up. Once that is mended, they must not be replayed."""
        if not any(call.answer and call.answer.ok for call in self.calls):
            self.desk.ledger.forget(self.identity)

    def folder_of(self, question: Values) -> Path | None:
        """Return the folder in which this question was solved, if it is still there."""
        call = self._calls.get(self._key(question))
        folder = self.desk.ledger.folder / call.folder if call and call.folder else None
        return folder if folder and folder.is_dir() else None

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        """Return the solver's answers, and `OVER_BUDGET` for those that the budget cannot buy.

        Raises:
            PausedError: The solver stays unavailable, or the calls are to be made elsewhere.
        """
        keys = [self._key(question) for question in questions]
        new = {key: q for key, q in zip(keys, questions, strict=True) if key not in self._counted}
        affordable = list(new)[: self.remaining]
        missing = [
            Call(key, self.identity, self.recipe.conditions, self.purpose, new[key])
            for key in affordable
            if key not in self._calls
        ]
        self._count([key for key in affordable if key in self._calls])
        # Should a replay stray from its first path, what was paid for there still counts.
        if missing := missing[: max(self.budget - self._paid, 0)]:
            self._obtain(missing)
        if not self._counted.issuperset(affordable):
            self.spent = self.budget
        return [self._stored(key) for key in keys]

    def _key(self, question: Values) -> str:
        return digest([self.identity, dict(question)])

    def _stored(self, key: str) -> Answer:
        if key in self._counted and (answer := self._calls[key].answer):
            return self.desk.ledger.with_fields(self._calls[key], answer)
        return OVER_BUDGET

    def _count(self, keys: Sequence[str]) -> None:
        self._counted.update(keys)
        self.spent += len(keys)
        self.on_spend(len(keys))

    def _obtain(self, calls: list[Call]) -> None:
        if self.desk.execution.on == "export":
            pending = [self.desk.ledger.record(call) for call in calls]
            raise PausedError(f"{len(pending)} cases wait to be solved.", pending)
        retries = 0
        while True:
            made = self.made
            calls, reason = self._run(calls)
            if not calls:
                return
            retries = 0 if self.made > made else retries
            if retries == self.desk.execution.retries:
                raise PausedError(f"The solver {self.recipe.name!r} is unavailable: {reason}")
            delay = self._first_delay() * 2 ** min(retries, 6)
            log.warning("%s: %s Trying again in %.0f s.", self.recipe.name, reason, delay)
            time.sleep(delay)
            retries += 1

    def _first_delay(self) -> float:
        if self.desk.execution.retry_delay is not None:
            return self.desk.execution.retry_delay
        seconds = [call.answer.seconds for call in self.calls if call.answer and call.answer.ok]
        return max(sum(seconds) / max(len(seconds), 1) / 10, 1)

    def _run(self, calls: Sequence[Call]) -> tuple[list[Call], str]:
        """Keep the workers busy. Return the calls for which the solver was unavailable, and why."""
        workers, solves = self.desk.workers, self.desk.ledger.folder.absolute() / SOLVES
        waiting, refused, reason = deque(calls), list[Call](), ""
        flying: dict[Future[Attempt], Call] = {}
        deaths: Counter[str] = Counter()
        while flying or (waiting and len(refused) < workers.count):
            # A refusal idles one worker: there may be fewer licences than workers.
            while waiting and len(flying) + len(refused) < workers.count:
                call = waiting.popleft()
                flying[workers.submit(self.recipe, call.question, solves / call.key[:12])] = call
            done = wait(flying, return_when=FIRST_COMPLETED).done
            for future in sorted(done, key=lambda f: f.cancelled() or f.exception() is not None):
                call = flying.pop(future)
                try:
                    answer, folder = workers.collect(future)
                except WorkerDiedError:
                    answer, folder = DIED, ""
                    deaths[call.key] += 1
                if answer is DIED and deaths[call.key] == 1:
                    waiting.appendleft(call)
                elif answer.status == "unavailable":
                    refused.append(call)
                    reason = answer.reason
                else:
                    self._keep(replace(call, answer=answer, folder=folder and f"{SOLVES}/{folder}"))
        return [*refused, *waiting], reason

    def _keep(self, call: Call) -> None:
        ledger = self.desk.ledger
        if call.answer and not call.answer.ok:
            if shutil.disk_usage(ledger.folder).free < FULL_DISK_BYTES:
                raise OSError(errno.ENOSPC, "No space left on device", str(ledger.folder))
            log.warning("A solve failed: %s", call.answer.reason)
        if edited := self._fingerprint.edited(first_call=not self._calls):
            raise PausedError(f"{edited} was changed while the study ran.")
        self._calls[call.key] = ledger.record(call)
        self._paid += 1
        self.made += 1
        self._count([call.key])
