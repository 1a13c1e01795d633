"""Joins surface output with its times, modes and motion into a run."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..base.arrays import Floats
from ..base.errors import InputError
from ..data.condition import FREE_STREAM, free_stream
from ..data.modes import Modes
from ..data.run import Run
from ..data.series import JITTER, Series
from ..data.surface import Surface
from ..data.table import Table
from ..plugin.registry import Registry
from ..plugin.settings import validate
from .loading import expect, read, read_series, read_table
from .motion_table import MotionTable
from .moving_surface import amplitudes, explained
from .recognition import Paths, existing, own_kind
from .sources import RunSource

log = logging.getLogger(__name__)

# The keys of `RunSource` that go to the data source.
FOR_READERS = {"plugin", "geometry", "markers", "field", "parameters"}
FOR_READERS |= {"reference_pressure", "dynamic_pressure"}


def load(paths: Paths, *, registry: Registry | None = None, **options: Any) -> Run | Table | Modes:
    """Read a run, a series of surface files, a table or mode shapes.

    Args:
        paths: Files, patterns or a folder, which together make one whole.
        options: For a surface the keys of `RunSource`; else `plugin` and that plugin's settings.
    """
    options = {key: value for key, value in options.items() if value is not None}
    if options.keys() & RunSource.model_fields.keys() - FOR_READERS:
        return load_run({"files": existing(paths), **options}, registry)
    content = read(paths, registry=registry, **options)
    if isinstance(content, Series):
        return assemble(content, RunSource(files=existing(paths)), registry)
    return content


def load_run(
    source: RunSource | Paths | Mapping[str, Any], registry: Registry | None = None
) -> Run:
    """Read a run file, or join solver output with its grid, modes and motion.

    The pressure stays on disk until it is asked for.
    """
    if not isinstance(source, RunSource):
        given = source if isinstance(source, Mapping) else {"files": existing(source)}
        source = validate(RunSource, given, "run")
    options = source.model_dump(include=FOR_READERS) | source.settings
    content = read(source.files, Series, registry=registry, **options)
    if not isinstance(content, Run):
        content = expect(Series, content, source.files[0])
    return assemble(content, source, registry)


def assemble(content: Run | Series, source: RunSource, registry: Registry | None) -> Run:
    changes = source.motion or source.modes or source.steps or source.time_step or source.request
    if isinstance(content, Run) and not changes:
        stated = source.model_dump(include={*FREE_STREAM, "name"}, exclude_none=True)
        return replace(content, **stated)
    series, table = Series.of(content) if isinstance(content, Run) else content, None
    request = source.request
    if source.motion:
        columns = read_table(source.motion, registry=registry)
        table = MotionTable.of(source.motion, columns, source.amplitudes)
    elif isinstance(content, Run) and content.q.shape[1]:
        # A run file is its own motion table, whose steps are its rows.
        rows = np.arange(len(content.time))
        times = source.time_step * rows if source.time_step else content.time
        table = MotionTable(source.files[0], content.q, times, rows)
        series = replace(series, steps=rows[: content.cp.shape[0]])
        request |= len(rows) > content.cp.shape[0] and not source.steps
    series = _checked(series, source, registry)
    count, time = series.cp.shape[0], _time(series, source, table)
    q = table.at(count, series.steps, time) if table else None
    try:
        surface, q = _moving(series, source, q, registry)
    except InputError as error:
        raise InputError(f"{series.name}: {error}") from None
    flow = free_stream(source, series)
    if time is None:
        time, flow["speed"] = _counted(series, source), None
    if request:
        time, q = _continued(time, q, table)
    return Run(
        surface,
        time,
        q,
        series.cp,
        name=source.name or (content.name if isinstance(content, Run) else _name(source)),
        predicted_from=series.predicted_from,
        synthetic=series.synthetic,
        **flow,
    )


def _checked(series: Series, source: RunSource, registry: Registry | None) -> Series:
    """Narrow the series to the wanted steps, none of which may be missing."""
    if not series.cp.shape[0]:
        cause = series.lack or "Give the solution files."
        raise InputError(f"{series.name} has a surface but no pressure. {cause}")
    if source.steps:
        series = series.between(*source.steps)
    if missing := series.missing_steps():
        raise InputError(
            f"{series.name} lacks step {', '.join(missing[:10])}{', ...' * (len(missing) > 10)}. "
            "Restore the files, or keep an unbroken stretch with --steps FIRST:LAST."
        )
    file = source.modes.file if source.modes else None
    if file and file.is_file() and own_kind(file) and not series.undeformed:
        # Modes that are already on this surface bring its shape at rest with them.
        with suppress(InputError):
            series = series.on(read_series(file, registry=registry))
    for note in series.notes:
        log.info(note)
    return series


def _time(series: Series, source: RunSource, table: MotionTable | None) -> Floats | None:
    count = series.cp.shape[0]
    if source.time_step and not _has_step(series, source.time_step):
        if series.time is not None:
            log.info("--time-step replaces the times that %s states.", series.name)
        return source.time_step * (_steps(series) + series.step_offset)
    time = series.time
    if time is None and table and table.time is not None:
        time = table.time[table.rows(count, series.steps)]
    if time is None or count < 2:
        return time
    strides = np.diff(time)
    if (stalled := np.flatnonzero(strides <= 0)).size:
        raise InputError(
            f"{series.name}: the time does not advance after {time[stalled[0]]:g}. Leave out the "
            "repeated snapshots, or give --time-step."
        )
    usual = np.median(strides)
    for row in np.flatnonzero(abs(strides - usual) > JITTER * usual)[:3]:
        log.warning(
            "%s goes from time %g to %g, though its usual step is %g: a snapshot may be missing.",
            *(series.name, time[row], time[row + 1], usual),
        )
    return time


def _has_step(series: Series, step: float) -> bool:
    """Whether the files' own times advance by this step, so that there is nothing to replace."""
    time, steps = series.time, series.steps
    if time is None or len(time) < 2 or not (steps is None or np.array_equal(steps, time)):
        return False
    return bool(abs(np.median(np.diff(time)) - step) <= JITTER * step)


