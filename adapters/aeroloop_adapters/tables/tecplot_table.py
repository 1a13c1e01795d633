"""Tables in Tecplot's ASCII form, in which solvers write their histories."""

import re
from collections.abc import Sequence

from aeroloop import InputError

from .layout import SAMPLE, Block, Row, collect, require_even, split

VARIABLES = re.compile(r"\s*variables\s*=", re.IGNORECASE)
ZONE = re.compile(r"\s*zone\b", re.IGNORECASE)
NUMBERS = re.compile(r"\s*([-+.\d]|nan\b|inf\b)", re.IGNORECASE)
NAME = re.compile(r""""([^"]*)"|'([^']*)'|([^\s,;]+)""")
BY_COLUMN = re.compile(r"\b(f|datapacking)\s*=\s*(fe)?block\b", re.IGNORECASE)


def tecplot_block(lines: Sequence[str]) -> Block | None:
    """The rows of all zones, named by ``VARIABLES``; None if there is no such record."""
    start = next((at for at, line in enumerate(lines[:SAMPLE]) if VARIABLES.match(line)), None)
    if start is None:
        return None
    record = VARIABLES.sub("", lines[start], 1)
    for line in lines[start + 1 :]:
        if not line.lstrip(" \t,").startswith('"'):
            break
        record += line
    names = ["".join(parts) for parts in NAME.findall(record.replace("\\\n", " "))]
    data = [line if at > start and NUMBERS.match(line) else "" for at, line in enumerate(lines)]
    others = [line for line, numbers in zip(lines, data, strict=True) if not numbers]
    if any(BY_COLUMN.search(line) for line in others):
        raise InputError("its values are stored in BLOCK order. Write them in POINT order.")
    rows = collect(split((line.replace(",", " ") for line in data), " "))
    if not rows or len(rows[0].cells) != len(names):
        return None  # a header of another kind, or rows that begin with text
    block = Block(names, rows, [])
    require_even(block, Row(start + 1, names), aligned=False)
    if (zones := sum(bool(ZONE.match(line)) for line in others)) > 1:
        block.notes.append(f"The rows of {zones} zones are read as one table.")
    body = range(rows[0].line, len(lines))
    block.note_left_out(
        "lines of text",
        [at + 1 for at in body if lines[at].strip() and not data[at] and "=" not in lines[at]],
    )
    return block
