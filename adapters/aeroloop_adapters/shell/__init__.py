"""The embedded solver: statics, vibration and buckling of linear shell finite elements."""

from pydantic import Field, PositiveFloat

from aeroloop.plugin.hookspecs import Plugin, hookimpl

from ..fe.source import ModelSettings


class ShellSettings(ModelSettings):
    derivatives: bool = False
    """Also give the derivatives of every output, and each variable's own buckles."""


class ShellModesSettings(ModelSettings):
    count: int = Field(4, ge=1, le=30)
    thickness: dict[str, PositiveFloat] = Field(default_factory=dict)
    """Variables that differ from their baseline."""


@hookimpl
def aeroloop_solvers() -> list[Plugin]:
    summary = "The wing or a Nastran deck on built-in shell elements. Needs no other program."
    return [Plugin("shell_fe", summary, f"{__name__}.solver:ShellSolver", ShellSettings)]


@hookimpl
def aeroloop_mode_shapes() -> list[Plugin]:
    summary = "Computes the parametric wing's modes, in metres: x downstream, y outboard, z up."
    return [Plugin("shell_fe", summary, f"{__name__}.modes:ShellModes", ShellModesSettings)]
