"""Splits a CalculiX or Abaqus deck into its keywords, and reads its nodes."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from aeroloop.base.errors import InputError
from aeroloop.data.nodes import Nodes
from aeroloop.io.text import read_text

# With data lines, these move the nodes from where *NODE puts them.
PLACEMENTS = ("INSTANCE", "SYSTEM", "NMAP")


class KeywordBlock(NamedTuple):
    """The keyword and the names of its parameters are in upper case, without blanks."""

    keyword: str
    parameters: dict[str, str]
    lines: list[str]


def keyword_blocks(path: Path, missing_ok: bool = False) -> Iterator[KeywordBlock]:
    block = KeywordBlock("", {}, [])
    for line in _lines(path, missing_ok, ()):
        if line.startswith("*"):
            yield block
            block = _opened_by(line)
        else:
            block.lines.append(line)
    yield block


def nodes_of(blocks: Iterable[KeywordBlock]) -> Nodes:
    nodes = Nodes()
    for keyword, parameters, lines in blocks:
        plain = keyword != "NODE" or parameters.keys() <= {"NSET"}
        if not plain or (keyword in PLACEMENTS and lines):
            raise InputError(
                f"its nodes are placed by options of *{keyword} that are not read. Give a table "
                "of node, x, y, z as --geometry."
            )
        for line in lines if keyword == "NODE" else ():
            number, *cells = line.upper().replace("D", "E").split(",")
            try:
                x, y, z = (float(cell.strip() or 0) for cell in [*cells, "", "", ""][:3])
                node, row = int(number), (0, x, y, z, 0)
            except ValueError:
                raise InputError(f"{line!r} is not a node. Write number, x, y, z.") from None
            if nodes.rows.setdefault(node, row) != row:
                raise InputError(f"node {node} is defined twice. Give each node its own number.")
    return nodes


def _opened_by(line: str) -> KeywordBlock:
    keyword, *parts = line[1:].replace(" ", "").split(",")
    pairs = (part.partition("=") for part in parts if part)
    return KeywordBlock(keyword.upper(), {key.upper(): value for key, _, value in pairs}, [])


def _lines(path: Path, missing_ok: bool, parents: tuple[Path, ...]) -> Iterator[str]:
    if path.resolve() in map(Path.resolve, parents):
        raise InputError(f"{path} includes itself. Remove that *INCLUDE.")
    for line in map(str.strip, read_text(path).split("\n")):
        if line[:8].upper() == "*INCLUDE":
            # The solver runs in the folder of the main deck.
            included = (*parents, path)[0].parent / line.partition("=")[2].strip(' "')
            if included.is_file():
                yield from _lines(included, missing_ok, (*parents, path))
            elif not missing_ok:
                raise InputError(f"{path} includes {included}, which is not there. Put it there.")
        elif line and not line.startswith("**"):
            yield line
