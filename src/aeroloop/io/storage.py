"""aeroloop's own files, which carry a format version and hold no code."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ..base.arrays import Floats, Tree
from ..base.errors import InputError
from .writing import atomic

FORMAT_VERSION = 2


def write_json(path: Path, kind: str, content: Tree) -> None:
    """Write `content` and the format version as strict JSON."""
    text = json.dumps({"format_version": FORMAT_VERSION, **content}, indent=2, allow_nan=False)
    with atomic(path, kind) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def check_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this aeroloop reads up to "
            f"{FORMAT_VERSION}. Upgrade aeroloop."
        )


class _PatientFile(io.FileIO):
    """Keeps a write error until the file is closed. HDF5 would crash on it, or drop it."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        with self._keeping_errors():
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        with self._keeping_errors():
            super().truncate(size)
        return size or 0

    @contextmanager
    def _keeping_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = self.error or error


@contextmanager
def create_hdf5(path: Path, kind: str, written_as: str = "") -> Iterator[h5py.File]:
    """Write an HDF5 file. `written_as` tells apart outputs that may not replace each other."""
    written_as = written_as or kind
    with atomic(path, written_as) as scratch, _PatientFile(scratch, "w+") as raw:
        try:
            with h5py.File(raw, "w") as file:
                file.attrs.update(
                    aeroloop=kind, written_as=written_as, format_version=FORMAT_VERSION
                )
                yield file
        finally:
            if raw.error:
                raise OSError(raw.error.errno, raw.error.strerror, str(path))


def open_hdf5(path: Path) -> h5py.File:
    """Open an HDF5 file for reading, or say why that cannot be done."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Check the path.")
    try:
        file = h5py.File(path, "r", locking=False)
    except OSError as error:
        raise InputError(
            f"{path} is truncated or is not an HDF5 file ({error}). Copy or write it again."
        ) from None
    check_version(path, int(file.attrs.get("format_version", 0)))
    return file


def write_tree(path: Path, kind: str, tree: Tree, written_as: str = "") -> None:
    """Store a tree as JSON text in which each array is a reference to an HDF5 dataset."""
    with create_hdf5(path, kind, written_as) as file:
        arrays = file.create_group("arrays")

        def store(leaf: Any) -> Any:
            if isinstance(leaf, np.generic):
                return leaf.item()
            name = str(len(arrays))
            arrays.create_dataset(name, data=leaf, fletcher32=bool(leaf.ndim and leaf.size))
            return {"$array": name}

        file["tree"] = json.dumps(tree, default=store)


@dataclass(frozen=True)
class StoredArray:
    """An array that stays in its HDF5 file until some of its rows are asked for."""

    path: Path
    name: str
    shape: tuple[int, ...]

    def __getitem__(self, rows: slice) -> Floats:
        with open_hdf5(self.path) as file:
            try:
                block: Floats = file[self.name][rows]
            except OSError as error:
                raise InputError(f"{self.path} is damaged ({error}). Copy it again.") from None
        return block


def read_tree(path: Path, kind: str, *, largest: float = np.inf) -> dict[str, Any]:
    """Read what `write_tree` stored. An array of over `largest` values is a `StoredArray`."""
    with open_hdf5(path) as file:
        if file.attrs.get("aeroloop") != kind:
            raise InputError(
                f"{path} is not an aeroloop {kind}. `aeroloop inspect` says what it is."
            )

        def fetch(node: dict[str, Any]) -> Any:
            if "$array" not in node:
                return node
            array = file["arrays"][node["$array"]]
            return (
                StoredArray(path, array.name, array.shape) if array.size > largest else array[...]
            )

        try:
            return dict(json.loads(file["tree"][()], object_hook=fetch))
        except (OSError, KeyError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error}). Restore it from a copy.") from None
