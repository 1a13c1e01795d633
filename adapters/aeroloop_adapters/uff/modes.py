"""The mode source `uff`: nodes, coordinate systems and modes from a universal file."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop.base.errors import InputError
from aeroloop.data.modes import StatedUnits
from aeroloop.data.nodal_results import Analysis, NodalResults, Shape
from aeroloop.data.nodes import CoordinateSystem, Nodes, ThreePoints
from aeroloop.io.mode_reader import ModeReader
from aeroloop.io.reading import opening

from .data_sets import DataSet, read_sets

NODES, SHAPES, FUNCTION, UNITS = (15, 2411), (55, 2414), 58, 164
SYSTEMS_BY_POINTS, SYSTEMS_BY_MATRIX = 18, 2420
ANALYSES: dict[int, Analysis] = {
    1: "static",
    4: "response",
    5: "response",
    6: "buckling",
    9: "static",
}
NORMAL_MODE, COMPLEX_EIGENVALUES = 2, (3, 7)
MOTIONS = (0, 1, 8)  # unknown, general, displacement
# The part of a shape that may be out of phase, as a share of its norm, for it to count as real.
OUT_OF_PHASE = 0.3


class UniversalModes(ModeReader):
    remedy = "Export the displacements of normal modes as data set 55 or 2414."
    has_local_axes = True

    def recognises(self, path: Path) -> bool:
        return bool(re.match(rb"\s*-1\s*[\r\n] +\d+b?\s", opening(path)))

    def results(self, path: Path) -> NodalResults:
        kinds, sets = read_sets(
            path, {*NODES, *SHAPES, SYSTEMS_BY_POINTS, SYSTEMS_BY_MATRIX, UNITS}
        )
        results = NodalResults(nodes=_nodes(sets), is_model=not kinds & {*SHAPES, FUNCTION})
        if FUNCTION in kinds:
            results.add("response")
        for each in sets:
            if each["type"] == UNITS and each["length"] > 0 and each["force"] > 0:
                # The file counts its own units in a metre and in a newton.
                metres = results.nodes.unit = 1 / each["length"]
                results.units = StatedUnits(metres, metres, each["length"] / each["force"])
                results.notes.append(f"The file's unit of length is {metres:g} m.")
        motions = [each for each in sets if _is_motion(each)]
        for each in motions:
            if each["analysis_type"] in ANALYSES:
                results.add(ANALYSES[each["analysis_type"]])
        # Where a file has the normal modes, its complex ones repeat them with damping.
        normal = [_shape(each) for each in motions if each["analysis_type"] == NORMAL_MODE]
        damped = [each for each in motions if each["analysis_type"] in COMPLEX_EIGENVALUES]
        if normal and damped:
            results.add("complex")
        _add_real(results, normal or [_shape(each) for each in _without_conjugates(damped)])
        return results


def _nodes(sets: list[DataSet]) -> Nodes:
    nodes = Nodes()
    for each in sets:
        if each["type"] == SYSTEMS_BY_MATRIX:
            for number, kind, matrix in _rows(each, "CS_sys_labels", "CS_types", "CS_matrices"):
                nodes.systems[int(number)] = CoordinateSystem("RCS"[kind], matrix[3], matrix[:3])
        elif each["type"] == SYSTEMS_BY_POINTS:
            keys = "cs_num", "cs_type", "ref_cs_num", "ref_o", "x_point", "xz_point"
            for number, kind, reference, *points in _rows(each, *keys):
                system = ThreePoints("RCS"[int(kind)], int(reference), np.array(points), "x")
                nodes.by_points[int(number)] = system
    if 1 not in nodes.by_points:
        # Many programs number the global system 1, and do not write it.
        nodes.systems.setdefault(1, nodes.systems[0])
    for each in sets:
        if each["type"] in NODES:
            keys = "node_nums", "def_cs", "x", "y", "z", "disp_cs"
            for node, placed_in, x, y, z, moves_in in _rows(each, *keys):
                # Data set 2411 has global coordinates, whichever system it names for them.
                placed_in = int(placed_in) if each["type"] == 15 else 0
                nodes.rows[int(node)] = placed_in, x, y, z, int(moves_in)
    return nodes


def _rows(each: DataSet, *keys: str) -> list[tuple[Any, ...]]:
    return list(zip(*(each[key] for key in keys), strict=True))


def _is_motion(each: DataSet) -> bool:
    at_nodes = each["type"] in SHAPES and each.get("dataset_location", 1) == 1
    return at_nodes and each.get("result_type", each.get("spec_data_type")) in MOTIONS


def _eigenvalue(each: DataSet) -> complex:
    if each["type"] == 55:
        return complex(each["eig"])
    return complex(each["record13_field1"], each["record13_field2"])


def _without_conjugates(damped: list[DataSet]) -> list[DataSet]:
    roots = {_eigenvalue(each) for each in damped}
    return [e for e in damped if (root := _eigenvalue(e)).imag > 0 or root.conjugate() not in roots]


def _shape(each: DataSet) -> Shape:
    """The shape as it is listed, which may be complex."""
    if each["type"] == 55:
        values = np.column_stack([each[f"r{n + 1}"] for n in range(each["n_data_per_node"])])
        keys = "mode_n", "freq", "modal_m"
    else:
        values = np.array(each["data_at_node"], float)
        if each["data_type"] in (5, 6):
            values = values[:, ::2] + 1j * values[:, 1::2]
        keys = "record10_field6", "record12_field2", "record12_field4"
    if values.shape[1] not in (3, 6):
        raise InputError("a mode has neither 3 nor 6 values at a node. Export displacements.")
    number, frequency, mass = (each.get(key, np.nan) for key in keys)
    if each["analysis_type"] != NORMAL_MODE:
        frequency, mass = abs(_eigenvalue(each)) / (2 * np.pi), np.nan
    return Shape(int(number), np.asarray(each["node_nums"], int), values, frequency, mass)


def _add_real(results: NodalResults, shapes: list[Shape]) -> None:
    """Turn each shape by the phase that makes it most nearly real, and keep it if it then is."""
    travelling = []
    for shape in shapes:
        values: Any = shape.values
        if np.iscomplexobj(values):
            values = values * np.exp(-0.5j * np.angle((values**2).sum()))
        if np.linalg.norm(values.imag) > OUT_OF_PHASE * np.linalg.norm(values):
            results.add("complex")
            travelling.append(str(shape.number))
        else:
            results.add("vibration", replace(shape, values=values.real))
    if any(np.iscomplexobj(shape.values) for shape in shapes):
        results.notes.append("Turned complex shapes into the real ones nearest to them.")
    if travelling:
        results.notes.append(f"No real shape is near to mode {', '.join(travelling)}.")
