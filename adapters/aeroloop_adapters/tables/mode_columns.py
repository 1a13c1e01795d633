"""What each column of a table of mode shapes holds, by its name and unit."""

import re
from typing import NamedTuple

from aeroloop.data.table import Table
from aeroloop.data.units import Quantity, factor, is_unit, ratio

TRANSLATIONS, ROTATIONS = ("dx", "dy", "dz"), ("rx", "ry", "rz")
PLACE = "((coord|loc)(inate|ation)?)?"
# Abaqus puts the name of a field before that of its component: U-U1, UR-UR1, COORD-COOR1.
SPELLINGS = {
    "node": "node(id|no|number|label)?|id|nid|grid(id)?",
    "part": "part(instance)?(name)?|instance(name)?",
    "mode": "mode(id|no|number)?",
    "frame": "frame",
    "frequency": "f|(natural|eigen)?freq(uency)?(hz)?|hz",
    "omega": "omega|ω|(circular|angular)freq(uency)?",
    "mass": "(modal|gen|generali[sz]ed)?mass",
    **{axis: f"{PLACE}{axis}|{axis}{PLACE}|(coord)?coor{n}" for n, axis in enumerate("xyz", 1)},
    **{f"d{axis}": f"(d|u|t|disp|phi){axis}|(t|u|uu|utut){n}" for n, axis in enumerate("xyz", 1)},
    **{f"r{axis}": f"(r|rot|theta){axis}|(ur|u)?u?r{n}" for n, axis in enumerate("xyz", 1)},
}
QUANTITIES: dict[str, Quantity] = {
    **dict.fromkeys((*"xyz", *TRANSLATIONS), "length"),
    **dict.fromkeys(ROTATIONS, "angle"),
    "frequency": "frequency",
    "mass": "mass",
}
# The mode's number stands before or after the name of a column: mode2_dz, dz_2.
NUMBERED = re.compile(r"(?:mode|m)[\W_]*(\d+)[\W_]*(.+)|(.+?)[\W_]*(?:mode)?[\W_]*(\d+)\W*")
BRACKETED = re.compile(r"(.+?)\s*[(\[](?!\s*(?:mode\W*)?\d+\s*[)\]])(.*)[)\]]", re.IGNORECASE)
SUFFIXED = re.compile(r"(.+?)[_ /,]+(?:in )?([a-z°]+(?:[_/]s)?)", re.IGNORECASE)


class ModeColumn(NamedTuple):
    """`mode` is the one that the column belongs to, if its name says so."""

    name: str
    role: str
    mode: int | None
    unit: str

    @property
    def size(self) -> float | None:
        """One unit of the column in metres, radians, hertz or kilograms, if it has a unit."""
        if not self.unit or self.role not in QUANTITIES:
            return None
        return factor(self.unit, QUANTITIES[self.role], name=self.name)

    @property
    def inertia(self) -> float | None:
        """One unit of a mass in kg m^2, if it is stated so."""
        return ratio(self.unit, "kg m^2") if self.unit and self.role == "mass" else None


def mode_columns(table: Table) -> list[ModeColumn]:
    found = (_column(str(name), table.units.get(name, "")) for name in table.frame.columns)
    return [column for column in found if column]


def bare(label: str) -> str:
    return re.sub(r"[\W_]", "", label.lower())


def _column(name: str, unit: str) -> ModeColumn | None:
    label = name
    if parts := BRACKETED.fullmatch(name):
        label, unit = parts[1], unit or parts[2]
    role, mode = _numbered_role(label)
    if role is None and (parts := SUFFIXED.fullmatch(label)):
        if not is_unit(suffix := parts[2].replace("_", "/")):
            return None
        (role, mode), unit = _numbered_role(parts[1]), suffix
    if role == "omega":
        role, unit = "frequency", unit or "rad/s"
    if (role, unit) == ("mass", "T"):
        unit = "t"
    # Programs that know no units write cycles/time.
    unit = re.sub(r"(?i)/time$", "/s", unit.strip(" -"))
    return ModeColumn(name, role, mode, unit) if role else None


def _numbered_role(label: str) -> tuple[str | None, int | None]:
    if not (role := _role(label)) and (parts := NUMBERED.fullmatch(label.strip().lower())):
        return _role(parts[2] or parts[3]), int(parts[1] or parts[4])
    return role, None


def _role(label: str) -> str | None:
    return next((role for role, sign in SPELLINGS.items() if re.fullmatch(sign, bare(label))), None)
