"""TAU's NetCDF solutions: one file a step, or one for each domain of each step."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop import Floats, InputError, Series, Surface
from aeroloop.base.arrays import Ints
from aeroloop.data.series import Frames, places
from aeroloop.data.units import factor
from aeroloop.io.reading import reading

from ..meshes.coefficient import require_cp
from ..meshes.instants import title
from ..meshes.names import find_cp, find_field
from ..meshes.zones import NO_CELLS
from .deformation import TauSeries
from .netcdf import coordinates, opened, require_whole
from .parameters import GAMMA, Parameters

UNSTEADY = re.compile(r"_i=(\d+)_t=([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")
STEADY = re.compile(r"\.pval\.(\d+)")
DOMAIN = re.compile(r"[._]domain_\d+$")
SOLUTION = re.compile(rf"(\.pval\.unsteady{UNSTEADY.pattern}|{STEADY.pattern})([._]domain_\d+)?$")
FLOW = ("ref_mach", "ref_length", "ref_velocity")
FACTS = ("actual_step", "actual_time", "ref_time", "output_type", *FLOW)


@dataclass(frozen=True)
class _Step:
    files: Sequence[Path]
    number: int | None
    time: float | None
    facts: dict[str, Any]
    fields: list[str]
    points: int

    @property
    def on_surface(self) -> bool:
        return "surface" in f"{self.facts.get('output_type')} {self.files[0].name}"


def read_solutions(
    files: Sequence[Path], field: str | None, parameters: Parameters | None
) -> Series:
    """Read the headers now, and each step's values when they are asked for."""
    steps = _steps(files)
    first = steps[0]
    scale, gamma = (parameters.grid_scale, parameters.gamma) if parameters else (1.0, GAMMA)
    with reading(first.files[0]):
        name = find_field(field, first.fields) if field else find_cp(first.fields)
        name = None if name == "pressure" else name
        listed, _ = _joined(first.files, lambda file: _cp(file, name, gamma))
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

    def cp(row: int) -> Floats:
        return at_points(row, lambda file: _cp(file, name, gamma))

    def positions(row: int) -> Floats:
        return at_points(row, lambda file: coordinates(file, scale))

    # Without the grid, the wall cannot be told from the volume or from another boundary.
    boundaries = parameters.boundaries.values() if parameters else ()
    wall = first.on_surface or ids.max() >= len(ids)
    wall = wall and not any(each.written and not each.is_wall for each in boundaries)
    placed = wall and {*"xyz"} <= {*first.fields}
    numbers, times = ([getattr(step, key) for step in steps] for key in ("number", "time"))
    mach, chord, speed = map(first.facts.get, FLOW)
    return TauSeries(
        title([step.files[0] for step in steps]),
        Frames(cp, (len(steps), len(ids))),
        Surface(positions(0), NO_CELLS) if placed else None,
        steps=None if None in numbers or numbers != sorted({*numbers}) else np.array(numbers),
        time=None if None in times else np.array(times),
        point_ids=ids,
        grid_scale=scale,
        positions=positions if placed else None,
        mach=float(mach) if mach else None,
        chord=float(chord) if chord else None,
        speed=float(speed) if speed else None,
        notes=[] if name else ["Rebuilt cp from pressure."],
    )


def all_fields(files: Sequence[Path], ids: Ints) -> Iterator[Floats]:
    """Each field of one step, at the points of these numbers."""
    step = _steps(files)[0]
    for name in step.fields:
        own, values = _joined(step.files, itemgetter(name))
        yield values[places(ids, own)]


def _steps(files: Sequence[Path]) -> list[_Step]:
    groups: dict[Path, list[Path]] = defaultdict(list)
    for file in files:
        groups[file.with_name(DOMAIN.sub("", file.name))].append(file)
    # A gathered file stands for the domains that it was gathered from.
    steps = [_step([whole] if whole in parts else parts) for whole, parts in groups.items()]
    # The surface is preferred to the volume, and unsteady solutions to the steady start.
    steps = [step for step in steps if step.time is not None] or steps
    most = max((step.points for step in steps if step.on_surface), default=np.inf)
    steps = [step for step in steps if step.points <= most]
    return _in_time(steps) if len(steps) > 1 else steps


