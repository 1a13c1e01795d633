"""What the name of a field or column says: which quantity it is, and in which unit."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from unicodedata import normalize

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError, suggest
from aeroloop.data.units import factor, is_unit, ratio

CP = re.compile(
    r"(cp|(c?|static)p(ress(ure)?)?coeff?(icient)?|coeff?(icient)?(of)?pressure)"
    r"(synthetic)?(predicted)?"
)
PRESSURES = ("p", "pressure", "staticpressure", "staticp", "gaugepressure", "absolutepressure")
LABEL = re.compile(
    r"(global)?(point|node|tap|sensor|probe|port|channel)(ids?|no|number|name)?|globalindex|id"
    r"|name|label"
)
TIME = re.compile(r"(physical|solution|flow)?time(s|sec|value)?|seconds|zeit")
AXIS = re.compile(r"(?:coord\w*?|points?|pos|position|centroid)?([xyz])(?:coord\w*|pos|position)?")
# The brackets of ``Position[X]`` and ``static(p)`` are part of the name.
UNIT = re.compile(
    r"(.*?\S)(?:\s*[(\[](?![xyzp][)\]])(.*)[)\]]|[_ /,]+([mc]?m|in|ft|m?s|[km]?pa|bar|psi))", re.I
)


@lru_cache(maxsize=4096)
def parted(name: str) -> tuple[str, str]:
    """A name without its case, punctuation and markup; and its unit, or ""."""
    name, unit = re.sub(r"</?\w+>", "", normalize("NFKC", name)).strip(" \"'"), ""
    if found := UNIT.fullmatch(name):
        name, unit = found[1], (found[2] or found[3] or "").strip(" -")
    return re.sub(r"[\W_]", "", name).lower(), unit


def bare(name: str) -> str:
    return parted(name)[0]


def has_dimension(name: str) -> bool:
    unit = parted(name)[1]
    return bool(unit) and is_unit(unit) and ratio(unit, "1") != 1


def is_cp(name: str) -> bool:
    return bool(CP.fullmatch(bare(name))) and not has_dimension(name)


def find_cp(names: Iterable[str]) -> str | None:
    return next(filter(is_cp, names), None)


def find_pressure(names: Iterable[str]) -> str | None:
    found = [name for name in names if bare(name) in PRESSURES]
    return min(found, key=lambda name: PRESSURES.index(bare(name)), default=None)


def find_label(names: Iterable[str]) -> str | None:
    """The field that numbers or names the points."""
    return next((name for name in names if LABEL.fullmatch(bare(name))), None)


def find_time(names: Iterable[str]) -> str | None:
    def is_time(name: str) -> bool:
        word, unit = parted(name)
        # A capital T is a temperature, unless its unit says otherwise.
        return bool(TIME.fullmatch(word) or (word == "t" and ("t" in name or ratio(unit, "s"))))

    return next(filter(is_time, names), None)


def find_field(name: str, names: Collection[str]) -> str:
    """Return the field that a user named, in whichever case, with or without its unit."""
    for spelled in (str, str.lower, bare):
        for candidate in names:
            if spelled(candidate) == spelled(name):
                return candidate
    raise InputError(f"there is no field {name!r}. {suggest(name, names)}")


def find_axes(names: Collection[str]) -> dict[str, str]:
    """The names of the coordinates that are there, by axis and in the order x, y, z."""
    spelled: dict[str, str] = {}
    for name in names:
        spelled.setdefault(found[1] if (found := AXIS.fullmatch(bare(name))) else bare(name), name)
    for keys in ("xyz", ("points0", "points1", "points2"), ("xc", "yc", "zc")):
        axes = {axis: spelled[key] for axis, key in zip("xyz", keys, strict=True) if key in spelled}
        if axes:
            return axes
    return {}


def coordinates(names: Collection[str], column: Callable[[str], Floats]) -> Floats:
    """These columns side by side, in metres. One without a unit has that of the others."""
    shared = next(filter(None, (parted(name)[1] for name in names)), "")
    sizes = [factor(parted(name)[1] or shared, "length", name=name) for name in names]
    return np.asarray(np.column_stack([column(name) for name in names]) * sizes)


def pascals(name: str) -> float:
    """The size of a pressure's unit. Pressure over density stays as it is."""
    unit = parted(name)[1]
    return 1.0 if ratio(unit, "m2/s2") == 1 else factor(unit, "pressure", name=name)
