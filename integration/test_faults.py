"""Sizing studies meet real faults, in real processes."""

import json
import os
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

KILLS = int(os.environ.get("AEROLOOP_KILLS", "6"))

STUDY = """
[variables]
a = {{ min = 1.0, max = 5.0 }}
b = {{ min = 0.5, max = 4.0 }}
[objective]
minimize = "mass"
[constraints]
strength = {{ min = 4 }}
stiffness = {{ min = 3 }}
[solver]
plugin = "command"
command = [{python!r}, "-S", "solve.py", {log!r}]
[search]
budget = 12
"""
SOLVER = """
import json, os, pathlib, subprocess, sys, time
design = json.load(open("inputs.json"))
a, b = design["a"], design["b"]
log = pathlib.Path(sys.argv[1])
with log.open("a") as file:
    print(os.getpid(), a, b, file=file)
{fault}
json.dump({{"mass": a + 2 * b, "strength": a**2, "stiffness": a * b}}, open("outputs.json", "w"))
"""


class Study:
    """A study whose solver notes its process and design in a log named on its command line."""

    def __init__(self, folder, fault="", **settings):
        folder.mkdir(exist_ok=True)
        self.folder, self.log, self.out = folder, folder / "calls", folder / "out"
        (folder / "study.toml").write_text(STUDY.format(python=sys.executable, log=str(self.log)))
        (folder / "solve.py").write_text(SOLVER.format(fault=fault))
        self.command = [
            Path(sys.executable).with_name("aeroloop"),
            "run",
            "study.toml",
            "--out=out",
        ]
        self.command += [f"--set={k.replace('__', '.')}={v}" for k, v in settings.items()]

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(
            [*self.command, *arguments], cwd=self.folder, start_new_session=True, **pipes, **options
        )

    def run(self, *arguments, status=0, **options):
        with self.start(*arguments, **options) as process:
            output = process.communicate(timeout=300)[0]
        assert process.returncode == status, output
        assert "Traceback" not in output
        return output

    def calls(self):
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        return [(int(pid), design) for pid, _, design in (line.partition(" ") for line in lines)]

    def summary(self):
        return json.loads((self.out / "summary.json").read_text())


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("workers", "settings"),
    [(1, {}), (2, {"optimizer__plugin": "pso", "search__policy": "verify", "search__budget": 200})],
    ids=["trust_region", "pso on two workers"],
)
def test_killed_at_random_it_ends_as_an_unbroken_study(tmp_path, workers, settings):
    rng, argument, kills = random.Random(0), f"--workers={workers}", 0
    if KILLS < 10 and settings:
        settings = {**settings, "search__budget": 30}
    unbroken = Study(tmp_path / "unbroken", **settings)
    unbroken.run(argument)
    total = unbroken.summary()["solver_calls"]
    while kills < KILLS // 2:
        study, hits = Study(tmp_path / f"killed {kills}", **settings), 0
        while kills < KILLS // 2 and len(study.calls()) < total:
            goal = min(len(study.calls()) + rng.randint(1, 4), total)
            with study.start(argument) as process:
                wait_for(lambda: len(study.calls()) >= goal or process.poll() is not None)  # noqa: B023
                time.sleep(rng.uniform(0, 0.06))
                family = psutil.Process(process.pid).children(recursive=True)
                process.kill()
            for member in family:
                wait_for(lambda member=member: ended(member.pid))
            kills, hits = kills + 1, hits + 1
        study.run(argument)
        assert study.summary() == unbroken.summary()
        assert {design for _, design in study.calls()} == {design for _, design in unbroken.calls()}
        assert len(study.calls()) <= total + hits * workers


@pytest.mark.parametrize("workers", [1, 2])
def test_a_second_run_is_refused_and_ctrl_c_stops_cleanly(tmp_path, workers):
    study = Study(
        tmp_path, "if not log.with_name('go').exists(): time.sleep(100)", search__budget=4
    )
    with study.start(f"--workers={workers}") as process:
        wait_for(lambda: len(study.calls()) == workers)
        assert "in use by another" in study.run(status=2)
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate(timeout=60)[0]
    assert (process.returncode, "resume" in output, "Traceback" in output) == (130, True, False)
    wait_for(lambda: all(ended(pid) for pid, _ in study.calls()))


def test_a_solver_that_hangs_crashes_writes_rubbish_and_leaves_children(tmp_path):
    fault = """
child = subprocess.Popen(["sleep", "100"], start_new_session=True)
print(child.pid, file=log.with_name("children").open("a"), flush=True)
call = len(log.read_text().splitlines())
if call == 1: time.sleep(100)
if call == 2: os.abort()
if call == 3: a = float("nan")
if call == 4: sys.exit(open("outputs.json", "w").write('{"mass": 1, "stre') and 0)
"""
    study = Study(tmp_path, fault, solver__timeout=2, search__budget=20)
    study.run()
    summary, table = study.summary(), (study.out / "calls.csv").read_text()
    assert summary["failed_calls"] == 4
    assert summary["best"]["outputs"]["mass"] < 5.4
    assert all(cause in table for cause in ("time limit", "status -6", "NaN", "unfinished"))
    assert all(ended(int(pid)) for pid in (tmp_path / "children").read_text().split())


def test_a_lost_licence_pauses_and_blames_no_design(tmp_path):
    fault = """
if log.with_name("down").exists() and len(log.read_text().splitlines()) > 2:
    sys.exit("FlexNet Licensing error:-5,357")
"""
    study = Study(tmp_path, fault, execution__retry_delay=0.01)
    (tmp_path / "down").touch()
    output = study.run(status=1)
    assert (output.count("Trying again"), study.summary()["status"]) == (3, "paused")
    (tmp_path / "down").unlink()
    study.run()
    assert study.summary()["failed_calls"] == 0
    assert len(study.calls()) == study.summary()["solver_calls"] + 4


def test_a_disk_that_fills_up_loses_no_call(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    study = Study(tmp_path)
    assert "free space" in study.run(status=2, preexec_fn=limit)
    assert len(study.calls()) > 1
    study.run()
    assert len(study.calls()) <= study.summary()["solver_calls"] + 1


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_read_only_folder_is_refused_before_any_call(tmp_path):
    study = Study(tmp_path)
    study.out.mkdir(mode=0o500)
    assert "permissions" in study.run(status=2)
    assert not study.calls()


def test_an_edited_script_reuses_nothing_and_loses_nothing(tmp_path):
    counts = []
    for fault in ("", "a *= 1.1", ""):
        study = Study(tmp_path, fault)
        study.run()
        counts.append((len(study.calls()), study.summary()["solver_calls"]))
    (first, _), (second, again), (third, _) = counts
    assert second == first + again == third


def test_a_script_edited_in_mid_run_pauses_the_study(tmp_path):
    fault = "if len(log.read_text().splitlines()) == 3: open(sys.argv[0], 'a').write('# edited')"
    assert "solve.py was changed" in Study(tmp_path, fault).run(status=1)


@pytest.mark.parametrize(
    "key",
    ["search.budget=100001", "variables.a.values=[" + "1," * 10_001 + "]"],
    ids=["budget", "values"],
)
def test_oversized_studies_are_refused_under_a_memory_cap(tmp_path, key):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    output = Study(tmp_path).run(f"--set={key}", status=2, preexec_fn=limit)
    assert key.partition("=")[0] in output
