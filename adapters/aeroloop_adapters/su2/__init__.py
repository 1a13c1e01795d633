"""SU2: its configuration, and the flow solver that steps it through its Python wrapper."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from aeroloop import Plugin, Settings, hookimpl
from aeroloop.aeroelastic.spline.settings import Markers
from aeroloop.plugin.settings import InputPath


class Su2Settings(Settings):
    config: InputPath
    """The configuration of the steady flow, which names the mesh."""
    markers: Markers | None = None
    """The walls that move and whose pressure is wanted. By default MARKER_PLOTTING."""
    time_step: PositiveFloat | None = None
    """In seconds. By default the configuration's TIME_STEP."""
    inner_iterations: PositiveInt = 60
    """The most in one time step."""
    drop: PositiveFloat = 2.0
    """Orders by which the density residual must fall in each time step."""
    steady_iterations: PositiveInt = 5000
    steady_drop: PositiveFloat = 6.0
    """Orders by which it must fall in the steady start."""
    settle: Annotated[int, Field(ge=0)] = 0
    """Time steps at rest before each run, for a flow that oscillates by itself."""
    unsteady: dict[str, str | float | int] = Field(default_factory=dict)
    """SU2 options for the time steps alone, such as CFL_NUMBER."""
    environment: InputPath | None = None
    """Where SU2 is installed. By default $AEROLOOP_SU2, or else where SU2_CFD is on the PATH."""
    timeout: PositiveFloat | None = None
    """Seconds for one time step."""


@hookimpl
def aeroloop_solvers() -> list[Plugin]:
    return [
        Plugin(
            "su2",
            "SU2 8.5 on your own case, stepped through its Python wrapper.",
            f"{__name__}.solver:Su2",
            Su2Settings,
            job="buffet",
            template=f"{__name__}.template:write_template",
        )
    ]
