"""Studies on a real Dask scheduler and workers, on the loopback interface."""

import json
import os
import re
import signal
import sqlite3
from contextlib import closing

import psutil
import pytest

from integration.queue_stand_in import install
from integration.studies import PLUGIN, Buffet, Sizing, ended, wait_for

distributed = pytest.importorskip("distributed")
pytest.importorskip("dask_jobqueue")

queues = pytest.mark.parametrize("queue", ["slurm", "pbs"])


@pytest.mark.parametrize("job", [Sizing, Buffet])
def test_a_worker_killed_in_mid_solve_costs_only_that_solve(tmp_path, monkeypatch, job):
    monkeypatch.syspath_prepend(PLUGIN)
    local = job(tmp_path / "local")
    local.run("--workers=2")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        fault = "if log.read_text().split()[0] == str(os.getpid()): time.sleep(100)"
        address = cluster.scheduler_address
        study = job(tmp_path / "dask", fault, execution__on="dask", execution__scheduler=address)
        with study.start("--workers=2") as process:
            wait_for(study.calls)
            program = study.calls()[0][0]
            psutil.Process(program).parent().kill()
            output = process.communicate(timeout=200)[0]
    assert process.returncode == 0, output
    assert ended(program)
    assert study.result() == local.result()
    assert len(study.calls()) <= len(local.calls()) + 2


def on_queue(tmp_path, queue, fault="", job="", walltime="00:10:00", **behaviour):
    """Return a study that uses the stand-in queue, and the folder of that queue's jobs."""
    spool = tmp_path / "spool"
    install(spool, **behaviour)
    keys = ['interface = "lo"', walltime and f'walltime = "{walltime}"', job]
    table = "{" + ", ".join(filter(None, keys)) + "}"
    study = Sizing(
        tmp_path / "a study",
        fault,
        execution__on=queue,
        execution__job=table,
        execution__retry_delay=0,
    )
    study.environment["PATH"] = f"{spool}:{os.environ['PATH']}"
    return study, spool


def failed_calls(study):
    with closing(sqlite3.connect(study.out / "ledger.sqlite")) as ledger:
        answers = [json.loads(text) for (text,) in ledger.execute("SELECT answer FROM calls")]
    return [answer["reason"] for answer in answers if answer["status"] != "ok"]


@queues
def test_a_job_makes_one_call_at_a_time_with_all_its_cores(tmp_path, queue):
    fault = """
assert os.environ["OMP_NUM_THREADS"] == os.environ["MKL_NUM_THREADS"] == "16"
log.with_name("busy").mkdir(); time.sleep(0.2); log.with_name("busy").rmdir()
"""
    study, spool = on_queue(tmp_path, queue, fault, "cores = 16", nodes=1, wait=12)
    output = study.run("--workers=3")
    assert re.search(r"Waiting for job \d+ in the queue: .*resources", output, re.IGNORECASE)
    assert not failed_calls(study)
    assert study.summary()["best"]["outputs"]["mass"] == pytest.approx(2 * 6**0.5, rel=0.01)
    assert len(list(spool.glob("*.cancelled"))) == len(list(spool.glob("*.sh"))) == 3
    assert "tls://127.0.0.1" in (spool / "1.sh").read_text()


@queues
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"job": 'queue = "typo"'}, "invalid partition specified: typo|Unknown queue"),
        ({"job": 'job_script_prologue = "echo no such module >&2; exit 1"'}, "no such module"),
        ({"job": 'job_script_prologue = ["kill -9 $$"]'}, "ended before its worker connected"),
        ({"walltime": ""}, "needs a `walltime`"),
    ],
)
def test_a_job_that_cannot_start_ends_the_study(tmp_path, queue, settings, words):
    study, spool = on_queue(tmp_path, queue, **settings)
    assert re.search(words, study.run("--workers=2", status=2))
    assert len(list(spool.glob("*.sh"))) <= 2


@queues
def test_a_call_that_outlives_the_wall_time_blames_no_design(tmp_path, queue):
    study, spool = on_queue(tmp_path, queue, "time.sleep(100)", walltime="00:00:12")
    output = study.run(status=1)
    assert "Raise `walltime`" in output
    assert re.search("DUE TO TIME LIMIT|exceeded limit", output)
    assert len(list(spool.glob("*.sh"))) == 2
    assert not failed_calls(study)


def test_a_job_at_its_wall_time_is_replaced_though_the_queue_does_not_answer(tmp_path):
    fault = "if call == 3: time.sleep(100)"
    study, spool = on_queue(tmp_path, "slurm", fault, walltime="00:00:20", answers=False)
    assert "Job 1 ended during a call" in study.run()
    assert (spool / "2.sh").exists()
    assert not failed_calls(study)


def test_ctrl_c_cancels_the_jobs(tmp_path):
    study, spool = on_queue(tmp_path, "slurm", "time.sleep(100)", nodes=1)
    with study.start("--workers=2") as process:
        wait_for(study.calls)
        process.send_signal(signal.SIGINT)
        output = process.communicate(timeout=60)[0]
    assert "Traceback" not in output
    assert len(list(spool.glob("*.cancelled"))) == 2
    wait_for(lambda: ended(study.calls()[0][0]))


def test_a_design_that_kills_its_worker_fails_alone(tmp_path):
    fault = """
if call > 1 and log.read_text().splitlines()[1].endswith(f" {a} {b}"):
    os.kill(os.getppid(), 9)
"""
    study, spool = on_queue(tmp_path, "slurm", fault)
    study.run()
    assert ["died" in reason for reason in failed_calls(study)] == [True]
    assert len(list(spool.glob("*.sh"))) == 1
