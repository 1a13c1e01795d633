"""Finds the files that a user means, and the plugin that reads them."""

import glob
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from ..base.errors import InputError
from ..data.modes import Modes
from ..data.series import Series
from ..data.table import Table
from ..plugin.registry import Entry, Registry
from .storage import open_hdf5
from .unreadable import HDF5, is_foreign, unrecognised

Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


def existing(paths: Paths) -> list[Path]:
    """Expand patterns such as ``surface_*.vtu``, and check that every file is there."""
    found: list[Path] = []
    for given in paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]:
        path = Path(given if isinstance(given, os.PathLike) else str(given))
        matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
        if not matches:
            raise InputError(f"{path}: there is no such file. Check the path.")
        found += matches
    if not found:
        raise InputError("No file was given. Name at least one.")
    # An empty .foam file is how OpenFOAM marks a case.
    files = (path for path in found if path.is_file() and path.suffix.lower() != ".foam")
    if empty := [path for path in files if not path.stat().st_size]:
        raise InputError(f"{empty[0]} is empty. Copy or write it again.")
    return found


def own_kind(path: Path) -> str | None:
    """Say which of aeroloop's own HDF5 files this is, if any: ``run``, ``model``, and so on."""
    if not _is_hdf5(path):
        return None
    with open_hdf5(path) as file:
        # Users write run files themselves, so one that lacks an array must still be told so.
        arrays = {"points", "cells", "time", "q", "cp"} & set(file)
        is_run = len(arrays) > 1 and "_NCProperties" not in file.attrs
        return str(file.attrs.get("aeroloop", "run" if is_run else "")) or None


def reader_for(
    path: Path, registry: Registry, wanted: type | None, options: Mapping[str, Any]
) -> Entry:
    """Return the plugin that recognises the file, or say what the file seems to be.

    Each reader is asked with those of the options that it knows, since they may make a file its
    own: a table of pressures is a surface once there is a dynamic pressure.
    """

    def rank(entry: Entry) -> tuple[bool, bool, bool, int]:
        # Nearly any text passes for a table, so tables come last unless one is wanted.
        kind, built_in = gives(entry), entry.package == "aeroloop"
        other = kind is not wanted
        return other and wanted is Table, built_in, other, [Series, Modes, Table].index(kind)

    entries = sorted(registry.of_kind("data_source", "mode_shapes"), key=rank)
    if is_foreign(path):
        entries = [entry for entry in entries if entry.package != "aeroloop"]
    for entry in entries:
        known = {key: options.get(key) for key in entry.plugin.settings.model_fields}
        # A wrong option is reported when the file is read. A plugin that needs settings, or is
        # broken, is used only when it is named.
        for given in (known, {}):
            try:
                reader = build(entry, given)
            except InputError:
                continue
            if reader.recognises(path):
                return entry
            break
    raise InputError(unrecognised(path))


def gives(entry: Entry) -> type:
    if entry.kind == "mode_shapes":
        return Modes
    return Table if entry.plugin.job == "sizing" else Series


def build(entry: Entry, options: Mapping[str, Any]) -> Any:
    """Build a reader with those of the options that were given."""
    given = {key: value for key, value in options.items() if value is not None}
    return entry.build(entry.configure(given))


def _is_hdf5(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(HDF5)) == HDF5
