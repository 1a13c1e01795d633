"""Where a run comes from, as study files and commands state it."""

import os
from typing import Annotated, Any

from pydantic import Field, PositiveFloat, model_validator

from ..aeroelastic.spline.settings import Markers, ModesOnSurface
from ..plugin.settings import InputPath, Listed, Settings


class RunSource(Settings):
    """The files of one run. A bare path, or a list of paths, stands for `files`."""

    files: Annotated[list[InputPath], Listed, Field(min_length=1)]
    """A run file; or solver output as files, patterns such as "surface_*.vtu", or a folder."""
    plugin: str | None = None
    """The data source. By default, the one that recognises the files."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """That plugin's own settings."""
    geometry: InputPath | None = None
    """The grid, or another file that holds the surface at rest."""
    markers: Markers | None = None
    """The boundary markers or zones to keep, by number or name."""
    field: str | None = None
    """The name of the pressure coefficient, if it is not a usual one."""
    parameters: InputPath | None = None
    """TAU's parameter file or SU2's configuration, if it is not beside the files."""
    reference_pressure: float | None = None
    """With `dynamic_pressure`, turns a mesh's pressure into its coefficient."""
    dynamic_pressure: PositiveFloat | None = None
    steps: tuple[int, int] | None = None
    """The first and last step to keep."""
    motion: InputPath | None = None
    """A table of modal amplitudes. By default they are recovered from the surface and `modes`."""
    amplitudes: Annotated[list[str], Listed] | None = None
    """The columns of `motion` that hold the amplitudes, if it has others too."""
    request: bool = False
    """Keep the motion that follows the last snapshot, for `aeroloop predict` to fill in."""
    modes: ModesOnSurface | None = None
    """The mode shapes."""
    time_step: PositiveFloat | None = None
    """Seconds from one of the solver's steps to the next, where the files carry no time."""
    mach: PositiveFloat | None = None
    alpha_deg: Annotated[float, Field(gt=-180, lt=180)] | None = None
    """The incidence in degrees."""
    reynolds: PositiveFloat | None = None
    chord: PositiveFloat | None = None
    speed: PositiveFloat | None = None
    name: str | None = None
    """What reports call this run. By default it is named after its files."""

    @model_validator(mode="before")
    @classmethod
    def _from_paths(cls, given: Any) -> Any:
        return {"files": given} if isinstance(given, str | os.PathLike | list) else given
