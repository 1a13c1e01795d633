"""A table of designs and their results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Table:
    """One row for each design. An empty result is NaN and stands for a failed solve.

    Attributes:
        units: By column, where the file states them.
        notes: What the reader left out, and why.
        aliases: Other names of columns, such as Workbench's ``P7``, each with its column.
    """

    frame: "DataFrame"
    units: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
