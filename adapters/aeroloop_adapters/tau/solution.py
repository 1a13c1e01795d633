"""TAU's NetCDF solutions: one file a step, or one for each domain of each step."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop import Floats, Frames, InputError, Ints, Series, Surface, places

from ..surfaces.instants import in_order, reading, require_finite, title
from ..surfaces.zones import NO_CELLS, find_cp, find_field
from .netcdf import opened, require_whole
from .parameters import GAMMA

UNSTEADY = re.compile(r"_i=(\d+)_t=(\d+\.?\d*(?:[eE][-+]?\d+)?)")
STEADY = re.compile(r"\.pval\.(\d+)")
DOMAIN = re.compile(r"[._]domain_\d+$")
SOLUTION = re.compile(rf"(\.pval\.unsteady{UNSTEADY.pattern}|{STEADY.pattern})([._]domain_\d+)?$")
FACTS = ("actual_step", "actual_time", "ref_time", "ref_mach", "ref_length", "ref_velocity")


@dataclass(frozen=True)
class _Step:
    files: Sequence[Path]
    number: int | None
    time: float | None
    facts: dict[str, Any]
    fields: list[str]


def read_solutions(files: Sequence[Path], field: str | None, scale: float) -> Series:
    """Read the headers now, and each step's values when they are asked for."""
    steps = _steps(files)
    first = steps[0]
    with reading(first.files[0]):
        name = find_field(field, first.fields) if field else find_cp(first.fields)
        listed, _ = _joined(first.files, lambda file: _cp(file, name))
    # Domains share the points on their borders.
    ids = np.unique(listed) if len(first.files) > 1 else listed

    def at_points(row: int, read: Callable[[Any], Floats]) -> Floats:
        own, values = _joined(steps[row].files, read)
        if np.array_equal(own, ids):
            return values
        if not np.array_equal(np.unique(own), np.unique(ids)):
            raise InputError(
                f"{steps[row].files[0]} has {len(np.unique(own))} points, which are not the "
                f"{len(ids)} of the first step. Give all domains of every step, on one grid."
            )
        return values[places(ids, own)]

    def positions(row: int) -> Floats:
        return scale * at_points(row, lambda file: np.column_stack([file[a][:] for a in "xyz"]))

    placed = {*"xyz"} <= {*first.fields}
    numbers, times = ([getattr(step, key) for step in steps] for key in ("number", "time"))
    mach, chord, speed = (first.facts.get(f"ref_{key}") for key in ("mach", "length", "velocity"))
    return Series(
        title([step.files[0] for step in steps]),
        Frames(lambda row: at_points(row, lambda file: _cp(file, name)), (len(steps), len(ids))),
        Surface(positions(0), NO_CELLS) if placed else None,
        steps=None if None in numbers else np.array(numbers),
        time=None if None in times else np.array(times),
        point_ids=ids,
        grid_scale=scale,
        positions=positions if placed else None,
        mach=float(mach) if mach else None,
        chord=float(chord) if chord else None,
        speed=float(speed) if speed else None,
        notes=[] if name else ["Rebuilt cp from pressure."],
    )


def _steps(files: Sequence[Path]) -> list[_Step]:
    groups: dict[Path, list[Path]] = defaultdict(list)
    for file in files:
        groups[file.with_name(DOMAIN.sub("", file.name))].append(file)
    # A gathered file stands for the domains that it was gathered from.
    steps = [_step([whole] if whole in parts else parts) for whole, parts in groups.items()]
    if len(steps) == 1:
        return steps
    if unnumbered := [step.files[0] for step in steps if step.number is None]:
        raise InputError(f"{unnumbered[0]} has no step number. Keep the names that TAU gave.")
    return in_order(steps, [step.number for step in steps], [step.files[0] for step in steps])


def _step(files: Sequence[Path]) -> _Step:
    facts: dict[str, Any] = {}
    fields: list[str] = []
    for path in files:
        with opened(path) as file:
            require_whole(path, file)
            facts |= {key: file.getncattr(key) for key in FACTS if key in file.ncattrs()}
            fields = fields or list(file.variables)
    unsteady, steady = UNSTEADY.search(files[0].name), STEADY.search(files[0].name)
    number = named[1] if (named := unsteady or steady) else facts.get("actual_step")
    # TAU's own time has no dimension. The name has it in seconds, but with few digits.
    time = float(facts.get("actual_time", 0) * facts.get("ref_time", 0))
    seconds = time or (float(unsteady[2]) if unsteady else None)
    return _Step(files, None if number is None else int(number), seconds, facts, fields)


def _joined(files: Sequence[Path], read: Callable[[Any], Floats]) -> tuple[Ints, Floats]:
    """Return the point numbers and values of all domains. Some may have no surface point."""
    ids, values = [], []
    for path in files:
        with opened(path) as file:
            if count := len(file.dimensions.get("no_of_points", ())):
                numbered = "global_id" in file.variables
                if not numbered and ("surface" in path.name or len(files) > 1):
                    raise InputError("there is no `global_id`. Give the file as TAU wrote it.")
                ids.append(file["global_id"][:] if numbered else np.arange(count))
                values.append(read(file))
    if not ids:
        raise InputError(
            f"{files[0]} has no point. Set `Write surface data (0/1): 1` for the wall."
        )
    return np.concatenate(ids), np.concatenate(values)


def _cp(file: Any, name: str | None) -> Floats:
    if name in file.variables:
        return require_finite(file[name][:])
    scales = {
        key: vars(field).get("scale_to_non_dimensional") for key, field in file.variables.items()
    }
    facts = vars(file)
    if scales.get("pressure") and not facts.get("dimless_pointdata"):
        # Dynamic over static pressure of the free stream; without a density, that of air.
        ratio = GAMMA * facts.get("ref_mach", 0) ** 2 / 2
        if scales.get("density") and "ref_velocity" in facts:
            ratio = facts["ref_velocity"] ** 2 / 2 * scales["pressure"] / scales["density"]
        if ratio:
            return require_finite((file["pressure"][:] * scales["pressure"] - 1) / ratio)
    raise InputError(
        f"there is no cp, and it cannot be rebuilt from {', '.join(file.variables)}. Add cp to "
        "`Surface output values`."
    )
