"""The mode source `ansys`: MAPDL's result file, through ANSYS's own reader."""

import struct
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop import Plugin, hookimpl
from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError
from aeroloop.data.modes import StatedUnits
from aeroloop.data.nodal_results import Analysis, NodalResults, Shape
from aeroloop.data.nodes import Nodes
from aeroloop.data.units import factor
from aeroloop.io.mode_reader import ModeReader
from aeroloop.io.reading import opening
from aeroloop.plugin.mode_source import ModeFileSettings

# The first record has 100 words, and opens with the number of the file's format.
SIGNATURE, RESULT_FILE = struct.Struct("<i4xi"), (100, 12)
# Where the second record starts, and the places of its words, by their names in ANSYS's fdresu.inc.
HEADER_START = 4 * 105
HEADER = {"nnod": 2, "kan": 7, "ptrend": 9, "units": 19, "nSector": 20, "cpxrst": 32, "Glbnnod": 48}
ANALYSES: dict[int, Analysis] = {0: "static", 1: "buckling", 2: "vibration"}
# Length and mass in each system of the /UNITS command.
UNITS = {
    1: ("m", "kg"),
    2: ("cm", "g"),
    3: ("ft", "slug"),
    4: ("in", "slinch"),
    5: ("m", "kg"),
    6: ("mm", "t"),
    7: ("um", "kg"),
}
FREEDOMS = ("UX", "UY", "UZ", "ROTX", "ROTY", "ROTZ")


@hookimpl
def aeroloop_mode_shapes() -> list[Plugin]:
    return [Plugin("ansys", "ANSYS result files of a modal run.", AnsysModes, ModeFileSettings)]


class AnsysModes(ModeReader):
    remedy = "Give the result file of an undamped modal run (ANTYPE,MODAL) that expands its modes."

    def recognises(self, path: Path) -> bool:
        start = opening(path, SIGNATURE.size)
        return len(start) == SIGNATURE.size and SIGNATURE.unpack(start) == RESULT_FILE

    def results(self, path: Path) -> NodalResults:
        if not self.recognises(path):
            raise InputError(f"it is not an ANSYS result file. {self.remedy}")
        header, results = _header(path), NodalResults()
        analysis = ANALYSES.get(header["kan"], "response")
        results.add("complex" if header["cpxrst"] and analysis == "vibration" else analysis)
        if "vibration" not in results.shapes:
            return results
        _require_whole(path, header)
        if header["units"] in UNITS:
            length, mass = UNITS[header["units"]]
            metres = factor(length, "length")
            results.units = StatedUnits(metres, metres, factor(mass, "mass"))
        file = _open(path)
        results.nodes = Nodes.of(file.mesh.nnum, file.mesh.nodes, results.units.points)
        results.add("vibration", *(_shape(file, index) for index in range(file.nsets)))
        return results


def _header(path: Path) -> dict[str, int]:
    """ANSYS's reader keeps these words to itself, and can crash on a file that is cut short."""
    words = np.frombuffer(opening(path), "<i4", max(HEADER.values()) + 1, HEADER_START)
    return {name: int(words[place]) for name, place in HEADER.items()}


def _require_whole(path: Path, header: dict[str, int]) -> None:
    if path.stat().st_size < 4 * header["ptrend"]:
        raise InputError("this result file is cut short. Copy it again.")
    if header["nSector"] > 1:
        raise InputError("it holds one sector of a cyclic model. Run the whole structure.")
    if header["Glbnnod"] > header["nnod"]:
        raise InputError(
            "it holds one process's part of a distributed run. Give the combined result file, "
            "which has no number after the job's name."
        )


def _open(path: Path) -> Any:
    try:
        from ansys.mapdl.reader.rst import Result
    except ImportError:
        raise InputError(
            "ANSYS result files need the `ansys` extra. Run: pip install 'aeroloop[ansys]'"
        ) from None
    return Result(str(path), parse_vtk=False)


def _shape(file: Any, index: int) -> Shape:
    names = file.result_dof(index)
    try:
        node_ids, listed = file.nodal_solution(index, in_nodal_coord_sys=True)
    except AttributeError:
        raise InputError("it holds no nodal solution. Run again with OUTRES,NSOL,ALL.") from None
    if not {*names} & {*FREEDOMS[:3]}:
        raise InputError("its modes have no displacements. Give those of a structure.")
    written = np.isin(node_ids, file.mesh.nnum) & ~np.isnan(listed).all(axis=1)
    node_ids, columns = node_ids[written], dict(zip(names, listed[written].T, strict=False))
    freedoms = FREEDOMS if columns.keys() & {*FREEDOMS[3:]} else FREEDOMS[:3]
    values = np.column_stack([columns.get(name, np.zeros(len(node_ids))) for name in freedoms])
    # MODOPT scales a mode either to unit mass or to a peak of one, which leaves the mass unknown.
    peaks = abs(values).max(), abs(values[:, :3]).max()
    mass = np.nan if np.isclose(peaks, 1, rtol=0, atol=1e-6).any() else 1.0
    order = np.argsort(file.mesh.nnum)
    angles = file.mesh.node_angles[order[np.searchsorted(file.mesh.nnum, node_ids, sorter=order)]]
    return Shape(index + 1, node_ids, in_global_axes(values, angles), file.time_values[index], mass)


def in_global_axes(values: Floats, angles: Floats) -> Floats:
    """Turn vectors out of their nodes' axes, which ANSYS's reader does for translations alone.

    Args:
        angles: THXY, THYZ and THZX in degrees: about z, then the new x, then the new y.
    """
    from scipy.spatial.transform import Rotation

    turn = Rotation.from_euler("ZXY", angles, degrees=True)
    return np.hstack([turn.apply(part) for part in np.hsplit(values, values.shape[1] // 3)])
