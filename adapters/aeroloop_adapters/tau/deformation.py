"""The NetCDF file from which TAU's deformation module reads a surface displacement."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.data.series import Series
from aeroloop.data.surface import Surface
from aeroloop.io.writing import atomic

from ..meshes.zones import NO_CELLS
from .netcdf import coordinates, metres, opened, require_whole


class TauSeries(Series):
    """A series whose points have their numbers in a primary grid, so that TAU can move them."""

    def write_deformation(self, stem: Path, displacement: Floats) -> Path:
        """Write the (N, 3) displacement from the surface at rest, in the grid's own units."""
        from scipy.io import netcdf_file

        assert self.surface
        path = stem.with_suffix(".nc")
        columns = np.hstack([self.surface.points, displacement]).T / self.grid_scale
        with atomic(path, "deformation file") as scratch, netcdf_file(scratch, "w") as file:
            file.createDimension("no_of_points", len(displacement))
            file.createVariable("global_id", "i", ("no_of_points",))[:] = self.point_ids
            for name, column in zip(("x", "y", "z", "dx", "dy", "dz"), columns, strict=True):
                file.createVariable(name, "d", ("no_of_points",))[:] = column
        return path


def read_deformation(path: Path, scale: float) -> Series:
    with opened(path) as file:
        require_whole(path, file)
        surface, scale = Surface(coordinates(file, scale), NO_CELLS), metres(file["x"], scale)
        series = TauSeries.at_rest(str(path), surface, file["global_id"][:])
    return replace(series, grid_scale=scale).noting("This is a deformation file: it has no cells.")