def _in_time(steps: list[_Step]) -> list[_Step]:
    if unplaced := [step.files[0] for step in steps if step.number is step.time is None]:
        raise InputError(f"{unplaced[0]} has no step number or time. Keep the names that TAU gave.")
    steps = sorted(steps, key=lambda step: (step.time or 0, step.number or 0))
    # A step counter may start again, if the time goes on evenly.
    strides = np.diff([step.time or 0 for step in steps])
    even = strides.min() > 0.9 * strides.max()
    for one, other in pairwise(steps):
        both = f"{one.files[0]} and {other.files[0]}"
        if any(not np.isclose(*(s.facts.get(key, 0) for s in (one, other))) for key in FLOW):
            raise InputError(f"{both} are of different flows. Give the files of one run.")
        if one.number is None or other.number is None:
            fault = f"both hold time {one.time}" if one.time == other.time else ""
        elif one.number == other.number:
            fault = f"both hold step {one.number}"
        else:
            fault = "go back in their steps as time goes on" if one.number > other.number else ""
        if fault and not even:
            raise InputError(f"{both} {fault}. Leave one of them out, or give one run.")
    return steps


def _step(files: Sequence[Path]) -> _Step:
    facts: dict[str, Any] = {}
    fields, points = list[str](), 0
    for path in files:
        with opened(path) as file:
            require_whole(path, file)
            facts |= {key: file.getncattr(key) for key in FACTS if key in file.ncattrs()}
            points += len(file.dimensions.get("no_of_points", ()))
            fields = fields or list(file.variables)
    unsteady, steady = UNSTEADY.search(files[0].name), STEADY.search(files[0].name)
    number = named[1] if (named := unsteady or steady) else facts.get("actual_step")
    # TAU's own time has no dimension. The name has it in seconds, but with few digits.
    time = float(facts.get("actual_time", 0) * facts.get("ref_time", 0))
    seconds = time or (float(unsteady[2]) if unsteady else None)
    return _Step(files, None if number is None else int(number), seconds, facts, fields, points)


def _joined(files: Sequence[Path], read: Callable[[Any], Floats]) -> tuple[Ints, Floats]:
    """Return the point numbers and values of all domains. Some may have no surface point."""
    ids, values = [], []
    for path in files:
        with opened(path) as file:
            if count := len(file.dimensions.get("no_of_points", ())):
                numbered = "global_id" in file.variables
                if not numbered and (
                    len(files) > 1 or "surface" in f"{vars(file).get('output_type')} {path.name}"
                ):
                    raise InputError("there is no `global_id`. Give the file as TAU wrote it.")
                ids.append(file["global_id"][:] if numbered else np.arange(count))
                values.append(read(file)[:])
    if not ids:
        raise InputError(
            f"{files[0]} has no point. Set `Write surface data (0/1): 1` for the wall."
        )
    return np.concatenate(ids), np.concatenate(values)


def _cp(file: Any, name: str | None, gamma: float) -> Floats:
    facts, attributes = vars(file), {key: vars(field) for key, field in file.variables.items()}
    if name in attributes:
        size = factor(str(attributes[name].get("units", "")), "dimensionless", name=str(name))
        return require_cp(size * file[name][:])
    scales = {key: stated.get("scale_to_non_dimensional") for key, stated in attributes.items()}
    if scales.get("pressure") and not facts.get("dimless_pointdata"):
        if factor(unit := str(attributes["pressure"].get("units", "")), "pressure") != 1:
            raise InputError(f"the pressure is in {unit}, not in TAU's pascals. Export cp.")
        # Dynamic over static pressure of the free stream.
        ratio = (facts.get("dimless_velocity") or gamma**0.5 * facts.get("ref_mach", 0)) ** 2 / 2
        if scales.get("density") and "ref_velocity" in facts:
            ratio = facts["ref_velocity"] ** 2 / 2 * scales["pressure"] / scales["density"]
        if ratio:
            return require_cp((file["pressure"][:] * scales["pressure"] - 1) / ratio)
    raise InputError(
        f"there is no cp, and it cannot be rebuilt from {', '.join(file.variables)}. Add cp to "
        "`Surface output values`."
    )
