"""Stands in for TAU's deformation and solver: reads what they read, and writes what they write.

Its pressure is the wall's height above the grid, plus half the pressure that it restarts from.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.io import netcdf_file


def read(path, *names):
    with netcdf_file(path, mmap=False) as file:
        return [file.variables[name][:] for name in names]


def solve(parameters, fault=""):
    lines = (line.partition("#")[0].partition(":") for line in parameters.read_text().splitlines())
    keys = {key.strip(): value.strip() for key, _, value in lines}
    deflections = keys["RBF basis coordinates and deflections filename"]
    ids, z, dz = read(deflections, "global_id", "z", "dz")
    assert np.allclose(read(keys["Primary grid filename"], "points_zc")[0][ids], z)
    restart = keys["Restart-data prefix"]
    old_ids, old = read(restart, "global_id", "cp")
    step = int(restart.split("_i=")[1].split("_")[0]) + int(keys["Unsteady physical time steps"])
    time = step * float(keys["Unsteady physical time step size"])
    prefix = keys["Output files prefix"]
    name = f"{prefix}.surface.pval.unsteady_i={step}_t={time:.3e}"
    cp = np.nan * dz if fault == "nan" else dz + old[np.argsort(old_ids)] / 2
    with netcdf_file(name, "w") as file:
        file.createDimension("no_of_points", len(ids))
        file.createVariable("global_id", "i", ["no_of_points"])[:] = ids[::-1]
        file.createVariable("cp", "d", ["no_of_points"])[:] = cp[::-1]
    last = 0.5 if fault == "stall" else 1e-3
    monitor = (
        f'VARIABLES= "thistime" "Inner-iter" "Rrho"\n\n0 1 99\n{time} 2 1.0\n{time} 3 {last}\n'
    )
    Path(f"{prefix}.monitor.pval.unsteady.dat").write_text(monitor)
    with parameters.open("a") as file:
        file.write("deformation at Tue Apr  7 11:55:50 2020\nPrimary grid filename: grid.def\n")
        file.write(f"solver at Tue Apr  7 11:57:04 2020\nRestart-data prefix: {name}\n")


if __name__ == "__main__":
    solve(Path(sys.argv[1]), *sys.argv[2:])
