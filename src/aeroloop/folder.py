"""The output folder of a study: one study in it, and one process at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from .errors import InputError
from .storage import Tree, check_version, digest, write_json
from .writing import PARTIAL

MARKER = "aeroloop.json"
RESULTS = ("summary.json", "report.html", "model.h5", "ledger.sqlite")


@contextmanager
def claim_folder(folder: Path, identity: Tree) -> Iterator[None]:
    """Hold `folder` for the study that `identity` describes, or refuse if it holds another.

    The identity has what must not change when a study is resumed, under names that users know.
    """
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"{folder} is in use by another aeroloop run. Wait for it, or choose another --out."
        ) from None
    try:
        _mark(folder, {name: digest(part) for name, part in identity.items()})
        for depth in range(3):  # what a killed run had half written
            for scratch in folder.glob(f"{'*/' * depth}{PARTIAL}*"):
                scratch.unlink()
        yield
    finally:
        lock.release()


def _mark(folder: Path, identity: dict[str, str]) -> None:
    marker = folder / MARKER
    if not marker.exists():
        if taken := [name for name in RESULTS if (folder / name).exists()]:
            raise InputError(f"{folder} already holds {taken[0]}. Choose another --out.")
        write_json(marker, "marker", {"identity": identity})
        return
    try:
        stored = json.loads(marker.read_bytes())
        version, held = stored["format_version"], stored["identity"]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{marker} is damaged. Restore it, or choose another --out.") from None
    check_version(marker, version)
    if changed := [name for name, part in identity.items() if held.get(name) != part]:
        raise InputError(
            f"{folder} holds another study (it differs in: {', '.join(changed)}) and is left as "
            "it is. Choose another --out."
        )
