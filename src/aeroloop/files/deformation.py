"""The NetCDF file from which TAU's deformation module reads a surface displacement."""

from pathlib import Path

import numpy as np
from scipy.io import netcdf_file

from ..arrays import Floats, Ints
from ..writing import atomic


def write_deformation(path: Path, point_ids: Ints, points: Floats, displacement: Floats) -> None:
    """Write (N, 3) displacements from `points`, which have these numbers in the primary grid."""
    names = ("x", "y", "z", "dx", "dy", "dz")
    with atomic(path, "deformation file") as scratch, netcdf_file(scratch, "w") as file:
        file.createDimension("no_of_points", len(points))
        file.createVariable("global_id", "i", ("no_of_points",))[:] = point_ids
        for name, column in zip(names, np.hstack([points, displacement]).T, strict=True):
            file.createVariable(name, "d", ("no_of_points",))[:] = column
