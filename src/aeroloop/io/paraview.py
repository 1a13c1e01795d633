"""Files for ParaView: one surface with fields, or a time series on the moving surface."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import VTK_QUAD, VTK_TRIANGLE, VTK_VERTEX, vtkCellArray
from vtkmodules.vtkCommonDataModel import vtkUnstructuredGrid as Mesh
from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridWriter

from ..base.arrays import Floats
from ..base.errors import InputError
from ..base.progress import track
from ..data.run import Run, Snapshots, blocks
from ..data.surface import Surface
from .writing import atomic, written_as


def write_series(
    target: str | Path, run: Run, extra_fields: Mapping[str, Snapshots] | None = None
) -> Path:
    """Write a run as a time series, and return the ``.pvd`` file to open.

    The pressure is named ``cp`` only if a solver gave all of it. Otherwise it is ``cp_predicted``
    or ``cp_synthetic``, and each frame's ``predicted`` flag tells a prediction from its warm start.

    Args:
        target: A ``.pvd`` file, or a folder for one. The frames go in a folder beside that file.
        extra_fields: More fields by name, each with the shape of `run.cp`.
    """
    target = Path(target)
    index = target if target.suffix.lower() == ".pvd" else target / f"{run.name}.pvd"
    root = ElementTree.Element("VTKFile", type="Collection", version="1.0")
    collection = ElementTree.SubElement(root, "Collection")
    frames, kind = index.parent / f"{index.stem}_frames", "ParaView series"
    if frames.exists() and written_as(index) != kind:
        raise InputError(f"{frames} holds other data and is left as it is. Choose another --out.")
    _write_index(index, kind, root)  # first, so that the frames are ours even after a kill
    mesh = _mesh(run.surface)
    with track("Writing ParaView files", run.cp.shape[0]) as advance:
        for rows, cp in blocks(run.cp):
            fields = {name: field[rows] for name, field in (extra_fields or {}).items()}
            fields[_pressure_name(run)] = cp
            for row in range(rows.start, rows.stop):
                name = f"{frames.name}/{index.stem}_{row:05d}.vtu"
                frame = {key: block[row - rows.start] for key, block in fields.items()}
                _write_frame(index.parent / name, mesh, run, row, frame)
                time = repr(float(run.time[row]))
                ElementTree.SubElement(collection, "DataSet", timestep=time, file=name)
                advance(1)
    _write_index(index, kind, root)
    return index


def _write_index(path: Path, kind: str, root: ElementTree.Element) -> None:
    ElementTree.indent(root)
    with atomic(path, kind) as scratch:
        ElementTree.ElementTree(root).write(scratch, encoding="utf-8", xml_declaration=True)


def write_surface(path: Path, kind: str, surface: Surface, fields: Mapping[str, Floats]) -> None:
    """Write one ``.vtu`` file with scalars (N,) or vectors (N, 3) at the points."""
    with atomic(path, kind) as scratch:
        _write(scratch, _mesh(surface), surface.points, fields)


def _pressure_name(run: Run) -> str:
    synthetic = "_synthetic" if run.synthetic else ""
    return f"cp{synthetic}{'' if run.predicted_from is None else '_predicted'}"


def _write_frame(path: Path, mesh: Any, run: Run, row: int, fields: Mapping[str, Floats]) -> None:
    points = run.surface.points
    if run.surface.modes is not None and run.q.shape[1]:
        points = points + np.tensordot(run.q[row], run.surface.modes, 1)
    if run.predicted_from is not None:
        mesh.GetFieldData().AddArray(_array("predicted", [row >= run.predicted_from]))
    path.parent.mkdir(parents=True, exist_ok=True)
    _write(path, mesh, points, fields)


def _mesh(surface: Surface) -> Any:
    cells = surface.cells if len(surface.cells) else np.arange(len(surface.points))[:, None]
    kept = np.ones(cells.shape, bool)
    kept[:, 3:] = cells[:, 3:] != cells[:, 2:3]
    sizes = kept.sum(axis=1)
    connectivity = vtkCellArray()
    connectivity.SetData(
        _array("", np.r_[0, sizes.cumsum()], np.int32), _array("", cells[kept], np.int32)
    )
    types = np.array([0, VTK_VERTEX, 0, VTK_TRIANGLE, VTK_QUAD])[sizes]
    mesh = Mesh()
    mesh.SetCells(_array("", types, np.uint8), connectivity)
    return mesh


def _write(path: Path, mesh: Any, points: Floats, fields: Mapping[str, Floats]) -> None:
    mesh.SetPoints(vtkPoints())
    mesh.GetPoints().SetData(_array("Points", points))
    for name, values in fields.items():
        mesh.GetPointData().AddArray(_array(name, values))
        mesh.GetPointData().SetActiveScalars(name)
    writer = vtkXMLUnstructuredGridWriter()
    writer.SetInputData(mesh)
    writer.SetFileName(str(path))
    writer.EncodeAppendedDataOff()
    writer.SetCompressionLevel(1)
    if not writer.Write() or writer.GetErrorCode():
        raise OSError(f"{path} could not be written")


def _array(name: str, values: object, dtype: type = np.float32) -> Any:
    array = numpy_to_vtk(np.ascontiguousarray(values, dtype), deep=True)
    array.SetName(name)
    return array
