"""The wing's load cases as a study file describes them. Lengths are in mm and forces in N."""

import os
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, field_validator, model_validator

from aeroloop.plugin.settings import InputPath, Listed, Settings

from .quantities import Fraction, optional, plausible

MOST_FORCES = 2_000_000
Direction = Literal["x", "y", "z", "+x", "+y", "+z", "-x", "-y", "-z"]
Multiple = Annotated[float, plausible(-100, 100, "multiples of g")]
Column = Annotated[tuple[float, ...], Field(max_length=MOST_FORCES)]


class PressureZone(Settings):
    """Pressure on the lower skin, from where the zone before it ends. A positive one lifts."""

    end: Fraction
    bar: Annotated[float, plausible(-3, 3, "bar (1 bar is 100,000 Pa)")]


class Force(Settings):
    """A force behind the rear spar. If it is upward, a length of that spar's web carries it."""

    newtons: float
    station: Fraction = 0.5
    offset: float = 200
    spread: float = Field(1 / 3, ge=0.001, le=1)
    """That length, as a fraction of the semi-span."""
    direction: Literal["x", "y", "z"] = optional("z")

    @model_validator(mode="after")
    def _spreads_only_upwards(self) -> Self:
        if self.direction != "z" and "spread" in self.model_fields_set:
            raise ValueError("a force along x or y enters at the ribs. Leave out `spread`.")
        return self


class Manoeuvre(Settings):
    """A symmetric pull-up or push-over, in which the two wings carry the whole aircraft."""

    load_factor: Multiple
    mass: PositiveFloat
    """kg, of the whole aircraft with both wings and their fuel."""
    centre_of_pressure: Annotated[float, plausible(-1, 2, "fractions of the chord")]
    lift: Literal["schrenk", "elliptic"] = "schrenk"

    @field_validator("lift", mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        return given.lower() if isinstance(given, str) else given


class FromFile(Settings):
    """A table for which a bare path stands for its `file`."""

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, given: Any) -> Any:
        return {"file": given} if isinstance(given, str | os.PathLike) else given


class ForceTable(FromFile):
    """Forces and moments (N mm) at points in the wing's axes: a file, or its columns."""

    file: InputPath | None = None
    x: Column = ()
    y: Column = ()
    z: Column = ()
    fx: Column = ()
    fy: Column = ()
    fz: Column = ()
    mx: Column = ()
    my: Column = ()
    mz: Column = ()

    @property
    def columns(self) -> dict[str, tuple[float, ...]]:
        return {name: values for name, values in self if name != "file" and values}

    @model_validator(mode="after")
    def _is_one_table(self) -> Self:
        if bool(self.file) == bool(self.columns):
            raise ValueError("give either a `file`, or columns such as x, y and fz.")
        if len({len(values) for values in self.columns.values()}) > 1:
            raise ValueError(f"{', '.join(self.columns)} must be equally long.")
        return self


class Cfd(FromFile):
    """The pressure of a flow solution on both sides of the wing."""

    file: InputPath
    dynamic_pressure: Annotated[float, plausible(20, 500_000, "Pa")]
    snapshot: int | None = None
    """Counted from 0, or back from -1. By default, the mean of all."""
    grid: InputPath | None = None
    """The surface, if `file` has no coordinates."""
    reader: dict[str, Any] = Field(default_factory=dict)
    """Settings of the file's reader, such as `markers` and `reference_pressure`."""
    units: Literal["m", "cm", "mm", "in", "ft"] = "m"
    scale: PositiveFloat = 1
    """Size of the surface over size of the wing, such as 0.027 for a wind-tunnel model."""
    origin: tuple[float, float, float] = (0, 0, 0)
    """Where the leading edge of the wing's root lies among the surface's points."""
    aft: Direction = "x"
    up: Direction = "z"


class CaseSettings(Settings):
    """Loads that act together."""

    manoeuvre: Manoeuvre | None = optional()
    pressure: tuple[PressureZone, ...] = ()
    cfd: Cfd | None = optional()
    forces: tuple[Force, ...] = ()
    force_table: Annotated[tuple[ForceTable, ...], Listed] = optional((), max_length=100)
    gravity: Multiple = 1
    """Multiple of g on every mass, downwards. In a manoeuvre the default is its load factor."""
    fuel: float | None = optional(ge=0)
    """kg, in place of the wing's."""
    scale: float = 1
    """Multiplies all of these. 0 switches the case off."""
    loads_of: str | None = Field(None, exclude=True)
    """Another case, whose loads and fuel apply where this one gives none. Their tables add up."""

    @field_validator("pressure", "forces", mode="before")
    @classmethod
    def _is_no_file(cls, given: Any) -> Any:
        if isinstance(given, str | os.PathLike):
            raise ValueError(
                "this key takes no file. Give a table of forces as `force_table`, and a flow "
                "solution as `cfd`."
            )
        return given

    @model_validator(mode="after")
    def _zones_follow_each_other(self) -> Self:
        if any(a >= b for a, b in pairwise([0, *(zone.end for zone in self.pressure)])):
            raise ValueError("each pressure zone must end further out than the one before.")
        if 9.8 <= abs(self.gravity) <= 9.81:
            raise ValueError("gravity is a multiple of g, not m/s2. Write 1 for the wing's weight.")
        return self
