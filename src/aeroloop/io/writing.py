"""Writes files whole or not at all, and over nothing but an earlier output of the same kind.

An HDF5 file says in its attributes what it was written as. Any other output gets a receipt with
its checksum, in the folder ``.aeroloop`` beside it, so a copy or an edited file is not ours.
"""

import hashlib
import json
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import h5py

from ..base.errors import InputError

PARTIAL = ".partial-"
RESULT = "study's result"


def require_free(path: Path, kind: str, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse `path` if it holds anything but an earlier output of this kind, or is an input."""
    if not path.exists():
        return
    if any(given and os.path.exists(given) and path.samefile(given) for given in inputs):  # noqa: PTH110 (never raises)
        raise InputError(f"{path} is an input and is left as it is. Choose another --out.")
    if not path.is_file():
        raise InputError(f"{path} is a folder or a device, not a file. Choose another --out.")
    if path.stat().st_size and written_as(path) != kind:
        raise InputError(
            f"{path} holds other data and is left as it is: aeroloop did not write it there as "
            f"a {kind}, or it was edited since. Move it away, or choose another --out."
        )


def written_as(path: Path) -> str | None:
    """Return the kind of output that aeroloop wrote to `path`, if that is what the file holds."""
    if not path.is_file():
        return None
    receipts = _receipts(path)
    return (receipts and receipts.get(_checksum(path))) or _stated_kind(path)


@contextmanager
def atomic(path: Path, kind: str) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` only once it has been written in full."""
    require_free(path, kind)
    with _scratch(path) as scratch:
        yield scratch
        if _stated_kind(scratch) != kind:
            give_receipt(path, kind, scratch)


def give_receipt(path: Path, kind: str, *successors: Path) -> None:
    """Record `path` as ours, with the files that are about to take its place."""
    held = [file for file in (path, *successors) if file.is_file()]
    with _scratch(_receipt_file(path)) as scratch:
        scratch.write_text(json.dumps({_checksum(file): kind for file in held}), "utf-8")


@contextmanager
def _scratch(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _stated_kind(path: Path) -> str | None:
    with suppress(OSError, KeyError, ValueError), h5py.File(path, "r", locking=False) as file:
        return str(file.attrs.get("written_as") or _kind_in_version_1(file))
    return None


def _kind_in_version_1(file: h5py.File) -> str:
    kind = str(file.attrs["aeroloop"])
    if kind == "model":
        return "ROM" if json.loads(file["tree"][()])["job"] == "buffet" else "model of a table"
    if kind == "run":
        return "predicted run" if "predicted_from" in file.attrs else "run of unknown origin"
    return {"modes": "mode file", "sizing study": RESULT}.get(kind, kind)


def _receipt_file(path: Path) -> Path:
    return path.parent / ".aeroloop" / f"{path.name}.receipt"


def _receipts(path: Path) -> dict[str, str]:
    with suppress(OSError, ValueError):
        return dict(json.loads(_receipt_file(path).read_bytes()))
    return {}


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
