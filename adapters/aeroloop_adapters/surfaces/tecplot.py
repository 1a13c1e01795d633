"""Tecplot's ASCII format: finite-element and ordered zones, in point or block packing."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aeroloop import Floats, InputError, Ints

from .instants import Instant, opening, require_small
from .zones import NO_CELLS, Cells, Zone, bare, padded

BINARY = (b"#!TDV", b"#!SZPLT")
VARIABLES = re.compile(
    r"VARIABLES\s*=(.*?)(?=^\s*(?:ZONE|\w*AUXDATA|FILETYPE|TITLE)\b|\Z)", re.I | re.S | re.M
)
ZONE = re.compile(rb"ZONE\b", re.IGNORECASE)
PAIR = re.compile(r'(\w+)\s*=\s*("[^"]*"|\([^)]*\)|[^\s,]+)')
DATA = re.compile(rb"\n[ \t]*[-+.\d]")
WIDEST = 40  # letters in a number
CORNERS = {"TRIANGLE": 3, "QUADRILATERAL": 4, "LINESEG": 2, "TETRAHEDRON": 0, "BRICK": 0}

Columns = dict[str, Callable[[], Floats]]


def is_tecplot(path: Path) -> bool:
    """Whether this is a Tecplot file of a mesh. A convergence history has no coordinates."""
    start = opening(path)
    if start.startswith(BINARY):
        return True
    return b"\0" not in start and len(_axes(_variables(start))) > 1 and b"ZONE" in start.upper()


def tecplot_instants(path: Path, alone: bool) -> list[Instant]:
    """List a file's snapshots. Only a file that is given alone may hold several times."""
    found = re.search(rb"SOLUTIONTIME\s*=\s*([-+.\dE]+)", opening(path), re.IGNORECASE)
    if not (alone and found):
        return [Instant(path, partial(read_tecplot, path), time=float(found[1]) if found else None)]
    timed = timed_zones(path)

    def zones(time: float) -> list[Zone]:
        return [zone for own, zone in timed if own in (time, None)]

    times = sorted({time for time, _ in timed if time is not None})
    return [Instant(path, partial(zones, time), time=time) for time in times]


def read_tecplot(path: Path) -> list[Zone]:
    timed = timed_zones(path)
    if len({time for time, _ in timed if time is not None}) > 1:
        raise InputError("this file holds several times. Convert it by itself.")
    return [zone for _, zone in timed]


def timed_zones(path: Path) -> list[tuple[float | None, Zone]]:
    """Return each zone with its solution time."""
    if opening(path).startswith(BINARY):
        raise InputError("this is binary Tecplot. Export it as Tecplot ASCII, VTU or CGNS.")
    require_small(path)
    text = path.read_bytes()
    if b"#" in text:
        text = re.sub(rb"(?m)^[ \t]*#.*", b"", text)
    starts = sorted(_zone_starts(text))
    names = _variables(text[: starts[0]] if starts else b"")
    if len(_axes(names)) < 2:
        raise InputError("this Tecplot file has no zone with x and y. Export the wall's surface.")
    read: list[_Record] = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        read.append(_Record(text[start:end], names, read))
    return [(record.time, record.zone(f"zone {n}")) for n, record in enumerate(read, 1)]


def _zone_starts(text: bytes) -> Iterator[int]:
    """Looking for one letter is many times quicker than looking for a pattern."""
    for letter in (b"Z", b"z"):
        start = -1
        while (start := text.find(letter, start + 1)) >= 0:
            if ZONE.match(text, start):
                before = text[max(start - 200, 0) : start].rpartition(b"\n")[2]
                if not before.strip():
                    yield start


def _variables(header: bytes) -> list[str]:
    found = VARIABLES.search(header.decode(errors="replace"))
    pairs = re.findall(r"""["']([^"']*)["']|([^\s,]+)""", found[1]) if found else []
    return [quoted or plain for quoted, plain in pairs]


def _axes(names: list[str]) -> list[str]:
    spelled = {re.sub("coord(inate)?s?|points?", "", bare(name)): name for name in reversed(names)}
    return [spelled[axis] for axis in "xyz" if axis in spelled]


def _listed(text: str) -> set[int]:
    """Zero-based variables from a list such as ``1-3, 5``."""
    ranges = re.findall(r"(\d+)(?:\s*-\s*(\d+))?", text)
    return {n for a, b in ranges for n in range(int(a) - 1, min(int(b or a), 10_000))}


