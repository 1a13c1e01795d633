"""The finished steps of a run, so that an interrupted one is not paid for twice."""

from dataclasses import asdict, dataclass
from pathlib import Path

from aeroloop import Floats, earlier_attempts
from aeroloop.base.hashing import digest
from aeroloop.io.storage import read_tree, write_tree


@dataclass(frozen=True)
class Finished:
    """A step's pressure, and the file from which TAU can take the next step."""

    cp: Floats
    restart: str


class Journal:
    """Knows each step by the whole motion up to it, and looks for it in earlier attempts."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._earlier, self._motion = folder, earlier_attempts(folder), ""

    def recall(self, q: Floats) -> list[Finished]:
        """Move on to the step that ends at `q`, and return it from each attempt that solved it."""
        self._motion = digest([self._motion, q.tolist()])
        paths = {folder: self._path(folder) for folder in self._earlier}
        kept = {at: read_tree(path, "TAU step") for at, path in paths.items() if path.exists()}
        return [Finished(step["cp"], str(at / step["restart"])) for at, step in kept.items()]

    def keep(self, step: Finished) -> None:
        write_tree(self._path(self._folder), "TAU step", asdict(step))

    def _path(self, folder: Path) -> Path:
        return folder / "steps" / f"{self._motion[:24]}.h5"
