"""Reads a series of surface meshes, choosing the reader by format."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from aeroloop import Floats, InputError, Series, read_series

from ...su2.config import Config
from .. import MeshSettings
from ..instants import NUMBER, Instant, grid_of, in_order, numbers_in, opening, reading, series_of
from ..tecplot import is_tecplot, tecplot_instants
from ..zones import Getter, Layout, Zone, bare, find_cp, find_field
from . import libraries, su2

# A folder often holds one series in several formats. The earliest of these is read.
SUFFIXES = (*libraries.INDEXES, *libraries.PYVISTA, *libraries.MESHIO)


class MeshSource:
    def __init__(self, settings: MeshSettings) -> None:
        self.settings = settings

    def recognises(self, path: Path) -> bool:
        return bool(_in_folder(path)) if path.is_dir() else _rank(path) is not None

    def read(self, paths: Sequence[Path]) -> Series:
        files = [file for path in paths for file in (_in_folder(path) if path.is_dir() else [path])]
        if not files:
            raise InputError(f"{paths[0]} holds no mesh file. Name the files themselves.")
        if su2.is_grid(files[0]):
            return self._su2_grid(files[0], self._config(files[0]))
        instants = _instants(files)
        geometry = self.settings.geometry
        with reading(instants[0].path):
            zones = instants[0].zones()
            # With an SU2 mesh as the geometry, the markers are that mesh's.
            on_mesh = geometry and su2.is_grid(geometry)
            layout = Layout(zones, None if on_mesh else self.settings.markers)
            fields = layout.fields(zones)
            config = (
                self._config(files[0]) if self.settings.parameters or su2.is_su2(fields) else None
            )
            series = self._series(instants, layout, zones, config)
        if su2.is_su2(fields):
            series = _as_su2(series, config, instants[0].path)
        return self._placed(series, config)

    def _config(self, file: Path) -> Config | None:
        given = self.settings.parameters
        return Config.read(given) if given else Config.beside(file)

    def _series(
        self,
        instants: list[Instant],
        layout: Layout,
        zones: Sequence[Zone],
        config: Config | None,
    ) -> Series:
        fields = layout.fields(zones)
        name = find_field(self.settings.field, fields) if self.settings.field else find_cp(fields)
        if name is not None:
            layout.keep_those_with(name, zones)
            series = series_of(instants, layout, zones, lambda get: get(name))
            # A series that aeroloop wrote must not come back as a solver's.
            predicted = 0 if "predicted" in name else None
            return replace(series, predicted_from=predicted, synthetic="synthetic" in name)
        if rebuilt := self._rebuilding(fields, config):
            return series_of(instants, layout, zones, rebuilt).noting("Rebuilt cp from pressure.")
        held = f"only {', '.join(fields)}" if fields else "or any other field"
        lack = f"there is no pressure coefficient, {held}. Export cp, or name it with --field"
        if any(bare(field) in ("p", "pressure", "staticpressure", "energy") for field in fields):
            lack += "; or set `reference_pressure` and `dynamic_pressure`"
        if len(instants) > 1:
            raise InputError(f"{lack}.")
        return grid_of(str(instants[0].path), layout, zones).noting(f"T{lack[1:]}.")

    def _rebuilding(
        self, fields: list[str], config: Config | None
    ) -> Callable[[Getter], Floats] | None:
        static, dynamic = self.settings.reference_pressure, self.settings.dynamic_pressure
        if static is None or dynamic is None:
            if not (stream := config and config.pressures()):
                return None
            static, dynamic = stream
        for name in fields:
            if bare(name) in ("p", "pressure", "staticpressure"):
                return lambda get: (get(name) - static) / dynamic
        if not su2.is_su2(fields):
            return None
        gamma = config.gamma if config else 1.4
        return lambda get: (su2.pressure_from_state(get, fields, gamma) - static) / dynamic

    def _placed(self, series: Series, config: Config | None) -> Series:
        if geometry := self.settings.geometry:
            if su2.is_grid(geometry):
                return series.on(self._su2_grid(geometry, config))
            return series.on(read_series(geometry))
        if config and (mesh := config.mesh):
            try:
                placed = series.on(self._su2_grid(mesh, config))
                return placed.noting(f"Took the surface at rest from {mesh.name}.")
            except InputError:
                series = series.noting(f"{mesh.name} is not the mesh of these files.")
        if series.surface and not len(series.surface.cells):
            return series.noting("There are no cells, so no loads. --geometry MESH adds them.")
        return series

    def _su2_grid(self, path: Path, config: Config | None) -> Series:
        markers = list(map(str, self.settings.markers or (config.plotted if config else [])))
        with reading(path):
            zones = [su2.read_grid(path, markers)]
            grid = grid_of(str(path), Layout(zones, None), zones)
        return replace(grid, **config.flow()) if config else grid


def _rank(path: Path) -> int | None:
    if path.suffix.lower() in SUFFIXES:
        return SUFFIXES.index(path.suffix.lower())
    others = (is_tecplot, su2.is_surface_table, su2.is_grid)
    return next((len(SUFFIXES) + n for n, fits in enumerate(others) if fits(path)), None)


def _in_folder(folder: Path) -> list[Path]:
    """Choose the one series in a folder: surface files before others, then by format."""
    groups: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if path.is_file() and not path.name.startswith("."):
            groups[NUMBER.sub("#", path.stem) + path.suffix].append(path)
    ranks = {
        name: (rank >= len(libraries.INDEXES), "surf" not in name.lower(), len(files) < 2, rank)
        for name, files in groups.items()
        if (rank := _rank(files[0])) is not None
    }
    best = [name for name, rank in ranks.items() if rank == min(ranks.values())]
    if len(best) > 1:
        raise InputError(
            f"{folder} holds several series: {', '.join(best)}. Name the files of one."
        )
    return groups[best[0]] if best else []


def _instants(files: Sequence[Path]) -> list[Instant]:
    instants: list[Instant] = []
    for file in files:
        with reading(file):
            instants += _instants_in(file, alone=len(files) == 1)
    paths = [instant.path for instant in instants]
    numbers = numbers_in(paths) if len(set(paths)) == len(paths) or len(files) > 1 else None
    if len(instants) != len(files) and len(files) > 1:
        numbers = None
    times = [instant.time for instant in instants]
    if numbers and len(set(times)) == 1 < len(times):
        instants = [replace(instant, time=None) for instant in instants]
    if numbers and isinstance(numbers[0], int):
        instants = [replace(i, step=int(n)) for i, n in zip(instants, numbers, strict=True)]
    if len(instants) > 1 and not numbers and None in times:
        raise InputError(
            f"{paths[0]} and {paths[1]} have neither different step numbers in their names nor "
            "times. Give one series, numbered like surface_0001.vtu."
        )
    return in_order(instants, numbers or times, paths)


def _instants_in(file: Path, alone: bool) -> list[Instant]:
    if file.suffix.lower() in SUFFIXES:
        return libraries.instants_in(file)
    if file.suffix.lower() == ".csv":
        return [Instant(file, partial(su2.read_surface_table, file))]
    if is_tecplot(file):
        return tecplot_instants(file, alone)
    raise InputError("this is no surface mesh. Leave it out, or export it as VTU or CGNS.")


def _as_su2(series: Series, config: Config | None, first: Path) -> Series:
    """SU2's file number n holds the state after n + 1 steps, though its Tecplot time says n."""
    step = config.time_step if config else None
    steps, time = series.steps, series.time
    own_files = steps is not None and bool(re.search(r"_\d{5,}$", first.stem))
    if steps is not None and own_files:
        if time is not None and steps[-1] and is_tecplot(first) and b"STRANDID" in opening(first):
            stated = time[-1] / steps[-1]
            step, time = (step if step and np.isclose(step, stated, 1e-4, 0) else stated), None
        if step and time is None:
            time = step * (steps + 1)
        series = replace(series, time=time, step_offset=1)
    if config is None:
        return series
    return replace(series, **config.flow()).noting(
        f"Took the flow and the time step from {config.path.name}."
    )
