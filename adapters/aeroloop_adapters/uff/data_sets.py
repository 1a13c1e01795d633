"""Splits a universal file into its data sets, and has pyuff read those that are wanted."""

import re
from collections.abc import Container
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

from aeroloop.base.errors import InputError

DataSet: TypeAlias = dict[str, Any]

# It starts a line, or follows binary values. A record may end in -1 too, after a blank or digit.
DELIMITER = re.compile(rb"    -1(?<![ \d]    -1)[ \t]*(?:\r\n?|\n|\Z)")


def read_sets(path: Path, wanted: Container[int]) -> tuple[set[int], list[DataSet]]:
    """Return the kinds of all the file's data sets, and the contents of the wanted ones."""
    import pyuff

    kinds, kept = set(), []
    for body in _bodies(path.read_bytes()):
        kinds.add(kind := int(body[:6]))
        if kind in wanted:
            # pyuff overlooks a data set whose delimiter has blanks after it.
            kept.append(b"\n".join([b"    -1", *map(bytes.rstrip, body.splitlines()), b"    -1\n"]))
    with TemporaryDirectory() as folder:
        (tidy := Path(folder, "sets.uff")).write_bytes(b"".join(kept))
        try:
            file = pyuff.UFF(str(tidy))
            return kinds, [file.read_sets(n) for n in range(len(kept))]
        except Exception as error:  # pyuff raises nothing more specific.
            raise InputError(
                "this universal file is damaged, or has a data set 55 with complex rotations or "
                f"double precision ({error}). Export it again, with data set 2414."
            ) from None


def _bodies(content: bytes) -> list[bytes]:
    marks = list(DELIMITER.finditer(content))
    if len(marks) % 2 or not marks or content[marks[-1].end() :].strip(b" \r\n\x1a"):
        raise InputError("this universal file is cut short. Copy it again.")
    return [content[a.end() : b.start()] for a, b in zip(marks[::2], marks[1::2], strict=True)]
