"""The solver as a model: no call is lost, paid for twice, or made beyond the budget."""

import errno
import logging
import re
import shutil
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from math import isclose
from pathlib import Path

from ..base.hashing import digest
from ..data.answer import Answer, Values
from .factory import SolverFactory
from .fingerprint import Fingerprint
from .ledger import Call, Ledger, Plain
from .migrations import former_names
from .workers import Attempt, Execution, WorkerDiedError, Workers

log = logging.getLogger(__name__)

SOLVES = "solves"
OVER_BUDGET = Answer({}, status="unavailable", reason="the budget of solver calls is spent")
DIED = Answer({}, status="failed", reason="the worker process died twice on this case")
FULL_DISK_BYTES = 1_000_000
STREAK = 3  # so many failures in a row for one reason put the set-up under suspicion
ROUND_OFF = 1e-4  # by which two solves of one question may differ
INCIDENTAL = re.compile(r"\S*[0-9a-f]{12}-\S+|\d+:\d\d[:.\d]*|0x[0-9a-f]+|(?i:pid|process)\W*\d+")


class PausedError(Exception):
    """The study cannot go on now. Nothing is lost, and running it again resumes it.

    Attributes:
        pending: With ``on = "export"``, the calls that are to be made elsewhere.
    """

    def __init__(self, message: str, pending: Sequence[Call] = ()) -> None:
        super().__init__(message)
        self.pending = pending


