"""Meshes that PyVista or meshio reads. VTK's own formats go to PyVista: meshio misreads SU2's."""

import io
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import h5py
import numpy as np

from aeroloop.base.arrays import Ints
from aeroloop.base.errors import InputError
from aeroloop.io.reading import opening, reading

from .instants import PendingSnapshot, require_small
from .zones import Cells, Zone, fans, gathered, no_cells

INDEXES = (".pvd", ".series")
XML = (".vtu", ".vtp", ".vts", ".pvtu", ".pvtp")
XDMF = (".xdmf", ".xmf")
# These may hold several times in one file.
TIMED = (".cgns", ".case", ".encas", ".vtkhdf", ".e", ".exo", ".ex2", *XDMF)
PYVISTA = (*XML, ".vtm", ".vtk", *TIMED, ".stl", ".ply", ".obj")
MESHIO = (".msh", ".med", ".avs", ".ugrid", ".off")
MESHIO_NAMES = {".msh": "gmsh", ".med": "med"}
FORMATS = (*INDEXES, *PYVISTA, *MESHIO)

XML_TYPES = {
    "Collection": ".pvd",
    "UnstructuredGrid": ".vtu",
    "PolyData": ".vtp",
    "StructuredGrid": ".vts",
    "PUnstructuredGrid": ".pvtu",
    "PPolyData": ".pvtp",
    "vtkMultiBlockDataSet": ".vtm",
}
SIGNATURES = {
    **{rf"""(?s)\W*<.*?VTKFile[^>]*\stype=["']{kind}\b""": s for kind, s in XML_TYPES.items()},
    r"(?i)# vtk DataFile": ".vtk",
    r"(?s)\W*<.*?Xdmf\b": ".xdmf",
    r'(?s)\s*\{.*"file-series-version"': ".series",
    r"(?s).{0,4}ADF Database": ".cgns",
    r"(#.*\s+)*FORMAT\s+type:\s+ensight": ".case",
    r"\$MeshFormat": ".msh",
    r"ply\s+format": ".ply",
    r"solid.*\s+facet normal": ".stl",
}
HDF5_GROUPS = {"VTKHDF": ".vtkhdf", "CGNSLibraryVersion": ".cgns", "ENS_MAA": ".med"}
TIME = rb"(TimeValue|TIME|Time|time)"
GHOST = 1 | 32  # VTK's marks of a cell that another piece owns, and of a hidden one

# By VTK's cell type: the order of its corners. Mid-side nodes are not corners.
FACES = {
    5: [0, 1, 2],
    22: [0, 1, 2],
    9: [0, 1, 2, 3],
    23: [0, 1, 2, 3],
    28: [0, 1, 2, 3],
    8: [0, 1, 3, 2],
}
LINE, POLYGON = 3, 7


def format_of(path: Path) -> str | None:
    """The usual suffix of a mesh's format, known by its contents or else by its own suffix."""
    start = opening(path, 1024).decode("ascii", "ignore")
    found = [suffix for sign, suffix in SIGNATURES.items() if re.match(sign, start)]
    if start.startswith("HDF\r\n"):
        with suppress(OSError), h5py.File(path, "r", locking=False) as file:
            found = [suffix for group, suffix in HDF5_GROUPS.items() if group in file]
    return next((suffix for suffix in (*found, path.suffix.lower()) if suffix in FORMATS), None)


def instants_in(path: Path) -> list[PendingSnapshot]:
    """List the snapshots of one file, with their times if it states them."""
    form = format_of(path)
    if form in INDEXES:
        return _indexed(path)
    if form in XDMF and b"XInclude" in opening(path):
        return _meshio_series(path)
    times = _legacy_time(path) if form == ".vtk" else []
    named = re.search(rb"<FieldData>(?s:(?!</FieldData>).)*?Name=.%b\b" % TIME, opening(path))
    if form in (*TIMED, ".vtm") or named:
        with complaints():
            times = times_of(_reader(path, named and named[1].decode()))
    if len(times) > 1:
        return [PendingSnapshot(path, partial(read_mesh, path, time), time=time) for time in times]
    return [PendingSnapshot(path, partial(read_mesh, path), time=times[0] if times else None)]


def read_mesh(path: Path, time: float | None = None) -> list[Zone]:
    import pyvista

    form = format_of(path)
    if form not in TIMED:
        require_small(path)
    with complaints():
        if form in MESHIO:
            return list(zones_of(pyvista.from_meshio(_with_meshio(path, form)), ""))
        reader = _reader(path)
        reader.Update() if time is None else reader.UpdateTimeStep(time)
        return list(zones_of(pyvista.wrap(reader.GetOutputDataObject(0)), ""))


def times_of(reader: Any) -> list[float]:
    return list(reader.GetOutputInformation(0).Get(reader.GetExecutive().TIME_STEPS()) or [])


def _legacy_time(path: Path) -> list[float]:
    """VTK's legacy reader would read the whole file to find its time."""
    header = re.split(rb"\n(?:POINT|CELL)_DATA", opening(path))[0]
    if not (found := re.search(rb"\n%b 1 1 (float|double) *\r?\n" % TIME, header)):
        return []
    value = header[found.end() :]
    if re.search(rb"(?mi)^BINARY", header):
        return [float(np.frombuffer(value, ">f4" if found[2] == b"float" else ">f8", 1)[0])]
    return [float(value.split()[0])]


