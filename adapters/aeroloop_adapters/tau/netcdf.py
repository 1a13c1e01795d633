"""Opens TAU's NetCDF files, and tells grids, solutions and deformation files apart."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError
from aeroloop.data.units import factor
from aeroloop.io.reading import opening, reading

CLASSIC = (b"CDF\x01", b"CDF\x02")
SIGNATURES = (*CLASSIC, b"CDF\x05", b"\x89HDF")


def is_netcdf(path: Path) -> bool:
    return opening(path, 4) in SIGNATURES


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    from netCDF4 import Dataset

    with reading(path):
        try:
            # Latin-1 hands over the very bytes of the name, whatever they are.
            with warnings.catch_warnings(action="ignore"):  # about other programs' HDF5 types
                file = Dataset(os.fsencode(path).decode("latin-1"), encoding="latin-1")
        except OSError as error:
            raise ValueError(error.strerror) from None
        with file:
            file.set_auto_maskandscale(False)
            yield file


def require_whole(path: Path, file: Any) -> None:
    """The NetCDF library reads the lost end of a classic file as zeros, so it must be measured."""
    from scipy.io import netcdf_file

    if not file.data_model.startswith("NETCDF3"):
        return
    whole = sum(v.size * v.dtype.itemsize for v in file.variables.values()) < path.stat().st_size
    if whole and opening(path, 4) in CLASSIC:
        with warnings.catch_warnings(action="ignore"):  # about the map that a failure leaves open
            try:
                netcdf_file(path, mmap=True).close()
            except (ValueError, TypeError, IndexError):
                whole = False
    if not whole:
        raise InputError(f"{path} is cut short. Copy it again, or leave it out.")


def metres(variable: Any, grid_scale: float) -> float:
    """The size of a coordinate's unit: the one that it states, or else `Grid scale`."""
    if not (unit := str(vars(variable).get("units", ""))):
        return grid_scale
    size = factor(unit, "length", name=variable.name)
    if grid_scale != 1 and not np.isclose(size, grid_scale, atol=0):
        raise InputError(
            f"{variable.name} is in {unit}, but `Grid scale` is {grid_scale:g}. Correct one."
        )
    return size


def coordinates(file: Any, grid_scale: float) -> Floats:
    return np.column_stack([metres(file[axis], grid_scale) * file[axis][:] for axis in "xyz"])


def kind_of(path: Path) -> str | None:
    """Return ``grid``, ``dual``, ``deformation`` or ``solution``; None if it is not TAU's."""
    if not is_netcdf(path):
        return None
    try:
        with opened(path) as file:
            names, written = set(file.variables), vars(file).get("type")
            if "points_xc" in names:
                return "grid"
            if "pcoord" in names:
                return "dual"
            if {"global_id", "dx", "x"} <= names and not names & {"cp", "pressure"}:
                return "deformation"
            solved = "no_of_points" in file.dimensions or written == "pointdata"
            return "solution" if solved else None
    except InputError:
        # Reading it will say what is wrong with it.
        return "solution" if "pval" in path.name or opening(path, 3) == b"CDF" else None
