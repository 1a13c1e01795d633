"""The framing of an OP2 file, in either byte order and with words of 32 or 64 bits.

The file is a series of Fortran blocks, each between two copies of its length. A block of one word
is a key. A positive key announces a block of data, a negative one ends the record that those blocks
make, and zero ends the table. The first record of a table is its name.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, BinaryIO, Self

import numpy as np

from aeroloop.base.errors import InputError


@dataclass(frozen=True)
class Words:
    """The byte order of a file, and the bytes in each of its words."""

    order: str
    size: int

    @classmethod
    def of(cls, start: bytes) -> Self | None:
        """An OP2 file opens with the key of a date, of three words, or of a name, of two."""
        for order, (size, letter), key in product("<>", ((4, "i"), (8, "q")), (2, 3)):
            sign = struct.pack(f"{order}i{letter}ii", size, key, size, key * size)
            if start.startswith(sign) or start == sign[:-4]:
                return cls(order, size)
        return None

    def rows(self, data: bytes, layout: str, skip: int = 0) -> list[Any]:
        """Return the columns of a record that repeats a layout such as ``iifff``."""
        types = {"i": f"i{self.size}", "f": f"f{self.size}", "d": "f8"}
        row = np.dtype([("", self.order + types[letter]) for letter in layout])
        table = np.frombuffer(data, row, offset=skip * self.size)
        return [table[name] for name in row.names or ()]

    def first(self, data: bytes, layout: str) -> list[Any]:
        return [column.item() for column in self.rows(data[: len(layout) * self.size], layout)]


@dataclass(frozen=True)
class Op2Record:
    """The start and length of each block of a record, which is read only if it is wanted."""

    file: BinaryIO
    blocks: list[tuple[int, int]]

    def __len__(self) -> int:
        return sum(length for _, length in self.blocks)

    def read(self) -> bytes:
        parts = []
        for start, length in self.blocks:
            self.file.seek(start)
            parts.append(self.file.read(length))
        return b"".join(parts)


def tables(file: BinaryIO, words: Words) -> Iterator[tuple[str, list[Op2Record]]]:
    """Yield the name of each table, with the records that follow its trailer and its title."""
    blocks = _blocks(file, words.order)
    records: list[Op2Record] = []
    pending: list[tuple[int, int]] = []
    for block in blocks:
        if block[1] != words.size:
            raise InputError("this OP2 file is damaged: a record lacks its key. Copy it again.")
        (key,) = words.first(Op2Record(file, [block]).read(), "i")
        if key > 0:
            pending.append(_following(blocks))
        elif key < 0:
            records.append(Op2Record(file, pending))
            pending = []
            for _ in range(2 if key < -1 else 0):  # These two keys tell a matrix from a table.
                _following(blocks)
        elif records:
            name = Op2Record(file, records[0].blocks[:1]).read()
            yield name.replace(b" ", b"").decode("latin-1"), records[3:]
            records, pending = [], []
    if records or pending:
        raise _cut_short()


def _blocks(file: BinaryIO, order: str) -> Iterator[tuple[int, int]]:
    position, end = 0, file.seek(0, 2)
    while position < end:
        file.seek(position)
        (length,) = struct.unpack(f"{order}I", file.read(4).ljust(4, b"\xff"))
        if position + length + 8 > end:
            raise _cut_short()
        yield position + 4, length
        position += length + 8


def _following(blocks: Iterator[tuple[int, int]]) -> tuple[int, int]:
    if (block := next(blocks, None)) is None:
        raise _cut_short()
    return block


def _cut_short() -> InputError:
    return InputError("this OP2 file is cut short. Copy it again.")
