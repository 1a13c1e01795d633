"""CPU time and memory of whole `aeroloop solve` commands, and of a further design.

Usage: python -m benchmarks.wing_speed [ROW...], with rows from COMMANDS. Unix only.
"""

import json
import os
import subprocess
import sys

from aeroloop import Registry
from benchmarks.wing_calculix import random_design, timed

COMMANDS = {
    "cold": "",
    "paper": "--set solver.mesh.order=1 --set solver.mesh.density=3.4",
    "unguided": "--plugin calculix --set solver.focus=false --set solver.refinement=2",
}


def whole_command(options):
    command = ["aeroloop", "solve", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    outputs = json.loads(printed)["outputs"]
    figures = [f"{outputs[name]:.4g}" for name in ("frequency", "load_factor", "safety_factor")]
    return [f"{usage.ru_utime + usage.ru_stime:.1f}", f"{usage.ru_maxrss / 1e6:.1f}", *figures]


def main(*rows):
    solver = Registry.installed().create("solver", "shell_fe")
    seconds = sorted(timed(solver, random_design(seed))[1] for seed in range(4))
    del solver
    print("| Run | CPU s | GB | frequency | load_factor | safety_factor |\n" + "|---" * 6 + "|")
    print(f"| A further design on shell_fe (median) | {seconds[1]:.1f} | | | | |", flush=True)
    for options in (COMMANDS[row].split() for row in rows or COMMANDS):
        cells = [f"`{' '.join(['aeroloop solve', *options])}`", *whole_command(options)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
