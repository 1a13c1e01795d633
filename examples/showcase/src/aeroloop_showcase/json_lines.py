"""A data source."""

from collections.abc import Sequence
from pathlib import Path

import pandas

from aeroloop import InputError, Settings, Table


class JsonLines:
    def __init__(self, settings: Settings) -> None:
        pass

    def recognises(self, path: Path) -> bool:
        return path.suffix.lower() == ".jsonl"

    def read(self, paths: Sequence[Path]) -> Table:
        try:
            return Table(pandas.concat(pandas.read_json(path, lines=True) for path in paths))
        except ValueError as error:
            raise InputError(f"{paths[0]} is not JSON lines ({error}). Write it again.") from None
