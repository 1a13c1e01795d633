"""The wing as a study file describes it. Lengths are in mm.

The defaults are the wing of the sizing paper. What the paper leaves out (chords, sweep, rib
stations, section breaks, flanges and stringer sizes) is assumed. For a wing of another size,
`defaults.py` replaces every default that depends on size.
"""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from aeroloop.plugin.settings import Settings

from .cases import CaseSettings
from .quantities import Chord, Fraction, Fractions, Length, optional, plausible

NACA = re.compile(r"\s*(?:naca)?[ -]?([0-9]{2}|[0-9][1-5]0)([0-9]{2})\s*", re.IGNORECASE)
KINK_KEYS = ("kink_chord", "kink_twist", "inner_sweep", "inner_dihedral")


class PlanformSettings(Settings):
    semi_span: Annotated[float, plausible(100, 100_000, "mm")] = 16955
    root_chord: Annotated[float, plausible(25, 50_000, "mm")] = 4400
    tip_chord: Chord = 1800
    sweep: float = Field(25, ge=-60, le=60)
    """Of the quarter-chord line, in degrees."""
    dihedral: float = Field(0, ge=-30, le=30)
    twist: float = optional(0, ge=-20, le=20)
    """Of the tip about its quarter chord, in degrees nose up. The root has none."""
    kink: float | None = optional(gt=0, lt=1)
    """The fraction of the semi-span at which the inner and the outer wing meet."""
    kink_chord: Chord | None = optional()
    kink_twist: float | None = optional(ge=-20, le=20)
    inner_sweep: float | None = optional(ge=-60, le=60)
    inner_dihedral: float | None = optional(ge=-30, le=30)
    """By default these three run straight from root to tip."""
    fuselage_half_width: Length = optional(0)
    """From the aircraft's centre line to the root. A manoeuvre's lift there is not the wing's."""

    @model_validator(mode="after")
    def _has_a_whole_kink(self) -> Self:
        if self.kink and not self.kink_chord:
            raise ValueError("a kink needs its `kink_chord`, in mm.")
        for key in KINK_KEYS:
            if not self.kink and getattr(self, key) is not None:
                raise ValueError(f"`{key}` needs a `kink`, as a fraction of the semi-span.")
        return self


class Ordinates(Settings):
    """An aerofoil as a table, in fractions of the chord."""

    x: Fractions
    upper: tuple[float, ...]
    lower: tuple[float, ...]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if len(self.x) < 4 or (self.x[0], self.x[-1]) != (0, 1):
            raise ValueError("x needs at least four values, from 0 to 1.")
        if not len(self.x) == len(self.upper) == len(self.lower):
            raise ValueError("x, upper and lower must be equally long.")
        return self


class Ribs(Settings):
    stations: Fractions = (0, 0.08, 0.16, 0.24, 0.34, 0.44, 0.55, 0.66, 0.77, 0.88, 1)
    """Fractions of the semi-span, from 0 to 1."""
    count: int | None = Field(None, ge=2, le=200, exclude=True)
    """In place of `stations`: so many ribs, evenly spaced."""
    section_breaks: tuple[int, ...] | Literal["all"] = (4, 8, 10)
    """The ribs, counted from 1, at which a new spanwise section starts."""
    start: Fraction = 0.04
    end: Fraction = 0.97
    """Each rib's web reaches from `start` to `end` of the chord."""
    flange: Length = 80


class Spars(Settings):
    front: Fraction = 0.2
    rear: Fraction = 0.65
    flange: Length = 185
    """Width at the root. It shrinks with the chord."""


class Stringers(Settings):
    count: int = Field(4, ge=0, le=100)
    """On each skin, evenly spaced between the spars."""
    height: PositiveFloat = 65
    flange: Length = 25
    """Sizes at the root. They shrink with the chord."""


