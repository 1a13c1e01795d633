"""The mode source `uff`: universal files, through pyuff."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from aeroloop import Floats, InputError, Modes, Settings

from .shapes import Shape, only_nodes, opening, reading, stacked
from .systems import Model, System

NODES, SHAPES, SYSTEMS, UNITS = (15, 2411), (55, 2414), 2420, 164
NORMAL_MODE, DISPLACEMENT = 2, 8


class Universal:
    def __init__(self, settings: Settings) -> None:
        pass

    def recognises(self, path: Path) -> bool:
        return bool(re.match(rb"\s* -1 *\r?\n +\d+b?\s", opening(path)))

    def modes(self, path: Path | None) -> Modes:
        with reading(path) as path:
            kinds, sets = _read_sets(path)
            model = _model(sets)
            found = [each for each in sets if _is_mode(each)]
            if not found and model.nodes and not kinds & {*SHAPES, 58}:
                return only_nodes(*model.positions())
            if not found:
                raise InputError(
                    f"this universal file has the data sets {', '.join(map(str, sorted(kinds)))} "
                    "and no normal mode. Export real modes as data set 55 or 2414."
                )
            modes = stacked([_shape(each) for each in found])
            if any(each["data_type"] in (5, 6) for each in found):
                modes = modes.noting("Turned complex shapes into the real ones nearest to them.")
            units = [each["units_description"] for each in sets if each["type"] == UNITS]
            modes = modes.noting(*(f"The file gives its units as: {text}." for text in units))
            return model.place(modes) if model.nodes else modes


def _read_sets(path: Path) -> tuple[set[int], list[dict[str, Any]]]:
    import pyuff

    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 200, 0))
        if file.read().split()[-1:] != [b"-1"]:
            raise InputError("this universal file is cut short. Copy it again.")
    try:
        file = pyuff.UFF(str(path))
        kinds = [int(kind) for kind in file.get_set_types()]
        wanted = [n for n, kind in enumerate(kinds) if kind in (*NODES, *SHAPES, SYSTEMS, UNITS)]
        return set(kinds), [file.read_sets(n) for n in wanted]
    except Exception as error:  # pyuff raises nothing more specific.
        raise InputError(f"this universal file is damaged ({error}). Export it again.") from None


def _model(sets: list[dict[str, Any]]) -> Model:
    model = Model()
    for each in sets:
        if each["type"] == SYSTEMS:
            columns = (each[key] for key in ("CS_sys_labels", "CS_types", "CS_matrices"))
            for number, kind, matrix in zip(*columns, strict=True):
                model.systems[int(number)] = System("RCS"[kind], matrix[3], matrix[:3])
    for each in sets:
        if each["type"] in NODES:
            columns = (each[key] for key in ("node_nums", "x", "y", "z", "disp_cs"))
            for node, x, y, z, system in zip(*columns, strict=True):
                # Coordinates are global. A system that the file does not define is the global one.
                model.nodes[int(node)] = 0, x, y, z, int(system) if system in model.systems else 0
    return model


def _is_mode(each: dict[str, Any]) -> bool:
    content = each.get("result_type", each.get("spec_data_type"))
    at_nodes = each["type"] in SHAPES and each.get("dataset_location", 1) == 1
    return at_nodes and each["analysis_type"] == NORMAL_MODE and content in (0, 1, DISPLACEMENT)


def _shape(each: dict[str, Any]) -> Shape:
    node_ids = np.asarray(each["node_nums"], int)
    if each["type"] == 55:
        values = np.column_stack([each[f"r{n + 1}"] for n in range(each["n_data_per_node"])])
        return Shape(each["mode_n"], node_ids, _real(values), each["freq"], each["modal_m"])
    values = np.array(each["data_at_node"], float)
    if each["data_type"] in (5, 6):
        values = values[:, ::2] + 1j * values[:, 1::2]
    number, frequency, mass = (each[f"record{r}_field{f}"] for r, f in ((10, 6), (12, 2), (12, 4)))
    return Shape(int(number), node_ids, _real(values), frequency, mass)


def _real(values: Any) -> Floats:
    """Turn a complex shape by the phase that makes its real part largest."""
    if values.shape[1] not in (3, 6):
        raise InputError("a mode has neither 3 nor 6 values at a node. Export displacements.")
    if not np.iscomplexobj(values):
        return np.asarray(values)
    return np.asarray((values * np.exp(-0.5j * np.angle((values**2).sum()))).real)
