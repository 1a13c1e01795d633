"""A solver whose model is a file of the user's, into which a design can be written back."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol, runtime_checkable


@runtime_checkable
class DesignWriter(Protocol):
    def as_written(self, design: Mapping[str, float]) -> dict[str, float]:
        """Round a design to the digits that the file has room for."""

    def write_design(self, design: Mapping[str, float], folder: Path) -> list[Path]:
        """Copy the model into `folder` with this design in it.

        Return the files, the main one first, or none if this model came from no file.
        """
