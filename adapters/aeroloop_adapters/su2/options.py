"""The two configurations that are made from the user's: the steady start and the time steps."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from aeroloop import InputError

from . import Su2Settings
from .config import Config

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
# The values that an option may have, and the remedy for any other.
SUITABLE = {
    "SOLVER": (("EULER", "NAVIER_STOKES", "RANS"), "Correct it."),
    "FLUID_MODEL": (("STANDARD_AIR", "IDEAL_GAS"), "Only a perfect gas is supported."),
    "FIXED_CL_MODE": (("NO",), "Remove it, and give the angle that it found as AOA."),
    "GRID_MOVEMENT": (("NONE",), "Remove it: the modes alone move the wall."),
    "SURFACE_MOVEMENT": (("NONE",), "Remove it: the modes alone move the wall."),
}
MESH = "mesh.su2"
OWN = re.compile(r"(TIME_\w+|MAX_TIME|(INNER_)?ITER|UNST_\w+|RESTART_ITER|(MARKER_)?DEFORM_MESH)")


def require_suitable(config: Config) -> None:
    for key, (allowed, remedy) in SUITABLE.items():
        if config.word(key, allowed[0]) not in allowed:
            raise InputError(f"{config.path}: {key} must be {' or '.join(allowed)}. {remedy}")


def steady(given: Mapping[str, str], settings: Su2Settings) -> Options:
    own = {"ITER": settings.steady_iterations, "CONV_RESIDUAL_MINVAL": -settings.steady_drop}
    return {**_shared(given), **own}


def unsteady(
    given: Mapping[str, str], settings: Su2Settings, step: float, walls: Sequence[str]
) -> Options:
    sliding = {"MARKER_DEFORM_MESH_SYM_PLANE": given["MARKER_SYM"]} if "MARKER_SYM" in given else {}
    return {
        **MESH_MOTION,
        **sliding,
        **_shared(given),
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


def _shared(given: Mapping[str, str]) -> Options:
    kept = {key: value for key, value in given.items() if not OWN.fullmatch(key)}
    return {**kept, **QUIET, "MESH_FILENAME": MESH}


def write_options(path: Path, options: Options) -> None:
    text = "".join(f"{key}= {value}\n" for key, value in options.items())
    path.write_text(text, "utf-8", "surrogateescape")
