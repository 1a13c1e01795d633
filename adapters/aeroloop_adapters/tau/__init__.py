"""DLR TAU: the reader of its files, and the flow solver that runs the user's own commands."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat

from aeroloop import Plugin, Settings, hookimpl
from aeroloop.aeroelastic.spline.settings import Markers
from aeroloop.plugin.settings import InputPath

from ..meshes import SurfaceSettings

Command = Annotated[list[str], Field(min_length=1)]


class TauSettings(Settings):
    parameters: InputPath
    """The parameter file, set up for dual time stepping and RBF deformation. It is only read."""
    restart: InputPath
    """The solution of the undisturbed flow, from which every run starts."""
    commands: Annotated[list[Command], Field(min_length=1)]
    """What deforms the grid and solves one step. Each must wait until its work is done.

    {parameters}, {deformation}, {step}, {time} and {case} in an argument are filled in.
    """
    grid: InputPath | None = None
    """The undeformed primary grid. By default the one that the parameter file names."""
    markers: Markers | None = None
    """The walls that move and whose pressure is wanted. By default those that TAU writes."""
    files: list[InputPath] = Field(default_factory=list)
    """Other files that the commands need in their folder."""
    time_step: PositiveFloat | None = None
    """In seconds. By default the parameter file's."""
    chord: PositiveFloat | None = None
    """By default the Reynolds length."""
    drop: NonNegativeFloat | None = None
    """Orders by which the residual must fall in each step. By default it must not grow tenfold."""
    residual: NonNegativeFloat = 0.0
    """A residual so low that a step passes however little it fell."""
    check_velocity: bool = True
    """Whether TAU must report, in each step, the velocity that the motion gives the wall."""
    timeout: PositiveFloat | None = None
    """Seconds for one command."""


@hookimpl
def aeroloop_data_sources() -> list[Plugin]:
    summary = "TAU grids and surface solutions, as NetCDF or ASCII Tecplot."
    return [Plugin("tau", summary, f"{__name__}.source:TauSource", SurfaceSettings, job="buffet")]


@hookimpl
def aeroloop_solvers() -> list[Plugin]:
    summary = "DLR TAU through your own commands, with a deformation file for each step."
    return [Plugin("tau", summary, f"{__name__}.solver:Tau", TauSettings, job="buffet")]
