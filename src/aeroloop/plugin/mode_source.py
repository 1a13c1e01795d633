"""A source of structural mode shapes."""

from pathlib import Path
from typing import Protocol, runtime_checkable

from ..data.modes import Modes
from .settings import InputPath, Settings


class ModeFileSettings(Settings):
    geometry: InputPath | None = None
    """A file with the nodes. By default the results' own, or those of the deck beside them."""


@runtime_checkable
class ModeSource(Protocol):
    def recognises(self, path: Path) -> bool:
        """Say quickly whether this file is in the source's format."""

    def modes(self, path: Path | None) -> Modes:
        """Read the modes in `path`. A source that computes its own is given None."""
