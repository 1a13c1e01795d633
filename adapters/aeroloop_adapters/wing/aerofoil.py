"""Aerofoil sections, as the heights of both surfaces at fractions of the chord."""

from pathlib import Path

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError

from .settings import NACA, Ordinates, WingSettings

# The five-digit mean lines by their second digit: where the cubic ends, and its factor.
FIVE_DIGIT = {
    1: (0.058, 361.4),
    2: (0.126, 51.64),
    3: (0.2025, 15.957),
    4: (0.29, 6.643),
    5: (0.391, 3.23),
}


def blended(wing: WingSettings, x: Floats, span: Floats | float) -> Floats:
    """Both surfaces at `x`, `span` mm from the root."""
    root = np.array(surfaces(wing.aerofoil, x))
    if wing.tip_aerofoil is None:
        return root
    return np.asarray(
        root + span / wing.planform.semi_span * (surfaces(wing.tip_aerofoil, x) - root)
    )


def surfaces(aerofoil: str | Path | Ordinates, x: Floats) -> tuple[Floats, Floats]:
    """The lower and the upper surface at `x`. Thickness is laid off vertically."""
    if isinstance(aerofoil, Ordinates):
        from scipy.interpolate import CubicSpline

        # A round nose is smooth in the square root of x.
        spline = CubicSpline(np.sqrt(aerofoil.x), [aerofoil.lower, aerofoil.upper], axis=1)
        lower, upper = spline(np.sqrt(x))
        return lower, upper
    if not (named := NACA.fullmatch(str(aerofoil))):
        raise InputError(f"aerofoil: {aerofoil!r} is no NACA four- or five-digit section.")
    mean = _mean_line([int(digit) for digit in named[1]], x)
    # The last coefficient is the one that closes the trailing edge.
    shape = 0.2969 * np.sqrt(x) + np.polyval([-0.1036, 0.2843, -0.3516, -0.126, 0], x)
    half = int(named[2]) / 20 * shape
    return mean - half, mean + half


def _mean_line(digits: list[int], x: Floats) -> Floats:
    if len(digits) == 3:
        end, factor = FIVE_DIGIT[digits[1]]
        nose = x**3 - 3 * end * x**2 + end**2 * (3 - end) * x
        return digits[0] / 2 * factor / 6 * np.where(x < end, nose, end**3 * (1 - x))
    camber, crest = digits[0] / 100, digits[1] / 10
    if not crest:
        return np.zeros_like(x)
    reach = np.where(x < crest, crest, 1 - crest)
    return np.asarray(camber * (1 - ((x - crest) / reach) ** 2))
