"""The plugin under test, and the means that all checks share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..io.storage import read_tree, write_tree
from ..plugin.registry import Entry, Registry
from ..plugin.settings import Settings


class ConformanceError(AssertionError):
    """A plugin breaks the contract of its kind."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ConformanceError(otherwise)


def require_same(first: Any, second: Any, tolerance: float = 1e-6) -> None:
    require(np.shape(first) == np.shape(second), "The two results differ in shape.")
    gap = np.max(np.abs(np.subtract(first, second)), initial=0)
    limit = tolerance * np.max(np.abs(first), initial=0)
    require(gap <= limit, f"The two results differ by {gap:.3g}.")


@dataclass(frozen=True)
class Subject:
    entry: Entry
    settings: Settings
    sample: Any
    registry: Registry

    def new(self, protocol: type) -> Any:
        made = self.entry.build(self.settings)
        members = [name for name in dir(protocol) if not name.startswith("_")]
        missing = [name for name in members if not hasattr(made, name)]
        require(not missing, f"As a {protocol.__name__} it lacks: {', '.join(missing)}.")
        return made

    def reloaded(self, model: Any, protocol: type, folder: Path) -> Any:
        """A new surrogate that has taken up the state of `model` from a file."""
        write_tree(folder / "state.h5", "model", {"state": model.state()})
        fresh = self.new(protocol)
        fresh.restore(read_tree(folder / "state.h5", "model")["state"])
        return fresh
