"""The steps and times that names state: of files, of their folders, or of columns."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from aeroloop.data.units import factor

NUMBER = re.compile(r"(?:(?<![^/=_t])-)?\d+(?:[.,p]\d+)?(?:e[-+]?\d+)?", re.IGNORECASE)
TIME = re.compile(r"((?<![a-z])t ?=|time[-_= ]*)$", re.IGNORECASE)
CONDITION = re.compile(r"(?<![a-z])(a|alpha|aoa|beta|m|ma|mach|re)[-_= ]*$", re.IGNORECASE)
UNIT = re.compile(r"_?([mun]?s|sec)(?![a-z])")


class Stamps(NamedTuple):
    """One number for each name. `order` is whichever tells the names apart best."""

    steps: list[int] | None = None
    times: list[float] | None = None
    order: list[float] | None = None


def stem(path: Path) -> str:
    """A name without its suffix, which ``wall-0.0100`` lacks."""
    return path.stem if path.suffix[1:2].isalpha() else path.name


def of_files(paths: Sequence[Path]) -> Stamps:
    root = os.path.commonpath([path.absolute().parent for path in paths])
    names = [(path.absolute().parent.relative_to(root) / stem(path)).as_posix() for path in paths]
    if len(paths) == 1 and not NUMBER.search(names[0]) and NUMBER.fullmatch(Path(root).name):
        names = [f"{Path(root).name}/"]
    return of_names(names)


def of_names(names: Sequence[str]) -> Stamps:
    """Read the numbers by which the names differ; of a single name, its last."""
    found = [list(NUMBER.finditer(name)) for name in names]
    if not all(found):
        return Stamps()
    alike = len(names) > 1 and len({len(tokens) for tokens in found}) == 1
    columns = list(zip(*found, strict=True)) if alike else [[tokens[-1] for tokens in found]]
    read = [_read(column) for column in reversed(columns)]
    if len(names) == 1 and not _is_time(found[0][-1]):
        return read[0]._replace(times=None)
    distinct = [each for each in read if len(set(each.order or ())) == len(names)]
    if not distinct:
        best = max(read, key=lambda each: len(set(each.order or ())))
        return best if len(set(best.order or ())) > 1 else Stamps()
    steps = next((each.steps for each in distinct if each.steps), None)
    times = next((each.times for each in distinct if each.times), None)
    return Stamps(steps, times, times or distinct[0].order)


def _is_time(token: re.Match[str]) -> bool:
    """Whether a number is called a time, has a time's unit, or is the whole name of a folder."""
    before, after = token.string[: token.start()], token.string[token.end() :]
    folder = before[-1:] in ("", "/") and after.startswith("/")
    return bool(folder or TIME.search(before) or UNIT.match(after))


def _read(column: Sequence[re.Match[str]]) -> Stamps:
    words = [re.sub("[,p]", ".", token[0].lower()) for token in column]
    if all(word.startswith("-") for word in words):
        words = [word[1:] for word in words]
    before = column[0].string[: column[0].start()]
    timed = _is_time(column[0])
    if not timed and (counter := _counter(words, before)):
        words = counter
    units = (UNIT.match(token.string, token.end()) for token in column)
    sizes = [factor(unit[1], "time") if unit else 1.0 for unit in units]
    values = [float(word) * size for word, size in zip(words, sizes, strict=True)]
    if all(word.isdecimal() for word in words) and set(sizes) == {1}:
        padded = any(word != str(int(word)) for word in words)
        return Stamps(list(map(int, words)), values if timed and not padded else None, values)
    return Stamps(None, None if CONDITION.search(before) else values, values)


def _counter(words: Sequence[str], before: str) -> list[str] | None:
    """ParaView's ``data0.9`` and ``data0.10`` are no decimals, but a name and a counter."""
    heads, _, tails = zip(*(word.partition(".") for word in words), strict=True)
    if len(set(heads)) > 1 or not all(map(str.isdecimal, tails)):
        return None
    counts = sorted(map(int, tails))
    even = len({b - a for a, b in pairwise(counts)}) < 2
    glued = re.search(r"[a-su-z]$|[a-z]t$", before, re.IGNORECASE) and not CONDITION.search(before)
    repeated = len(set(map(float, words))) < len(set(counts))
    return list(tails) if even and (glued or repeated) else None
