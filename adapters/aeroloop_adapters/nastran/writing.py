"""Writes a design back into a deck, and leaves every other byte as it was."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import ROUND_CEILING, Context
from math import isclose
from pathlib import Path, PureWindowsPath

from aeroloop.io.text import decode
from aeroloop.io.writing import atomic, require_free

from .bulk import Card, Line, Place, number
from .variables import INITIAL, SIZE, Variables

KIND = "sized deck"
# Z1 and Z2 of a PSHELL.
FIBRES = (8, 9)


def field_text(value: float, width: int) -> str:
    """The most digits that fit, rounded up, so that no member comes out thinner."""
    for digits in range(min(width, 12), 0, -1):
        rounded = Context(digits, ROUND_CEILING).create_decimal(f"{value:.12g}").normalize()
        plain, (mantissa, power) = f"{rounded:f}", f"{rounded:e}".split("e")
        for text in (re.sub(r"^(-?)0\.", r"\1.", _pointed(plain)), _pointed(mantissa) + power):
            if len(text) <= width:
                return text
    raise ValueError(value)


def as_written(variables: Variables, design: Mapping[str, float]) -> dict[str, float]:
    def rounded(name: str, value: float) -> float:
        card = variables.cards.get(name)
        if card is None or value == variables.baseline[name]:
            return value
        return number(field_text(value, card.place(INITIAL).width))

    return {name: rounded(name, float(value)) for name, value in design.items()}


def write_deck(variables: Variables, design: Mapping[str, float], folder: Path) -> list[Path]:
    """Files in the deck's folder keep their places, and any others go to ``included``."""
    deck = variables.deck
    home = deck.path.resolve().parent
    places = {
        file: file.relative_to(home)
        if home in file.parents
        else Path("included", f"{i}_{file.name}")
        for i, file in enumerate(deck.files)
    }
    edits: dict[Line, list[tuple[Place, float]]] = defaultdict(list)
    for card, index, value in _fields(
        variables, variables.baseline | as_written(variables, design)
    ):
        if card.text(index) and value != card.real(index):
            edits[card.place(index).line].append((card.place(index), value))
    changed = {line: _edited(line.text, fields) for line, fields in edits.items()}
    for lines, name, path in deck.text.includes:
        # As it stands, this statement would lead Nastran back to the file that was not sized.
        outside = any(home not in file.resolve().parents for file in (path, lines[0].path))
        written = PureWindowsPath(name)
        if outside or written.anchor or ".." in written.parts:
            changed |= dict.fromkeys(lines, "$")
            changed[lines[0]] = f"INCLUDE '{places[path.resolve()].as_posix()}'"
    by_file: dict[Path, dict[int, str]] = defaultdict(dict)
    for line, text in changed.items():
        by_file[line.path.resolve()][line.number] = text
    for place in places.values():
        require_free(folder / place, KIND, deck.files)
    for file, place in places.items():
        with atomic(folder / place, KIND) as scratch:
            scratch.write_bytes(_with_lines(deck.files[file], by_file[file]))
    return [folder / place for place in places.values()]


def _fields(variables: Variables, design: Mapping[str, float]) -> Iterator[tuple[Card, int, float]]:
    desvars = variables.deck.numbered("DESVAR")
    for desvar, size in variables.desvars.items():
        yield desvars[desvar], INITIAL, size.at(design)
    for own, size in variables.sizes.items():
        card, value = variables.properties[own], size.at(design)
        yield card, SIZE, value
        for index in FIBRES if card.name == "PSHELL" else ():
            if isclose(abs(card.real(index)), card.real(SIZE) / 2, rel_tol=0.01) and card.real(
                SIZE
            ):
                yield card, index, card.real(index) * (value / card.real(SIZE))


def _edited(text: str, fields: list[tuple[Place, float]]) -> str:
    for place, value in sorted(fields, reverse=True):
        new, rest = field_text(value, place.width), text[place.stop :]
        if not place.free and len(place.text) == place.width and not place.text[-1].isspace():
            new = new.rjust(place.width)
        elif not place.free and rest.partition("$")[0].strip():
            new = new.ljust(place.width)
        text = text[: place.start] + new + rest
    return text


def _with_lines(data: bytes, lines: Mapping[int, str]) -> bytes:
    if not lines:
        return data
    text, encoding = decode(data)
    pieces = re.split(r"(\r\n|\r|\n)", text)
    for at, line in lines.items():
        pieces[2 * at - 2] = line
    mark = "\ufeff" * data.decode(encoding).startswith("\ufeff")
    return (mark + "".join(pieces)).encode(encoding)


def _pointed(text: str) -> str:
    return text if "." in text else f"{text}."