class MaterialSettings(Settings):
    modulus: Annotated[float, plausible(500, 1_200_000, "MPa")] = 71016
    """MPa."""
    poisson: float = Field(0.33, ge=0, lt=0.5)
    density: Annotated[float, plausible(30, 25_000, "kg/m3")] = 2823
    """kg/m3."""
    yield_stress: Annotated[float, plausible(2, 7000, "MPa")] = 441
    """MPa."""

    @model_validator(mode="after")
    def _has_one_unit(self) -> Self:
        if not 1e-4 <= (strain := self.yield_stress / self.modulus) <= 0.1:
            raise ValueError(
                f"it would yield at a strain of {strain:.2g}. Give modulus and yield_stress in MPa."
            )
        return self


class PointMass(Settings):
    """An engine, a landing gear or a store, which hangs on the ribs beside it."""

    kg: PositiveFloat
    station: Fraction
    chord: Annotated[float, plausible(-5, 5, "fractions of the local chord")]
    """Its centre of mass, behind the leading edge."""
    height: float = 0
    """The same centre, in mm above the chord line."""
    inertia: tuple[Length, Length, Length] = (0, 0, 0)
    """kg m2, about x, y and z through that centre."""


class Group(Settings):
    """The parts that share one thickness variable, such as ``["ribs 1-2", "upper skin 3-"]``."""

    parts: tuple[str, ...] = Field(min_length=1)
    baseline: PositiveFloat
    each: bool = optional(False)
    """Make one variable for each rib or section, with its number after the group's name."""


class Meshing(Settings):
    density: float = Field(1, ge=0.1, le=20)
    """Multiplies the number of elements along each direction."""
    order: Literal[1, 2] = 2
    """1 splits each quadratic element into four linear ones."""
    per_bay: float | None = Field(None, ge=1, le=200, exclude=True)
    """Elements from rib to rib at density 1. By default they follow the length of a buckle."""


PAPER_GROUPS = {
    "P1": ("ribs 1-2", 10),
    "P2": ("ribs 3-4", 7),
    "P3": ("ribs 5-", 5),
    "P4": ("spars 1", 21),
    "P5": ("spars 2-", 10),
    "P6": ("skins 1", 14),
    "P7": ("skins 2", 9),
    "P8": ("skins 3-", 6),
    "P9": ("stringers 1", 8),
    "P10": ("stringers 2-", 6),
}


class WingSettings(Settings):
    planform: PlanformSettings = PlanformSettings()
    aerofoil: str | Path | Ordinates = "NACA 23015"
    """A NACA four- or five-digit name, a Selig or Lednicer file, or x, upper and lower."""
    tip_aerofoil: str | Path | Ordinates | None = optional()
    """The same for the tip, if it differs. The sections between are blended."""
    skins: Literal["whole", "box"] = optional("whole")
    """With "box", the skins and ribs reach only from spar to spar."""
    ribs: Ribs = Ribs()
    spars: Spars = Spars()
    stringers: Stringers = Stringers()
    material: MaterialSettings = MaterialSettings()
    fuel: float = Field(6400, ge=0)
    """kg, spread evenly over the lower skin between the spars. Another wing has none."""
    tank_ribs: tuple[PositiveInt, PositiveInt] | None = optional()
    """The two ribs between which the fuel lies. By default, the first and the last."""
    masses: tuple[PointMass, ...] = optional((), max_length=100)
    support: float = Field(300, ge=0)
    """Length of both spars that the deformable root support holds.

    0 clamps the whole root section instead, and is the default for another wing.
    """
    cases: dict[str, CaseSettings] = Field({}, max_length=100)
    """Load cases by name. The worst one sets each factor. The default wing also has `cruise`."""
    groups: dict[str, Group] = Field(
        {name: Group(parts=(parts,), baseline=mm) for name, (parts, mm) in PAPER_GROUPS.items()}
    )
    """Thickness variables by name."""
    stress_length: PositiveFloat = 150
    """Longest side of the patches over which stress is averaged."""
    mesh: Meshing = Meshing()

    @field_validator("aerofoil", "tip_aerofoil")
    @classmethod
    def _beside_the_study(cls, given: Any, info: ValidationInfo) -> Any:
        if isinstance(given, Ordinates | None) or NACA.fullmatch(str(given)):
            return given
        folder = info.context["folder"] if info.context else Path()
        return (folder / Path(given).expanduser()).absolute()
