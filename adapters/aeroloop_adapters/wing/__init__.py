"""The parametric wing and its solvers."""

from aeroloop import Plugin, hookimpl

from .settings import Calculix, Mapdl, Wing, WingModes


@hookimpl
def aeroloop_solvers() -> list[Plugin]:
    return [
        Plugin(
            "shell_fe",
            "The parametric wing on built-in shell elements. Needs no other program.",
            f"{__name__}.shell_fe:ShellSolver",
            Wing,
        ),
        Plugin(
            "calculix",
            "The parametric wing on CalculiX (ccx), with S8R elements.",
            f"{__name__}.calculix.solver:CalculixSolver",
            Calculix,
        ),
        Plugin(
            "mapdl",
            "The parametric wing on ANSYS Mechanical APDL, through PyMAPDL or in batch.",
            f"{__name__}.mapdl.solver:MapdlSolver",
            Mapdl,
        ),
    ]


@hookimpl
def aeroloop_mode_shapes() -> list[Plugin]:
    return [
        Plugin(
            "shell_fe",
            "Computes the parametric wing's modes, in metres: x downstream, y outboard, z up.",
            f"{__name__}.modes:ShellModes",
            WingModes,
        )
    ]