def _steps(series: Series) -> Floats:
    return (
        np.arange(series.cp.shape[0], dtype=float) if series.steps is None else 1.0 * series.steps
    )


def _counted(series: Series, source: RunSource) -> Floats:
    if source.speed:
        raise InputError(f"{series.name} carries no time. Give --time-step.")
    log.warning("%s carries no time, so time counts steps. Give --time-step.", series.name)
    return _steps(series)


def _moving(
    series: Series, source: RunSource, q: Floats | None, registry: Registry | None
) -> tuple[Surface, Floats]:
    """Return the surface at rest with its modes, and the amplitudes."""
    if series.surface is None:
        raise InputError("these files hold no coordinates. Give the grid as --geometry.")
    positions = series.positions if series.moves() else None
    surface, count = _with_modes(series.surface, series, source, registry), series.cp.shape[0]
    if q is None and positions and surface.modes is not None:
        if not series.undeformed:
            log.info("The motion is measured from the first snapshot; --geometry gives the rest.")
        return surface, amplitudes(positions, count, surface.points, surface.modes)
    if q is None:
        return _unforced(surface, series, source, moves=bool(positions))
    if surface.modes is not None and len(surface.modes) != q.shape[1]:
        raise InputError(
            f"there are {len(surface.modes)} modes and {q.shape[1]} columns of amplitudes. Choose "
            "the modes with --select, or the columns with `amplitudes`."
        )
    if positions:
        surface = explained(positions, q, surface, series.undeformed)
    return surface, q


def _unforced(
    surface: Surface, series: Series, source: RunSource, moves: bool
) -> tuple[Surface, Floats]:
    """A wing that does not move has no modes, or else none of its modes has any amplitude."""
    count = series.cp.shape[0]
    if moves:
        log.warning("The surface moves, but the run has no motion. Give --modes or --motion.")
        return surface, np.empty((count, 0))
    if source.modes and series.positions is None:
        raise InputError(
            "the files show no motion of the surface. Give the amplitudes as --motion, or leave "
            "out the modes if the wing does not move."
        )
    log.warning("Nothing shows a motion, so the wing is taken as still. If not, give --motion.")
    if source.modes and surface.modes is not None:
        return surface, np.zeros((count, len(surface.modes)))
    return replace(surface, modes=np.empty((0, *surface.points.shape))), np.empty((count, 0))


def _with_modes(
    surface: Surface, series: Series, source: RunSource, registry: Registry | None
) -> Surface:
    if source.modes is None:
        return surface
    from .splining import modes_on_surface

    return modes_on_surface(
        source.modes, replace(surface, modes=None), registry, chord=source.chord or series.chord
    ).surface


def _continued(time: Floats, q: Floats, table: MotionTable | None) -> tuple[Floats, Floats]:
    """Go on at the same time step for as long as the table lasts."""
    if table is None or table.time is None or len(time) < 2:
        raise InputError(
            "A request needs two snapshots or more, and --motion with a `time` column."
        )
    step = np.diff(time).mean()
    later = time[-1] + step * np.arange(1, int((table.time[-1] - time[-1]) / step + JITTER) + 1)
    if not later.size:
        raise InputError(f"{table.path} ends with the last snapshot. Add the motion to predict.")
    return np.r_[time, later], np.vstack([q, table.at_times(later)])


def _name(source: RunSource) -> str:
    first = source.files[0]
    if first.is_dir():
        return first.resolve().name
    return first.stem if len(source.files) == 1 and "*" not in first.name else first.parent.name
