"""Tecplot's ASCII format, in point or block packing."""

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import InputError

from .record import ELEMENTS, ZoneRecord, distinct

VARIABLES = re.compile(
    r"VARIABLES\s*=(.*?)(?=^\s*(?:ZONE|\w*AUXDATA|FILETYPE|TITLE)\b|\Z)", re.I | re.S | re.M
)
ZONE = re.compile(rb"ZONE\b", re.IGNORECASE)
PAIR = re.compile(r'(\w+)\s*=\s*("[^"]*"|\([^)]*\)|[^\s,]+)')
DATA = re.compile(rb"\n[ \t]*[-+.\d]")
WIDEST = 40  # letters in a number


def read_text_records(path: Path) -> list[ZoneRecord]:
    text = path.read_bytes()
    if b"#" in text:
        text = re.sub(rb"(?m)^[ \t]*#.*", b"", text)
    starts = sorted(_zone_starts(text))
    names = variables(text[: starts[0]] if starts else b"")
    records: list[ZoneRecord] = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        records.append(_record(text[start:end], names, records))
    return records


def first_time(start: bytes) -> float | None:
    """The solution time that the first zone of a file states."""
    zone = min(_zone_starts(start), default=0)
    return _described(_split(start[zone:])[0], []).time


def _zone_starts(text: bytes) -> Iterator[int]:
    """Looking for one letter is many times quicker than looking for a pattern."""
    for letter in (b"Z", b"z"):
        start = -1
        while (start := text.find(letter, start + 1)) >= 0:
            if ZONE.match(text, start):
                before = text[max(start - 200, 0) : start].rpartition(b"\n")[2]
                if not before.strip():
                    yield start


def variables(header: bytes) -> list[str]:
    found = VARIABLES.search(header.decode(errors="replace"))
    pairs = re.findall(r"""["']([^"']*)["']|([^\s,]+)""", found[1]) if found else []
    return distinct([quoted or plain for quoted, plain in pairs])


def _listed(text: str) -> set[int]:
    """Zero-based variables from a list such as ``1-3, 5``."""
    ranges = re.findall(r"(\d+)(?:\s*-\s*(\d+))?", text)
    return {n for a, b in ranges for n in range(int(a) - 1, min(int(b or a), 10_000))}


def _split(text: bytes) -> tuple[dict[str, str], bytes]:
    """Part a zone into its keys and its numbers."""
    data = DATA.search(text)
    header, body = (text[: data.start()], text[data.start() :]) if data else (text, b"")
    pairs = PAIR.findall(header.decode(errors="replace"))
    return {key.upper(): value.strip('"') for key, value in reversed(pairs)}, body


def _described(keys: dict[str, str], names: list[str]) -> ZoneRecord:
    element = keys.get("ET", keys.get("ZONETYPE", "")).upper().removeprefix("FE")
    if not element:
        element = "QUADRILATERAL" if keys.get("F", "").upper().startswith("FE") else "ORDERED"
    if element not in ELEMENTS:
        raise InputError(f"a zone is of type FE{element}. Export it as VTU or CGNS.")
    record = ZoneRecord(keys.get("T", ""), element, names, moving=int(keys.get("STRANDID", 0)) > 0)
    if "SOLUTIONTIME" in keys:
        record.solution_time = float(_plain(keys["SOLUTIONTIME"].encode()))
    if element == "ORDERED":
        record.arrange([int(keys.get(key, 1)) for key in "KJI"])
    else:
        record.nodes = int(keys.get("NODES") or keys.get("N") or keys["I"])
        record.elements = int(keys.get("ELEMENTS") or keys.get("E") or keys["J"])
        record.faces = int(keys.get("FACES", 0))
    location = keys.get("VARLOCATION", "").upper()
    if "[" in location:
        record.centred = _listed(",".join(re.findall(r"\[([^]]*)\]\s*=\s*CELL", location)))
    else:
        record.centred = {n for n, w in enumerate(re.findall(r"\w+", location)) if "CELL" in w}
    return record


def _record(text: bytes, names: list[str], earlier: list[ZoneRecord]) -> ZoneRecord:
    """One ZONE record. Its numbers are located at once, and decoded when asked for."""
    keys, body = _split(text)
    record = _described(keys, names)
    shares = re.findall(r"\[([^]]*)\](?:\s*=\s*(\d+))?", keys.get("VARSHARELIST", ""))
    record.columns = {
        names[n]: earlier[int(zone or 0) - 1].columns[names[n]]
        for listed, zone in [*shares, (keys.get("D", ""), "")]
        for n in _listed(listed)
    }
    record.topology = rest = _deal(record, keys, _plain(body))
    record.numbers = lambda count: np.array(rest.split()[:count], np.int64) - 1
    if "CONNECTIVITYSHAREZONE" in keys or "FECONNECT" in keys.get("D", "").upper():
        record.share_cells(earlier[int(keys.get("CONNECTIVITYSHAREZONE", 0)) - 1])
    return record


def _deal(record: ZoneRecord, keys: dict[str, str], body: bytes) -> bytes:
    """Deal the words out to the variables, and return the text that follows them."""
    words, passive = _word_starts(body), _listed(keys.get("PASSIVEVARLIST", ""))
    own = {n: name for n, name in enumerate(record.names) if n not in passive}
    own = {n: name for n, name in own.items() if name not in record.columns}
    if record.element == "ORDERED" and not keys.keys() & {*"IJK"}:
        record.arrange([len(words) // max(len(own), 1)])
    sizes = {own[n]: record.elements if n in record.centred else record.nodes for n in own}
    total, start = sum(sizes.values()), 0
    if len(words) < total:
        raise InputError(
            f"a zone is cut short after {len(words)} of {total} values. Copy it again."
        )
    packing = keys.get("DATAPACKING", keys.get("F", "")).upper()
    first_line = body[:4096].lstrip().partition(b"\n")[0].split()
    by_point = "POINT" in packing if packing else len(first_line) == len(own) and not record.centred
    for place, (name, size) in enumerate(sizes.items()):
        part = slice(place, total, len(sizes)) if by_point else slice(start, start + size)
        record.columns[name] = cache(partial(_decoded, body, words[part]))
        start += size
    return body[words[total] :].rstrip() if len(words) > total else b""


def _plain(body: bytes) -> bytes:
    """Spell out what Fortran may have written: commas, D exponents and repeats like ``3*0.0``."""
    if b"," in body or b"D" in body or b"d" in body:
        body = body.translate(bytes.maketrans(b",Dd", b" EE"))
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
