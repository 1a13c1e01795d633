"""The solver needs nothing of a wing."""

import numpy as np
import pytest

from tests.adapters.shell.strip import LENGTH, TIP_MASS, WIDTH, on_strip
from tests.adapters.wing.toy_wing import toy

INERTIA = WIDTH * 10**3 / 12


def test_a_cantilever_of_two_materials_with_a_tip_mass_agrees_with_beam_theory(tmp_path):
    solver = on_strip(toy())
    answer = solver.solve({}, tmp_path)
    structure = WIDTH * 10 * LENGTH / 2 * (7.8e-6 + 2.7e-6)
    assert answer.values["structural_mass"] == pytest.approx(structure)
    assert answer.values["mass"] == pytest.approx(structure + 1e3 * TIP_MASS)
    stiffness = 3 * INERTIA / LENGTH**3 / (7 / 8 / 210e3 + 1 / 8 / 70e3)
    hertz = np.sqrt(stiffness / TIP_MASS) / (2 * np.pi)
    assert answer.values["frequency"] == pytest.approx(hertz, rel=0.01)
    # The stress is twice as high at the root, where the material is nine times as strong.
    stress = 20 * (LENGTH / 2 - 12.5) * 5 / INERTIA + 100 / (WIDTH * 10)
    assert answer.values["safety_factor"] == pytest.approx(100 / stress, rel=1e-3)
    assert answer.notes["safety_factor"] in ("tip (t), element 40", "tip (t), element 41")
    assert len(solver.illustrate(tmp_path)) == 6


def test_each_interpolating_support_holds_its_own_mean_motion():
    solver = on_strip(toy(), ends=True)
    (moved,) = solver.analyse(solver.model.sized({})).displacements
    assert solver.model.ties.shape[:2] == (2, 6)
    assert np.abs(np.tensordot(solver.model.ties, moved)).max() < 1e-9 * np.abs(moved).max()
    assert moved[:, 2].max() > 0
