"""A data source: a reader of solver output."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

from ..data.run import Run
from ..data.series import Series
from ..data.table import Table


@runtime_checkable
class DataSource(Protocol):
    def recognises(self, path: Path) -> bool:
        """Say quickly whether this file or folder is in the reader's format.

        Judge by the contents, since a file may have any suffix or none. The reader has been built
        with those of the user's options that are among its settings.
        """

    def read(self, paths: Sequence[Path]) -> Run | Series | Table:
        """Read the files as one whole, or raise `InputError`.

        Solver output that lacks its motion, its times or its grid is a `Series`.
        """
