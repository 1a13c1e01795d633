"""Where solver calls run: in this process, in local processes, or on a Dask cluster."""

import glob
import os
import pickle
import signal
import tempfile
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, Self, TypeAlias

from pydantic import Field, model_validator

from ..base.errors import InputError, SolverUnavailableError
from ..data.answer import Answer, Values
from ..plugin.settings import Settings
from ..plugin.solver import Solver, ask
from .factory import SolverFactory
from .programs import THREAD_VARIABLES, process_group

if TYPE_CHECKING:
    from .cluster import JobQueue, RunningScheduler


class Execution(Settings):
    """The ``[execution]`` table. None of it changes an answer."""

    on: Literal["local", "dask", "slurm", "pbs", "export"] = "local"
    """Where solver calls run. With "export" they are written out, to be run by other means."""
    scheduler: str | None = None
    """For "dask": the address of a running scheduler."""
    job: dict[str, str | int | list[str]] = Field(default_factory=dict)
    """For "slurm" and "pbs": dask-jobqueue's arguments for one job. `walltime` is required."""
    retries: int = Field(3, ge=0, le=100)
    """How often an unavailable solver is tried again before the study pauses."""
    retry_delay: float | None = Field(None, ge=0)
    """Seconds before the first retry; it doubles. Default: a tenth of a solve, at least 1."""

    @model_validator(mode="after")
    def _check_place(self) -> Self:
        if (self.on == "dask") != (self.scheduler is not None):
            raise ValueError('on = "dask" and `scheduler` go together. Give both or neither.')
        if self.job and self.on not in ("slurm", "pbs"):
            raise ValueError('`job` needs on = "slurm" or "pbs".')
        return self


# An answer, and the name of the folder in which it was found.
Attempt: TypeAlias = tuple[Answer, str]


class WorkerDiedError(Exception):
    """The process that made a call ended without an answer."""


class Workers(Protocol):
    count: int

    def submit(self, factory: SolverFactory, question: Values, stem: Path) -> "Future[Attempt]":
        """Start one call. No more than `count` are in flight at a time."""

    def collect(self, future: "Future[Attempt]") -> Attempt:
        """Return the result of a finished call, or raise `WorkerDiedError`."""


_built = threading.local()


def attempt(
    solver: Solver, question: Values, stem: Path, needed: Collection[str] | None
) -> Attempt:
    """Solve in a new folder, so that nothing left by an earlier attempt is mistaken for ours."""
    stem.parent.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{stem.name}-", dir=stem.parent))
    answer = ask(solver, question, folder, needed)
    with suppress(OSError):
        folder.rmdir()
    return answer, folder.name


def earlier_attempts(folder: Path) -> list[Path]:
    """The folders in which this call was begun before, for a solver that can go on from there."""
    stem = folder.name.rpartition("-")[0]
    return sorted(set(folder.parent.glob(f"{glob.escape(stem)}-*")) - {folder}) if stem else []


def _task(factory: SolverFactory, question: Values, stem: Path) -> Callable[[], Attempt]:
    return partial(
        _attempt_on_worker, factory.token, factory.pickled, question, stem, factory.needed
    )


def _attempt_on_worker(token: str, factory: bytes, *call: Any) -> Attempt:
    """Solve with this worker's own solver, which keeps its set-up from call to call."""
    if getattr(_built, "token", None) != token:
        try:
            make = pickle.loads(factory)
        except Exception as error:
            raise InputError(
                f"A worker cannot load the solver ({error!r}). Put the solver's module where the "
                "workers can import it, or run with one local worker."
            ) from None
        _built.solver, _built.token = make(), token
    return attempt(_built.solver, *call)


class ThisProcess:
    count = 1

    def __init__(self) -> None:
        self.solvers: dict[str, Solver] = {}

    def submit(self, factory: SolverFactory, question: Values, stem: Path) -> "Future[Attempt]":
        if factory.token not in self.solvers:
            self.solvers[factory.token] = factory.make()
        future: Future[Attempt] = Future()
        future.set_result(attempt(self.solvers[factory.token], question, stem, factory.needed))
        return future

    def collect(self, future: "Future[Attempt]") -> Attempt:
        return future.result()


class LocalProcesses:
    """Each worker is a pool of one, so that a crash costs only the call that caused it."""

    def __init__(self, count: int, environment: dict[str, str]) -> None:
        import loky

        self.count = count
        share = max(loky.cpu_count() // count, 1)
        for name in THREAD_VARIABLES:
            given = os.environ.get(name, "")
            environment[name] = str(min(int(given), share) if given.isdecimal() else share)
        self._start = partial(
            loky.ProcessPoolExecutor, 1, initializer=_leave_ctrl_c_to_parent, env=environment
        )
        self._idle: list[Any] = []
        self._busy: dict[Future[Attempt], Any] = {}

    def submit(self, factory: SolverFactory, question: Values, stem: Path) -> "Future[Attempt]":
        task = _task(factory, question, stem)
        pool = self._idle.pop() if self._idle else self._start()
        try:
            future: Future[Attempt] = pool.submit(task)
        except BrokenExecutor:  # it died while idle
            return self.submit(factory, question, stem)
        self._busy[future] = pool
        return future

    def collect(self, future: "Future[Attempt]") -> Attempt:
        pool = self._busy.pop(future)
        if isinstance(future.exception(), BrokenExecutor):
            raise WorkerDiedError
        self._idle.append(pool)
        return future.result()

    def close(self) -> None:
        for pool in self._busy.values():
            pool.shutdown(kill_workers=True)
        for pool in self._idle:
            pool.shutdown()


class ClusterWorkers:
    def __init__(self, execution: Execution, count: int, folder: Path, stack: ExitStack) -> None:
        self.execution, self.count, self._folder, self._stack = execution, count, folder, stack

    def submit(self, factory: SolverFactory, question: Values, stem: Path) -> "Future[Attempt]":
        task = _task(factory, question, stem)
        return self._cluster.submit(task, stem.name)

    def collect(self, future: "Future[Attempt]") -> Attempt:
        try:
            return future.result()
        except BrokenExecutor:
            raise WorkerDiedError from None
        except SolverUnavailableError as error:
            return Answer({}, status="unavailable", reason=str(error)), ""

    @cached_property
    def _cluster(self) -> "JobQueue | RunningScheduler":
        from .cluster import JobQueue, RunningScheduler

        execution = self.execution
        if execution.scheduler is not None:
            return RunningScheduler(execution.scheduler, self.count, self._stack)
        return JobQueue(execution.on, execution.job, self.count, self._folder, self._stack)


def _leave_ctrl_c_to_parent() -> None:
    signal.signal(signal.SIGINT, lambda *_: None)


@contextmanager
def open_workers(execution: Execution, count: int, folder: Path) -> Iterator[Workers]:
    """Yield `count` workers. They start on first use, and end with the block."""
    with ExitStack() as stack:
        if execution.on in ("dask", "slurm", "pbs"):
            yield ClusterWorkers(execution, count, folder, stack)
        elif count == 1 and execution.on == "local":
            yield ThisProcess()
        else:
            processes = LocalProcesses(count, stack.enter_context(process_group()))
            stack.callback(processes.close)
            yield processes
