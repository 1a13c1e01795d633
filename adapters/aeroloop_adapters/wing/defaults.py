"""Fills in what a study leaves out, so that no other wing gets the airliner's sizes or loads."""

from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from aeroloop.base.errors import InputError, suggest
from aeroloop.plugin.settings import Settings

from .aerofoil_file import read_aerofoil
from .cases import CaseSettings, Force, PressureZone
from .layout import PER_BAY
from .settings import PlanformSettings, WingSettings

AIRLINER = PlanformSettings()
SIZES = ("semi_span", "root_chord", "tip_chord")
# The loads of its case `cruise`: where each zone of pressure ends, and its bar.
ZONES = {5851.67: 0.25, 11503.34: 0.15, 16955: 0.02}
PRESSURE = tuple(PressureZone(end=end / AIRLINER.semi_span, bar=bar) for end, bar in ZONES.items())
FORCES = (Force(newtons=3000),)
AEROFOILS = ("aerofoil", "tip_aerofoil")
LIFTS = ("manoeuvre", "pressure", "cfd")
LENGTHS = ["support", "stress_length", "ribs.flange", "spars.flange"]
LENGTHS += ["stringers.height", "stringers.flange", "planform.fuselage_half_width"]
# A share of the root chord. A member that is narrower than this was given in metres.
NARROWEST = 5e-4
# A share of the semi-span. A rib so near the kink is meant to stand on it.
AT_KINK = 1e-3

Table = TypeVar("Table", bound=Settings)


def with_defaults(wing: WingSettings, loaded: bool) -> WingSettings:
    """The wing with every size and load spelled out. Unless it is `loaded`, it needs no case."""
    if all(getattr(wing.planform, size) == getattr(AIRLINER, size) for size in SIZES):
        cases = {"cruise": CaseSettings()} | wing.cases
        cruise = cases["cruise"]
        if not (cruise.manoeuvre or cruise.cfd):
            cases["cruise"] = _filled(cruise, pressure=PRESSURE, forces=FORCES)
        wing = wing.model_copy(update={"cases": cases})
    else:
        wing = _scaled_to_planform(wing)
    wing = _with_geometry(wing)
    for key in LENGTHS:
        if 0 < (length := attrgetter(key)(wing)) < NARROWEST * wing.planform.root_chord:
            raise InputError(f"{key}: {length:g} is too small for this wing. Give it in mm.")
    cases = {name: _with_loads(name, wing.cases) for name, c in wing.cases.items() if c.scale}
    if loaded and not cases:
        raise InputError(
            "cases: this wing has no load case, and the default one is for the default planform "
            "alone. Add one, such as `cases.pullup.manoeuvre = { load_factor = 3.8, mass = 750, "
            "centre_of_pressure = 0.25 }`."
        )
    return wing.model_copy(update={"cases": cases})


def _with_geometry(wing: WingSettings) -> WingSettings:
    ribs, plan, mesh = wing.ribs, wing.planform, wing.mesh
    if ribs.count:
        if "stations" in ribs.model_fields_set:
            raise InputError("ribs: `count` and `stations` both place the ribs. Keep one.")
        ribs = _filled(ribs, stations=tuple(i / (ribs.count - 1) for i in range(ribs.count)))
    if wing.skins == "box":
        ribs = ribs.model_copy(update={"start": wing.spars.front, "end": wing.spars.rear})
    for station in ribs.stations[1:-1]:
        if plan.kink and abs(station - plan.kink) <= AT_KINK:
            plan = plan.model_copy(update={"kink": station})
    if _panels(wing, ribs.stations) == _panels(default := WingSettings(), default.ribs.stations):
        mesh = _filled(mesh, per_bay=PER_BAY)
    read = {
        key: read_aerofoil(given)
        for key, given in wing
        if key in AEROFOILS and isinstance(given, Path)
    }
    return wing.model_copy(update={"ribs": ribs, "planform": plan, "mesh": mesh, **read})


