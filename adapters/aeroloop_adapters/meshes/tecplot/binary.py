"""Tecplot's binary ``.plt`` format, as its Data Format Guide lays it out."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError

from .record import ELEMENTS, ZoneRecord, distinct

VERSIONS = (111, 112, 191)
ZONE, END_OF_HEADER = 299.0, 357.0
TYPES = {1: "f4", 2: "f8", 3: "i4", 4: "i2", 5: "u1"}
REMEDY = "Save it as a .plt file of Tecplot 360 2009 or later, or as Tecplot ASCII."


def read_binary_records(path: Path) -> list[ZoneRecord]:
    """Read the header, and locate each zone's numbers. They stay on disk until asked for."""
    file = _File(path)
    file.take("i4")
    file.text()
    names = distinct([file.text() for _ in range(file.whole())])
    headers = []
    while file.next_marker() == ZONE:
        headers.append(_Header(file, names))
    records = [header.record for header in headers]
    for header in headers:
        if file.take("f4")[0] != ZONE:
            raise ValueError("a zone is not where its header says")
        header.locate_data(file, records)
    return records


class _File:
    def __init__(self, path: Path) -> None:
        self.content = np.memmap(path, np.uint8, "r")
        magic = self.content[:8].tobytes()
        if not magic.startswith(b"#!TDV"):
            raise InputError(f"this is Tecplot's SZL format, whose layout is not public. {REMEDY}")
        self.version = int(magic[5:].strip(b" \0"))
        if self.version not in VERSIONS:
            raise InputError(f"this binary Tecplot file is of version {self.version}. {REMEDY}")
        self.order, self.at = "<" if self.content[8] else ">", 12

    def take(self, kind: str, count: int = 1) -> Any:
        if not 0 <= count * int(kind[1]) <= len(self.content) - self.at:
            raise ValueError("it ends before its data do")
        values = np.frombuffer(self.content, self.order + kind, count, self.at)
        self.at += values.nbytes
        return values

    def wholes(self, count: int) -> list[int]:
        return list(self.take("i4", count).tolist())

    def whole(self) -> int:
        return self.wholes(1)[0]

    def optional(self, count: int, default: int) -> list[int]:
        """A list that a flag announces."""
        return self.wholes(count) if self.whole() else [default] * count

    def text(self) -> str:
        return bytes(code % 256 for code in iter(self.whole, 0)).decode(errors="replace")

    def next_marker(self) -> float:
        """Pass over texts, geometries and auxiliary data."""
        while (marker := float(self.take("f4")[0])) not in (ZONE, END_OF_HEADER):
            if marker == ZONE - 1:
                raise InputError(f"it has zones of higher-order or mixed elements. {REMEDY}")
        return marker


class _Header:
    def __init__(self, file: _File, names: list[str]) -> None:
        title, (_, strand), time = file.text(), file.wholes(2), float(file.take("f8")[0])
        element = list(ELEMENTS)[file.wholes(2)[1]]
        self.record = record = ZoneRecord(title, element, names, time, moving=strand != -1)
        self.by_point = file.version < 112 and bool(file.whole())
        record.centred = {n for n, flag in enumerate(file.optional(len(names), 0)) if flag}
        self.raw_neighbours, self.connections = file.wholes(2)
        self.mode = file.wholes(1 + (element != "ORDERED"))[0] if self.connections else 0
        self.face_nodes = self.boundary = 0
        if element == "ORDERED":
            record.arrange(file.wholes(3)[::-1])
            return
        record.nodes = file.whole()
        if element.startswith("POLY"):
            record.faces, self.face_nodes, faces, connections = file.wholes(4)
            self.boundary = faces + 1 + 2 * connections if faces else 0
        record.elements = file.wholes(4)[0]

    def locate_data(self, file: _File, records: list[ZoneRecord]) -> None:
        record, count = self.record, len(self.record.names)
        types = file.wholes(count)
        passive, shared, cells_of = file.optional(count, 0), file.optional(count, -1), file.whole()
        own = [n for n in range(count) if not passive[n] and shared[n] < 0]
        file.take("f8", 2 * len(own))
        if self.by_point and own:
            layout = np.dtype([(str(n), file.order + TYPES[types[n]]) for n in own])
            rows = file.take("u1", layout.itemsize * record.nodes).view(layout)
        for n, name in enumerate(record.names):
            if n in own:
                values = rows[str(n)] if self.by_point else self._block(file, TYPES[types[n]], n)
                record.columns[name] = partial(_floats, values)
            elif not passive[n]:
                record.columns[name] = records[shared[n]].columns[name]
        if cells_of >= 0:
            record.share_cells(records[cells_of])
        else:
            self._locate_cells(file)

    def _block(self, file: _File, kind: str, variable: int) -> Any:
        record = self.record
        if variable not in record.centred:
            return file.take(kind, record.nodes)
        if not record.lattice:
            return file.take(kind, record.elements)
        # Along every index but the slowest, a ghost cell pads the values to the count of nodes.
        shape = [record.lattice[0] - 1, *record.lattice[1:]]
        cells = tuple(slice(size - 1) for size in record.lattice)
        return file.take(kind, math.prod(shape)).reshape(shape)[cells]

    def _locate_cells(self, file: _File) -> None:
        record, corners = self.record, ELEMENTS[self.record.element]
        if record.element == "POLYHEDRON":
            file.take("i4", record.faces + 1)
        numbers = file.take("i4", corners * record.elements + self.face_nodes + 2 * record.faces)
        record.topology = numbers.tobytes() if corners < 8 else b""
        record.numbers = lambda count: numbers[:count].astype(np.int64)
        neighbours = self.raw_neighbours * record.elements * min(corners, 6)
        file.take("i4", self.boundary + neighbours)
        left = self.connections
        while left > 0:  # Odd modes join a face with several, and modes from 2 reach other zones.
            partners = file.wholes(4)[3] if self.mode % 2 else 1
            file.take("i4", 2 * (1 - self.mode % 2) + partners * (1 + self.mode // 2))
            left -= max(partners, 1)


def _floats(values: Any) -> Floats:
    return np.array(values, float).ravel()
