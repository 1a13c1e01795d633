"""Meshes that PyVista or meshio reads. VTK's own formats go to PyVista: meshio misreads SU2's."""

import io
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from aeroloop import InputError

from ..instants import Instant, opening, reading, require_small
from ..zones import NO_CELLS, Cells, Zone, padded

INDEXES = (".pvd", ".series")
XML = (".vtu", ".vtp", ".vts", ".pvtu", ".pvtp")
XDMF = (".xdmf", ".xmf")
# These may hold several times in one file.
TIMED = (".cgns", ".case", ".encas", ".vtkhdf", ".e", ".exo", ".ex2", *XDMF)
PYVISTA = (*XML, ".vtm", ".vtk", *TIMED, ".stl", ".ply", ".obj")
MESHIO = (".msh", ".med", ".avs", ".ugrid", ".off")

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


def instants_in(path: Path) -> list[Instant]:
    """List the snapshots of one file, with their times if it states them."""
    suffix = path.suffix.lower()
    if suffix in INDEXES:
        return _indexed(path)
    if suffix in XDMF and b"XInclude" in opening(path):
        return _meshio_series(path)
    times: list[float] = []
    if suffix in TIMED or (suffix in XML and b'"TimeValue"' in opening(path)):
        with _complaints():
            reader = _reader(path)
            times = list(
                reader.GetOutputInformation(0).Get(reader.GetExecutive().TIME_STEPS()) or []
            )
    if len(times) > 1:
        return [Instant(path, partial(read_mesh, path, time), time=time) for time in times]
    return [Instant(path, partial(read_mesh, path), time=times[0] if times else None)]


def read_mesh(path: Path, time: float | None = None) -> list[Zone]:
    import pyvista

    if path.suffix.lower() not in TIMED:
        require_small(path)
    with _complaints():
        if path.suffix.lower() in MESHIO:
            return list(_zones(pyvista.from_meshio(_with_meshio(path)), ""))
        reader = _reader(path)
        reader.Update() if time is None else reader.UpdateTimeStep(time)
        return list(_zones(pyvista.wrap(reader.GetOutputDataObject(0)), ""))


def _reader(path: Path) -> Any:
    import pyvista

    suffix = path.suffix.lower().replace(".encas", ".case")
    if suffix in XDMF:
        # PyVista's wrapper fails on a file without times.
        from vtkmodules.vtkIOXdmf2 import vtkXdmfReader

        reader = vtkXdmfReader()
        reader.SetFileName(str(path))
    else:
        reader = pyvista.get_reader(path, force_ext=suffix).reader
    reader.UpdateInformation()
    return reader


def _meshio_series(path: Path) -> list[Instant]:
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
        return list(_zones(pyvista.from_meshio(mesh), ""))

    times = [float(grid.find("Time").get("Value")) for grid in reader.collection]
    return [Instant(path, partial(zones, step), time=time) for step, time in enumerate(times)]


def _with_meshio(path: Path) -> Any:
    import meshio

    # meshio prints why it failed, and then ends the program.
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        try:
            return meshio.read(path)
        except (SystemExit, meshio.ReadError):
            raise InputError("meshio cannot read this file. Export it as VTU or CGNS.") from None


@contextmanager
def _complaints() -> Iterator[None]:
    """Raise what VTK would only print: it returns zeros for the part that it could not read."""
    import pyvista

    with pyvista.vtk_verbosity("off"), pyvista.VtkErrorCatcher(send_to_logging=False) as caught:
        yield
    if caught.error_events:
        raise ValueError(" ".join(caught.error_events[0].alert.split())[:160])


def _indexed(path: Path) -> list[Instant]:
    """Read a ParaView collection, in which several parts may share a time."""
    if path.suffix.lower() == ".series":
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
    return [Instant(files[0], partial(_parts, files), time=time) for time, files in parts.items()]


def _parts(files: Sequence[Path]) -> list[Zone]:
    zones = []
    for file in files:
        with reading(file):
            zones += [replace(zone, name=zone.name or file.stem) for zone in read_mesh(file)]
    return zones


def _zones(data: Any, name: str) -> Iterator[Zone]:
    import pyvista

    if isinstance(data, pyvista.MultiBlock | pyvista.PartitionedDataSet):
        labels = data.keys() if isinstance(data, pyvista.MultiBlock) else range(len(data))
        for label, block in zip(labels, data, strict=True):
            yield from _zones(block, f"{name}/{label}".lstrip("/"))
    elif data is not None and data.n_points:
        if isinstance(data, pyvista.PolyData) and data.n_strips:
            data = data.triangulate()
        mesh = (
            data if isinstance(data, pyvista.UnstructuredGrid) else data.cast_to_unstructured_grid()
        )
        at_points, at_cells = mesh.point_data.keys(), mesh.cell_data.keys()
        yield Zone(
            name,
            lambda: np.asarray(mesh.points),
            partial(_cells, mesh),
            b"%d %b" % (mesh.n_points, mesh.cell_connectivity.astype(np.int32).tobytes()),
            at_points,
            at_cells,
            lambda key: np.asarray((mesh.point_data if key in at_points else mesh.cell_data)[key]),
        )


def _cells(mesh: Any) -> Cells:
    if not mesh.n_cells:
        return Cells(NO_CELLS, NO_CELLS[:, 0])
    types, corners = np.asarray(mesh.celltypes), mesh.cell_connectivity.astype(np.int64)
    offsets = np.asarray(mesh.GetCells().GetOffsetsArray())
    sizes = np.diff(offsets)
    orders = [(types == kind, order) for kind, order in FACES.items()]
    for size in np.unique(sizes[types == POLYGON]):
        fan = [[0, n, n + 1, min(n + 2, size - 1)] for n in range(1, size - 1, 2)]
        orders += [((types == POLYGON) & (sizes == size), order) for order in fan]
    volume = bool(mesh.GetMaxSpatialDimension() == 3)
    if not volume and not any(among.any() for among, _ in orders):
        orders = [((types == LINE), [0, 1])]
    owners = [np.flatnonzero(among) for among, _ in orders]
    found = [
        padded(corners[offsets[cells, None] + order])
        for cells, (_, order) in zip(owners, orders, strict=True)
    ]
    as_filed = np.argsort(np.concatenate(owners), kind="stable")
    return Cells(np.vstack(found)[as_filed], np.concatenate(owners)[as_filed], volume)
