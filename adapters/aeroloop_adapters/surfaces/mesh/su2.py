"""SU2's mesh, its conserved variables and its CSV."""

import re
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from aeroloop import Floats, InputError, Ints, read_table, suggest

from ..instants import opening
from ..zones import NO_CELLS, Cells, Getter, Zone, bare, find_cp, padded

CORNERS = {"3": 2, "5": 3, "9": 4}


def is_su2(fields: list[str]) -> bool:
    return "Pressure_Coefficient" in fields or {"Density", "Energy"} <= {*fields}


def pressure_from_state(get: Getter, fields: list[str], gamma: float) -> Floats:
    """SU2's compact output has only the conserved variables."""
    momentum = np.column_stack([get(name) for name in fields if name.startswith("Momentum")])
    kinetic = (momentum.astype(float) ** 2).sum(axis=1) / (2 * get("Density"))
    return np.asarray((gamma - 1) * (get("Energy") - kinetic))


def is_surface_table(path: Path) -> bool:
    if path.suffix.lower() != ".csv":
        return False
    header = opening(path).decode("utf-8-sig", errors="replace").partition("\n")[0]
    names = re.split(r"[,;\t]", header)
    return len(_axes(names)) > 1 and bool(find_cp(names) or "pointid" in map(bare, names))


def _axes(names: list[str]) -> list[str]:
    spelled = {re.sub("coord(inate)?", "", bare(name)): name for name in names}
    for axes in ("xyz", ("points0", "points1", "points2")):
        if found := [spelled[axis] for axis in axes if axis in spelled]:
            return found
    return []


def read_surface_table(path: Path) -> list[Zone]:
    frame = read_table(path, plugin="table").frame
    if frame.isna().any(axis=None):
        raise InputError("a row is cut short, or holds NaN. Write the file again.")
    names, numbers = list(frame.columns), frame.get("PointID")
    if len(_axes(names)) < 2:
        raise InputError("this table has no columns x and y. Export the wall's surface.")
    ids = None if numbers is None else numbers.to_numpy(np.int64)
    zone = Zone(
        "",
        lambda: frame[_axes(names)].to_numpy(float),
        lambda: Cells(NO_CELLS, NO_CELLS[:, 0]),
        b"%d" % len(frame) if ids is None else ids.tobytes(),
        names,
        (),
        lambda name: frame[name].to_numpy(float),
        ids,
    )
    return [zone]


def is_grid(path: Path) -> bool:
    return path.suffix.lower() == ".su2"


def read_grid(path: Path, markers: list[str]) -> Zone:
    """Read the named boundaries of a ``.su2`` mesh, with their points in SU2's output order."""
    boundaries = _boundaries(path)
    by_case = {name.lower(): name for name in boundaries}
    for marker in markers:
        if marker.lower() not in by_case:
            raise InputError(f"there is no marker {marker!r}. {suggest(marker, boundaries)}")
    if not markers and len(boundaries) != 1:
        raise InputError(f"choose the wall with --markers, from: {', '.join(boundaries)}.")
    corners = np.vstack([boundaries[by_case[name.lower()]] for name in markers or boundaries])
    ids, local = np.unique(corners, return_inverse=True)
    points, cells = _points(path, ids), Cells(local.reshape(corners.shape), np.arange(len(corners)))
    return Zone("", lambda: points, lambda: cells, b"", (), (), lambda name: points[:, 0], ids)


def _value(file: TextIO, key: str) -> str | None:
    """Skip to the next line that sets `key`."""
    return next((line.partition("=")[2].strip() for line in file if line.startswith(key)), None)


def _boundaries(path: Path) -> dict[str, Ints]:
    boundaries = {}
    with path.open(encoding="utf-8", errors="replace") as file:
        while name := _value(file, "MARKER_TAG"):
            count = int(_value(file, "MARKER_ELEMS") or "")
            rows = [line.split() for line in islice(file, count)]
            corners = [row[1 : 1 + CORNERS[row[0]]] for row in rows if row[0] in CORNERS]
            if len(rows) < count:
                raise InputError(f"marker {name!r} is cut short. Copy the mesh again.")
            if corners:
                wide = [row + row[-1:] if len(row) == 3 else row for row in corners]
                boundaries[name] = padded(np.array(wide, np.int64))
    return boundaries


def _points(path: Path, ids: Ints) -> Floats:
    wanted = set(ids.tolist())
    with path.open(encoding="utf-8", errors="replace") as file:
        dimension = int(_value(file, "NDIME") or "")
        lines = enumerate(islice(file, int((_value(file, "NPOIN") or "").split()[0])))
        rows = [line.split()[:dimension] for number, line in lines if number in wanted]
    return np.array(rows, float)
