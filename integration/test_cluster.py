"""Studies on a real Dask scheduler and workers, on the loopback interface."""

import os
import sys

import psutil
import pytest

from integration.studies import PLUGIN, Buffet, Sizing, ended, wait_for

distributed = pytest.importorskip("distributed")
pytest.importorskip("dask_jobqueue")

# Stands in for sbatch and qsub: runs the job script here, and prints its process id as the job's.
SUBMIT = """#!{python}
import shutil, subprocess, sys, tempfile
script = shutil.copy(sys.argv[-1], tempfile.mkdtemp(dir={folder!r}))
quiet = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True)
print(subprocess.Popen(["bash", script], **quiet).pid)
"""
CANCEL = '#!/bin/bash\nkill -- "-$1" 2> /dev/null || true\n'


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


@pytest.mark.parametrize(
    ("queue", "submit", "cancel"), [("slurm", "sbatch", "scancel"), ("pbs", "qsub", "qdel")]
)
def test_job_queues(tmp_path, queue, submit, cancel):
    scripts = {submit: SUBMIT.format(python=sys.executable, folder=str(tmp_path)), cancel: CANCEL}
    for name, text in scripts.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    job = '{ interface = "lo", walltime = "00:10:00" }'
    study = Sizing(tmp_path / "study", execution__on=queue, execution__job=job)
    study.environment["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    study.run()
    assert study.summary()["best"]["outputs"]["mass"] == pytest.approx(2 * 6**0.5, rel=0.01)
    (script,) = tmp_path.glob("tmp*/*")
    assert "00:10:00" in script.read_text()
    assert "tls://127.0.0.1" in script.read_text()
