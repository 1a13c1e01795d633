"""Surface pressure from meshes, OpenFOAM cases and tables of points."""

from pydantic import PositiveFloat

from aeroloop.aeroelastic.spline.settings import Markers
from aeroloop.plugin.hookspecs import Plugin, hookimpl
from aeroloop.plugin.settings import InputPath, Settings


class SurfaceSettings(Settings):
    geometry: InputPath | None = None
    """The grid, or another file with the surface at rest. By default, the one the case names."""
    markers: Markers | None = None
    """The boundary markers or zones to keep, by number or name."""
    field: str | None = None
    """The name of the pressure coefficient, if it is not a usual one."""
    parameters: InputPath | None = None
    """TAU's parameter file or SU2's configuration. By default, the one beside the files."""


class MeshSettings(SurfaceSettings):
    reference_pressure: float | None = None
    """With `dynamic_pressure`, turns pressure into its coefficient. Both are in pascals."""
    dynamic_pressure: PositiveFloat | None = None


@hookimpl
def aeroloop_data_sources() -> list[Plugin]:
    return [
        Plugin(
            "mesh",
            "VTK, Tecplot, CGNS and other meshes; OpenFOAM cases; tables of points or taps.",
            f"{__name__}.source:MeshSource",
            MeshSettings,
            job="buffet",
        ),
    ]
