"""The lift of a symmetric manoeuvre along the span."""

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError

from .cases import CaseSettings, Manoeuvre
from .outline import Outline
from .settings import WingSettings

NEWTONS_PER_KG = 9.80665
# kg/mm2. An aircraft with a lower wing loading was given in tonnes.
LIGHTEST = 1e-6


def running_lift(manoeuvre: Manoeuvre, outline: Outline, span: Floats) -> Floats:
    """N/mm. Schrenk's lift is the mean of an elliptic one and one that follows the chord."""
    plan = outline.plan
    hidden = plan.fuselage_half_width
    reach = hidden + plan.semi_span
    shape = 4 / (np.pi * reach) * np.sqrt(np.maximum(1 - ((hidden + span) / reach) ** 2, 0))
    if manoeuvre.lift == "schrenk":
        shape = (shape + outline.chord(span) / (outline.area + hidden * plan.root_chord)) / 2
    return np.asarray(manoeuvre.load_factor * manoeuvre.mass * NEWTONS_PER_KG / 2 * shape)


def check_mass(name: str, case: CaseSettings, wing: WingSettings, outline: Outline) -> None:
    fuel = wing.fuel if case.fuel is None else case.fuel
    least = 2 * (fuel + sum(mass.kg for mass in wing.masses) + LIGHTEST * outline.area)
    if case.manoeuvre and case.manoeuvre.mass < least:
        raise InputError(
            f"cases.{name}.manoeuvre.mass: {case.manoeuvre.mass:g} kg is less than the two wings "
            "weigh with their fuel and masses. Give the mass of the whole aircraft, in kg."
        )
