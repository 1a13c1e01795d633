"""OpenFOAM's cases, which VTK reads, and its probes."""

import gzip
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop.base.errors import InputError
from aeroloop.io.reading import opening, reading

from .instants import PendingSnapshot
from .libraries import complaints, times_of, zones_of
from .names import find_pressure, is_cp
from .taps import Taps
from .zones import Zone

PROBE = re.compile(r"#\s*Probe \d+ \(([^)]*)\)")
PATCH = re.compile(r"([^\s{}()]+)\s*\{[^{}]*?\btype\s+(\w+)\s*;")
KINEMATIC = "OpenFOAM's p is over density here, so give both pressures over density too, in m²/s²."


def is_case(path: Path) -> bool:
    if path.is_dir():
        written = _written(path) or _written(path / "processor0")
        return bool((path / "system/controlDict").is_file() and written and _boundary_files(path))
    return path.suffix.lower() == ".foam"


def is_probes(path: Path) -> bool:
    return bool(PROBE.match(opening(path, 256).decode("ascii", "ignore")))


def case_instants(path: Path, field: str | None) -> list[PendingSnapshot]:
    """List the written times of a case, whole or decomposed, without its initial conditions."""
    import pyvista

    folder = path if path.is_dir() else path.parent
    if not (boundary := next(iter(_boundary_files(folder)), None)):
        raise InputError("there is no constant/polyMesh beside it. Put it in the case's folder.")
    types = dict(PATCH.findall(_start(boundary)))
    apart = len(_written(folder / "processor0")) > len(_written(folder))
    written = _written(folder / "processor0" if apart else folder)
    with complaints():
        case = pyvista.POpenFOAMReader(folder / "system/controlDict" if path.is_dir() else path)
        case.case_type = "decomposed" if apart else "reconstructed"
        case.skip_zero_time = bool(written)
        case.cell_to_point_creation = False
        case.reader.UpdateInformation()
        for name in case.patch_array_names:
            case.reader.SetPatchArrayStatus(name, "patch/" in name)
        fields = case.cell_array_names
        if not field and (wanted := [n for n in fields if is_cp(n) or find_pressure([n])]):
            for name in fields:
                case.reader.SetCellArrayStatus(name, name in wanted)
        times = times_of(case.reader)
    pressures = (_start(p) for time in written[:1] for p in time.glob("p*") if p.stem == "p")
    notes = [KINEMATIC for text in pressures if re.search(r"dimensions\s+\[ *0 2 -2", text)]
    return [PendingSnapshot(path, partial(_patches, case, t, types, notes), time=t) for t in times]


def probe_instants(paths: Sequence[Path]) -> list[PendingSnapshot]:
    """Read the probes of one field. A restart replaces the rows from its first time on."""
    runs: list[list[PendingSnapshot]] = []
    for path in paths:
        with reading(path):
            runs.append(_probes(path))
    instants: list[PendingSnapshot] = []
    for run in sorted(filter(None, runs), key=lambda run: run[0].time or 0):
        start = run[0].time or 0
        instants = [instant for instant in instants if (instant.time or 0) < start] + run
    return instants


def _boundary_files(folder: Path) -> list[Path]:
    meshes = (folder / part / "constant/polyMesh" for part in ("", "processor0"))
    return [path for mesh in meshes for end in ("", ".gz") for path in mesh.glob(f"boundary{end}")]


def _start(path: Path) -> str:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        return file.read(2**20).decode(errors="replace")


def _written(folder: Path) -> list[Path]:
    """The folders of the times after the start."""
    return [p for p in folder.glob("[0-9]*") if re.fullmatch(r"[0.]*[1-9][\d.e+-]*", p.name)]


def _patches(case: Any, time: float, types: dict[str, str], notes: list[str]) -> list[Zone]:
    import pyvista

    with complaints():
        case.reader.UpdateTimeStep(time)
        # The reader writes the next time into the same objects.
        blocks = pyvista.wrap(case.reader.GetOutputDataObject(0)).copy()
    zones = [replace(zone, name=zone.name.rpartition("/")[2]) for zone in zones_of(blocks, "")]
    return [replace(z, wall="wall" in types.get(z.name, "").lower(), notes=notes) for z in zones]


def _probes(path: Path) -> list[PendingSnapshot]:
    with path.open(errors="replace") as file:
        header = "".join(takewhile(lambda line: line.startswith("#"), file))
        if "(" in file.readline():
            raise InputError("these probes hold a vector. Give the file of p or of cp.")
    points = np.array([place.split() for place in PROBE.findall(header)], float)
    rows = np.loadtxt(path, ndmin=2)
    if rows.shape[1] != len(points) + 1:
        raise ValueError(f"it has {rows.shape[1] - 1} columns for {len(points)} probes")
    # A probe outside the mesh is written as -1e300.
    values = np.where(rows[:, 1:] < -1e29, np.nan, rows[:, 1:])
    taps = Taps([str(n) for n in range(len(points))], points)
    return taps.instants(path, re.sub(r"_[\d.e-]+$", "", path.name), rows[:, 0], values)
