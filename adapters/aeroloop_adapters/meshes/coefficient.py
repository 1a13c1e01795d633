"""Finds the pressure coefficient among the fields, or the pressure from which it follows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError

from ..su2.config import Config
from . import MeshSettings, su2
from .names import find_field, find_pressure, has_dimension, is_cp, pascals
from .zones import Getter

UNSET = 1e30  # NetCDF fills what was never written with 9.97e36
LARGEST = 10  # Suction peaks pass this, but not on half of a wall.
SCALING = "set `reference_pressure` and `dynamic_pressure`"


@dataclass(frozen=True)
class Coefficient:
    """How cp follows from the fields, of which `field` is the chief one."""

    field: str
    of: Callable[[Getter], Floats]
    notes: Sequence[str] = ()


def find_coefficient(
    fields: list[str], first: Getter, settings: MeshSettings, config: Config | None
) -> Coefficient | None:
    """Choose by the names of the fields, and by their values in the `first` snapshot."""
    static, dynamic = settings.reference_pressure, settings.dynamic_pressure
    if (static is None) != (dynamic is None):
        raise InputError(f"{SCALING} together. The first is 0 for a gauge pressure.")
    chosen = find_field(settings.field, fields) if settings.field else None
    unused = []
    if static is not None and dynamic is not None:
        pressure = chosen or find_pressure(fields)
        scaled = _scaled(pressure, fields, static, dynamic, config)
        if scaled and not (chosen and is_cp(chosen)):
            return scaled
        unused = ["Took cp as it is, so `reference_pressure` and `dynamic_pressure` have no use."]
    if chosen and (has_dimension(chosen) or (find_pressure([chosen]) and first(chosen).min() > 0)):
        raise InputError(f"{chosen!r} is not a pressure coefficient. For a pressure, {SCALING}.")
    # OpenFOAM's Cp is the heat capacity.
    usual = (name for name in fields if is_cp(name) and not first(name).min() > LARGEST)
    if name := chosen or next(usual, None):
        return Coefficient(name, lambda get: get(name), unused)
    stream = config.pressures() if config else None
    return _scaled(find_pressure(fields), fields, *stream, config) if stream else None


def lack(fields: Sequence[str]) -> str:
    """Say why these fields give no cp, and what to do."""
    held = f"only {', '.join(fields)}" if fields else "or any other field"
    text = f"There is no pressure coefficient, {held}. "
    text += "".join(f"{name!r} is too large to be one. " for name in fields if is_cp(name))
    if find_pressure(fields) or "Energy" in fields:
        return f"{text}To turn the pressure into cp, {SCALING}."
    return f"{text}Export cp, or name it with --field."


def require_cp(cp: Floats) -> Floats:
    sizes = abs(cp)
    if not (largest := sizes.max(initial=0)) < UNSET:
        raise InputError(
            "the pressure holds NaN or unset values, so the solver diverged or was stopped. "
            "Keep the earlier steps with --steps FIRST:LAST."
        )
    if largest > LARGEST and np.median(sizes) > LARGEST:
        raise InputError(
            f"cp would be {cp.min():g} to {cp.max():g}, which is no pressure coefficient. For a "
            f"pressure, {SCALING} in pascals, the first as gauge or absolute like the file. If the "
            "solver diverged, keep the other steps with --steps FIRST:LAST."
        )
    return cp


def _scaled(
    pressure: str | None, fields: list[str], static: float, dynamic: float, config: Config | None
) -> Coefficient | None:
    if pressure:
        size = pascals(pressure)
        return Coefficient(
            pressure,
            lambda get: (size * get(pressure).astype(float) - static) / dynamic,
            [f"Rebuilt cp from {pressure!r}."],
        )
    if not {"Density", "Energy"} <= {*fields}:
        return None
    gamma = config.gamma if config else 1.4
    return Coefficient(
        "Energy",
        lambda get: (su2.pressure_from_state(get, fields, gamma) - static) / dynamic,
        ["Rebuilt cp from the conserved variables."],
    )
