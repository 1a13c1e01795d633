"""Reads any file that an installed plugin recognises."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ..data.modes import Modes
from ..data.run import Run
from ..data.run_file import read_run
from ..data.table import Table
from ..errors import InputError
from ..registry import Entry, Registry
from ..settings import validate
from .mode_file import read_mode_file, read_mode_surface
from .recognition import Paths, build, existing, own_kind, reader_for, readers, reads_tables
from .series import Series
from .sources import RunSource

Content: TypeAlias = Run | Series | Table | Modes
Wanted = TypeVar("Wanted", bound=Content)

# The keys of `RunSource` that go to the data source.
FOR_READERS = {"plugin", "geometry", "markers", "field", "parameters"}
FOR_READERS |= {"reference_pressure", "dynamic_pressure"}
NAMES = {Run: "a run", Series: "surface output", Table: "a table", Modes: "mode shapes"}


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
        return _assemble(content, RunSource(files=existing(paths)), registry)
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
    content = read(source.files, registry=registry, **options)
    if not isinstance(content, Run):
        content = _expect(Series, content, source.files[0], "Give a run file or surface output.")
    return _assemble(content, source, registry)


def read_series(paths: Paths, *, registry: Registry | None = None, **options: Any) -> Series:
    """Read surface output, a grid or a run file as it is, without looking for its motion."""
    if own_kind(first := existing(paths)[0]) == "modes":
        return read_mode_surface(first)
    content = read(paths, registry=registry, **options)
    if isinstance(content, Run):
        return Series.of(content)
    return _expect(Series, content, first, "Give a surface or a run file.")


def read_table(path: str | Path, *, registry: Registry | None = None, **options: Any) -> Table:
    """Read a table, even one that is also a surface or a set of modes."""
    file, *others = existing(path)
    if not options.get("plugin") and not others and not own_kind(file):
        tabular = [entry for entry in readers(registry, None) if reads_tables(entry)]
        # If none of these knows the file, another reader may be able to say what it is.
        with suppress(InputError):
            options["plugin"] = reader_for(file, tabular).plugin.name
    content = read(path, registry=registry, **options)
    return _expect(Table, content, file, "Give a table as CSV or xlsx.")


def read_modes(path: str | Path, *, registry: Registry | None = None, **options: Any) -> Modes:
    """Read a structure's modes, or those in a run file.

    Args:
        options: `geometry`, a file with the nodes; `plugin`; and that plugin's settings.
    """
    content = read(path, registry=registry, **options)
    if isinstance(content, Run) and (shapes := content.surface.modes) is not None:
        node_ids = np.arange(1, shapes.shape[1] + 1)
        return Modes(node_ids, content.surface.points, shapes, np.full(len(shapes), np.nan))
    remedy = (
        "Give modes as F06, punch, OP2, MSC HDF5, UFF, or a table of node, x, y, z, dx, dy, dz."
    )
    return _expect(Modes, content, Path(path), remedy)


def read(
    paths: Paths,
    *,
    registry: Registry | None = None,
    plugin: str | None = None,
    geometry: str | Path | None = None,
    **options: Any,
) -> Content:
    """Return what the files hold, in the form that their reader gives it."""
    files = existing(paths)
    geometry = existing(geometry)[0] if geometry else None
    if kind := own_kind(files[0]):
        return _read_own(kind, files, {"geometry": geometry, **options})
    candidates = readers(registry, plugin)
    entry = candidates[0] if plugin else reader_for(files[0], candidates)
    if "geometry" in entry.plugin.settings.model_fields:
        options["geometry"], geometry = geometry, None
    content = _read_with(entry, files, options)
    return _placed(content, geometry, registry) if geometry else content


def _read_own(kind: str, files: Sequence[Path], options: Mapping[str, Any]) -> Run | Modes:
    _require_one(files)
    if kind not in ("run", "modes"):
        raise InputError(f"{files[0]} is an aeroloop {kind}, not data. Give a run or a table.")
    if given := [key for key, value in options.items() if value is not None]:
        raise InputError(f"{files[0]} is complete in itself and takes no `{given[0]}`. Remove it.")
    return read_run(files[0]) if kind == "run" else read_mode_file(files[0])


def _read_with(entry: Entry, files: Sequence[Path], options: Mapping[str, Any]) -> Content:
    reader = build(entry, options)
    if entry.kind == "mode_shapes":
        _require_one(files)
    content: Content = reader.modes(files[0]) if entry.kind == "mode_shapes" else reader.read(files)
    return content


def _placed(content: Content, geometry: Path, registry: Registry | None) -> Content:
    """Join with a geometry for a reader that does not do so itself."""
    if isinstance(content, Series):
        return content.on(read_series(geometry, registry=registry))
    if not isinstance(content, Modes):
        raise InputError(f"{geometry} has no use with {NAMES[type(content)]}. Leave it out.")
    nodes = read_modes(geometry, registry=registry)
    if nodes.points is None:
        raise InputError(f"{geometry} has no coordinates. Give the model's nodes as the geometry.")
    try:
        return content.at(nodes.node_ids, nodes.points)
    except InputError as error:
        raise InputError(f"{geometry}: {error}") from None


def _assemble(content: Run | Series, source: RunSource, registry: Registry | None) -> Run:
    changes = source.motion or source.modes or source.steps or source.time_step or source.request
    if isinstance(content, Run) and not changes:
        stated = source.model_dump(include={"mach", "chord", "speed", "name"}, exclude_none=True)
        return replace(content, **stated)
    from .assembly import assemble

    return assemble(content, source, registry)


def _require_one(files: Sequence[Path]) -> None:
    if len(files) > 1:
        raise InputError(
            f"{files[0]} is complete in itself and cannot be joined with {files[1]}. "
            "Give one at a time."
        )


def _expect(wanted: type[Wanted], content: Content, path: Path, remedy: str) -> Wanted:
    if isinstance(content, wanted):
        return content
    held = NAMES[type(content)]
    if isinstance(content, Table):
        held += f" with the columns {', '.join(map(str, content.frame.columns[:12]))}"
    raise InputError(f"{path} holds {held}, not {NAMES[wanted]}. {remedy}")
