"""Times every feature by command and by Python call, at its usual size and ten times that.

Each runs in a new process, whose CPU time and peak memory count from its start. Linux only.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from .features import FEATURES

# The child measures itself: its rusage would count the memory that it had before exec.
CHILD = """
import atexit, os, resource
cpu = lambda: sum(os.times()[:4])
{imports}
imported = cpu()
{untimed}
ready = cpu()
resource.setrlimit(resource.RLIMIT_CPU, (int(ready + {cap}),) * 2)
peak = lambda: open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
atexit.register(lambda: print(imported + cpu() - ready, peak()))
{work}
"""


def measure(folder, work, cap=9999, imports="", untimed=""):
    """Return CPU seconds and peak megabytes, or None if the process was stopped at `cap`."""
    script = CHILD.format(work=work, cap=cap, imports=imports, untimed=untimed)
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(paths), "OMP_NUM_THREADS": "1"}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    if done.returncode > 0:
        sys.exit(f"{work}\n{done.stdout}{done.stderr}")
    seconds, kilobytes = map(float, done.stdout.split()[-2:]) if not done.returncode else (0, 0)
    return None if done.returncode else (seconds, kilobytes / 1024)


def row(name, feature, folder, cap):
    command = measure(folder, f"import aeroloop.cli; aeroloop.cli.main({feature.arguments})")
    call = measure(folder, f"import aeroloop; aeroloop.{feature.call}")
    cells = [name, feature.size, *(f"{s:.3g} s, {mb:,.0f} MB" for s, mb in (command, call))]
    if not feature.baseline:
        return [*cells, "", "", ""]
    if found := measure(folder, feature.work, cap, feature.imports, feature.untimed):
        seconds = found[0]
        beside = f"{seconds:,.1f} s, {found[1]:,.0f} MB", f"{seconds / command[0]:.3g}"
    else:
        beside = f"over {cap} s", f"over {cap / command[0]:.2g}"
    return [*cells, feature.baseline, *beside]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", help=f"default: all of {', '.join(FEATURES)}")
    parser.add_argument("--scales", nargs="+", type=int, choices=[1, 10], default=[1, 10])
    parser.add_argument("--cap", type=int, default=150, help="CPU seconds for a baseline")
    options = parser.parse_args()
    print("| Feature | Size | Command | Python | Baseline | Its cost | Times faster |")
    print("|---" * 7 + "|")
    for name in options.features or FEATURES:
        for scale in options.scales:
            with TemporaryDirectory() as folder:
                if feature := FEATURES[name](Path(folder), scale):
                    cells = row(name, feature, folder, options.cap)
                    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
