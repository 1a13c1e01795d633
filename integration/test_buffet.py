"""The buffet job on real CFD, and under faults in real processes."""

import json
import random
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import h5py
import numpy as np
import psutil
import pytest

import aeroloop
from aeroloop.aeroelastic.loads import LIFT, Loads
from aeroloop.aeroelastic.planform.planform import Planform
from integration.studies import KILLS, heed_ctrl_c

AEROLOOP = Path(sys.executable).with_name("aeroloop")
STUDY = """
[solver]
plugin = "buffet_model"
chordwise = 13
spanwise = 5
steps_per_period = 16

[surrogate]
steps = 60

[excitation]
steps = 300
amplitude = 0.001

[sweep]
frequencies = [0.3, 0.4]
amplitudes = [0.0005, 0.003]
modes = 1
tolerance = 5
"""


@pytest.mark.parametrize("name", ["buffet_wing", "buffet_section", "euler_wing"])
def test_the_sides_and_the_lift_are_the_solvers_own(shared, name):
    path = shared / "cfd" / name / "train.h5"
    run = aeroloop.read_run(path)
    bare = aeroloop.Surface(run.surface.points, run.surface.cells)
    planform = Planform(bare)
    assert (planform.upper == run.surface.upper).all()
    with h5py.File(path) as file:
        theirs = file["cl"][...]
    ours = Loads.on(bare, planform).of(run.cp)[:, LIFT]
    assert ours.mean() == pytest.approx(theirs.mean(), rel=0.03)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.99


def start(folder, out):
    command = [AEROLOOP, "run", "study.toml", "--out", out]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=folder, preexec_fn=heed_ctrl_c, **pipes)


def wait_until_at_work(process, out, pattern):
    """Wait for a file of some stage, and for the process to have taken up the folder."""
    with suppress(psutil.NoSuchProcess):
        while process.poll() is None:
            files = psutil.Process(process.pid).open_files()
            if any(out.glob(pattern)) and any("ledger" in file.path for file in files):
                return
            time.sleep(0.01)


def test_a_killed_study_resumes_to_the_same_result_and_repeats_no_finished_solve(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    assert start(tmp_path, "whole").wait() == 0
    whole, chance = json.loads((tmp_path / "whole/summary.json").read_text()), random.Random(0)
    stages = ["ledger.sqlite", "models/*/fit-*", "models/*.h5", "model.h5"]
    each = min(KILLS // len(stages), 7)
    for number in range(-(-KILLS // (7 * len(stages)))):
        out = tmp_path / f"broken {number}"
        for turn, stage in enumerate(stage for stage in stages for _ in range(each)):
            process = start(tmp_path, out)
            wait_until_at_work(process, out, stage)
            time.sleep(chance.uniform(0, 0.3))
            if turn == each:
                process.send_signal(signal.SIGINT)
                assert b"run the same command to resume" in process.communicate()[1]
            process.kill()
            process.wait()
        solved = {path: path.stat().st_mtime_ns for path in out.glob("fields/[!.]*")}
        assert start(tmp_path, out).wait() == 0
        resumed = json.loads((out / "summary.json").read_text())
        assert resumed["sweep"] == whole["sweep"]
        assert len(solved) == resumed["solver_calls"] == whole["solver_calls"]
        assert {path: path.stat().st_mtime_ns for path in out.glob("fields/[!.]*")} == solved
