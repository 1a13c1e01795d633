"""Tables of forces, from a file or from the study itself."""

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError
from aeroloop.io.force_columns import NAMES, force_columns
from aeroloop.io.frames import as_table, naming

from .cases import ForceTable
from .load_paths import AppliedLoads
from .outline import Outline

# In root chords: an engine or a wheel lies nearer to the wing than this.
FARTHEST = 2
# A share of the semi-span. A table that stays nearer to the root than this is in metres.
NEAREST = 0.002


def table_loads(table: ForceTable, outline: Outline) -> AppliedLoads:
    read = table.file and as_table(table.file)
    with naming(str(table.file or "force_table")):
        inline = {name: np.array(values) for name, values in table.columns.items()}
        columns = force_columns(read, "mm") if read else inline
        if not {"x", "y"} <= columns.keys() or columns.keys() <= {"x", "y", "z"}:
            raise InputError("it needs x, y and at least one of fx, fy, fz, mx, my and mz.")
        y = columns["y"]
        columns.setdefault("z", outline.points(0.25, y)[:, 2])
        rows = np.column_stack([columns.get(name, np.zeros_like(y)) for name in NAMES])
        _check_places(rows[:, :3], outline)
    origin = (
        f"{len(y):,} force{'s' * (len(y) > 1)} from {table.file.name if table.file else 'a table'}"
    )
    return AppliedLoads(rows[:, :3], rows[:, 3:6], rows[:, 6:], origin)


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
