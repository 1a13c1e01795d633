"""Small studies of both jobs, run as real processes, whose solver is a program with faults."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

KILLS = int(os.environ.get("AEROLOOP_KILLS", "6"))

# It notes its process and its question in the log named on its command line.
PROGRAM = """
import json, os, pathlib, subprocess, sys, time
design = json.load(open("inputs.json"))
a, b = design["a"], design["b"]
log = pathlib.Path(sys.argv[1])
with log.open("a") as file:
    print(os.getpid(), a, b, file=file)
call = len(log.read_text().splitlines())
{fault}
json.dump({{"mass": a + 2 * b, "strength": a**2, "stiffness": a * b}}, open("outputs.json", "w"))
"""
PLUGIN = str(Path(__file__).with_name("plugin"))
COMMAND = 'command = [{python!r}, "-S", "solve.py", {log!r}]'


class Sizing:
    text = """
[variables]
a = { min = 1.0, max = 5.0 }
b = { min = 0.5, max = 4.0 }
[objective]
minimize = "mass"
[constraints]
strength = { min = 4 }
stiffness = { min = 3 }
[search]
budget = 12
[solver]
plugin = "command"
version = 1
"""

    def __init__(self, folder, fault="", **settings):
        folder.mkdir(exist_ok=True)
        self.folder, self.log, self.out = folder, folder / "calls", folder / "out"
        command = COMMAND.format(python=sys.executable, log=str(self.log))
        (folder / "study.toml").write_text(self.text + command)
        (folder / "solve.py").write_text(PROGRAM.format(fault=fault))
        self.command = [Path(sys.executable).with_name("aeroloop"), "run", "study.toml"]
        self.command += [f"--set={k.replace('__', '.')}={v}" for k, v in settings.items()]
        self.environment = dict(os.environ)

    def start(self, *arguments, wrapper=(), **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        options |= {"cwd": self.folder, "env": self.environment, "start_new_session": True}
        options.setdefault("preexec_fn", heed_ctrl_c)
        return subprocess.Popen(
            [*wrapper, *self.command, "--out=out", *arguments], **pipes, **options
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

    def result(self):
        return self.summary()


class Buffet(Sizing):
    """Its solver is the plugin package in `plugin/`: one call for each of five runs."""

    text = """
[surrogate]
plugin = "pod_linear"
[excitation]
steps = 200
[sweep]
frequencies = [0.3, 0.4]
amplitudes = [0.005, 0.01]
modes = 1
policy = "verify"
tolerance = 50
[solver]
plugin = "flow_program"
"""

    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)
        paths = [PLUGIN, *filter(None, [os.environ.get("PYTHONPATH")])]
        self.environment["PYTHONPATH"] = os.pathsep.join(paths)

    def result(self):
        return {key: self.summary()[key] for key in ("sweep", "solver_calls")}


def heed_ctrl_c():
    """Tests that run in the background would pass on their own deafness to it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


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
