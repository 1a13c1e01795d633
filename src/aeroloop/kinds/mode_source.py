"""A source of structural mode shapes."""

from pathlib import Path
from typing import Protocol, runtime_checkable

from ..data.modes import Modes


@runtime_checkable
class ModeSource(Protocol):
    def recognises(self, path: Path) -> bool:
        """Say quickly whether this file is in the source's format."""

    def modes(self, path: Path | None) -> Modes:
        """Read the modes in `path`. A source that computes its own is given None."""
