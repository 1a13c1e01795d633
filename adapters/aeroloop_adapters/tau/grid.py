"""The surface of a TAU primary grid. The volume is never read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop import Floats, InputError, Ints, Series, Surface, suggest

from ..surfaces.zones import NO_CELLS, padded, reversed_cells
from .netcdf import opened, require_whole
from .parameters import Boundary, Parameters

FACES = ("points_of_surfacetriangles", "points_of_surfacequadrilaterals")
POINTS_AT_ONCE = 2_000_000


def read_grid(
    path: Path,
    parameters: Parameters | None,
    markers: Sequence[int | str] | None,
    solved: Ints | None = None,
) -> Series:
    """Read the chosen markers; by default the walls, of those that have `solved` points."""
    with opened(path) as file:
        require_whole(path, file)
        if "boundarymarker_of_surfaces" not in file.variables:
            raise InputError("this grid has no boundary markers. Give TAU's primary grid.")
        faces = np.vstack([padded(file[name][:]) for name in FACES if name in file.variables])
        marker_of = file["boundarymarker_of_surfaces"][:]
        mapping = parameters.boundaries if parameters else {}
        boundaries = {
            number: mapping.get(number, Boundary(str(vars(file).get(f"marker_{number}", ""))))
            for number in np.unique(marker_of).tolist()
        }
        count = len(file["points_xc"])
        if markers:
            chosen = _named(markers, boundaries)
        else:
            chosen = _walls(_written(boundaries, faces, marker_of, solved, count))
        ids, cells = np.unique(faces[np.isin(marker_of, chosen)], return_inverse=True)
        if not 0 <= ids[0] <= ids[-1] < count:
            raise InputError("a face refers to a point that is not there. Export the grid again.")
        points = np.column_stack([_sparse(file[f"points_{axis}c"], ids) for axis in "xyz"])
        scale = parameters.grid_scale if parameters else 1.0
        # TAU winds faces so that their normals point into the body.
        surface = Surface(scale * points, reversed_cells(cells.reshape(-1, 4)))
    others = {n: boundary for n, boundary in boundaries.items() if n not in chosen}
    note = f"Took marker {_listing({n: boundaries[n] for n in chosen})} from {path.name}"
    note += f", and left out {_listing(others)}." if others else "."
    flow = parameters.flow() if parameters else {}
    return replace(Series.at_rest(str(path), surface, ids), grid_scale=scale, **flow).noting(note)


def read_deformation(path: Path, scale: float) -> Series:
    """Read the points of a deformation file, which has no cells."""
    with opened(path) as file:
        require_whole(path, file)
        surface = Surface(scale * np.column_stack([file[axis][:] for axis in "xyz"]), NO_CELLS)
        series = Series.at_rest(str(path), surface, file["global_id"][:])
    return replace(series, grid_scale=scale).noting("This is a deformation file: it has no cells.")


def _named(markers: Sequence[int | str], boundaries: Mapping[int, Boundary]) -> list[int]:
    chosen = set[int]()
    for marker in map(str, markers):
        found = {n for n, b in boundaries.items() if marker.lower() in (str(n), b.name.lower())}
        if not found:
            names = [boundary.name for boundary in boundaries.values() if boundary.name]
            hint = suggest(marker, names) if names else "Names need --set parameters=FILE."
            raise InputError(f"there is no marker {marker!r}, only {_listing(boundaries)}. {hint}")
        chosen |= found
    return sorted(chosen)


def _written(
    boundaries: dict[int, Boundary], faces: Ints, marker_of: Ints, solved: Ints | None, count: int
) -> dict[int, Boundary]:
    """The markers that the solution covers; without one, those that TAU would write."""
    if solved is None:
        return {n: b for n, b in boundaries.items() if b.written and b.is_wall} or boundaries
    lacking = set(marker_of[~np.isin(faces, solved).all(axis=1)].tolist())
    written = {n: boundary for n, boundary in boundaries.items() if n not in lacking}
    if not written or solved.max() >= count:
        raise InputError(
            "the solution covers no marker of this grid. Give the grid that it was computed on, "
            "and the files of all its domains."
        )
    volume = len(solved) > len(np.unique(faces))
    if volume and len(written) > 1 and not any(boundary.kind for boundary in written.values()):
        raise InputError(f"choose the wall with --markers, from {_listing(written)}.")
    return written


def _walls(boundaries: Mapping[int, Boundary]) -> list[int]:
    return [n for n, boundary in boundaries.items() if boundary.is_wall] or list(boundaries)


def _listing(boundaries: Mapping[int, Boundary]) -> str:
    labels = {n: boundary.name or boundary.kind for n, boundary in boundaries.items()}
    return ", ".join(f"{n} ({label})" if label else str(n) for n, label in labels.items())


def _sparse(variable: Any, ids: Ints) -> Floats:
    """Read a variable at ascending indices, a stretch at a time."""
    stretches = np.split(ids, np.flatnonzero(np.diff(ids // POINTS_AT_ONCE)) + 1)
    return np.concatenate([variable[part[0] : part[-1] + 1][part - part[0]] for part in stretches])
