"""Surface pressure from SU2 and general mesh formats."""

from pydantic import PositiveFloat

from aeroloop import InputPath, Markers, Plugin, Settings, hookimpl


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
    """With `dynamic_pressure`, turns pressure into its coefficient."""
    dynamic_pressure: PositiveFloat | None = None


@hookimpl
def aeroloop_data_sources() -> list[Plugin]:
    return [
        Plugin(
            "mesh",
            "Series of VTU, VTM, PVD, XDMF, Tecplot, CGNS and other meshes; SU2's CSV.",
            f"{__name__}.mesh.source:MeshSource",
            MeshSettings,
            job="buffet",
        ),
    ]
