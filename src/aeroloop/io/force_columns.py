"""Reads the positions, forces and moments in a table."""

from collections.abc import Collection

import numpy as np

from ..base.arrays import Floats
from ..base.errors import InputError
from ..data.table import Table
from ..data.units import split_header
from .columns import Column, find, has

NAMES = ("x", "y", "z", "fx", "fy", "fz", "mx", "my", "mz")
LABELS = {"", "id", "no", "node", "grid", "point", "rib", "name", "label", "description"}
LABELS |= {"comment", "comments", "note", "notes", "remark", "remarks"}


def force_columns(table: Table, length: str, others: Collection[str] = ()) -> dict[str, Floats]:
    """Those of `NAMES` that the table has, in `length` and N. If `length` is "", as they stand.

    Any column but these, labels and the `others` that the caller reads is refused.
    """
    units = np.repeat([length, "N", f"N {length}"] if length else [""] * 3, 3).tolist()
    spellings = {name: (name, "_".join(name)) for name in NAMES}
    headings = {
        name: find(table, spelt) for name in NAMES for spelt in spellings[name] if has(table, spelt)
    }
    for other in table.frame.columns.difference(list(headings.values())):
        if split_header(other)[0].lower().strip(" .#") not in {*LABELS, *others}:
            raise InputError(
                f"the column {other!r} would be left out. Remove it, or name it as one of "
                f"{', '.join([*others, *NAMES])}."
            )
    columns = {}
    for name, heading in headings.items():
        if length and name.startswith("m") and not Column.of(table, heading).unit:
            raise InputError(f"{heading!r} has no unit. Write `{name} [N m]` or `{name} [N mm]`.")
        columns[name] = Column(name, heading, units[NAMES.index(name)]).encode(table)[:, 0]
        if (empty := ~np.isfinite(columns[name])).any():
            raise InputError(
                f"row {empty.argmax() + 1} of {heading!r} has no number. Write 0 if that is meant, "
                "or remove the row."
            )
    return columns
