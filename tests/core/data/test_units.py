import math

import pytest
from scipy import constants

from aeroloop import InputError
from aeroloop.data.units import factor, ratio, split_header


@pytest.mark.parametrize(
    ("header", "name", "unit"),
    [
        ("dz [mm]", "dz", "mm"),
        ("frequency (kHz)", "frequency", "kHz"),
        ("time(s)", "time", "s"),
        ("mass (t)", "mass", "t"),
        ("T (°C)", "T", "°C"),
        ("cp (J/(kg K))", "cp", "J/(kg K)"),
        ("cp [-]", "cp", ""),
        ("cp (-)", "cp", ""),
        ("span [furlong]", "span", "furlong"),
        ("q(t)", "q(t)", ""),
        ("u[2]", "u[2]", ""),
        ("u(1)", "u(1)", ""),
        ("stress (max)", "stress (max)", ""),
        ("stress (min)", "stress (min)", ""),
        ("time (min)", "time", "min"),
    ],
)
def test_headers(header, name, unit):
    assert split_header(header) == (name, unit)


@pytest.mark.parametrize(
    ("unit", "quantity", "value"),
    [
        ("", "length", 1),
        ("MM", "length", 1e-3),
        ("ft", "length", constants.foot),
        ("µs", "time", 1e-6),
        ("rad/s", "frequency", 1 / (2 * math.pi)),
        ("rad s^-1", "frequency", 1 / (2 * math.pi)),
        ("RPM", "frequency", 1 / 60),
        ("1/s", "frequency", 1),
        ("slinch", "mass", constants.slinch),
        ("lbf s^2/ft", "mass", constants.slug),
        ("N/mm²", "pressure", 1e6),
        ("MPA", "pressure", 1e6),
        ("mPa", "pressure", 1e-3),
        ("psi", "pressure", constants.psi),
        ("°", "angle", constants.degree),
        ("%", "dimensionless", 0.01),
    ],
)
def test_factors_to_si(unit, quantity, value):
    assert factor(unit, quantity) == pytest.approx(value)


def test_factors_between_units():
    assert factor("in", "length", "mm") == pytest.approx(25.4)
    assert ratio("g/cm3", "kg m^-3") == pytest.approx(1000)
    assert ratio("degC", "°C") == ratio("plies", "plies") == 1
    assert ratio("°C", "K") is ratio("kg", "m") is None


@pytest.mark.parametrize(
    ("unit", "quantity"), [("kg", "length"), ("furlong", "length"), ("Pa", "dimensionless")]
)
def test_a_unit_that_does_not_fit_is_refused(unit, quantity):
    with pytest.raises(InputError, match=f"'dz' is in '{unit}'"):
        factor(unit, quantity, name="dz")
