"""A data source: a reader of solver output."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from ..data.run import Run
from ..data.table import Table


@runtime_checkable
class DataSource(Protocol):
    def recognises(self, path: Path) -> bool:
        """Say quickly whether this file or folder is in the reader's format."""

    def read(self, paths: Sequence[Path]) -> Run | Table:
        """Read the files as one whole, or raise `InputError`."""
