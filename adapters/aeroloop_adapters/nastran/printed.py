"""What the F06 and the punch file share: rows of six numbers under stated facts."""

import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from aeroloop.base.errors import InputError
from aeroloop.data.nodal_results import Analysis, Shape

STATED = re.compile(
    r"(EIGENVALUE|CYCLES|CYCLIC FREQUENCY|SUBCASE|SUBCASE ID|MODE|TIME|FOR EIGENVECTOR) *=? +"
    r"([-+\d.E]+)(?!\S)"
)


@dataclass
class Rows:
    """The rows of one shape, gathered across page breaks."""

    analysis: Analysis
    number: int
    frequency: float = np.nan
    values: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, node: str, numbers: list[str]) -> None:
        if len(numbers) != 6:
            raise InputError(f"the row of node {node} is cut short. Copy the file again.")
        self.values.extend(map(float, (node, *numbers)))

    def shape(self, mass: float = np.nan) -> Shape:
        table = np.reshape(self.values, (-1, 7))
        return Shape(self.number, table[:, 0].astype(int), table[:, 1:], self.frequency, mass)


def facts_in(text: str) -> Iterator[tuple[str, float]]:
    for key, number in STATED.findall(text):
        # Titles are free text, in which a keyword may be followed by anything.
        with suppress(ValueError):
            yield key, float(number)
