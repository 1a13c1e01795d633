"""Reads a TAU case: finds its solutions, parameter file and grid, and joins them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from aeroloop import InputError, Series
from aeroloop.data.condition import free_stream
from aeroloop.io.loading import read_series
from aeroloop.io.reading import opening, reading

from ..meshes import SurfaceSettings
from ..meshes.instants import PendingSnapshot, in_order, series_of
from ..meshes.layout import Layout
from ..meshes.names import find_cp, find_field
from ..meshes.tecplot import is_tecplot, read_tecplot
from ..meshes.zones import Zone, reversed_cells
from .deformation import read_deformation
from .grid import read_grid
from .netcdf import kind_of
from .parameters import DEFORMED, Parameters, is_parameter_file, parameters_near
from .solution import SOLUTION, UNSTEADY, read_solutions


class TauSource:
    def __init__(self, settings: SurfaceSettings) -> None:
        self.settings = settings

    def recognises(self, path: Path) -> bool:
        if path.is_dir():
            return bool(_output_in(path))
        named = SOLUTION.search(path.name) or _is_twin(path) or _is_monitor(path)
        return bool(named or is_parameter_file(path) or kind_of(path))

    def read(self, paths: Sequence[Path]) -> Series:
        files = [file for path in paths for file in (_output_in(path) if path.is_dir() else [path])]
        twins = list(filter(_is_twin, files))
        solutions = [file for file in sorted({*files} - {*twins}) if SOLUTION.search(file.name)]
        rest = sorted({*files} - {*solutions} - {*twins})
        kinds = {file: kind_of(file) for file in rest}
        solutions += [file for file in rest if kinds[file] == "solution"]
        grids = [file for file in rest if kinds[file] == "grid" and not DEFORMED.search(file.name)]
        geometry = self.settings.geometry or (grids[0] if len(grids) == 1 else None)
        if not solutions and not twins:
            return self._without_solution(files[0] if files else paths[0])
        parameters = self._parameters((solutions or twins)[0], geometry)
        if solutions:
            used = _best(solutions)
            series = read_solutions(used, self.settings.field, parameters)
            series = self._on_grid(series, geometry, parameters)
        if not solutions or (series.surface is None and twins and paths[0].is_dir()):
            used, flow = twins, series if solutions else None
            series = self._from_tecplot(twins, flow, parameters)
        skipped = [file.name for file in sorted({*paths} - {*used, geometry}) if file.is_file()]
        note = f"Passed over {len(skipped)} files of other kinds, such as {''.join(skipped[:1])}."
        return series.noting(note) if skipped else series

    def _parameters(self, file: Path, grid: Path | None) -> Parameters | None:
        given = self.settings.parameters
        return Parameters.read(given) if given else parameters_near(file, grid)

    def _without_solution(self, path: Path) -> Series:
        kind = kind_of(path)
        if kind == "grid":
            return read_grid(path, self._parameters(path, path), self.settings.markers)
        if kind == "deformation":
            return read_deformation(path, _scale(self._parameters(path, None)))
        if kind == "dual":
            raise InputError(f"{path} is a dual grid, which has no surface. Give the primary grid.")
        if not is_parameter_file(path):
            what = "is TAU's convergence history" if _is_monitor(path) else "has no TAU solution"
            raise InputError(f"{path} {what}. Give the *.surface.pval.* files.")
        parameters = Parameters.read(path)
        if grid := self.settings.geometry or parameters.grid:
            return read_grid(grid, parameters, self.settings.markers)
        raise InputError(
            f"{path} is a TAU parameter file or boundary mapping whose grid is not here. Give the "
            "grid, or the *.surface.pval.* files."
        )

    def _on_grid(self, series: Series, grid: Path | None, parameters: Parameters | None) -> Series:
        markers, grid = self.settings.markers, grid or (parameters.grid if parameters else None)
        if grid is None:
            if markers:
                raise InputError(f"{series.name} has no markers. Give the grid as --geometry.")
            wanted = Path(parameters.grid_name).name if parameters else ""
            return series.noting(f"The case's grid, {wanted}, is not here.") if wanted else series
        if kind_of(grid) == "grid":
            geometry: Series = read_grid(grid, parameters, markers, series.point_ids)
        else:
            geometry = read_series(grid, markers=markers)
        if DEFORMED.search(grid.name):
            series = series.noting(
                f"{grid.name} is named like a deformed grid, and taken as at rest."
            )
        return series.on(geometry).noting(*geometry.notes)

    def _from_tecplot(
        self, files: Sequence[Path], flow: Series | None, parameters: Parameters | None
    ) -> Series:
        instants, scale = _twin_instants(files), _scale(parameters)
        with reading(instants[0].path):
            zones = instants[0].zones()
            layout = Layout(zones, self.settings.markers or _walls(zones, parameters))
            fields, given = layout.fields(zones), self.settings.field
            if not (name := find_field(given, fields) if given else find_cp(fields)):
                raise InputError(
                    f"there is no cp, only {', '.join(fields)}. Give the NetCDF files."
                )
            series = series_of(instants, layout, zones, lambda get: get(name))
        if (surface := series.surface) and (positions := series.positions):
            surface = replace(
                surface, points=scale * surface.points, cells=reversed_cells(surface.cells)
            )
            series = replace(series, surface=surface, positions=lambda row: scale * positions(row))
        if flow:
            series = replace(series, **free_stream(flow))
            series = series.noting("Read the Tecplot files, as the grid is not here.")
        if geometry := self.settings.geometry:
            return series.on(read_series(geometry))
        return series


def _scale(parameters: Parameters | None) -> float:
    return parameters.grid_scale if parameters else 1.0


def _walls(zones: Sequence[Zone], parameters: Parameters | None) -> list[str]:
    """The zones' names, if the boundary mapping says that some of them are no walls."""
    boundaries = parameters.boundaries.values() if parameters else ()
    others = {each.name for each in boundaries} - {each.name for each in boundaries if each.is_wall}
    walls = [zone.name for zone in zones if not zone.name or zone.name not in others]
    if not walls:
        raise InputError("none of its zones is a wall. Give the wall's files, or --markers.")
    return walls if len(walls) < len(zones) else []


