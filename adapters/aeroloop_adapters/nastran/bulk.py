"""Splits a Nastran deck into cards, in any of the three layouts of their fields."""

import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import NamedTuple, Self

from aeroloop.base.errors import InputError
from aeroloop.io.text import read_text

BEGIN = re.compile(r"\s*BEGIN\s", re.IGNORECASE)
BARE_EXPONENT = re.compile(r"(?<=[\d.])(?=[+-])")


class Line(NamedTuple):
    """A line with its file and its number there, counted from 1."""

    text: str
    path: Path
    number: int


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
        try:
            return float(BARE_EXPONENT.sub("E", self.text(index).replace("D", "E")) or blank)
        except ValueError:
            raise self._misread(index, "a number") from None

    def _misread(self, index: int, expected: str) -> InputError:
        _, path, number = self.lines[0]
        return InputError(
            f"{self.name} {self.text(0)} has {self.text(index)!r} for {expected}. Check its "
            f"columns, at line {number} of {path.name}."
        )


@dataclass(frozen=True)
class BulkData:
    """The executive and case control, and the bulk data, with included files in their places."""

    control: list[Line]
    bulk: list[Line]

    @classmethod
    def read(cls, path: Path) -> Self:
        lines = list(_lines(path, ()))
        start = next((n + 1 for n, line in enumerate(lines) if BEGIN.match(line.text)), 0)
        return cls(lines[:start], lines[start:])


def cards(lines: Iterable[Line], names: Container[str] | None = None) -> Iterator[Card]:
    """Yield the cards up to ENDDATA: all of them, or those with one of these names."""
    card: Card | None = None
    for line in lines:
        if not (text := line.text.partition("$")[0].rstrip().upper()):
            continue
        head = (text.partition(",")[0] if "," in text[:10] else text.expandtabs(8)[:8]).strip()
        if head and head[0] not in "+*":
            if card and head[0] == "=":
                raise InputError(
                    f"{card.name} cards are replicated with `=`. Write them out, or give the F06 "
                    "with its sorted echo."
                )
            if card:
                yield card
            if head.startswith("ENDDATA"):
                return
            name = head.rstrip(" *")
            card = Card(name, [], []) if names is None or name in names else None
        if card:
            card.fields.extend(_fields(text, wide="*" in head))
            card.lines.append(line)
    if card:
        yield card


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


def _lines(path: Path, parents: tuple[Path, ...]) -> Iterator[Line]:
    if path.resolve() in map(Path.resolve, parents):
        raise InputError(f"{path} includes itself. Remove that INCLUDE.")
    numbered = enumerate(read_text(path).split("\n"), 1)
    for number, text in numbered:
        if text.lstrip()[:7].upper() != "INCLUDE":
            yield Line(text, path, number)
            continue
        name = text.strip()[7:].strip()
        while name.count("'") == 1 and (more := next(numbered, None)):
            name += more[1].strip()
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
