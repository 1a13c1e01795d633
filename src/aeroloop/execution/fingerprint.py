"""The digest of all that determines a solver's answers, and a watch on the files in it."""

from collections.abc import Mapping
from pathlib import Path

from ..base.hashing import digest


class Fingerprint:
    """A file counts by its contents."""

    def __init__(self, name: str, content: object) -> None:
        self._watched: dict[Path, tuple[str, tuple[int, int] | None]] = {}
        self.digest = digest([name, self._summarised(content)])

    def edited(self) -> Path | None:
        """Return an input file whose contents are no longer those in the digest."""
        for path, (contents, stamp) in self._watched.items():
            if _stamp(path) != stamp:
                if _contents(path) != contents:
                    return path
                self._watched[path] = contents, _stamp(path)
        return None

    def _summarised(self, node: object) -> object:
        if isinstance(node, Mapping):
            return {key: self._summarised(value) for key, value in node.items()}
        if isinstance(node, list | tuple):
            return [self._summarised(value) for value in node]
        if not isinstance(node, Path):
            return node
        stamp = _stamp(node)
        self._watched[node] = _contents(node), stamp
        return self._watched[node][0]


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns


def _contents(path: Path) -> str:
    return digest(path) if _stamp(path) and path.is_file() else ""
