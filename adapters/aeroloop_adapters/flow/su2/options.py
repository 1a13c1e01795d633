"""The user's configuration, and the two that are run: the steady start and the time steps."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from aeroloop import InputError

from . import Su2Settings

Options = dict[str, object]

QUIET: Options = {
    "RESTART_SOL": "NO",
    "CONV_FIELD": "REL_RMS_DENSITY",
    "CONV_STARTITER": 0,
    "HISTORY_OUTPUT": "( ITER, RMS_RES, AERO_COEFF )",
    "OUTPUT_FILES": "( RESTART )",
    "OUTPUT_WRT_FREQ": 10**9,
}
# What suits most cases, unless the configuration says otherwise.
MESH_MOTION: Options = {
    "DEFORM_STIFFNESS_TYPE": "WALL_DISTANCE",
    "DEFORM_LINEAR_SOLVER": "CONJUGATE_GRADIENT",
    "DEFORM_LINEAR_SOLVER_PREC": "ILU",
    "DEFORM_LINEAR_SOLVER_ERROR": 1e-8,
    "DEFORM_LINEAR_SOLVER_ITER": 1000,
}
OWN = re.compile(r"(TIME_\w+|MAX_TIME|(INNER_)?ITER|UNST_\w+|RESTART_ITER|(MARKER_)?DEFORM_MESH)")


def read_options(path: Path) -> dict[str, str]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Give SU2's configuration as `config`.")
    text = path.read_text(encoding="utf-8-sig", errors="replace").replace("\\\n", " ")
    lines = (line.partition("%")[0].partition("=") for line in text.splitlines())
    options = {key.strip().upper(): value.strip() for key, equals, value in lines if equals}
    if options.get("SOLVER", "").upper() not in ("EULER", "NAVIER_STOKES", "RANS"):
        raise InputError(f"{path}: SOLVER must be EULER, NAVIER_STOKES or RANS. Correct it.")
    for key in ("GRID_MOVEMENT", "SURFACE_MOVEMENT"):
        if options.get(key, "NONE").strip("( )").upper() != "NONE":
            raise InputError(f"{path}: {key} would move the wall beside the modes. Remove it.")
    return options


def steady(given: Mapping[str, str], mesh: Path, settings: Su2Settings) -> Options:
    own = {"ITER": settings.steady_iterations, "CONV_RESIDUAL_MINVAL": -settings.steady_drop}
    return {**_shared(given, mesh), **own}


def unsteady(
    given: Mapping[str, str], mesh: Path, settings: Su2Settings, step: float, walls: Sequence[str]
) -> Options:
    sliding = {"MARKER_DEFORM_MESH_SYM_PLANE": given["MARKER_SYM"]} if "MARKER_SYM" in given else {}
    return {
        **MESH_MOTION,
        **sliding,
        **_shared(given, mesh),
        **{key.upper(): value for key, value in settings.unsteady.items()},
        "TIME_DOMAIN": "YES",
        "TIME_MARCHING": "DUAL_TIME_STEPPING-2ND_ORDER",
        "TIME_STEP": step,
        "TIME_ITER": 10**9,
        "MAX_TIME": 1e30,
        "INNER_ITER": settings.inner_iterations,
        "CONV_RESIDUAL_MINVAL": -settings.drop,
        "DEFORM_MESH": "YES",
        "MARKER_DEFORM_MESH": f"( {', '.join(walls)} )",
    }


def _shared(given: Mapping[str, str], mesh: Path) -> Options:
    kept = {key: value for key, value in given.items() if not OWN.fullmatch(key)}
    return {**kept, **QUIET, "MESH_FILENAME": mesh.name}


def write_options(path: Path, options: Options) -> None:
    path.write_text("".join(f"{key}= {value}\n" for key, value in options.items()), "utf-8")