class _Record:
    """One ZONE record. Its numbers are located at once, and decoded when asked for."""

    def __init__(self, text: bytes, names: list[str], earlier: list["_Record"]) -> None:
        data = DATA.search(text)
        header, body = (text[: data.start()], text[data.start() :]) if data else (text, b"")
        pairs = PAIR.findall(header.decode(errors="replace"))
        self.keys = keys = {key.upper(): value.strip('"') for key, value in reversed(pairs)}
        self.names = names
        self.time = float(keys["SOLUTIONTIME"]) if "SOLUTIONTIME" in keys else None
        self._size_up()
        located = re.findall(r"\[([^]]*)\]\s*=\s*CELL", keys.get("VARLOCATION", ""), re.I)
        self.centred = _listed(",".join(located))
        self.columns = self._shared(earlier)
        self.connectivity = self._take(_plain(body))
        if "CONNECTIVITYSHAREZONE" in keys or "FECONNECT" in keys.get("D", "").upper():
            self.connectivity = earlier[int(keys.get("CONNECTIVITYSHAREZONE", 0)) - 1].connectivity

    def _size_up(self) -> None:
        keys = self.keys
        self.element = keys.get("ET", keys.get("ZONETYPE", "")).upper().removeprefix("FE")
        if not self.element and keys.get("F", "").upper().startswith("FE"):
            self.element = "QUADRILATERAL"
        if self.element in ("", "ORDERED"):
            self.lattice = [size for key in "KJI" if (size := int(keys.get(key, 1))) > 1]
            self.nodes = int(np.prod(self.lattice))
            self.elements = int(np.prod([size - 1 for size in self.lattice]))
        elif self.element in CORNERS:
            self.nodes = int(keys.get("NODES") or keys.get("N") or keys["I"])
            self.elements = int(keys.get("ELEMENTS") or keys.get("E") or keys["J"])
        else:
            raise InputError(f"a zone is of type FE{self.element}. Export it as VTU or CGNS.")

    def _shared(self, earlier: list["_Record"]) -> Columns:
        shares = re.findall(r"\[([^]]*)\](?:\s*=\s*(\d+))?", self.keys.get("VARSHARELIST", ""))
        return {
            self.names[n]: earlier[int(zone or 0) - 1].columns[self.names[n]]
            for listed, zone in [*shares, (self.keys.get("D", ""), "")]
            for n in _listed(listed)
        }

    def _take(self, body: bytes) -> bytes:
        """Deal the words out to the variables, and return the text that follows them."""
        passive = _listed(self.keys.get("PASSIVEVARLIST", ""))
        sizes = {
            name: self.elements if n in self.centred else self.nodes
            for n, name in enumerate(self.names)
            if name not in self.columns and n not in passive
        }
        total, start = sum(sizes.values()), 0
        words = _word_starts(body)
        if len(words) < total:
            raise InputError(
                f"a zone is cut short after {len(words)} of {total} values. Copy it again."
            )
        packing = self.keys.get("DATAPACKING", self.keys.get("F", "")).upper()
        first_line = body[:4096].lstrip().partition(b"\n")[0].split()
        by_point = (
            "POINT" in packing if packing else len(first_line) == len(sizes) and not self.centred
        )
        for place, (name, size) in enumerate(sizes.items()):
            part = slice(place, total, len(sizes)) if by_point else slice(start, start + size)
            self.columns[name] = cache(partial(_decoded, body, words[part]))
            start += size
        return body[words[total] :].rstrip() if len(words) > total else b""

    def zone(self, fallback: str) -> Zone:
        centred = {name for n, name in enumerate(self.names) if n in self.centred}
        return Zone(
            self.keys.get("T", fallback).strip(),
            lambda: np.column_stack([self.columns[axis]() for axis in _axes(self.names)]),
            self._cells,
            b"%d %b" % (self.nodes, self.connectivity),
            [name for name in self.columns if name not in centred],
            [name for name in self.columns if name in centred],
            lambda name: self.columns[name](),
        )

    def _cells(self) -> Cells:
        width = CORNERS.get(self.element)
        if width == 0 or (width is None and len(self.lattice) not in (1, 2)):
            return Cells(NO_CELLS, NO_CELLS[:, 0], volume=True)
        if width:
            words = self.connectivity.split()[: width * self.elements]
            if len(words) < width * self.elements:
                raise InputError("the list of cells is cut short. Copy the file again.")
            corners = np.array(words, np.int64).reshape(-1, width) - 1
        else:
            grid = np.arange(self.nodes).reshape(self.lattice)
            sides = [grid[:-1], grid[1:]]
            if grid.ndim == 2:
                sides = [grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]]
            corners = np.column_stack([side.ravel() for side in sides])
        return Cells(padded(corners), np.arange(len(corners)))


def _plain(body: bytes) -> bytes:
    """Spell out what Fortran may have written: commas, D exponents and repeats like ``3*0.0``."""
    if b"," in body or b"D" in body:
        body = body.translate(bytes.maketrans(b",D", b" E"))
    if b"*" in body:
        body = re.sub(rb"(?<!\S)(\d{1,7})\*(\S+)", lambda hit: (hit[2] + b" ") * int(hit[1]), body)
    return body


def _word_starts(body: bytes) -> Ints:
    """Finding the words without making a string of each saves most of the time and memory."""
    blank = np.frombuffer(body, np.uint8) <= ord(" ")
    return np.flatnonzero(blank[:-1] > blank[1:]) + 1


def _decoded(body: bytes, starts: Ints) -> Floats:
    """Return the numbers that start at these places."""
    text = np.frombuffer(body[: starts.max(initial=0) + WIDEST] + b" " * WIDEST, np.uint8)
    letters = sliding_window_view(text, WIDEST)[starts]
    ends = (letters <= ord(" ")).argmax(axis=1)
    width = max(ends.max(initial=0), 1)
    words = letters[:, :width] * (np.arange(width, dtype=np.uint8) < ends[:, None].astype(np.uint8))
    return np.asarray(words.view(f"S{width}").ravel(), float)
