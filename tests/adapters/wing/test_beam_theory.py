"""The tip outputs and the frequency of a plain tube."""

import numpy as np
import pytest
from scipy.integrate import quad

from tests.adapters.wing.tube import EI, GJ, PULLUP, SPAN, G, box, table


def test_an_elliptic_lift_bends_and_twists_the_box_as_beam_theory_says(tmp_path):
    case = {"manoeuvre": PULLUP | {"lift": "Elliptic"}, "gravity": 0}
    values = box(case).solve({}, tmp_path).values

    def lift(y):
        return 100 * G * 4 / (np.pi * SPAN) * np.sqrt(1 - (y / SPAN) ** 2)

    rise = quad(lambda y: lift(y) * y**2 * (3 * SPAN - y) / 6 / EI, 0, SPAN)[0]
    turn = quad(lambda y: lift(y) * 75 * y / GJ, 0, SPAN)[0]
    assert values["tip_deflection"] == pytest.approx(rise, rel=0.01)
    assert values["tip_twist_only"] == pytest.approx(np.degrees(turn), rel=0.02)


def test_a_force_and_a_torque_at_the_tip_agree_with_beam_theory(tmp_path):
    values = box(table(x=200, y=SPAN, fz=-300, my=-1e5)).solve({}, tmp_path).values
    assert values["tip_deflection"] == pytest.approx(300 * SPAN**3 / 3 / EI, rel=0.01)
    assert values["tip_twist"] == pytest.approx(np.degrees(1e5 * SPAN / GJ), rel=0.01)


def test_a_tip_mass_sags_and_swings_as_beam_theory_says(tmp_path):
    masses = [{"kg": 30, "station": 1, "chord": 0.4}]
    values = box({"gravity": 1}, masses=masses).solve({}, tmp_path).values
    own, stiffness = values["structural_mass"], 3 * EI / SPAN**3
    assert values["mass"] == pytest.approx(own + 30)
    assert values["tip_deflection"] == pytest.approx(G * (30 + 3 / 8 * own) / stiffness, rel=0.01)
    hertz = np.sqrt(1e3 * stiffness / (30 + 33 / 140 * own)) / (2 * np.pi)
    assert values["frequency"] == pytest.approx(hertz, rel=0.01)


@pytest.mark.parametrize("support", [0, 100])
def test_an_engine_between_ribs_twists_the_box_by_its_weight(support, tmp_path):
    masses = [{"kg": 30, "station": 0.3, "chord": -0.4, "height": -100}]
    values = box({"gravity": 2}, masses=masses, support=support).solve({}, tmp_path).values
    turn = np.degrees(2 * G * 30 * 400 * 1200 / GJ)
    assert values["tip_twist_only"] == pytest.approx(-turn, rel=0.03)
