"""Nodes and coordinate systems from Nastran bulk data, in any of its three layouts."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath

import numpy as np

from aeroloop import InputError

from .systems import Model

WANTED = re.compile(r"(GRID|GRDSET|CORD[12][RCS])\*?$")
BARE_EXPONENT = re.compile(r"(?<=[\d.])(?=[+-])")


def read_bulk(path: Path) -> Model:
    return model_of(_lines(path, ()))


def model_of(lines: Iterable[str]) -> Model:
    model, grids, defaults = Model(), [], [""] * 8
    for name, fields in _cards(lines):
        fields += [""] * 12
        if name == "GRID":
            grids.append(fields[:6])
        elif name == "GRDSET":
            defaults = fields
        else:
            _add_system(model, name, fields)
    for number, placed_in, *coordinates, moves_in in grids:
        x, y, z = (_real(text, f"GRID {number}") for text in coordinates)
        node, first, last = (
            _integer(text, f"GRID {number}")
            for text in (number, placed_in or defaults[1], moves_in or defaults[5])
        )
        if model.nodes.setdefault(node, (first, x, y, z, last)) != (first, x, y, z, last):
            raise InputError(f"GRID {node} is defined twice, differently. Remove one of them.")
    return model


def _add_system(model: Model, name: str, fields: list[str]) -> None:
    card = f"{name} {fields[0]}"
    if name.startswith("CORD2"):
        points = np.array([_real(text, card) for text in fields[2:11]])
        model.by_points[_integer(fields[0], card)] = name[-1], _integer(fields[1], card), points
        return
    for four in (fields[:4], fields[4:8]):
        if four[0]:
            number, *nodes = (_integer(text, card) for text in four)
            model.by_nodes[number] = name[-1], nodes


def _lines(path: Path, parents: tuple[Path, ...]) -> Iterator[str]:
    """Yield the lines of a deck, with those of each included file in its place."""
    if path.resolve() in map(Path.resolve, parents):
        raise InputError(f"{path} includes itself. Remove that INCLUDE.")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line in file:
            if line.lstrip()[:7].upper() != "INCLUDE":
                yield line
                continue
            name = line.strip()[7:].strip()
            while name.count("'") == 1 and (more := file.readline()):
                name += more.strip()
            quoted = re.match(r"""(['"])(.*?)\1""", name)
            name = quoted[2] if quoted else name.partition("$")[0].strip()
            yield from _lines(_included(name, (*parents, path)), (*parents, path))


def _included(name: str, parents: tuple[Path, ...]) -> Path:
    # A deck that was copied from another computer keeps that computer's folders.
    written = PureWindowsPath(name)
    for relative in (written.as_posix(), written.name):
        for parent in (parents[0], parents[-1]):
            if (parent.parent / relative).is_file():
                return parent.parent / relative
    raise InputError(f"{parents[-1]} includes {name}, which is not there. Put it beside the deck.")


def _cards(lines: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    """Yield the name and data fields of each wanted card, its continuations joined."""
    name, fields = "", list[str]()
    for raw in lines:
        line = raw.partition("$")[0].rstrip().upper()
        if not line:
            continue
        head = (line.partition(",")[0] if "," in line[:10] else line.expandtabs(8)[:8]).strip()
        if head and head[0] not in "+*":
            if name:
                yield name, fields
            if head.startswith("ENDDATA"):
                return
            if head[0] == "=" and name == "GRID":
                raise InputError("GRID cards are replicated with `=`. Give the F06 with its echo.")
            name, fields = (found[1] if (found := WANTED.match(head)) else ""), []
        if name:
            fields += _fields(line, wide="*" in head)
    if name:
        yield name, fields


def _fields(line: str, wide: bool) -> list[str]:
    count, width = (4, 16) if wide else (8, 8)
    if "," not in line:
        line = line.expandtabs(8)
        return [line[start : start + width].strip() for start in range(8, 72, width)]
    fields = [text.strip() for text in line.split(",")[1:]]
    # A line may run on past its last field, unless that place holds a continuation mark.
    if len(fields) == count + 1 and re.fullmatch(r"|[+*][^.]*", fields[-1]):
        fields.pop()
    return fields + [""] * (-len(fields) % count if fields else count)


def _real(text: str, card: str) -> float:
    try:
        return float(BARE_EXPONENT.sub("E", text.replace("D", "E")) or 0)
    except ValueError:
        raise InputError(f"{card} has {text!r} for a number. Check its columns.") from None


def _integer(text: str, card: str) -> int:
    try:
        return int(text or 0)
    except ValueError:
        raise InputError(f"{card} has {text!r} for a whole number. Check its columns.") from None