def _reader(path: Path, time_array: str | None = None) -> Any:
    import pyvista

    form = (format_of(path) or path.suffix).replace(".encas", ".case")
    if form in XDMF:
        # PyVista's wrapper fails on a file without times.
        from vtkmodules.vtkIOXdmf2 import vtkXdmfReader

        reader = vtkXdmfReader()
        reader.SetFileName(str(path))
    else:
        reader = pyvista.get_reader(path, force_ext=form).reader
    if time_array:
        reader.SetActiveTimeDataArrayName(time_array)
    reader.UpdateInformation()
    return reader


def _meshio_series(path: Path) -> list[PendingSnapshot]:
    """An XDMF series whose steps include one shared mesh, which VTK would read twice."""
    import meshio
    import pyvista

    try:
        reader = meshio.xdmf.TimeSeriesReader(path)
        points, cells = reader.read_points_cells()
    except meshio.ReadError as error:
        raise InputError(f"this XDMF series cannot be read ({error}). Export it as PVD.") from None

    def zones(step: int) -> list[Zone]:
        mesh = meshio.Mesh(points, cells, *reader.read_data(step)[1:])
        return list(zones_of(pyvista.from_meshio(mesh), ""))

    times = [float(grid.find("Time").get("Value")) for grid in reader.collection]
    return [
        PendingSnapshot(path, partial(zones, step), time=time) for step, time in enumerate(times)
    ]


def _with_meshio(path: Path, form: str) -> Any:
    import meshio

    # meshio prints why it failed, and then ends the program.
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        try:
            return meshio.read(path, None if path.suffix.lower() == form else MESHIO_NAMES[form])
        except (SystemExit, meshio.ReadError):
            raise InputError("meshio cannot read this file. Export it as VTU or CGNS.") from None


@contextmanager
def complaints() -> Iterator[None]:
    """Raise what VTK would only print: it returns zeros for the part that it could not read."""
    import pyvista

    with pyvista.vtk_verbosity("off"), pyvista.VtkErrorCatcher(send_to_logging=False) as caught:
        yield
    if caught.error_events:
        raise ValueError(" ".join(caught.error_events[0].alert.split())[:160])


def _indexed(path: Path) -> list[PendingSnapshot]:
    """Read a ParaView collection, in which several parts may share a time."""
    if format_of(path) == ".series":
        listed = [(each["time"], each["name"]) for each in json.loads(path.read_bytes())["files"]]
    else:
        sets = list(ElementTree.parse(path).iter("DataSet"))
        listed = [(each.get("timestep") or 0, each.attrib["file"]) for each in sets]
        keys = Counter(tuple(map(each.get, ("timestep", "part", "group", "name"))) for each in sets)
        if repeated := [key[0] for key, count in keys.items() if count > 1 and key[0]]:
            raise InputError(f"time {repeated[0]} is listed twice. Remove one of the entries.")
    parts: dict[float, list[Path]] = defaultdict(list)
    for time, name in listed:
        if not (file := path.parent / name).is_file():
            raise InputError(f"{name}, listed for time {time}, is not there. Restore it.")
        parts[float(time)].append(file)
    if not parts:
        raise InputError("this collection lists no file. Export the series again.")
    return [
        PendingSnapshot(files[0], partial(parts_in, files), time=time)
        for time, files in parts.items()
    ]


def parts_in(
    files: Sequence[Path], read: Callable[[Path], Sequence[Zone]] = read_mesh
) -> list[Zone]:
    zones = []
    for file in files:
        with reading(file):
            zones += [replace(zone, name=zone.name or file.stem) for zone in read(file)]
    return zones


def zones_of(data: Any, name: str) -> Iterator[Zone]:
    import pyvista

    if isinstance(data, pyvista.MultiBlock | pyvista.PartitionedDataSet):
        labels = data.keys() if isinstance(data, pyvista.MultiBlock) else range(len(data))
        for label, block in zip(labels, data, strict=True):
            yield from zones_of(block, f"{name}/{label}".lstrip("/"))
    elif data is not None and data.n_points:
        if isinstance(data, pyvista.PolyData) and data.n_strips:
            data = data.triangulate()
        mesh = (
            data if isinstance(data, pyvista.UnstructuredGrid) else data.cast_to_unstructured_grid()
        )
        at_points, at_cells = mesh.point_data.keys(), mesh.cell_data.keys()
        connectivity = mesh.cell_connectivity.astype(np.int32)
        yield Zone(
            name,
            lambda: np.asarray(mesh.points),
            partial(_cells, mesh),
            b"%d %b %b" % (mesh.n_points, connectivity.tobytes(), _ghosts(mesh).tobytes()),
            at_points,
            at_cells,
            lambda key: np.asarray((mesh.point_data if key in at_points else mesh.cell_data)[key]),
        )


def _ghosts(mesh: Any) -> Ints:
    marks = [
        np.asarray(mesh.cell_data[name]).astype(int) & mask
        for name, mask in {"vtkGhostType": GHOST, "vtkGhostLevels": 255}.items()
        if name in mesh.cell_data
    ]
    return np.flatnonzero(sum(marks))


def _cells(mesh: Any) -> Cells:
    if not mesh.n_cells:
        return no_cells()
    types, starts = np.array(mesh.celltypes), np.asarray(mesh.GetCells().GetOffsetsArray())
    types[_ghosts(mesh)] = 0
    cuts = [(types == kind, order) for kind, order in FACES.items()]
    cuts += fans(np.diff(starts) * (types == POLYGON))
    volume = bool(mesh.GetMaxSpatialDimension() == 3)
    if not volume and not any(among.any() for among, _ in cuts):
        cuts = [((types == LINE), [0, 1])]
    return replace(gathered(mesh.cell_connectivity.astype(np.int64), starts, cuts), volume=volume)
