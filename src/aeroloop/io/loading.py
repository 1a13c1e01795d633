"""Reads any file that an installed plugin recognises."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ..base.errors import InputError
from ..data.modes import Modes
from ..data.run import Run
from ..data.series import Series
from ..data.table import Table
from ..plugin.registry import Entry, Registry
from .mode_file import read_mode_file, read_mode_surface
from .recognition import Paths, build, existing, gives, own_kind, reader_for
from .run_file import read_run

Content: TypeAlias = Run | Series | Table | Modes
Wanted = TypeVar("Wanted", bound=Content)

NAMES = {Run: "a run", Series: "surface output", Table: "a table", Modes: "mode shapes"}
REMEDIES = {
    Series: (
        "Give a run file or surface output. A table needs x, y, z and cp; or a pressure, with "
        "`reference_pressure` and `dynamic_pressure`; or a time, with its taps as --geometry."
    ),
    Table: "Give a table as CSV or xlsx.",
    Modes: "Give a solver's modal results, or a table of node, x, y, z, dx, dy, dz.",
}


def read_series(paths: Paths, *, registry: Registry | None = None, **options: Any) -> Series:
    """Read surface output, a grid or a run file as it is, without looking for its motion."""
    if own_kind(first := existing(paths)[0]) == "modes":
        return read_mode_surface(first)
    content = read(paths, Series, registry=registry, **options)
    if isinstance(content, Run):
        return Series.of(content)
    return expect(Series, content, first)


def read_table(path: str | Path, *, registry: Registry | None = None, **options: Any) -> Table:
    """Read a table, even one that is also a surface or a set of modes."""
    content = read(path, Table, registry=registry, **options)
    return expect(Table, content, existing(path)[0])


def read_modes(path: str | Path, *, registry: Registry | None = None, **options: Any) -> Modes:
    """Read a structure's modes, or those in a run file.

    Args:
        options: `geometry`, a file with the nodes; `plugin`; and that plugin's settings.
    """
    content = read(path, Modes, registry=registry, **options)
    if isinstance(content, Run) and (shapes := content.surface.modes) is not None and len(shapes):
        node_ids = np.arange(1, shapes.shape[1] + 1)
        return Modes(node_ids, content.surface.points, shapes, np.full(len(shapes), np.nan))
    return expect(Modes, content, Path(path))


def read(
    paths: Paths,
    wanted: type[Content] | None = None,
    /,
    *,
    registry: Registry | None = None,
    plugin: str | None = None,
    geometry: str | Path | None = None,
    **options: Any,
) -> Content:
    """Return what the files hold, in the form that their reader gives it.

    Args:
        wanted: Decides between readers, where a file may be taken for several things.
    """
    files = existing(paths)
    geometry = existing(geometry)[0] if geometry else None
    if kind := own_kind(files[0]):
        return _read_own(kind, files, {"geometry": geometry, **options})
    registry = registry or Registry.installed()
    if plugin:
        entry = registry.find(str(plugin), "data_source", "mode_shapes")
    else:
        entry = reader_for(files[0], registry, wanted, {"geometry": geometry, **options})
        # Such a reader may itself ask for the file as a table.
        if wanted is Table and gives(entry) is Modes:
            raise InputError(f"{files[0]} holds mode shapes, not a table. {REMEDIES[Table]}")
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


def _require_one(files: Sequence[Path]) -> None:
    if len(files) > 1:
        raise InputError(
            f"{files[0]} is complete in itself and cannot be joined with {files[1]}. "
            "Give one at a time."
        )


def expect(wanted: type[Wanted], content: Content, path: Path) -> Wanted:
    if isinstance(content, wanted):
        return content
    held = NAMES[type(content)]
    if isinstance(content, Table):
        held += f" with the columns {', '.join(map(str, content.frame.columns[:12]))}"
    raise InputError(f"{path} holds {held}, not {NAMES[wanted]}. {REMEDIES[wanted]}")
