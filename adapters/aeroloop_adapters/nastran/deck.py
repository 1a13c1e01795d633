"""A whole deck, checked against what aeroloop models, with its cards ready to look up."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError
from aeroloop.base.hashing import digest
from aeroloop.data.nodes import CoordinateSystem

from .bulk import BulkData, Card, cards
from .control import read_control
from .grids import NODE_CARDS, nodes_of
from .scope import WITHOUT_EFFECT, check_parameters, check_scope


class NastranDeck:
    """The main file at `path`, and all that it includes.

    Attributes:
        files: The bytes of each, as they were when it was read.
        remarks: All that is not used, or is read otherwise than Nastran would.
    """

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"{path}: there is no such deck. Check the path.")
        self.path, self.text = path, BulkData.read(path)
        files = [path, *(include.path for include in self.text.includes)]
        self.files = {file.resolve(): file.read_bytes() for file in files}
        self._named: dict[str, list[Card]] = defaultdict(list)
        for card in cards(self.text.bulk):
            self._named[card.name].append(card)
        if not self.all("GRID", "FORCE", "MOMENT", "PLOAD2", "PLOAD4", "GRAV"):
            raise InputError(
                f"{path} holds no GRID and no load, so it is no Nastran deck. Give one, or a study "
                "file whose name ends in .toml."
            )
        check_scope(self._named)
        self.control = read_control(self.text.control)
        self._named["PARAM"] += self.control.parameters
        check_parameters(self._named["PARAM"])
        self.nodes = nodes_of(self.all(*sorted(NODE_CARDS)))
        self.remarks: list[str] = []
        if idle := [name for name in WITHOUT_EFFECT if self.all(name)]:
            self.remark(f"{', '.join(idle)}: not used")
        if self.parameter("COUPMASS", -1) > 0:
            self.remark("PARAM COUPMASS: not used, as masses are lumped")
        ends = (n for n, line in enumerate(self.text.bulk) if line.text[:7].upper() == "ENDDATA")
        if late := next(cards(self.text.bulk[next(ends, len(self.text.bulk)) + 1 :]), None):
            self.remark(f"{late.name} and all else after ENDDATA: not read")

    def all(self, *names: str) -> list[Card]:
        return [card for name in names for card in self._named.get(name, ())]

    def numbered(self, *names: str) -> dict[int, Card]:
        """Cards that share one range of numbers. A card that is repeated exactly counts once."""
        found: dict[int, Card] = {}
        for card in self.all(*names):
            first = found.setdefault(card.integer(0), card)
            if (first.name, first.fields) != (card.name, card.fields):
                raise card.error(f"has the number of an earlier {first.name}. Renumber one.")
        return found

    def sets(self, *names: str) -> dict[int, list[Card]]:
        found: dict[int, list[Card]] = {}
        for card in self.all(*names):
            found.setdefault(card.integer(0), []).append(card)
        return found

    def parameter(self, name: str, default: float) -> float:
        given = [card for card in self.all("PARAM") if card.text(0) == name]
        if len({card.real(1) for card in given}) > 1:
            raise given[-1].error("is given twice, differently. Remove one.")
        return given[0].real(1) if given else default

    def remark(self, text: str) -> None:
        if text not in self.remarks:
            self.remarks.append(text)

    def fingerprint(self) -> str:
        """Comments and the split into files do not count."""
        sets = [(s.number, s.label, s.load, s.supports) for s in self.control.subcases]
        bulk = "\n".join(",".join([card.name, *card.fields]) for card in self.all(*self._named))
        return digest([self.control.solution, sets, bulk])

    @cached_property
    def positions(self) -> dict[int, Floats]:
        if not self.nodes.rows:
            return {}
        numbers, points = self.nodes.positions()
        return dict(zip(numbers.tolist(), points, strict=True))

    def position(self, card: Card, grid: int) -> Floats:
        if grid not in self.positions:
            raise missing(card, f"GRID {grid}")
        return self.positions[grid]

    def system(self, card: Card, number: int) -> CoordinateSystem:
        if number and number not in self.nodes.by_points and number not in self.nodes.by_nodes:
            raise missing(card, f"coordinate system {number}")
        return self.nodes.system(number)

    def directions(self, card: Card, system: int, point: Floats) -> Floats:
        """(3, 3) the axes of a coordinate system at a point, as rows."""
        return np.array(self.system(card, system).directions(point[None])[0])


def missing(card: Card, what: str) -> InputError:
    return card.error(f"needs {what}, which the deck does not define. Add it.")


def vector(card: Card, start: int, size: int = 3) -> Floats:
    return np.array([card.real(index) for index in range(start, start + size)])


def freedoms(card: Card, index: int) -> list[int]:
    """Nastran's components, such as 1235, counted from 0."""
    if set(text := card.text(index).lstrip("0")) - set("123456"):
        raise card.error(f"has {text!r} for components. Give digits from 1 to 6.")
    return sorted({int(digit) - 1 for digit in text})


def listed(card: Card, indexes: Iterable[int], known: Collection[int]) -> list[int]:
    """The numbers in some fields. THRU stands for those of `known` that lie between two."""
    found: list[int] = []
    given = (index for index in indexes if card.text(index))
    for index in given:
        if card.text(index) == "THRU" and found:
            low, high = sorted([found.pop(), card.integer(next(given, index))])
            fewer, more = sorted([range(low, high + 1), known], key=len)
            found += [number for number in fewer if number in more]
        else:
            found.append(card.integer(index))
    return found
