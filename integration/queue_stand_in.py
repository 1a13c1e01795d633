"""Stands in for the commands of Slurm and PBS, and runs the jobs on this machine.

A job is a set of files in the spool folder: N.sh, and then N.running, N.ending and N.done.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

COMMANDS = ("sbatch", "squeue", "scancel", "qsub", "qstat", "qdel")
KILL_WAIT = 3


def install(spool, nodes=9, wait=0, answers=True):
    """No more than `nodes` jobs run at once, each after `wait` seconds in the queue."""
    spool.mkdir()
    (spool / "queue.json").write_text(json.dumps([nodes, wait, answers]))
    for name in COMMANDS:
        command = shlex.join([sys.executable, __file__, str(spool), name])
        (spool / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (spool / name).chmod(0o755)


def directives(script):
    lines = re.findall(r"^#(?:SBATCH|PBS) (-\w .*)", script.read_text(), re.MULTILINE)
    return dict(shlex.split(line.replace("-l walltime=", "-t ")) for line in lines)


def mark(job, what):
    return SPOOL / f"{job}.{what}"


def state(job):
    return next((what for what in ("done", "ending", "running") if mark(job, what).exists()), "")


def submit(script, slurm):
    asked = directives(Path(script))
    if (queue := asked.get("-p" if slurm else "-q", "compute")) != "compute":
        sys.exit(
            f"sbatch: error: invalid partition specified: {queue}"
            if slurm
            else "qsub: Unknown queue"
        )
    job = len(list(SPOOL.glob("*.sh"))) + 1
    shutil.copy(script, mark(job, "sh"))
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    command = [sys.executable, __file__, SPOOL, "run", str(job), "slurm" if slurm else "pbs"]
    subprocess.Popen(command, start_new_session=True, **quiet)
    print(f"Submitted batch job {job}" if slurm else f"{job}.head")


def run(job, slurm):
    start = time.monotonic() + WAIT
    while time.monotonic() < start or sum(state(i) != "done" for i in range(1, job)) >= NODES:
        if mark(job, "cancelled").exists():
            return
        time.sleep(0.1)
    asked = directives(mark(job, "sh"))
    limit = sum(int(part) * 60**i for i, part in enumerate(reversed(asked["-t"].split(":"))))
    # PBS keeps the log on the node until the job has ended.
    log = Path(asked["-e"].replace("%J", str(job))) if slurm else mark(job, "ER")
    mark(job, "running").touch()
    with log.open("a") as errors:
        shell = psutil.Popen(["bash", mark(job, "sh")], stderr=errors)
        end = time.monotonic() + limit
        while shell.poll() is None and not mark(job, "cancelled").exists():
            if time.monotonic() > end:
                words = f"slurmstepd: error: *** JOB {job} CANCELLED DUE TO TIME LIMIT ***"
                words = words if slurm else f"=>> PBS: job killed: walltime exceeded limit {limit}"
                print(words, file=errors, flush=True)
                break
            time.sleep(0.1)
        mark(job, "ending").touch()
        stop(shell)
    if not slurm:
        shutil.copy(log, Path(asked["-e"], f"{job}.head.ER"))


def stop(shell):
    """Every process gets SIGTERM, and SIGKILL a little later."""
    with suppress(psutil.NoSuchProcess):
        processes = [*reversed(shell.children(recursive=True)), shell]
        for send in (psutil.Process.terminate, psutil.Process.kill):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    send(process)
            psutil.wait_procs(processes, KILL_WAIT)


def squeue(job, layout):
    if not ANSWERS:
        sys.exit("slurm_load_jobs error: Socket timed out on send/recv operation")
    if state(job) == "done":
        sys.exit("slurm_load_jobs error: Invalid job id specified")
    name = {"": "PENDING", "running": "RUNNING", "ending": "COMPLETING"}[state(job)]
    print(layout.replace("%T", name).replace("%r", "None" if state(job) else "Resources"))


def qstat(job):
    if state(job) == "done":
        print(f"qstat: Unknown Job Id {job}.head", file=sys.stderr)
        sys.exit(153)
    letter = {"": "Q", "running": "R", "ending": "E"}[state(job)]
    print(f"Job Id: {job}.head\n    job_state = {letter}")
    if letter == "Q":
        print("    comment = Not Running: Insufficient re\n\tsources")


if __name__ == "__main__":
    SPOOL, command, *arguments = Path(sys.argv[1]), *sys.argv[2:]
    NODES, WAIT, ANSWERS = json.loads((SPOOL / "queue.json").read_text())
    if command in ("sbatch", "qsub"):
        submit(arguments[-1], command == "sbatch")
    elif command == "run":
        try:
            run(int(arguments[0]), arguments[1] == "slurm")
        finally:
            mark(arguments[0], "done").touch()
    elif command == "squeue":
        squeue(arguments[arguments.index("-j") + 1], arguments[arguments.index("-o") + 1])
    elif command == "qstat":
        qstat(arguments[-1])
    else:
        mark(arguments[-1], "cancelled").touch()
