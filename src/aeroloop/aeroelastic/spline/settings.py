"""Which modes to carry onto a surface, as study files and commands state it."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from ...plugin.settings import InputPath, Listed, Settings

# Numbers or names: a list of them, or just one.
Markers = Annotated[list[int | str], Listed]


class ModesOnSurface(Settings):
    """Which structural modes to carry onto a surface, and how. A bare path stands for `file`."""

    file: InputPath | None = None
    """A mode file, or a run file that holds modes."""
    plugin: str | None = None
    """The source of the modes. By default, the one that recognises `file`."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """That plugin's own settings."""
    geometry: InputPath | None = None
    """The structure's nodes, if `file` lacks them."""

    select: Annotated[list[PositiveInt], Listed] | None = None
    """Mode numbers as in the file. By default all but the rigid-body modes."""
    min_frequency: float | None = None
    """In Hz, as in the file."""
    max_frequency: float | None = None
    """In Hz, as in the file."""
    symmetry: Literal["symmetric", "antisymmetric"] | None = None
    """Keep only the modes of this kind, about the plane y = 0."""
    count: PositiveInt | None = None
    """Keep the first so many of the modes that remain."""

    nodes: Markers | None = None
    """Node numbers and ranges such as "1000-1999". By default, the nodes near the surface."""
    components: dict[str, Markers] = Field(default_factory=dict)
    """In place of `nodes`: the nodes of each part, such as wing and tail, to spline by itself."""
    mirror: Literal["symmetric", "antisymmetric"] | None = None
    """Complete a half model across y = 0."""
    units: Literal["m", "cm", "mm", "in", "ft"] = "m"
    """The structure's unit of length, for a surface in metres."""
    mass_unit: Literal["kg", "t", "g", "lb", "slinch", "slug"] | None = None
    """By default the one that goes with `units`: t with mm, slinch with in, slug with ft."""
    scale: PositiveFloat = 1.0
    """Size of the surface over size of the structure, such as 0.027 for a wind-tunnel model."""
    axes: str = "x,y,z"
    """The structure's axes that lie along the surface's x, y and z, such as "x,-z,y"."""
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Where the structure's origin lies among the surface's points."""
    structure: Literal["auto", "beam", "plate", "solid"] = "auto"
    """Whether to spline along a line, over a plane or through space."""
    extrapolate: bool = False
    """Accept a structure that does not cover the surface."""

    amplitude: PositiveFloat | None = None
    """Scale each mode so that its largest displacement is this fraction of `chord`."""
    chord: PositiveFloat | None = None
    """The reference chord, in the surface's unit."""

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str | os.PathLike) else given

    @model_validator(mode="after")
    def _has_source(self) -> Self:
        if self.file is None and self.plugin is None:
            raise ValueError("give the `file` that holds the modes, or a `plugin` that makes them.")
        return self
