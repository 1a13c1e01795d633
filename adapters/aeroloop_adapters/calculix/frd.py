"""Nodes and displacements from CalculiX's .frd file, as text or binary."""

from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import InputError
from aeroloop.data.nodal_results import Analysis, NodalResults, Shape
from aeroloop.data.nodes import Nodes

# The last field of a block's header: text with short or long node numbers, or binary.
NUMBER_WIDTHS, BINARY_REALS = {0: 5, 1: 10}, {2: "<f4", 3: "<f8"}
ANALYSES: dict[int, Analysis] = {0: "static", 2: "vibration", 4: "buckling"}
NODES_OF_ELEMENTS = {1: 8, 2: 6, 3: 4, 4: 20, 5: 15, 6: 10, 7: 3, 8: 6, 9: 4, 10: 8, 11: 2, 12: 3}


def read_frd(path: Path) -> NodalResults:
    results, stated = NodalResults(), dict[bytes, list[bytes]]()
    with path.open("rb") as file:
        for line in file:
            if line.startswith(b"    2C"):
                results.nodes = Nodes.of(*_table(file, line, 3))
            elif line.startswith(b"    3C") and _layout(line) in BINARY_REALS:
                _skip_binary_elements(file, int(line[24:36]))
            elif line.startswith(b"    1P"):
                key, *stated[key] = line[6:].split()
            elif line.startswith(b"  100C"):
                _add_block(results, file, line, stated)
                stated = {}
            elif line.strip() == b"9999":
                return results
    raise InputError("it is cut short, or the run did not finish. Copy or run it again.")


def _add_block(
    results: NodalResults, file: BinaryIO, header: bytes, stated: dict[bytes, list[bytes]]
) -> None:
    _, name, count, *_ = file.readline().split()
    # A component marked ALL is computed by the viewer, and has no column.
    width = sum(not line.rstrip().endswith(b"1ALL") for line in islice(file, int(count)))
    analysis = ANALYSES.get(int(header[56:58]), "complex" if b"MODE" in stated else "response")
    if int(stated.get(b"HID", [b"-1"])[0]) >= 0:
        raise InputError("it holds a cyclic model's modes, which are complex. Run the whole model.")
    if name == b"DISP" and analysis == "vibration":
        number, mass = int(stated.get(b"MODE", [b"0"])[0]), float(stated.get(b"GM", [b"nan"])[0])
        results.add(
            analysis, Shape(number, *_table(file, header, width), float(header[12:24]), mass)
        )
        return
    if name == b"DISP":
        results.add(analysis)
    if _layout(header) in BINARY_REALS:
        _table(file, header, width)


def _layout(header: bytes) -> int:
    return int(header[73:75].strip() or 0)


def _table(file: BinaryIO, header: bytes, width: int) -> tuple[Ints, Floats]:
    """Read the node numbers and values of the block that `header` opens."""
    count, layout = int(header[24:36]), _layout(header)
    if layout in BINARY_REALS:
        row = np.dtype([("node", "<i4"), ("values", BINARY_REALS[layout], (width,))])
        data = file.read(count * row.itemsize)
    else:
        node = f"S{NUMBER_WIDTHS[layout]}"
        row = np.dtype([("key", "S3"), ("node", node), ("values", "S12", (width,))])
        lines = []
        while (line := file.readline().rstrip()).startswith(b" -1"):
            lines.append(line)
        count, data = len(lines), b"".join(lines)
    if len(data) != count * row.itemsize:
        raise InputError("a block of values is cut short or out of its columns. Write it again.")
    table = np.frombuffer(data, row)
    return table["node"].astype(int), table["values"].astype(float)


def _skip_binary_elements(file: BinaryIO, count: int) -> None:
    for _ in range(count):
        kind = np.frombuffer(file.read(16), "<i4")[1]
        file.seek(4 * NODES_OF_ELEMENTS[int(kind)], 1)
