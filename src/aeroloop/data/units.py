"""Units in headers: how they are written, and the factors between them."""

import math
import re
from typing import Literal, NamedTuple
from unicodedata import normalize

from ..base.errors import InputError

Quantity = Literal["length", "time", "frequency", "mass", "pressure", "angle", "dimensionless"]

# The first of each is the SI unit. The others are examples for messages.
USUAL: dict[Quantity, tuple[str, ...]] = {
    "length": ("m", "mm", "in", "ft"),
    "time": ("s", "ms", "min"),
    "frequency": ("Hz", "kHz", "rad/s", "rpm"),
    "mass": ("kg", "t", "lb", "slinch"),
    "pressure": ("Pa", "MPa", "bar", "psi"),
    "angle": ("rad", "deg"),
    "dimensionless": ("1", "%"),
}

INCH, POUND, TURN = 0.0254, 0.45359237, 2 * math.pi
LBF = POUND * 9.80665

# By the powers of length, mass, time, angle and temperature: the spellings and size of each unit.
# Of two spellings that differ only in case, the more common one comes first.
_SIZES: dict[tuple[int, ...], dict[str, float]] = {
    (0, 0, 0, 0, 0): {"1 none dimensionless unitless": 1, "% percent": 0.01},
    (1, 0, 0, 0, 0): {
        "m meter meters metre metres": 1,
        "km": 1e3,
        "dm": 0.1,
        "cm": 0.01,
        "mm millimeter millimeters millimetre millimetres": 1e-3,
        "μm um micron": 1e-6,
        "in inch inches": INCH,
        "ft foot feet": 12 * INCH,
    },
    (0, 1, 0, 0, 0): {
        "kg": 1,
        "g": 1e-3,
        "mg": 1e-6,
        "t tonne tonnes Mg": 1e3,
        "lb lbm lbs": POUND,
        "slug": LBF / (12 * INCH),
        "slinch": LBF / INCH,
    },
    (0, 0, 1, 0, 0): {
        "s sec secs second seconds": 1,
        "ms msec": 1e-3,
        "μs us": 1e-6,
        "ns": 1e-9,
        "min": 60,
        "h hr": 3600,
    },
    (0, 0, 0, 1, 0): {
        "rad radian radians": 1,
        "mrad": 1e-3,
        "deg ° degree degrees": TURN / 360,
        "rev cycle cycles": TURN,
    },
    (0, 0, -1, 1, 0): {
        "Hz hertz cps 1/s s-1 s^-1": TURN,
        "kHz": 1e3 * TURN,
        "MHz": 1e6 * TURN,
        "mHz": 1e-3 * TURN,
        "rpm 1/min": TURN / 60,
    },
    (1, 1, -2, 0, 0): {"N": 1, "daN": 10, "kN": 1e3, "MN": 1e6, "mN": 1e-3, "lbf": LBF},
    (2, 1, -2, 0, 0): {"J Nm": 1, "kJ kNm": 1e3, "Nmm": 1e-3},
    (2, 1, -3, 0, 0): {"W": 1, "kW": 1e3},
    (-1, 1, -2, 0, 0): {
        "Pa pascal": 1,
        "hPa mbar": 100,
        "kPa": 1e3,
        "MPa": 1e6,
        "mPa": 1e-3,
        "GPa": 1e9,
        "bar": 1e5,
        "atm": 101_325,
        "psi": LBF / INCH**2,
        "ksi": 1e3 * LBF / INCH**2,
        "psf": LBF / (12 * INCH) ** 2,
    },
    (0, 0, 0, 0, 1): {"K kelvin": 1},
}
# Known, but never converted: a temperature and a difference of two convert differently.
_NO_FACTOR = {"°c": "°C", "degc": "°C", "°f": "°F", "degf": "°F", "db": "dB"}