def _panels(wing: WingSettings, stations: tuple[float, ...]) -> tuple[object, ...]:
    """What sets the shape of the skin panels. The airliner's mesh has been checked for its own."""
    sizes = attrgetter(*SIZES, "kink")(wing.planform)
    return sizes, stations, wing.spars.front, wing.spars.rear, wing.stringers.count


def _scaled_to_planform(wing: WingSettings) -> WingSettings:
    plan = wing.planform
    if missing := [size for size in SIZES if size not in plan.model_fields_set]:
        raise InputError(
            f"planform: a wing of another size needs its own {' and '.join(missing)} too, in mm, "
            "and its own load `cases`."
        )
    ratio = plan.root_chord / AIRLINER.root_chord
    groups = {
        name: group.model_copy(update={"baseline": ratio * group.baseline})
        for name, group in wing.groups.items()
    }
    cases = dict(wing.cases)
    for name, case in cases.items():
        if forces := tuple(_scaled(force, ratio, "offset") for force in case.forces):
            cases[name] = case.model_copy(update={"forces": forces})
    parts = {
        "ribs": _scaled(wing.ribs, min(ratio, plan.semi_span / AIRLINER.semi_span), "flange"),
        "spars": _scaled(wing.spars, ratio, "flange"),
        "stringers": _scaled(wing.stringers, ratio, "height", "flange"),
    }
    wing = _filled(_scaled(wing, ratio, "stress_length"), fuel=0.0, support=0.0, groups=groups)
    return wing.model_copy(update=parts | {"cases": cases})


def _with_loads(name: str, cases: dict[str, CaseSettings]) -> CaseSettings:
    case = cases[name]
    if case.loads_of is not None:
        others = [key for key, other in cases.items() if other.loads_of is None]
        if case.loads_of not in others:
            raise InputError(
                f"cases.{name}.loads_of: no case {case.loads_of!r} states loads of its own. "
                + suggest(case.loads_of, others)
            )
        case = _inheriting(case, cases[case.loads_of])
    if len(lifts := [key for key in LIFTS if getattr(case, key)]) > 1:
        raise InputError(
            f"cases.{name}: `{lifts[0]}` and `{lifts[1]}` would each give the wing its lift. Keep "
            "one, and add other loads as `forces` or a `force_table`."
        )
    if case.manoeuvre:
        case = _filled(case, gravity=case.manoeuvre.load_factor)
    if (case.cfd or (case.force_table and not lifts)) and "gravity" not in case.model_fields_set:
        raise InputError(
            f"cases.{name} needs `gravity`: the load factor that goes with its forces, or 0 if "
            "they already hold the wing's weight and inertia."
        )
    if not (lifts or case.forces or "gravity" in case.model_fields_set):
        other = next((key for key in cases if key != name), None)
        raise InputError(
            f"cases.{name} has no load, and a case inherits none. Give it a `manoeuvre`, "
            "`pressure`, `cfd`, `forces`, a `force_table` or `gravity`"
            + (f', or another case\'s with `loads_of = "{other}"`.' if other else ".")
        )
    return case


def _inheriting(case: CaseSettings, other: CaseSettings) -> CaseSettings:
    """A lift of the case's own replaces the other's, with the gravity that went with that one."""
    keys = {*LIFTS, "gravity"} if not any(getattr(case, key) for key in LIFTS) else set()
    if case.pressure and not other.manoeuvre:
        keys = {"gravity"}
    keys = (keys | {"forces", "fuel"}) & other.model_fields_set
    case = _filled(case, **{key: getattr(other, key) for key in keys})
    return case.model_copy(update={"force_table": other.force_table + case.force_table})


def _scaled(table: Table, ratio: float, *keys: str) -> Table:
    return _filled(table, **{key: ratio * getattr(table, key) for key in keys})


def _filled(table: Table, **defaults: object) -> Table:
    """Set those keys that the study does not give."""
    left_out = defaults.keys() - table.model_fields_set
    return table.model_copy(update={key: defaults[key] for key in left_out})
