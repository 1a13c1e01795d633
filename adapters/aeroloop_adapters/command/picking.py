"""Picks results out of the text that a program prints or writes."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop import Answer, Floats, InputError
from aeroloop.design.formulas import evaluate, names_in

from . import Pick

# As Fortran prints them too: with a D, with no letter before an exponent of three digits, run
# together at a sign, or as the stars of an overflow.
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[EeDd][-+]?\d+|[-+]\d{3}\b(?!\.))?"
NO_NUMBER = r"[-+]?(?i:nan|inf(?:inity)?)|\*{4,20}"
WORD = re.compile(rf"({NUMBER}|{NO_NUMBER})(?=[-+\s,;|]|$)|[^\s,;|]+")
HEADER_LINES = 12  # the most lines between a heading and its table
MOST_BYTES = 2_000_000_000
TAKE: dict[str, Callable[[Floats], Any]] = {
    "first": lambda numbers: numbers[0],
    "last": lambda numbers: numbers[-1],
    "min": np.min,
    "max": np.max,
    "abs_max": lambda numbers: np.abs(numbers).max(),
    "sum": np.sum,
    "all": list,
}


class NotFoundError(ValueError):
    """The program's output lacks a result."""


def picked(picks: Mapping[str, Pick | str], folder: Path, design: Mapping[str, float]) -> Answer:
    """Find each output in turn. A formula may use the variables and the outputs before it."""
    outputs: dict[str, Any] = {}
    for name, pick in picks.items():
        try:
            if isinstance(pick, str):
                outputs[name] = _derived(pick, {**design, **outputs})
            else:
                outputs[name] = _taken(pick, *_found(pick, folder / pick.file))
        except NotFoundError as error:
            raise NotFoundError(f"gave no {name!r}: {error}") from None
        except ValueError as error:
            raise InputError(f"solver 'command': outputs.{name}: {error} See {folder}.") from None
    return Answer.of(outputs)


def _derived(formula: str, known: Mapping[str, Any]) -> Any:
    maps = {name: known[name] for name in names_in(formula, known) if isinstance(known[name], dict)}
    labels = list(next(iter(maps.values()), ()))
    if any(entries.keys() != set(labels) for entries in maps.values()):
        raise ValueError(f"{' and '.join(maps)} have different entries. Pick the same for each.")
    aligned = {name: [entries[label] for label in labels] for name, entries in maps.items()}
    numbers = evaluate(formula, {**known, **aligned})
    if maps:
        return dict(zip(labels, numbers, strict=True))
    return numbers[0] if len(numbers) == 1 else list(numbers)


def _found(pick: Pick, path: Path) -> tuple[Floats, list[str]]:
    """Return the numbers, and their names if the pattern gives any."""
    if not path.is_file():
        raise NotFoundError(f"{pick.file} was not written")
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{pick.file} is over {MOST_BYTES:,} bytes. Print fewer results.")
    with path.open(encoding="utf-8", errors="replace") as lines:
        if pick.pattern:
            numbers, names = _matched(re.compile(pick.pattern, re.MULTILINE), lines.read())
        else:
            numbers, names = _in_tables(pick, lines) if pick.table else _after(pick, lines), []
    if not len(numbers):
        sought = pick.pattern or pick.table or pick.after
        raise NotFoundError(f"{pick.file} has no number at {sought!r}")
    return numbers, names


def _after(pick: Pick, lines: Iterator[str]) -> Floats:
    pattern = re.compile(rf"{_loosely(pick.after or '')}[ \t=:]*({NUMBER}|{NO_NUMBER})(,\d)?")
    found = [match for line in lines for match in pattern.finditer(line)]
    if any(match[2] and "." not in match[1] for match in found):
        raise ValueError("a comma follows the digits, and may be a decimal one. Print a point.")
    return np.array([_number(match[1]) for match in found])


def _matched(pattern: re.Pattern[str], text: str) -> tuple[Floats, list[str]]:
    matches, naming = list(pattern.finditer(text)), pattern.groupindex.get("name")
    group = next(group for group in range(1, pattern.groups + 1) if group != naming)
    names = [match[naming] for match in matches] if naming else []
    return np.array([_number(match[group] or "") for match in matches]), names


def _in_tables(pick: Pick, lines: Iterator[str]) -> Floats:
    rows = list(_rows(re.compile(_loosely(pick.table or "")), lines))
    if not rows:
        return np.zeros(0)
    if len(widths := {len(row) for row in rows}) > 1:
        raise ValueError(
            f"the rows under {pick.table!r} have from {min(widths)} to {max(widths)} columns. "
            "Give more of the heading, or use a `pattern`."
        )
    columns = {f"c{number}": column for number, column in enumerate(np.array(rows).T, 1)}
    if isinstance(pick.column, int) and pick.column > len(columns):
        raise ValueError(f"the table has only {len(columns)} columns. Lower `column`.")
    return evaluate(pick.column if isinstance(pick.column, str) else f"c{pick.column}", columns)


def _rows(heading: re.Pattern[str], lines: Iterator[str]) -> Iterator[list[float]]:
    """Yield the rows of every table under the heading. A row is numbers and at most one word."""
    patience = 0
    for line in lines:
        if heading.search(line):
            patience = HEADER_LINES
        elif patience and (words := WORD.findall(line)):
            if words.count("") <= (len(words) > 2):
                patience = 1
                yield [_number(word) if word else np.nan for word in words]
            else:
                patience -= 1


def _taken(pick: Pick, numbers: Floats, names: list[str]) -> Any:
    if names:
        groups: dict[str, list[float]] = {}
        for name, number in zip(names, numbers, strict=True):
            groups.setdefault(name, []).append(number)
        return {name: _taken(pick, np.array(group), []) for name, group in groups.items()}
    if pick.take is None and len(numbers) > 1:
        raise ValueError(
            f"{len(numbers)} numbers were found. Say which to `take`: {', '.join(TAKE)}."
        )
    return TAKE[pick.take or "first"](numbers)


def _loosely(text: str) -> str:
    """A pattern for words in any letter case and spacing, since Nastran spaces out headings."""
    letters = r"\s*".join(re.escape(letter) for letter in text if not letter.isspace())
    start, end = (r"\b" * edge.isalnum() for edge in (text.strip()[0], text.strip()[-1]))
    return f"(?i:{start}{letters}{end})"


def _number(text: str) -> float:
    if re.fullmatch(NO_NUMBER, text.strip()):
        return np.nan
    if not re.fullmatch(NUMBER, text.strip()):
        raise ValueError(f"{text[:40]!r} is not a number. Put the group around the number alone.")
    return float(re.sub(r"(?i)d|(?<=\d)(?=[-+])", "e", text.strip()))