_HEADER = re.compile(r"(.*\S)(\s*)(?:\[([^\[\]]*)\]|\(((?:[^()]|\([^()]*\))*)\))")
_DURATION = re.compile(r"time|duration|zeit|^t$", re.IGNORECASE)
_TERM = re.compile(r"([^\d^+-]+|1)\^?([-+]?\d)?")


class _Size(NamedTuple):
    value: float
    powers: tuple[int, ...]


_UNITS = {
    spelling: _Size(value, powers)
    for powers, sizes in _SIZES.items()
    for spellings, value in sizes.items()
    for spelling in spellings.split()
}
_ANY_CASE = {spelling.lower(): size for spelling, size in reversed(_UNITS.items())}


def split_header(header: str) -> tuple[str, str]:
    """Part ``dz [mm]`` or ``frequency (kHz)`` into name and unit. The unit is "" if there is none.

    Square brackets hold a unit unless they hold an index. Round ones hold a unit only if it is a
    known one, since ``stress (min)`` and ``q(t)`` are names.
    """
    header = " ".join(header.split())
    if not (found := _HEADER.fullmatch(header)):
        return header, ""
    name, gap, square, curved = found.groups()
    unit = (curved if square is None else square).strip()
    qualifies = gap + unit == "t" or (unit.lower() == "min" and not _DURATION.search(name))
    if unit.isdigit() or (square is None and (qualifies or not is_unit(unit))):
        return header, ""
    return name, unit.strip("-")


def is_unit(text: str) -> bool:
    return text == "-" or _plain(text) in _NO_FACTOR or _size(text) is not None


def factor(unit: str, quantity: Quantity, to: str | None = None, *, name: str = "") -> float:
    """What to multiply by to turn `unit` into `to`, or into SI: m, s, Hz, kg, Pa, rad.

    Args:
        unit: As stated in a file. If none is stated, the factor is 1.
        name: The column or field, for the message.
    """
    usual = USUAL[quantity]
    if not unit.strip(" -"):
        return 1.0
    for stated in (unit, to or usual[0]):
        if ratio(stated, usual[0]) is None:
            subject = f"{name!r} is in {stated!r}, which" if name else repr(stated)
            if quantity == "dimensionless":
                raise InputError(f"{subject} does not fit a pure number. Check the column.")
            raise InputError(
                f"{subject} is not a known unit of {quantity}. Use one such as {', '.join(usual)}."
            )
    return ratio(unit, to or usual[0]) or 1.0


def ratio(unit: str, to: str) -> float | None:
    """What to multiply by to turn `unit` into `to`, of any quantity; None if nothing does."""
    if _NO_FACTOR.get(_plain(unit), unit) == _NO_FACTOR.get(_plain(to), to):
        return 1.0
    given, wanted = _size(unit), _size(to)
    if given is None or wanted is None or given.powers != wanted.powers:
        return None
    return given.value / wanted.value


def _plain(unit: str) -> str:
    return normalize("NFKC", unit).replace(" ", "").lower()


def _size(unit: str) -> _Size | None:
    """Read a product such as ``N/mm²``, ``kg m^-3`` or ``J/(kg K)``."""
    text = normalize("NFKC", unit).replace("\u2212", "-").replace("**", "^").strip()
    if whole := _named(text):
        return whole
    value, powers = _UNITS["1"]
    for below, part in enumerate(text.split("/")):
        for term in re.split(r"[\s*·⋅.]+|-(?=\D)", part.strip(" ()")):
            found = _TERM.fullmatch(term)
            if not found or not (size := _named(found[1])):
                return None
            power = int(found[2] or 1) * (-1 if below else 1)
            value *= size.value**power
            powers = tuple(a + power * b for a, b in zip(powers, size.powers, strict=True))
    return _Size(value, powers)


def _named(spelling: str) -> _Size | None:
    # One letter in the other case is another unit: T, G and H are not t, g and h.
    any_case = len(spelling) > 1 or spelling in "MS"
    return _UNITS.get(spelling) or (_ANY_CASE.get(spelling.lower()) if any_case else None)
