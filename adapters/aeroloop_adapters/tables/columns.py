"""Turns the cells of a block into named columns of numbers or text."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from aeroloop import InputError, Table
from aeroloop.data.table import Written
from aeroloop.data.units import split_header

from .layout import SAMPLE, Block
from .numerals import NO_RESULT, marks_shown, plain_numbers, readings, split_unit
from .summaries import MOST_SUMMARIES, computed_summaries

PARAMETER = re.compile(r"(P\d+) - (.+)")  # as Workbench labels its columns
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+")
HUNDREDS = re.compile(r"[-+]?[1-9]\d\d")


def as_table(block: Block, decimal: str | None) -> Table:
    columns = list(zip_longest(*(row.cells for row in block.rows), fillvalue=""))
    columns += [("",) * len(block.rows)] * (len(block.names) - len(columns))
    quick = [plain_numbers(cells) for cells in columns]
    marks = {decimal} if decimal else _marks(columns, quick, block.separator)
    content: dict[str, Any] = {}
    units: dict[str, str] = {}
    aliases: dict[str, str] = {}
    written: dict[str, Written] = {}
    notes = block.notes
    for at, (name, unit, others) in enumerate(_labels(block)):
        if not block.names[at].strip() and not any(map(str.strip, columns[at])):
            continue
        if name in content:
            notes.append(f"Two columns are named {name!r}; the later is now '{name}_{at + 1}'.")
            name = f"{name}_{at + 1}"
        content[name] = quick[at] if marks == {"."} else None
        if content[name] is None:
            cells, unit = _without_unit([cell.strip() for cell in columns[at]], unit)
            content[name] = _column(name, cells, block, marks, notes)
        header = block.names[at].strip() or name
        if unit and "".join(block.units[at : at + 1]).strip() and not split_header(header)[1]:
            header += f" [{unit}]"
        written[name] = Written(header, _with_points(columns[at], content[name], marks))
        units |= {name: unit} if unit else {}
        aliases |= {other: name for other in others if other != name}
    frame = pd.DataFrame(content)
    labels = [row.filled[0] for row in block.rows[-MOST_SUMMARIES:]]
    kept = len(frame) - computed_summaries(frame.select_dtypes("number").to_numpy(float), labels)
    block.note_left_out("rows that sum up the others", (row.line for row in block.rows[kept:]))
    written = {name: Written(header, cells[:kept]) for name, (header, cells) in written.items()}
    return Table(frame.iloc[:kept] if kept < len(frame) else frame, units, notes, aliases, written)


def _marks(columns: Sequence[Sequence[str]], quick: Sequence[object], separator: str) -> set[str]:
    """The decimal marks that the numbers show. It is a point unless something speaks against it."""
    slow = [cells for cells, numbers in zip(columns, quick, strict=True) if numbers is None]
    odd = {cell.strip() for cells in slow for cell in cells if "," in cell or cell.count(".") > 1}
    odd = {split_unit(cell)[0] for cell in odd}
    if any(map(readings, odd)):
        return marks_shown(odd.union(c.strip() for cells in columns for c in cells[:SAMPLE]))
    dotted = (split_unit(cell.strip())[0] for cells in columns for cell in cells if "." in cell)
    if separator == "," or any(readings(cell) and not GROUPED.fullmatch(cell) for cell in dotted):
        return {"."}
    # Every point could part thousands. Semicolons suggest that it does, and so does 950 by 1.250.
    mixed = (
        any("." in cell for cell in cells) and any(HUNDREDS.fullmatch(c.strip()) for c in cells)
        for cells in columns
    )
    return set() if separator == ";" or any(mixed) else {"."}


def _with_points(cells: Sequence[str], values: Any, marks: set[str]) -> Sequence[str]:
    """The cells as written, but with a point for a decimal comma."""
    if "," not in marks or isinstance(values, list):
        return cells
    plain = str.maketrans(",", ".", ".")
    return [
        cell.translate(plain) if readings(split_unit(cell.strip())[0]).get(",") == value else cell
        for cell, value in zip(cells, values, strict=True)
    ]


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
                f"{values['.']:g} or {values[',']:g}. Save numbers with no thousands separator, "
                "or state the mark with the option `decimal`."
            )
        numbers[cell] = values.get(min(marks, default="."), next(iter(values.values())))
    return np.array([numbers[cell] for cell in cells])
