"""A table of designs and their results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from pandas import DataFrame


class Written(NamedTuple):
    """A column as its file spells it, save that the decimal mark is always a point."""

    header: str
    cells: Sequence[str]


@dataclass(frozen=True)
class Table:
    """One row for each design. An empty result is NaN and stands for a failed solve.

    Attributes:
        units: By column, where the file states them.
        notes: What the reader left out, and why.
        aliases: Other names of columns, such as Workbench's ``P7``, each with its column.
        written: By column, for copying it to another file unchanged.
    """

    frame: "DataFrame"
    units: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    written: Mapping[str, Written] = field(default_factory=dict, repr=False)
