"""One job in a Slurm or PBS queue: its script, its state and its last words."""

import re
import shlex
import subprocess
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from dask_jobqueue.pbs import PBSJob
from dask_jobqueue.slurm import SLURMJob

from ..base.errors import SolverUnavailableError
from .programs import THREAD_VARIABLES, tail

COMMAND_SECONDS = 120
LOG_BYTES, LOG_LINES = 100_000, 5


class Job(ABC):
    """It runs one Dask worker, and is submitted when it is made.

    Attributes:
        state: What the queue last said of it.
        calls: How many calls it has been given.
    """

    script_writer: ClassVar[Any]
    cores_variable: ClassVar[str]

    def __init__(self, scheduler: str, options: dict[str, Any], folder: Path) -> None:
        self.name = f"job-{uuid.uuid4().hex[:8]}"
        self.state, self.calls, self.busy = "", 0, False
        self.submitted = self._asked = time.monotonic()
        self._left_queue = False
        self._exit_file = folder / f"{self.name}.exit"
        # One thread makes one call at a time. The queue limits memory; Dask would pause for good.
        limits = {"worker_process_threads": 1, "worker_process_memory": 0}
        self._writer = type("Writer", (self.script_writer,), limits)(
            scheduler, self.name, **options
        )
        script = folder / f"{self.name}.sh"
        script.write_text(self._script(folder, options), encoding="utf-8")
        reply = _command([*shlex.split(self._writer.submit_command), str(script)])
        found = re.search(self._writer.job_id_regexp, reply.stdout)
        if reply.returncode or not found:
            words = " ".join((reply.stderr or reply.stdout).split()).rstrip(".")
            raise SolverUnavailableError(f"The queue did not take the job {script}: {words}.")
        self.id = found["job_id"]

    def ended(self, ask_now: bool = False) -> bool:
        """Queues dislike being polled, so the older the job, the less often its queue is asked."""
        now = time.monotonic()
        due = now - self._asked > min(2 + (now - self.submitted) / 10, 60)
        if not self._left_queue and (ask_now or due):
            self._asked = now
            self._left_queue = self._ask_queue()
        return self._left_queue or self._exit_file.exists()

    def last_words(self) -> str:
        """Return the end of the job's error log, where the queue also says why it was stopped."""
        folder = Path(self._writer.log_directory)
        named = re.compile(rf"(.*-)?{self.id}\b.*\.(err|ER)")
        # PBS copies the log back only after the job has ended.
        for _ in range(10):
            for log in filter(lambda path: named.fullmatch(path.name), folder.iterdir()):
                lines = [it for it in tail(log, LOG_BYTES).splitlines() if " - INFO - " not in it]
                if lines:
                    return f'{log} says: "{" ".join(lines[-LOG_LINES:])[-1000:]}".'
            time.sleep(0.3)
        return f"It left no message in {folder}."

    def cancel(self) -> None:
        _command([*shlex.split(self._writer.cancel_command), self.id])

    @abstractmethod
    def _ask_queue(self) -> bool:
        """Update `state`, and say if the job has ended. A queue that is down ends no job."""

    def _script(self, folder: Path, options: dict[str, Any]) -> str:
        cores = f"${{{self.cores_variable}:-{options.get('job_cpu') or options['cores']}}}"
        exports = " ".join(f"{name}={cores}" for name in THREAD_VARIABLES)
        self._writer.job_header += f"\nexport {exports}"
        # dask-jobqueue quotes no path.
        script: str = self._writer.job_script().replace(str(folder), shlex.quote(str(folder)))
        on_exit = shlex.quote(f"echo $? > {shlex.quote(str(self._exit_file))}")
        return script.replace(exports, f"{exports}\ntrap {on_exit} EXIT", 1)


class SlurmJob(Job):
    script_writer, cores_variable = SLURMJob, "SLURM_CPUS_PER_TASK"
    ENDED = re.compile(r"COMPLET|CANCELLED|FAILED|TIMEOUT|NODE_FAIL|OUT_OF_MEMORY|DEADLINE|BOOT_|$")

    def _ask_queue(self) -> bool:
        reply = _command(["squeue", "-h", "-j", self.id, "-o", "%T (%r)"])
        if reply.returncode:
            return "Invalid job id" in reply.stderr
        self.state = reply.stdout.strip()
        return bool(self.ENDED.match(self.state))


class PbsJob(Job):
    script_writer, cores_variable = PBSJob, "NCPUS"

    def _ask_queue(self) -> bool:
        reply = _command(["qstat", "-f", self.id])
        if reply.returncode:
            return bool(re.search("Unknown Job Id|Job has finished", reply.stderr))
        # A long value goes on after a line end and a tab.
        fields = dict(re.findall(r"(\w+) = (.*)", reply.stdout.replace("\n\t", "")))
        self.state = f"{fields.get('job_state', '')} ({fields.get('comment', 'no comment')})"
        return fields.get("job_state") in ("E", "F", "C")


def _command(words: Sequence[str]) -> "subprocess.CompletedProcess[str]":
    """Run a command of the queue. One that cannot run is given a status and a message too."""
    try:
        return subprocess.run(
            words,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=COMMAND_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(words, 1, "", f"{words[0]} cannot be run ({error})")
