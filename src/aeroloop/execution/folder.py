"""The output folder of a study: one study in it, and one process at a time."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..base.arrays import Tree
from ..base.errors import InputError
from ..base.hashing import digest
from ..io.storage import FORMAT_VERSION, check_version, write_json
from ..io.writing import PARTIAL, RESULT, give_receipt, require_free
from .migrations import adopt_outputs

MARKER = "aeroloop.json"


def default_folder(name: str, source: Path | None) -> Path:
    """Name a folder under ``results/`` that no other study file has taken."""
    plain = Path("results", name)
    owner = _owner(source, plain)
    own = plain.with_name(f"{name}-{digest(owner)[:6]}")
    taken = (plain / MARKER).exists() and _read_marker(plain).get("owner", owner) != owner
    return own if taken or own.exists() else plain


@contextmanager
def claim_folder(
    folder: Path,
    identity: Tree,
    outputs: Iterable[str] = (),
    inputs: Sequence[Path | None] = (),
    source: Path | None = None,
) -> Iterator[None]:
    """Hold `folder` for the study that `identity` describes, or refuse if it holds another.

    Args:
        identity: What must not change when a study is resumed, under names that users know.
        outputs: Files that the study will write besides its report and summary.
        source: The study file, which then owns the folder.
    """
    results = [folder / name for name in ("summary.json", "report.html", *outputs)]
    if not (folder / MARKER).exists():
        for path in (*results, folder / "ledger.sqlite"):
            require_free(path, RESULT, inputs)
    folder.mkdir(parents=True, exist_ok=True)
    with _locked(folder):
        _mark(folder, {name: digest(part) for name, part in identity.items()}, source)
        for path in results:
            require_free(path, RESULT, inputs)
        for depth in range(3):  # what a killed run had half written
            for scratch in folder.glob(f"{'*/' * depth}{PARTIAL}*"):
                scratch.unlink()
        yield


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"{folder} is in use by another aeroloop run. Wait for it, or choose another --out."
        ) from None
    except NotImplementedError:
        raise InputError(
            f"{folder} is on a file system without locks. Choose an --out on a local disk."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _mark(folder: Path, identity: dict[str, str], source: Path | None) -> None:
    stored = _read_marker(folder) if (folder / MARKER).exists() else {"identity": identity}
    if changed := [name for name, part in identity.items() if stored["identity"].get(name) != part]:
        raise InputError(
            f"{folder} holds another study (it differs in: {', '.join(changed)}) and is left as "
            "it is. Choose another --out."
        )
    if stored.get("format_version") == 1:
        adopt_outputs(folder)
    marker: dict[str, Any] = {"owner": _owner(source, folder)} if identity else {}
    marker |= {**stored, "format_version": FORMAT_VERSION}
    if marker != stored:
        give_receipt(folder / MARKER, RESULT)
        write_json(folder / MARKER, RESULT, marker)


def _owner(source: Path | None, folder: Path) -> str:
    """Name the study file from its folder, so that the two can move together."""
    try:
        return (
            Path(os.path.relpath(source.resolve(), folder.resolve())).as_posix() if source else ""
        )
    except ValueError:  # they are on different drives
        return str(source)


def _read_marker(folder: Path) -> dict[str, Any]:
    marker = folder / MARKER
    try:
        stored = dict(json.loads(marker.read_bytes()))
        version, _ = stored["format_version"], stored["identity"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{marker} is damaged. Restore it, or choose another --out.") from None
    check_version(marker, version)
    return stored
