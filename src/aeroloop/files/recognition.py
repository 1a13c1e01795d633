"""Finds the files that a user means, and the plugin that reads them."""

import glob
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import h5py

from ..errors import InputError
from ..registry import Entry, Registry
from ..storage import open_hdf5

Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

HDF5 = b"\x89HDF"
ANSYS = "Export the modes as a table of node, x, y, z, ux, uy, uz, or as a universal file."
# Files that users bring and no reader takes: what each is, and what to export instead.
UNSUPPORTED = {
    ".cdb": ("an ANSYS model without results", ANSYS),
    ".rst": ("an ANSYS result file", ANSYS),
    ".odb": ("an Abaqus result database", "Export the modes as a universal file or a table."),
    ".frd": ("a CalculiX result file", "Export the modes as a universal file or a table."),
    ".xdb": ("a Nastran XDB database", "Run with PARAM,POST,-1 and give the OP2 or F06 file."),
    ".cfg": ("a configuration file", "Give the surface files that the solver wrote."),
    ".sim": ("a STAR-CCM+ simulation", "Export the wall as CGNS, EnSight or Tecplot ASCII."),
    ".npy": ("a bare NumPy array", "Write a run file with `aeroloop.write_run`."),
    ".npz": ("a set of bare NumPy arrays", "Write a run file with `aeroloop.write_run`."),
    ".mat": ("a MATLAB file", "Save points, cells, time, q and cp with h5write as a run file."),
    ".zip": ("an archive", "Unpack it first."),
    ".gz": ("an archive", "Unpack it first."),
}


def existing(paths: Paths) -> list[Path]:
    """Expand patterns such as ``surface_*.vtu``, and check that every file is there."""
    found: list[Path] = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
        if not matches:
            raise InputError(f"{path}: there is no such file. Check the path.")
        found += matches
    if not found:
        raise InputError("No file was given. Name at least one.")
    if empty := [path for path in found if path.is_file() and not path.stat().st_size]:
        raise InputError(f"{empty[0]} is empty. Copy or write it again.")
    return found


def require_apart(outputs: Iterable[Path], inputs: Iterable[str | Path | None]) -> None:
    """Refuse to write over a file that is being read."""
    read = {Path(path).resolve() for path in inputs if path}
    for path in outputs:
        if path.resolve() in read:
            raise InputError(f"{path} is an input and is left as it is. Choose another --out.")


def own_kind(path: Path) -> str | None:
    """Say which of aeroloop's own HDF5 files this is, if any: ``run``, ``model``, and so on."""
    if not _is_hdf5(path):
        return None
    with open_hdf5(path) as file:
        # Users write run files themselves, so one that lacks an array must still be told so.
        arrays = {"points", "cells", "time", "q", "cp"} & set(file)
        is_run = len(arrays) > 1 and "_NCProperties" not in file.attrs
        return str(file.attrs.get("aeroloop", "run" if is_run else "")) or None


def reader_for(path: Path, candidates: Sequence[Entry]) -> Entry:
    """Return the plugin that recognises the file, or say what the file seems to be."""
    # Nearly any text passes for a table, so tables come last; a user's own reader comes first.
    for entry in sorted(candidates, key=lambda e: (e.package == "aeroloop", reads_tables(e))):
        try:
            reader = entry.build(entry.configure({}))
        except InputError:
            continue  # A plugin that needs settings, or is broken, is used only when it is named.
        if reader.recognises(path):
            return entry
    raise InputError(_unrecognised(path))


def readers(registry: Registry | None, plugin: str | None) -> Sequence[Entry]:
    registry = registry or Registry.installed()
    if plugin:
        return [registry.find(plugin, "data_source", "mode_shapes")]
    return registry.of_kind("data_source", "mode_shapes")


def reads_tables(entry: Entry) -> bool:
    return entry.kind == "data_source" and entry.plugin.job == "sizing"


def build(entry: Entry, options: Mapping[str, Any]) -> Any:
    """Build a reader with those of the options that were given."""
    given = {key: value for key, value in options.items() if value is not None}
    return entry.build(entry.configure(given))


def _is_hdf5(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(HDF5)) == HDF5


def _unrecognised(path: Path) -> str:
    if path.is_dir():
        return f"{path} holds no surface output that aeroloop knows. Name the files themselves."
    if known := UNSUPPORTED.get(path.suffix.lower()):
        return f"{path} is {known[0]}, which aeroloop does not read. {known[1]}"
    what = "is in no format that aeroloop knows"
    if _is_hdf5(path):
        with h5py.File(path, "r", locking=False) as file:
            held = ", ".join(list(file)[:8]) or "nothing"
        what = f"is an HDF5 file of unknown layout, holding {held}"
    return (
        f"{path} {what}. Export surfaces as TAU NetCDF, VTU, CGNS or Tecplot ASCII; modes as F06, "
        "punch, OP2 or UFF; tables as CSV or xlsx."
    )
