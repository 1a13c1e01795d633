"""Reads a series of surface files, choosing the reader by their contents."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError
from aeroloop.data.series import Series
from aeroloop.io.loading import read_series
from aeroloop.io.reading import reading

from ..su2.config import Config
from . import MeshSettings, folders, libraries, openfoam, su2, wall
from .coefficient import find_coefficient, lack
from .instants import PendingSnapshot, grid_of, in_time, series_of
from .layout import Layout
from .names import is_cp
from .point_tables import is_point_table, read_points, table_instants
from .stamps import NUMBER
from .tecplot import is_tecplot, tecplot_instants
from .zones import Zone


class MeshSource:
    def __init__(self, settings: MeshSettings) -> None:
        self.settings = settings

    def recognises(self, path: Path) -> bool:
        return bool(self._series_in(path) if path.is_dir() else self._format(path))

    def read(self, paths: Sequence[Path]) -> Series:
        files = [file for path in paths for file in self._files(path)]
        if su2.is_grid(files[0]):
            return self._su2_grid(files[0], self._config(files[0]))
        instants, notes = in_time(self._instants(files))
        geometry = self.settings.geometry
        with reading(instants[0].path):
            zones = instants[0].zones()
            # With an SU2 mesh as the geometry, the markers are that mesh's.
            on_mesh = geometry and su2.is_grid(geometry)
            layout = Layout(zones, None if on_mesh else self.settings.markers)
            from_su2 = su2.is_su2(layout.fields(zones))
            config = self._config(files[0]) if self.settings.parameters or from_su2 else None
            series = self._series(instants, layout, zones, config).noting(*notes)
        if from_su2:
            series = su2.with_its_times(series, config, instants[0].path)
        return self._placed(series, config, zones[0].at_rest)

    def _format(self, path: Path, in_series: bool = False) -> str | None:
        if openfoam.is_case(path):
            return "case"
        if path.is_dir():
            return None
        if openfoam.is_probes(path):
            # Without the means to give cp, probes are a table like any other.
            scaled = self.settings.dynamic_pressure or self.settings.field
            return "probes" if in_series or scaled or is_cp(path.name) else None
        if is_tecplot(path):
            return "tecplot"
        if su2.is_grid(path):
            return "su2"
        form = libraries.format_of(path)
        return form or ("table" if is_point_table(path, self.settings, in_series) else None)

    def _series_in(self, folder: Path) -> dict[str, list[Path]]:
        return folders.series_in(folder, partial(self._format, in_series=True))

    def _files(self, path: Path) -> list[Path]:
        if not path.is_dir():
            return [path]
        return folders.only_series(path, self._series_in(path), bool(self.settings.markers))

    def _instants(self, files: Sequence[Path]) -> list[PendingSnapshot]:
        form = self._format(files[0], in_series=True)
        homes: dict[Path, list[Path]] = defaultdict(list)
        for file in files:
            homes[file.parent].append(file)
        timed = all(NUMBER.fullmatch(home.name) for home in homes)
        if form == "probes":
            return openfoam.probe_instants(files)
        if self.settings.markers and timed and 1 < len(homes) < len(files):
            read = libraries.read_mesh if form in libraries.FORMATS else read_points
            return [
                PendingSnapshot(p[0], partial(libraries.parts_in, p, read)) for p in homes.values()
            ]
        if form in ("table", None):
            return table_instants(files, self.settings)
        instants: list[PendingSnapshot] = []
        for file in files:
            with reading(file):
                instants += self._instants_in(file, alone=len(files) == 1)
        return instants

    def _instants_in(self, file: Path, alone: bool) -> list[PendingSnapshot]:
        form = self._format(file)
        if form == "case":
            return openfoam.case_instants(file, self.settings.field)
        if form == "tecplot":
            return tecplot_instants(file, alone)
        if form in libraries.FORMATS:
            return libraries.instants_in(file)
        raise InputError("this is no surface mesh. Leave it out, or export it as VTU or CGNS.")

    def _config(self, file: Path) -> Config | None:
        given = self.settings.parameters
        return Config.read(given) if given else Config.beside(file)

    def _series(
        self,
        instants: list[PendingSnapshot],
        layout: Layout,
        zones: Sequence[Zone],
        config: Config | None,
    ) -> Series:
        def first(name: str) -> Floats:
            holders = (n for n in layout.parts if name in zones[n].fields)
            return np.concatenate([zones[n].field(name).ravel() for n in holders])

        fields, chosen = layout.fields(zones), self.settings.markers
        cp = find_coefficient(fields, first, self.settings, config)
        if cp is None:
            if len(instants) > 1:
                raise InputError(f"t{lack(fields)[1:]}")
            return replace(grid_of(str(instants[0].path), layout, zones), lack=lack(fields))
        layout.leave_out([n for n, zone in enumerate(zones) if cp.field not in zone.fields])
        if not chosen:
            layout.leave_out(wall.far_field(layout.parts, zones, cp.of))
        series = series_of(instants, layout, zones, cp.of).noting(*cp.notes)
        if not chosen and series.surface:
            wall.refuse_flow_field(series.surface, layout.flat, layout.fields(zones), first)
        if self.settings.field or self.settings.dynamic_pressure:
            _try(series)
        # A series that aeroloop wrote must not come back as a solver's.
        predicted = 0 if "predicted" in cp.field else None
        return replace(series, predicted_from=predicted, synthetic="synthetic" in cp.field)

    def _placed(self, series: Series, config: Config | None, at_rest: bool) -> Series:
        if (geometry := self.settings.geometry) and not at_rest:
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
            remedy = "" if at_rest else " --geometry MESH adds them."
            return series.noting(f"There are no cells, so no loads.{remedy}")
        return series

    def _su2_grid(self, path: Path, config: Config | None) -> Series:
        markers = list(map(str, self.settings.markers or (config.plotted if config else [])))
        with reading(path):
            zones = [su2.read_grid(path, markers)]
            grid = grid_of(str(path), Layout(zones, None), zones)
        return replace(grid, **config.flow()) if config else grid


def _try(series: Series) -> None:
    """Refuse a wrong field or pressure at once. The jolt of a solver's start is not their fault."""
    try:
        series.cp[:1]
    except InputError:
        series.cp[-1:]
