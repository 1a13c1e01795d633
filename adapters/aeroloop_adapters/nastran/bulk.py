"""Splits a Nastran deck into cards, in any of the three layouts of their fields."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import isfinite
from pathlib import Path, PureWindowsPath
from typing import NamedTuple, Self

from aeroloop.base.errors import InputError
from aeroloop.io.text import read_text

BEGIN = re.compile(r"\s*BEGIN\s", re.IGNORECASE)
MOST_BYTES, MOST_INCLUDES = 500_000_000, 5_000
BARE_EXPONENT = re.compile(r"(?<=[\d.])(?=[+-])")


class Line(NamedTuple):
    """A line with its file and its number there, counted from 1."""

    text: str
    path: Path
    number: int


class Place(NamedTuple):
    """Where a field stands in its line, and how many characters Nastran reads of it."""

    line: Line
    start: int
    stop: int
    width: int
    free: bool

    @property
    def text(self) -> str:
        return self.line.text[self.start : self.stop]


class Include(NamedTuple):
    """The lines of an INCLUDE statement, the name that it gives, and the file that was found."""

    lines: list[Line]
    name: str
    path: Path


@dataclass(frozen=True)
class Card:
    """One entry of the bulk data, in upper case, with its continuations joined.

    Attributes:
        name: Without the star of a large-field card.
        fields: Eight for each logical line, from the one after the name. A blank one is "".
        lines: Those that it was read from.
    """

    name: str
    fields: list[str]
    lines: list[Line]

    def text(self, index: int) -> str:
        return self.fields[index] if index < len(self.fields) else ""

    def integer(self, index: int, blank: int = 0) -> int:
        try:
            return int(self.text(index) or blank)
        except ValueError:
            raise self._misread(index, "a whole number") from None

    def real(self, index: int, blank: float = 0.0) -> float:
        if not self.text(index):
            return blank
        with suppress(ValueError):
            if isfinite(value := number(self.fields[index])):
                return value
        raise self._misread(index, "a number")

    def place(self, index: int) -> Place:
        """Find a field that is not blank."""
        for line in self.lines:
            text = line.text.partition("$")[0].rstrip()
            wide = "*" in _head(text)
            width = 16 if wide else 8
            if index >= (count := len(_fields(text, wide))):
                index -= count
            elif "," in text:
                field = list(re.finditer(r",\s*([^,]*?)\s*(?=,|$)", text))[index]
                return Place(line, *field.span(1), width, free=True)
            else:
                columns = [len(text[:at].expandtabs(8)) for at in range(len(text))]
                ends = (bisect_left(columns, 8 + width * at) for at in (index, index + 1))
                return Place(line, next(ends), next(ends), width, free=False)
        raise IndexError(index)

    def error(self, fault: str) -> InputError:
        _, path, line = self.lines[0]
        return InputError(f"{self.name} {self.text(0)}, at line {line} of {path.name}, {fault}")

    def _misread(self, index: int, expected: str) -> InputError:
        _, path, line = self.lines[0]
        return InputError(
            f"{self.name} {self.text(0)} has {self.text(index)!r} for {expected}. Check its "
            f"columns, at line {line} of {path.name}."
        )


def number(text: str) -> float:
    """Read a real in any of Nastran's forms, such as ``1.5-3`` or ``1.5D-3``."""
    return float(BARE_EXPONENT.sub("E", text.replace("D", "E")))


@dataclass(frozen=True)
class BulkData:
    """The executive and case control, and the bulk data, with included files in their places."""

    control: list[Line]
    bulk: list[Line]
    includes: list[Include]

    @classmethod
    def read(cls, path: Path) -> Self:
        includes: list[Include] = []
        lines = list(_lines(path, (), includes))
        start = next((n + 1 for n, line in enumerate(lines) if BEGIN.match(line.text)), 0)
        return cls(lines[:start], lines[start:], includes)


def cards(lines: Iterable[Line], names: Container[str] | None = None) -> Iterator[Card]:
    """Yield the cards up to ENDDATA: all of them, or those with one of these names."""
    card: Card | None = None
    for line in lines:
        if not (text := line.text.partition("$")[0].rstrip().upper()):
            continue
        head = _head(text)
        if head and head[0] not in "+*":
            if card and head[0] == "=":
                raise InputError(
                    f"{card.name} cards are replicated with `=`. Write them out. For modes, the "
                    "F06 with its sorted echo will also do."
                )
            if card:
                yield card
            if head.startswith("ENDDATA"):
                return
            name = head.rstrip(" *")
            card = Card(name, [], []) if names is None or name in names else None
        if card and "," in text and text.partition(",")[0].expandtabs(8)[8:].strip():
            raise InputError(
                f"Line {line.number} of {line.path.name} has a comma among fixed fields. Write "
                "decimals with a point, or put a comma after every field."
            )
        if card:
            card.fields.extend(_fields(text, wide="*" in head))
            card.lines.append(line)
    if card:
        yield card


def _head(text: str) -> str:
    return (text.partition(",")[0] if "," in text[:10] else text.expandtabs(8)[:8]).strip()


def _fields(text: str, wide: bool) -> list[str]:
    count, width = (4, 16) if wide else (8, 8)
    if "," not in text:
        text = text.expandtabs(8)
        return [text[start : start + width].strip() for start in range(8, 72, width)]
    fields = [field.strip() for field in text.split(",")[1:]]
    # A line may run on past its last field, unless that place holds a continuation mark.
    if not any(fields[count + 1 :]) and re.fullmatch(r"|[+*][^.]*", "".join(fields[count:])):
        del fields[count:]
    return fields + [""] * (-len(fields) % count if fields else count)


def _lines(path: Path, parents: tuple[Path, ...], includes: list[Include]) -> Iterator[Line]:
    if path.resolve() in map(Path.resolve, parents):
        raise InputError(f"{path} includes itself. Remove that INCLUDE.")
    if path.stat().st_size > MOST_BYTES or len(includes) > MOST_INCLUDES:
        raise InputError(
            f"{path}: a deck may have {MOST_INCLUDES:,} files of {MOST_BYTES:,} bytes at most."
        )
    lines = (Line(text, path, n) for n, text in enumerate(read_text(path).split("\n"), 1))
    for line in lines:
        if line.text.lstrip()[:7].upper() != "INCLUDE":
            yield line
            continue
        name, statement = line.text.strip()[7:].strip(), [line]
        while name.count("'") == 1 and (more := next(lines, None)):
            name += more.text.strip()
            statement.append(more)
        quoted = re.match(r"""(['"])(.*?)\1""", name)
        name = quoted[2] if quoted else name.partition("$")[0].strip()
        includes.append(Include(statement, name, _included(name, (*parents, path))))
        yield from _lines(includes[-1].path, (*parents, path), includes)


def _included(name: str, parents: tuple[Path, ...]) -> Path:
    # A deck that was copied from another computer keeps that computer's folders.
    written = PureWindowsPath(name)
    for relative in (written.as_posix(), written.name):
        for parent in (parents[0], parents[-1]):
            if (parent.parent / relative).is_file():
                return parent.parent / relative
    raise InputError(f"{parents[-1]} includes {name}, which is not there. Put it beside the deck.")
