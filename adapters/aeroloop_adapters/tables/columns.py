"""Turns the cells of a block into named columns of numbers or text."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from aeroloop import InputError, Table
from aeroloop.data.units import split_header

from .layout import SAMPLE, Block
from .numerals import NO_RESULT, marks_shown, plain_numbers, readings, split_unit

PARAMETER = re.compile(r"(P\d+) - (.+)")  # as Workbench labels its columns


def as_table(block: Block, decimal: str | None) -> Table:
    columns = list(zip_longest(*(row.cells for row in block.rows), fillvalue=""))
    columns += [("",) * len(block.rows)] * (len(block.names) - len(columns))
    quick = [plain_numbers(cells) for cells in columns]
    marks = {decimal} if decimal else _marks(columns, quick)
    content: dict[str, Any] = {}
    units: dict[str, str] = {}
    aliases: dict[str, str] = {}
    notes = list(block.notes)
    for at, (name, unit, others) in enumerate(_labels(block)):
        if not block.names[at].strip() and not any(map(str.strip, columns[at])):
            continue
        if name in content:
            notes.append(f"Two columns are named {name!r}; the later is now '{name}_{at + 1}'.")
            name = f"{name}_{at + 1}"
        content[name] = quick[at] if "," not in marks else None
        if content[name] is None:
            cells, unit = _without_unit([cell.strip() for cell in columns[at]], unit)
            content[name] = _column(name, cells, block, marks, notes)
        units |= {name: unit} if unit else {}
        aliases |= {other: name for other in others if other != name}
    return Table(pd.DataFrame(content), units, notes, aliases)


def _marks(columns: Sequence[Sequence[str]], quick: Sequence[object]) -> set[str]:
    """The decimal marks in use. A point is assumed unless some number holds a comma."""
    slow = [cells for cells, numbers in zip(columns, quick, strict=True) if numbers is None]
    with_commas = {split_unit(cell.strip())[0] for cells in slow for cell in cells if "," in cell}
    if not any(map(readings, with_commas)):
        return {"."}
    return marks_shown(with_commas.union(c.strip() for cells in columns for c in cells[:SAMPLE]))


def _labels(block: Block) -> list[tuple[str, str, list[str]]]:
    """Each column's name, its unit and its other names."""
    labels = []
    for at, cell in enumerate(block.names):
        name = written = " ".join(cell.split()) or f"column_{at + 1}"
        unit = block.units[at].strip().strip("[]()") if at < len(block.units) else ""
        others = [written]
        if found := PARAMETER.fullmatch(name):
            others, name = [written, found[1], found[2]], found[2]
        name, stated = split_header(name)
        labels.append((name, stated or unit.strip("-"), others))
    uses = Counter(name for name, _, _ in labels)
    return [(name if uses[name] == 1 else rest[0], unit, rest) for name, unit, rest in labels]


def _without_unit(cells: list[str], stated: str) -> tuple[list[str], str]:
    """Take off a unit typed beside the numbers, if it is the same one throughout."""
    parts = [split_unit(cell) for cell in cells]
    units = {unit or stated for number, unit in parts if not NO_RESULT.fullmatch(number)}
    if len(units) == 1 and stated in ("", *units):
        return [number for number, _ in parts], units.pop()
    return cells, stated


def _column(name: str, cells: list[str], block: Block, marks: set[str], notes: list[str]) -> Any:
    read = {cell: readings(cell) for cell in dict.fromkeys(cells)}
    if words := [cell for cell, values in read.items() if not values]:
        if 2 * len(words) < len(read) - 1:
            line = block.rows[cells.index(words[0])].line
            notes.append(f"{name!r} is read as text, since line {line} holds {words[0][:40]!r}.")
        return [cell or None for cell in cells]
    marks = marks if len(marks) == 1 else marks_shown(read)
    numbers = {}
    for cell, values in read.items():
        if len(values) == 2 and abs(values["."] - values[","]) > 0 and len(marks) != 1:
            raise InputError(
                f"line {block.rows[cells.index(cell)].line}: {cell!r} in {name!r} may be "
                f"{values['.']:g} or {values[',']:g}. Save numbers with a decimal point and no "
                "thousands separator."
            )
        numbers[cell] = values.get(min(marks, default="."), next(iter(values.values())))
    return np.array([numbers[cell] for cell in cells])