def _is_monitor(path: Path) -> bool:
    return ".monitor.pval" in path.name or b'TITLE="Monitoring file' in opening(path)


def _is_twin(path: Path) -> bool:
    """Whether this is the Tecplot form of an unsteady solution."""
    return bool(UNSTEADY.search(path.name)) and is_tecplot(path)


def _output_in(folder: Path) -> list[Path]:
    """The solutions in a case folder or, if it has none, in the folders just below it."""
    for pattern in ("*", "*/*"):
        series: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(folder.glob(pattern)):
            series[re.sub(r"\d+", "#", str(path))].append(path)
        # One file speaks for all that are numbered like it, so a large folder is known quickly.
        if found := [path for paths in series.values() if _is_output(paths[0]) for path in paths]:
            return found
    return []


def _is_output(path: Path) -> bool:
    visible = not path.name.startswith(".")
    return visible and bool(
        SOLUTION.search(path.name) or _is_twin(path) or kind_of(path) == "solution"
    )


def _best(solutions: Sequence[Path]) -> list[Path]:
    """Leave unopened what is named as a steady start or a volume, if there is anything else."""
    for lesser in (r"\.pval\.\d", r"(?<!\.surface)\.pval\."):
        solutions = [file for file in solutions if not re.search(lesser, file.name)] or solutions
    return list(solutions)


def _twin_instants(files: Sequence[Path]) -> list[PendingSnapshot]:
    """Each boundary may have its own file at each step."""
    steps: dict[tuple[int, float], list[Path]] = defaultdict(list)
    for file in sorted(files):
        if named := UNSTEADY.search(file.name):
            steps[int(named[1]), float(named[2])].append(file)
    instants = [
        PendingSnapshot(parts[0], partial(_zones_in, parts), *key) for key, parts in steps.items()
    ]
    return in_order(instants, [each.step for each in instants], [each.path for each in instants])


def _zones_in(files: Sequence[Path]) -> list[Zone]:
    zones: list[Zone] = []
    for file in files:
        with reading(file):
            found = read_tecplot(file)
            if {(z.name, z.topology) for z in found} & {(z.name, z.topology) for z in zones}:
                raise InputError(f"it repeats the step in {files[0].name}. Leave one of them out.")
            zones += found
    return zones
