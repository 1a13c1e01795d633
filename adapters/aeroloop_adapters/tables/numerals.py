"""Numbers as people and programs write them."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from unicodedata import normalize

import numpy as np

from aeroloop import Floats

NO_RESULT = re.compile(
    r"|[-\u2013\u2014?]+|\*+|-?nan(\(ind\))?|n\.?/?a\.?|null|none|fail(ed)?|error"
    r"|#[a-z/0 ]+[!?]?|-?1\.#(ind|qnan)0*",
    re.IGNORECASE,
)
_FORM = (
    r"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+)(?:{mark}\d*)?|{mark}\d+)"
    r"(?:e[-+]?\d+)?"
)
FORMS = {
    ".": re.compile(_FORM.format(group=",", mark=r"\.") + r"|[-+]?inf(inity)?", re.ASCII),
    ",": re.compile(_FORM.format(group=".", mark=",(?=\\d)") + r"|[-+]?inf(inity)?", re.ASCII),
}
# The typographic minus and apostrophe, and Fortran's exponent.
PLAIN = str.maketrans("\u2212\u2019d", "-'e")
WITH_UNIT = re.compile(r"(.*\d)\s([^\W\d][\w/^*]{0,7})")
LONGEST = 64


def readings(cell: str) -> dict[str, float]:
    """The value of a cell under each decimal mark that fits it. None fits text."""
    if len(cell) > LONGEST:
        return {}
    if NO_RESULT.fullmatch(cell):
        return dict.fromkeys(FORMS, math.nan)
    text, power = normalize("NFKC", cell).lower().translate(PLAIN).removeprefix("'"), 1
    if text.endswith("%"):
        text, power = text[:-1].rstrip(), 100
    return {
        mark: float(re.sub(f"[^-+\\w{mark}]", "", text).replace(",", ".")) / power
        for mark, form in FORMS.items()
        if form.fullmatch(text)
    }


def is_number(cell: str) -> bool:
    return not NO_RESULT.fullmatch(cell) and bool(readings(split_unit(cell)[0]))


def split_unit(cell: str) -> tuple[str, str]:
    """Part ``4.5 mm`` into its number and its unit; any other cell has no unit."""
    found = WITH_UNIT.fullmatch(cell)
    return (found[1], found[2]) if found and readings(found[1]) else (cell, "")


def plain_numbers(cells: Sequence[str]) -> Floats | None:
    """The quick way, for a column that Python reads as it stands."""
    with suppress(ValueError):
        if "_" not in "".join(cells):
            return np.array(cells, dtype=float)
    return None


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The decimal marks of those cells that can be read in only one way."""
    found = map(readings, set(cells))
    return {next(iter(values)) for values in found if len(values) == 1}
