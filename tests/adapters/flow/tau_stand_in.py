"""Stands in for TAU's deformation and solver: reads what they read, and writes what they write.

Its defaults and switches follow TAU's own log and output files. Its pressure is the wall's height
above the grid, plus half the pressure that it restarts from.
"""

import os
import sys
from pathlib import Path

import numpy as np
from scipy.io import netcdf_file

DEFAULTS = {
    "New primary grid prefix": "(none)",
    "RBF matrix name": "RBF_matrix",
    "Automatic parameter update (0/1)": "1",
    "Unsteady show pseudo time steps (0/1)": "1",
    "Type of grid movement": "static",
    "Surface output values": "cp",
    "Grid scale": "1",
}
LAST_RESIDUAL = {"slow": 0.3, "diverge": 40, "overflow": "nan"}


def read(path):
    with netcdf_file(path, mmap=False) as file:
        return {name: variable[:] for name, variable in file.variables.items()}


def write(path, ids, **fields):
    with netcdf_file(path, "w") as file:
        file.createDimension("no_of_points", len(ids))
        file.createVariable("global_id", "i", ["no_of_points"])[:] = ids[::-1]
        for name, values in fields.items():
            file.createVariable(name, "d", ["no_of_points"])[:] = values[::-1]


def solve(parameters, fault=""):
    text = os.fsdecode(parameters.read_bytes())
    lines = (line.partition("#")[0].partition(":") for line in text.split("\n"))
    keys = DEFAULTS | {key.strip(): value.strip(" \t") for key, _, value in lines}
    wall = read(keys["RBF basis coordinates and deflections filename"])
    ids, dz, grid = wall["global_id"], wall["dz"], keys["Primary grid filename"]
    assert np.allclose(read(grid)["points_zc"][ids], wall["z"])
    deformed = keys["New primary grid prefix"].replace("(none)", grid) + ".def.1"
    for name in (deformed, keys["RBF matrix name"]):
        Path(name).touch()

    restart, time_step = (
        keys["Restart-data prefix"],
        float(keys["Unsteady physical time step size"]),
    )
    old = read(restart)
    old = {name: values[np.argsort(old["global_id"])] for name, values in old.items()}
    step = int(restart.split("_i=")[1].split("_")[0]) + int(keys["Unsteady physical time steps"])
    time, prefix = step * time_step, keys["Output files prefix"]
    cp = np.nan * dz if fault == "nan" else dz + old["cp"] / 2
    last, before = (0 * dz if fault == "forget" else old.get(n, 0 * dz) for n in ("dz", "dz_old"))
    velocity = (1.5 * dz - 2 * last + 0.5 * before) * float(keys["Grid scale"]) / time_step
    if fault == "static" or "deformed" not in keys["Type of grid movement"]:
        velocity = 0 * dz
    asked = {"wx": 0 * dz, "wz": velocity} if "wxyz" in keys["Surface output values"] else {}
    ending = f"pval.unsteady_i={step}_t={time:.3e}"
    write(f"{prefix}.surface.{ending}", ids, cp=cp, **asked)
    write(f"{prefix}.{ending}", ids, cp=cp, dz=dz, dz_old=last)

    rows = [f"{time} 2 1.0\n", f"{time} 3 {LAST_RESIDUAL.get(fault, 1e-3)}\n"]
    shown = rows if keys["Unsteady show pseudo time steps (0/1)"] == "1" else rows[-1:]
    monitor = 'VARIABLES= "thistime" "Inner-iter" "Rrho"\n\n0 1 99\n' + "".join(shown)
    Path(f"{prefix}.monitor.pval.unsteady.dat").write_text(monitor)
    if keys["Automatic parameter update (0/1)"] == "1" and fault != "mute":
        with parameters.open("a") as file:
            file.write(
                f"deformation at Tue Apr  7 11:55:50 2020\nPrimary grid filename: {deformed}\n"
            )
            file.write(
                f"solver at Tue Apr  7 11:57:04 2020\nRestart-data prefix: {prefix}.{ending}\n"
            )


if __name__ == "__main__":
    solve(Path(sys.argv[1]), *sys.argv[2:])
