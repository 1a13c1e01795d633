"""The surface of a TAU primary grid. The volume's cells are never read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop import Floats, InputError, Surface
from aeroloop.base.arrays import Ints
from aeroloop.base.errors import suggest

from ..meshes.zones import padded, reversed_cells
from .deformation import TauSeries
from .netcdf import metres, opened, require_whole
from .parameters import Boundary, Parameters

FACES = ("points_of_surfacetriangles", "points_of_surfacequadrilaterals")
POINTS_AT_ONCE = 2_000_000
SAMPLE = 100_000


def read_grid(
    path: Path,
    parameters: Parameters | None,
    markers: Sequence[int | str] | None,
    solved: Ints | None = None,
) -> TauSeries:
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
        if not 0 <= faces.min() <= faces.max() < count:
            raise InputError("a face refers to a point that is not there. Export the grid again.")
        if markers:
            chosen = _named(markers, boundaries)
        else:
            written = _written(boundaries, faces, marker_of, solved, count)
            if any(boundary.kind for boundary in boundaries.values()):
                chosen = [n for n, boundary in written.items() if boundary.is_wall]
            else:
                chosen = _immersed(file, faces, marker_of, list(written))
            if not chosen:
                raise InputError(f"choose the wall with --markers, from {_listing(written)}.")
        ids, cells = np.unique(faces[np.isin(marker_of, chosen)], return_inverse=True)
        scale = metres(file["points_xc"], parameters.grid_scale if parameters else 1.0)
        points = _points(file, ids)
        # TAU winds faces so that their normals point into the body.
        surface = Surface(scale * points, reversed_cells(cells.reshape(-1, 4)))
    others = {n: boundary for n, boundary in boundaries.items() if n not in chosen}
    note = f"Took marker {_listing({n: boundaries[n] for n in chosen})} from {path.name}"
    note += f", and left out {_listing(others)}." if others else "."
    flow = parameters.flow() if parameters else {}
    grid = TauSeries.at_rest(str(path), surface, ids)
    return replace(grid, grid_scale=scale, **flow).noting(note)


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
    return written


def _immersed(file: Any, faces: Ints, marker_of: Ints, markers: list[int]) -> list[int]:
    """Tell walls without their types, as the markers that do not bound the whole grid.

    A wall ends on the grid's box along one axis at most, at planes of symmetry, and never lies in
    one of its sides. In a grid that is only a surface, a small part may be a body or a flap.
    """
    ids = np.unique(faces)
    points = _points(file, ids)
    sample = _points(file, np.arange(min(len(file["points_xc"]), SAMPLE)))
    box = np.array([f(np.vstack([points, sample]), axis=0) for f in (np.min, np.max)])
    immersed = []
    for marker in markers:
        own = points[np.searchsorted(ids, np.unique(faces[marker_of == marker]))]
        touches = abs(own[:, None] - box) <= 1e-6 * (box[1] - box[0])
        if touches.any(axis=(0, 1)).sum() < 2 and not touches.all(axis=0).any():
            immersed.append(marker)
    if len(ids) < len(file["points_xc"]) and immersed:
        return immersed
    return markers if len(markers) == 1 or len(immersed) in (0, len(markers)) else []


def _listing(boundaries: Mapping[int, Boundary]) -> str:
    labels = {n: boundary.name or boundary.kind for n, boundary in boundaries.items()}
    return ", ".join(f"{n} ({label})" if label else str(n) for n, label in labels.items())


def _points(file: Any, ids: Ints) -> Floats:
    """Read the points of these ascending numbers, a stretch at a time."""
    stretches = np.split(ids, np.flatnonzero(np.diff(ids // POINTS_AT_ONCE)) + 1)
    axes = [file[f"points_{axis}c"] for axis in "xyz"]
    return np.hstack(
        [[axis[part[0] : part[-1] + 1][part - part[0]] for axis in axes] for part in stretches]
    ).T
