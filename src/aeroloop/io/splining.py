"""Takes mode shapes from their source all the way onto a surface."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..aeroelastic.spline.settings import ModesOnSurface
from ..aeroelastic.spline.surface_modes import SurfaceModes, scaled
from ..aeroelastic.spline.transfer import transfer
from ..base.errors import InputError
from ..data.series import Series
from ..data.surface import Surface
from ..plugin.registry import Registry
from ..plugin.settings import validate
from .loading import read_modes, read_series
from .mode_file import KIND, mode_files, write_modes
from .recognition import Paths, existing
from .writing import require_free

log = logging.getLogger(__name__)


def spline_modes(
    file: str | Path | None,
    surface: Surface | Paths,
    out: str | Path | None = None,
    *,
    grid: str | Path | None = None,
    markers: Sequence[int | str] | None = None,
    registry: Registry | None = None,
    **options: Any,
) -> SurfaceModes:
    """Spline a file's modes onto a surface, and write them if `out` is given.

    Args:
        surface: A grid, a solution, a run file or a `Surface`.
        out: A ``.h5`` or ``.vtu`` file; or a folder for both and for TAU's deformation files.
        grid: The grid of a `surface` that has no coordinates of its own.
        markers: The markers or zones of `surface` to keep.
        options: The other keys of `ModesOnSurface`.
    """
    wanted = validate(ModesOnSurface, {"file": file, **options}, "modes")
    files = [] if isinstance(surface, Surface) else existing(surface)
    for path in [] if out is None else mode_files(Path(out)):
        require_free(path, KIND, [wanted.file, wanted.geometry, grid, *files])
    if isinstance(surface, Surface):
        series = Series.at_rest("surface", surface)
    else:
        series = read_series(files, registry=registry, geometry=grid, markers=markers)
    if series.surface is None:
        raise InputError(f"{files[0]} has no coordinates. Give the grid as the surface.")
    for note in series.notes:
        log.info(note)
    result = modes_on_surface(wanted, series.surface, registry, chord=series.chord)
    return result if out is None else replace(result, files=write_modes(Path(out), result, series))


def modes_on_surface(
    wanted: ModesOnSurface,
    surface: Surface,
    registry: Registry | None = None,
    *,
    chord: float | None = None,
    folder: Path = Path(),
) -> SurfaceModes:
    """Read or compute modes, choose among them, and carry them onto the surface.

    Args:
        chord: The reference chord, unless the settings give one.
        folder: Where relative paths in the plugin's settings start.
    """
    if wanted.file is None:
        source = (registry or Registry.installed()).create(
            "mode_shapes", str(wanted.plugin), wanted.settings, folder
        )
        modes = source.modes(None)
    else:
        options = {"plugin": wanted.plugin, "geometry": wanted.geometry, **wanted.settings}
        modes = read_modes(wanted.file, registry=registry, **options)
    try:
        result = transfer(modes, surface, wanted)
        if wanted.amplitude:
            result = scaled(result, wanted.amplitude, wanted.chord or chord)
    except InputError as error:
        raise InputError(f"{wanted.file or wanted.plugin}: {error}") from None
    for note in result.notes:
        log.info(note)
    return result