class SolverCalls:
    """Answers from the ledger where it can, and otherwise from the solver.

    A search is known by its `purpose` and `budget`. Run again, it counts its calls as it did the
    first time, so it takes the same path. Under a new budget, what it has spent stays spent.

    Attributes:
        inherited: The calls made before this search first began. They are free.
        spent: How many calls this search has used, replayed ones included.
        asked: The calls that have answered a question of this search, inherited or not.
        made: How many of those were made by this process.
        unconfirmed: The calls of earlier runs, if the solver may since have changed unseen.
        deferred: Whether the solver leaves its work to be run by hand, so that no retry helps.
        restarts: How many of the solver's calls had been set aside when this search began.
        on_spend: Told of each call that is spent, for a progress bar.
    """

    def __init__(
        self,
        factory: SolverFactory,
        ledger: Ledger,
        workers: Workers,
        execution: Execution,
        budget: int | None = None,
        purpose: str = "",
    ) -> None:
        self.factory, self.ledger = factory, ledger
        self.workers, self.execution = workers, execution
        self.budget = sys.maxsize if budget is None else budget
        self.solver = factory.make()
        self.deferred: bool = getattr(self.solver, "deferred", False)
        self._fingerprint = Fingerprint(factory.name, self.solver.fingerprint())
        self.identity, self.purpose = former_names(
            ledger, factory.name, factory.conditions, self._fingerprint.digest, purpose
        )
        self.on_spend: Callable[[int], None] = lambda _: None
        self.restarts = len(ledger.calls(self.identity, set_aside=True))
        self._search = digest([factory.conditions, purpose, budget, self.restarts])[:16]
        self._calls = {
            call.key: call
            for call in ledger.calls(self.identity)
            if call.answer and (call.answer.ok or call.conditions == factory.conditions)
        }
        opaque = getattr(self.solver, "opaque", False) or self.identity != self._fingerprint.digest
        self.unconfirmed = set(self._calls if opaque and execution.on != "export" else ())
        # By reason of failure, the call after which a solved question was put again as a control.
        self._controls = ledger.decisions(f"{self.identity} controls")
        self._streak: list[Call] = []
        start = self.recall("start", lambda: max((call.row for call in self.calls), default=0))
        self.inherited = [call for call in self.calls if call.row <= start]
        self._counted = dict.fromkeys(call.key for call in self.inherited)
        self.asked: dict[str, Call] = {}
        self.spent = self._cost(c.key for c in self.inherited if c.purpose == self.purpose)
        self._paid = self._cost(c.key for c in self.calls if c.purpose == self.purpose)
        self.made = 0

    @property
    def calls(self) -> list[Call]:
        """All that the ledger knows of this solver."""
        return list(self._calls.values())

    @property
    def known(self) -> list[Call]:
        """The calls that this search has met so far. A replay has yet to meet the later ones."""
        return [self._calls[key] for key in self._counted]

    @property
    def own(self) -> list[Call]:
        """All but what later searches have added, so that a replay ends on the same result."""
        return [c for c in self.calls if c.key in self._counted or c.purpose == self.purpose]

    @property
    def batch(self) -> int:
        """How many calls can be made at once."""
        return self.workers.count

    @property
    def remaining(self) -> int:
        return max(self.budget - self.spent, 0)

    def recall(self, name: str, decide: Callable[[], Plain]) -> Plain:
        """Make a decision of this search once; on a replay, read it from the ledger."""
        return self.ledger.recall(self.identity, f"{self._search} {name}", decide)

    def forget_if_none_succeeded(self) -> None:
        """Failures everywhere blame the set-up. Once that is mended, they must not be replayed."""
        if not any(call.answer and call.answer.ok for call in self.calls):
            self.ledger.set_aside(self.calls)

    def confirm(self, call: Call, names: Iterable[str] | None) -> bool:
        """Make an earlier run's call again, and say whether the outputs `names` are still the same.

        If they are not, all calls of earlier runs are set aside, and the search must start anew.
        """
        fresh = self.again(call)
        assert call.answer
        assert fresh.answer
        old, new = (
            {
                (name, label): value
                for name in names or a.values
                if name in a.values
                for label, value in a.entries_of(name).items()
            }
            for a in (call.answer, fresh.answer)
        )
        same = old.keys() == new.keys() and all(
            isclose(new[k], old[k], rel_tol=ROUND_OFF) for k in old
        )
        if not same:
            self.ledger.set_aside(self._calls[key] for key in self.unconfirmed)
            fresh = replace(fresh, row=0, purpose=self.purpose, conditions=self.factory.conditions)
        self._calls[call.key] = self.ledger.record(fresh)
        self.unconfirmed.discard(call.key)
        return same

    def again(self, call: Call) -> Call:
        """Make a call once more, whatever the ledger holds, and do not record it."""
        made: list[Call] = []
        self._obtain([call], made.append)
        return made[0]

    def folder_of(self, question: Values) -> Path | None:
        """Return the folder in which this question was solved, if it is still there."""
        call = self._calls.get(self._key(question))
        folder = self.ledger.folder / call.folder if call and call.folder else None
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
            Call(key, self.identity, self.factory.conditions, self.purpose, new[key])
            for key in affordable
            if key not in self._calls
        ]
        self._count([key for key in affordable if key in self._calls])
        # Should a replay stray from its first path, what was paid for there still counts.
        if missing := missing[: max(self.budget - self._paid, 0)]:
            self._obtain(missing, self._keep)
        if not self._counted.keys() >= set(affordable):
            self.spent = self.budget
        return [self.stored(key) for key in keys]

    def _key(self, question: Values) -> str:
        return digest([self.identity, dict(question)])

    def stored(self, key: str) -> Answer:
        if key in self._counted and (answer := self._calls[key].answer):
            self.asked[key] = self._calls[key]
            return self.ledger.with_fields(self._calls[key], answer)
        return OVER_BUDGET

    def _cost(self, keys: Iterable[str]) -> int:
        return sum(1 + (key in self._controls.values()) for key in keys)

    def _count(self, keys: Sequence[str]) -> None:
        self._counted |= dict.fromkeys(keys)
        self.spent += self._cost(keys)
        self.on_spend(self._cost(keys))

    def _obtain(self, calls: list[Call], keep: Callable[[Call], None]) -> None:
        if self.execution.on == "export":
            pending = [self.ledger.record(call) for call in calls]
            cases = f"{len(pending)} cases wait" if len(pending) > 1 else "One case waits"
            raise PausedError(f"{cases} to be solved.", pending)
        retries = 0
        while calls:
            made = self.made
            calls, reason = self._run(calls, keep)
            if len(self._streak) >= STREAK:
                self._check_set_up()
                calls = calls[: self.budget - self._paid]
            elif calls:
                if self.deferred:
                    others = f" {len(calls) - 1} more wait likewise." * (len(calls) > 1)
                    raise PausedError(reason + others)
                retries = 0 if self.made > made else retries
                if retries == self.execution.retries:
                    raise PausedError(f"The solver {self.factory.name!r} is unavailable: {reason}")
                delay = self._first_delay() * 2 ** min(retries, 6)
                log.warning("%s: %s Trying again in %.0f s.", self.factory.name, reason, delay)
                time.sleep(delay)
                retries += 1

    def _check_set_up(self) -> None:
        """Blame a streak of failures on the questions only if a solved one can still be solved."""
        streak, self._streak = self._streak, []
        last, solved = streak[-1], [call for call in self.calls if call.answer and call.answer.ok]
        if solved:
            if _cause(last) in self._controls or self._paid >= self.budget:
                return
            if (control := self.again(solved[-1]).answer) and control.ok:
                name = f"{self.identity} controls"
                self._controls[_cause(last)] = self.ledger.recall(
                    name, _cause(last), lambda: last.key
                )
                self._paid, self.spent = self._paid + 1, self.spent + 1
                return
        self.ledger.set_aside(streak)
        raise PausedError(
            f"{len(streak)} solves in a row failed alike, so the solver's set-up seems to be at "
            f"fault: {last.answer and last.answer.reason} Mend that, or narrow the bounds."
        )

    def _first_delay(self) -> float:
        if self.execution.retry_delay is not None:
            return self.execution.retry_delay
        seconds = [call.answer.seconds for call in self.calls if call.answer and call.answer.ok]
        return max(sum(seconds) / max(len(seconds), 1) / 10, 1)

    def _run(self, calls: Sequence[Call], keep: Callable[[Call], None]) -> tuple[list[Call], str]:
        """Keep the workers busy. Return the calls for which the solver was unavailable, and why."""
        workers, solves = self.workers, self.ledger.folder.absolute() / SOLVES
        waiting, refused, reason = deque(calls), list[Call](), ""
        flying: dict[Future[Attempt], Call] = {}
        deaths: Counter[str] = Counter()
        while True:
            # A refusal idles one worker: there may be fewer licences than workers.
            idle = 0 if self.deferred else len(refused)
            free = (workers.count - idle) * (len(self._streak) < STREAK)
            while waiting and len(flying) < free:
                call = waiting.popleft()
                flying[workers.submit(self.factory, call.question, solves / call.key[:12])] = call
            if not flying:
                return [*refused, *waiting], reason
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
                    keep(replace(call, answer=answer, folder=folder and f"{SOLVES}/{folder}"))

    def _keep(self, call: Call) -> None:
        ledger = self.ledger
        if call.answer and not call.answer.ok:
            if shutil.disk_usage(ledger.folder).free < FULL_DISK_BYTES:
                raise OSError(errno.ENOSPC, "No space left on device", str(ledger.folder))
            log.warning("A solve failed: %s", call.answer.reason)
        if edited := self._fingerprint.edited():
            raise PausedError(f"{edited} was changed while the study ran.")
        call = self._calls[call.key] = ledger.record(call)
        alike = [earlier for earlier in self._streak if _cause(earlier) == _cause(call)]
        self._streak = [*alike, call] if _cause(call) and not call.has_fields else []
        self._paid += 1
        self.made += 1
        self._count([call.key])


def _cause(call: Call) -> str:
    """Why a call failed, without the folders, times and process numbers that always differ."""
    return INCIDENTAL.sub("", call.answer.reason) if call.answer else ""
