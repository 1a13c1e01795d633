"""The wing as a study file describes it. Lengths are in mm.

The defaults are the wing of the sizing paper. What the paper leaves out (chords, sweep, rib
stations, section breaks, flanges and stringer sizes) is assumed. For a wing of another size,
`defaults.py` replaces every default that depends on size.
"""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from aeroloop.plugin.settings import Settings


def _rising(values: tuple[float, ...]) -> tuple[float, ...]:
    if any(later <= earlier for earlier, later in pairwise(values)):
        raise ValueError("each value must be greater than the one before.")
    return values


def _plausible(least: float, most: float, unit: str) -> AfterValidator:
    """Refuses a number that can only be meant in another unit."""

    def check(value: float) -> float:
        if not least <= value <= most:
            raise ValueError(
                f"{value:g} is not plausible. Give it in {unit}, from {least:,} to {most:,}."
            )
        return value

    return AfterValidator(check)


Length = Annotated[float, Field(ge=0)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Fractions = Annotated[tuple[Fraction, ...], Field(max_length=200), AfterValidator(_rising)]


class PlanformSettings(Settings):
    semi_span: Annotated[float, _plausible(100, 100_000, "mm")] = 16955
    root_chord: Annotated[float, _plausible(25, 50_000, "mm")] = 4400
    tip_chord: Annotated[float, _plausible(10, 50_000, "mm")] = 1800
    sweep: float = Field(25, ge=-60, le=60)
    """Of the quarter-chord line, in degrees."""
    dihedral: float = Field(0, ge=-30, le=30)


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
    section_breaks: tuple[int, ...] = (4, 8, 10)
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
    modulus: Annotated[float, _plausible(500, 1_200_000, "MPa")] = 71016
    """MPa."""
    poisson: float = Field(0.33, ge=0, lt=0.5)
    density: Annotated[float, _plausible(30, 25_000, "kg/m3")] = 2823
    """kg/m3."""
    yield_stress: Annotated[float, _plausible(2, 7000, "MPa")] = 441
    """MPa."""

    @model_validator(mode="after")
    def _has_one_unit(self) -> Self:
        if not 1e-4 <= (strain := self.yield_stress / self.modulus) <= 0.1:
            raise ValueError(
                f"it would yield at a strain of {strain:.2g}. Give modulus and yield_stress in MPa."
            )
        return self


class PressureZone(Settings):
    """Pressure on the lower skin, from where the zone before it ends. PositiveFloat lifts."""

    end: Fraction
    bar: Annotated[float, _plausible(-3, 3, "bar (1 bar is 100,000 Pa)")]


class Force(Settings):
    """An upward force behind the rear spar, carried by a length of that spar's web."""

    newtons: float
    station: Fraction = 0.5
    offset: float = 200
    spread: float = Field(1 / 3, ge=0.001, le=1)
    """That length, as a fraction of the semi-span."""


class CaseSettings(Settings):
    """Loads that act together."""

    pressure: tuple[PressureZone, ...] = ()
    forces: tuple[Force, ...] = ()
    gravity: Annotated[float, _plausible(-100, 100, "multiples of g")] = 1
    """Multiple of g on the structure and the fuel, downwards."""
    scale: float = 1
    """Multiplies all of these. 0 switches the case off."""
    loads_of: str | None = Field(None, exclude=True)
    """Another case, whose pressure, forces and gravity apply where this one gives none."""

    @model_validator(mode="after")
    def _zones_follow_each_other(self) -> Self:
        if any(a >= b for a, b in pairwise([0, *(zone.end for zone in self.pressure)])):
            raise ValueError("each pressure zone must end further out than the one before.")
        if 9.8 <= abs(self.gravity) <= 9.81:
            raise ValueError("gravity is a multiple of g, not m/s2. Write 1 for the wing's weight.")
        return self


class Group(Settings):
    """The parts that share one thickness variable, such as ``["ribs 1-2", "upper skin 3-"]``."""

    parts: tuple[str, ...] = Field(min_length=1)
    baseline: PositiveFloat


class Meshing(Settings):
    density: float = Field(1, ge=0.1, le=20)
    """Multiplies the number of elements along each direction."""
    order: Literal[1, 2] = 2
    """1 splits each quadratic element into four linear ones."""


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
    aerofoil: str | Ordinates = "NACA 23015"
    """A NACA four- or five-digit name, or a table of x, upper and lower."""
    ribs: Ribs = Ribs()
    spars: Spars = Spars()
    stringers: Stringers = Stringers()
    material: MaterialSettings = MaterialSettings()
    fuel: float = Field(6400, ge=0)
    """kg, spread evenly over the lower skin between the spars. Another wing has none."""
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
