"""Solver calls on Dask: a running scheduler, or one job for each worker in Slurm or PBS."""

from concurrent.futures import CancelledError, Future
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

from ..answer import Answer, Values
from ..errors import InputError
from .workers import Attempt, Execution, Recipe, WorkerDiedError, attempt_on_worker

try:
    import dask_jobqueue
    import distributed
except ImportError:
    raise InputError(
        "Running on a cluster needs Dask. Install it with: pip install 'aeroloop[cluster]'"
    ) from None


class DaskWorkers:
    """Dask itself gives the call of a lost worker to another one."""

    def __init__(self, execution: Execution, count: int, folder: Path, stack: ExitStack) -> None:
        self.execution, self.count, self._folder, self._stack = execution, count, folder, stack

    def submit(self, recipe: Recipe, question: Values, stem: Path) -> "Future[Attempt]":
        future: Future[Attempt] = self._executor.submit(attempt_on_worker, recipe, question, stem)
        return future

    def collect(self, future: "Future[Attempt]") -> Attempt:
        try:
            return future.result()
        except distributed.KilledWorker:
            raise WorkerDiedError from None
        except CancelledError:
            return Answer({}, status="unavailable", reason="the Dask scheduler was lost"), ""

    @cached_property
    def _executor(self) -> Any:
        address = self.execution.scheduler or self._queue_jobs()
        try:
            client = distributed.Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"execution.scheduler: no Dask scheduler answers ({error}). "
                "Start one, or correct the address."
            ) from None
        return self._stack.enter_context(client).get_executor(pure=False)

    def _queue_jobs(self) -> Any:
        kinds = {"slurm": dask_jobqueue.SLURMCluster, "pbs": dask_jobqueue.PBSCluster}
        private = self._folder.absolute() / "cluster"
        private.mkdir(mode=0o700, exist_ok=True)
        arguments = {
            "cores": 1,
            "memory": "4GB",
            "log_directory": str(private),
            "shared_temp_directory": str(private),
            **self.execution.job,
            "processes": 1,
            # Without TLS, anyone on the cluster's network could run code through the scheduler.
            "security": True,
            "scheduler_options": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        }
        try:
            cluster = self._stack.enter_context(kinds[self.execution.on](**arguments))
        except (TypeError, ValueError) as error:
            raise InputError(f"execution.job: {error}. See dask-jobqueue's arguments.") from None
        # Adapting replaces the jobs that reach their wall time.
        cluster.adapt(minimum_jobs=self.count, maximum_jobs=self.count)
        return cluster
