"""Tables of forces, from a file or from the study itself."""

from pathlib import Path

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError
from aeroloop.data.units import split_header
from aeroloop.io.columns import Column, find, has
from aeroloop.io.frames import as_table, naming

from .cases import ForceTable
from .load_paths import PointLoads
from .outline import Outline

UNITS = dict.fromkeys(["x", "y", "z"], "mm") | dict.fromkeys(["fx", "fy", "fz"], "N")
UNITS |= dict.fromkeys(["mx", "my", "mz"], "N mm")
LABELS = {"", "id", "no", "node", "grid", "point", "rib", "name", "label", "comment", "note"}
# In root chords: an engine or a wheel lies nearer to the wing than this.
FARTHEST = 2
# A share of the semi-span. A table that stays nearer to the root than this is in metres.
NEAREST = 0.002


def table_loads(table: ForceTable, outline: Outline) -> PointLoads:
    if table.file is None:
        columns = {name: np.array(values) for name, values in table.columns.items()}
    else:
        columns = _read(table.file)
    with naming(table.file or "force_table"):
        if not {"x", "y"} <= columns.keys() or columns.keys() <= {"x", "y", "z"}:
            raise InputError("it needs x, y and at least one of fx, fy, fz, mx, my and mz.")
        y = columns["y"]
        columns.setdefault("z", outline.points(0.25, y)[:, 2])
        rows = np.column_stack([columns.get(name, np.zeros_like(y)) for name in UNITS])
        _check_places(rows[:, :3], outline)
    origin = (
        f"{len(y):,} force{'s' * (len(y) > 1)} from {table.file.name if table.file else 'a table'}"
    )
    return PointLoads(rows[:, :3], rows[:, 3:6], rows[:, 6:], origin)


def _read(path: Path) -> dict[str, Floats]:
    table = as_table(path)
    with naming(path):
        headings = {name: find(table, name) for name in UNITS if has(table, name)}
        for other in table.frame.columns.difference(list(headings.values())):
            if split_header(other)[0].lower().strip(" .#") not in LABELS:
                raise InputError(
                    f"the column {other!r} would be left out. Remove it, or name it as one of "
                    f"{', '.join(UNITS)}. Each load case needs a table of its own."
                )
        columns = {}
        for name, heading in headings.items():
            if name.startswith("m") and not Column.of(table, heading).unit:
                raise InputError(
                    f"{heading!r} has no unit. Write `{name} [N m]` or `{name} [N mm]`."
                )
            columns[name] = Column(name, heading, UNITS[name]).encode(table)[:, 0]
            if (empty := ~np.isfinite(columns[name])).any():
                raise InputError(
                    f"row {empty.argmax() + 1} of {heading!r} has no number. Write 0 if that is "
                    "meant, or remove the row."
                )
    return columns


def _check_places(points: Floats, outline: Outline) -> None:
    plan, y = outline.plan, points[:, 1]
    if not len(points):
        raise InputError("it has no rows. Give one for each force.")
    if 0 < y.max() < NEAREST * plan.semi_span:
        raise InputError(
            f"y reaches only {y.max():g} on a wing of {plan.semi_span:g} mm. Give mm, or state the "
            "unit in a file's header, as in `y [m]`."
        )
    off = (outline.distances(points) > FARTHEST * plan.root_chord) | (y < -NEAREST * plan.semi_span)
    if off.any():
        raise InputError(
            f"row {off.argmax() + 1} acts at ({', '.join(f'{x:g}' for x in points[off.argmax()])}) "
            "mm, away from the wing. Measure from the leading edge of the root, with x aft, y "
            "outboard and z up, and give one wing only."
        )
