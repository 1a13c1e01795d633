"""The digest of all that determines a solver's answers, and a watch on the files in it."""

import hashlib
import logging
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from ..storage import digest
from .ledger import Ledger

log = logging.getLogger(__name__)

OUTPUT_FILES = "output files"
COUNTER_BYTES = 8


class Fingerprint:
    """A file counts by its contents, unless the solver itself is seen to write it.

    A command line names its log as it names its mesh. A log that counted would make every
    resumed study pay for all its calls again.
    """

    def __init__(self, name: str, content: object, ledger: Ledger) -> None:
        self._ledger = ledger
        self._outputs = ledger.decisions(OUTPUT_FILES)
        self._watched: dict[Path, tuple[str, tuple[int, int] | None]] = {}
        self.digest = digest([name, self._summarised(content)])

    def edited(self, *, first_call: bool) -> Path | None:
        """After a call, return an input file whose contents are no longer those in the digest."""
        for path, (contents, stamp) in list(self._watched.items()):
            if _stamp(path) == stamp:
                continue
            if _contents(path) == contents:
                self._watched[path] = contents, _stamp(path)
            elif stamp is None or (first_call and _is_log(path, stamp[0], contents)):
                log.info("The solver writes %s, so it is not taken for an input.", path)
                self._ledger.recall(OUTPUT_FILES, str(path), partial(str, contents))
                del self._watched[path]
            else:
                return path
        return None

    def _summarised(self, node: object) -> object:
        if isinstance(node, Mapping):
            return {key: self._summarised(value) for key, value in node.items()}
        if isinstance(node, list | tuple):
            return [self._summarised(value) for value in node]
        if not isinstance(node, Path):
            return node
        if str(node) in self._outputs:
            return self._outputs[str(node)]
        stamp = _stamp(node)
        self._watched[node] = _contents(node), stamp
        return self._watched[node][0]


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


def _is_log(path: Path, size: int, contents: str) -> bool:
    """Tell a file that was added to, or a mere counter, from one that somebody has edited."""
    if size <= COUNTER_BYTES or not path.is_file():
        return path.is_file()
    with path.open("rb") as file:
        return digest(hashlib.sha256(file.read(size)).hexdigest()) == contents


def _contents(path: Path) -> str:
    return digest(path) if _stamp(path) and path.is_file() else ""
