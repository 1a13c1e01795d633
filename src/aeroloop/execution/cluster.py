"""Solver calls on Dask: a running scheduler, or one job for each worker in Slurm or PBS.

A call's future raises `BrokenExecutor` if the call killed its worker, and
`SolverUnavailableError` if the cluster is to blame.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeAlias

from ..base.errors import InputError, SolverUnavailableError
from ..data.answer import Answer

try:
    import dask_jobqueue
    import distributed

    from .jobs import Job, PbsJob, SlurmJob
except ImportError:
    raise InputError(
        "Running on a cluster needs Dask. Install it with: pip install 'aeroloop[cluster]'"
    ) from None

log = logging.getLogger(__name__)

Task: TypeAlias = Callable[[], tuple[Answer, str]]

QUEUES: dict[str, tuple[Any, type[Job]]] = {
    "slurm": (dask_jobqueue.SLURMCluster, SlurmJob),
    "pbs": (dask_jobqueue.PBSCluster, PbsJob),
}
LISTS = ("job_script_prologue", "job_extra_directives", "job_directives_skip", "worker_extra_args")
POLL_SECONDS = 0.2
FIRST_NOTICE_SECONDS = 10
# How long a job may take to restart a worker that crashed.
RESTART_SECONDS = 60
# One job may be lost to a failed node. A call that uses up two does not fit in a job.
MOST_JOBS = 2


class RunningScheduler:
    """Dask itself gives the call of a lost worker to another one."""

    def __init__(self, address: str, count: int, stack: ExitStack) -> None:
        self._threads = ThreadPoolExecutor(count)
        stack.callback(self._threads.shutdown, wait=False)
        try:
            self._client = stack.enter_context(distributed.Client(address, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(
                f"execution.scheduler: no Dask scheduler answers ({error}). "
                "Start one, or correct the address."
            ) from None

    def submit(self, task: Task, name: str) -> "Future[tuple[Answer, str]]":
        return self._threads.submit(_result, self._client.submit(task, pure=False))


class Arrivals(distributed.SchedulerPlugin):  # type: ignore[misc]
    """Notes each worker that has ever connected, also while no call is looking for one."""

    def __init__(self) -> None:
        self.names: set[str] = set()

    def add_worker(self, scheduler: Any, worker: str) -> None:
        self.names.add(scheduler.workers[worker].name)


class JobQueue:
    """Keeps `count` jobs in a queue, and gives each call to one that is running and idle."""

    def __init__(
        self, queue: str, job: Mapping[str, Any], count: int, folder: Path, stack: ExitStack
    ) -> None:
        self._count, self._folder = count, folder.absolute() / "cluster"
        cluster_class, self._job_class = QUEUES[queue]
        arguments = _arguments(job, self._folder)
        self._folder.mkdir(mode=0o700, exist_ok=True)
        try:
            self._cluster = stack.enter_context(cluster_class(**arguments))
        except (TypeError, ValueError) as error:
            raise InputError(f"execution.job: {error}. See dask-jobqueue's arguments.") from None
        self._client = stack.enter_context(distributed.Client(self._cluster, set_as_default=False))
        self._arrivals = Arrivals()
        self._cluster.scheduler.add_plugin(self._arrivals)
        self._jobs: list[Job] = []
        self._jobs_used_up: Counter[str] = Counter()
        self._last_words = ""
        self._has_worked = False
        self._set_up_error: InputError | None = None
        self._notice = time.monotonic() + FIRST_NOTICE_SECONDS
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._threads = ThreadPoolExecutor(count)
        stack.callback(self._close)

    def submit(self, task: Task, name: str) -> "Future[tuple[Answer, str]]":
        return self._threads.submit(self._call, task, name)

    def _call(self, task: Task, name: str) -> tuple[Answer, str]:
        while self._jobs_used_up[name] < MOST_JOBS:
            job, worker = self._idle_worker()
            try:
                if result := self._call_on(job, worker, task):
                    return result
                self._retire(job)
            finally:
                job.busy = False
            log.warning("Job %s ended during a call. No design is blamed.", job.id)
            if job.calls == 1:
                self._jobs_used_up[name] += 1
                self._last_words = job.last_words()
        raise SolverUnavailableError(
            f"{MOST_JOBS} whole jobs ended before one call did. Raise `walltime` in execution.job, "
            f"or `memory` if that ran out. {self._last_words}"
        )

    def _call_on(self, job: Job, worker: str, task: Task) -> tuple[Answer, str] | None:
        """Return the result, or None if the job ended first."""
        future = self._client.get_executor(pure=False, workers=[worker]).submit(task)
        while not future.done() and self._worker_of(job) == worker and not job.ended():
            wait([future], POLL_SECONDS)
            self._pause(0)
        if not future.cancel():
            answer, folder = _result(future)
            # The signal that ends a job also reaches the solver, and looks like a failed solve.
            return (answer, folder) if answer.ok or not job.ended(ask_now=True) else None
        deadline = time.monotonic() + RESTART_SECONDS
        while not job.ended() and time.monotonic() < deadline:
            if self._worker_of(job) not in (None, worker) and not job.ended(ask_now=True):
                raise BrokenExecutor
            self._pause(POLL_SECONDS)
        return None

    def _idle_worker(self) -> tuple[Job, str]:
        while True:
            with self._lock:
                if self._set_up_error:
                    raise self._set_up_error
                for job in self._jobs:
                    if not job.busy and (worker := self._worker_of(job)) and not job.ended():
                        job.busy, job.calls = True, job.calls + 1
                        self._has_worked = True
                        return job, worker
                try:
                    self._fill_queue()
                except SolverUnavailableError as error:
                    if self._has_worked:  # so the settings are right, and the fault may pass
                        raise
                    self._set_up_error = InputError(f"execution.job: {error}")
                self._tell_of_waiting()
            self._pause(POLL_SECONDS)

    def _fill_queue(self) -> None:
        ended = [job for job in self._jobs if not job.busy and job.ended()]
        for job in ended:
            job.cancel()  # or the queue may run it again
            self._jobs.remove(job)
        for job in ended:
            if job.name not in self._arrivals.names:
                raise SolverUnavailableError(
                    f"Job {job.id} ended before its worker connected. Check `job_script_prologue`, "
                    f"and that `interface` names a network that the nodes reach. {job.last_words()}"
                )
        while len(self._jobs) < self._count and not self._closing.is_set():
            options = self._cluster.new_spec["options"]
            job = self._job_class(self._cluster.scheduler_address, options, self._folder)
            self._jobs.append(job)

    def _tell_of_waiting(self) -> None:
        now = time.monotonic()
        waiting = [job for job in self._jobs if job.name not in self._arrivals.names]
        waited = now - waiting[0].submitted if waiting else 0
        if waited > FIRST_NOTICE_SECONDS and now > self._notice:
            job, self._notice = waiting[0], now + max(waited, 60)
            log.info("Waiting for job %s in the queue: %s", job.id, job.state or "no state known")

    def _worker_of(self, job: Job) -> str | None:
        workers: dict[str, Any] = dict(self._cluster.scheduler_info["workers"])
        return next((address for address, it in workers.items() if it["name"] == job.name), None)

    def _retire(self, job: Job) -> None:
        job.cancel()
        with self._lock:
            self._jobs.remove(job)

    def _pause(self, seconds: float) -> None:
        if self._closing.wait(seconds):
            raise SolverUnavailableError("The study is ending.")

    def _close(self) -> None:
        self._closing.set()
        self._threads.shutdown(cancel_futures=True)
        for job in self._jobs:
            job.cancel()


def _arguments(job: Mapping[str, Any], private: Path) -> dict[str, Any]:
    if not job.get("walltime"):
        raise InputError(
            "execution.job needs a `walltime` that is longer than the longest solve, as in "
            'job = { walltime = "24:00:00" }.'
        )
    return {
        "cores": 1,
        "memory": "4GB",
        "log_directory": str(private),
        "shared_temp_directory": str(private),
        **job,
        **{key: [job[key]] for key in LISTS if isinstance(job.get(key), str)},
        "processes": 1,
        "n_workers": 0,
        # Without TLS, anyone on the cluster's network could run code through the scheduler.
        "security": True,
        "scheduler_options": {
            "dashboard": False,
            "dashboard_address": "127.0.0.1:0",
            # A solver may keep its worker from answering for hours. The queue knows if it lives.
            "worker_ttl": "52 weeks",
        },
    }


def _result(future: Any) -> tuple[Answer, str]:
    try:
        result: tuple[Answer, str] = future.result()
    except distributed.KilledWorker:
        raise BrokenExecutor from None
    except CancelledError:
        raise SolverUnavailableError("The Dask scheduler was lost.") from None
    return result
