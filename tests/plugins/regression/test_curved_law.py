import numpy as np
import pytest

from aeroloop import Settings
from aeroloop_plugins.regression.auto import Auto
from aeroloop_plugins.regression.curved_law import CurvedLaw


def around_one(rows, reach, seed, inputs=3):
    return np.exp(np.random.default_rng(seed).uniform(-reach, reach, (rows, inputs)))


def stress(x):
    """Of a rectangular bar, bent and pulled."""
    force, width, height = x.T
    return force / (width * height) * (1 + 6 / height)


def fitted(x, y):
    surrogate = Auto(Settings())
    surrogate.fit(x, y[:, None], weights=1 / (1 + np.sum(np.log(x) ** 2, axis=1, keepdims=True)))
    return surrogate


@pytest.mark.parametrize("seed", range(3))
def test_a_search_learns_a_smooth_output_from_a_handful_of_designs(seed):
    x, new = around_one(7, 1, seed), around_one(50, 0.5, 9)
    surrogate, restored = fitted(x, stress(x)), Auto(Settings())
    restored.restore(surrogate.state())
    mean, deviation = (column[:, 0] for column in restored.predict(new))
    assert restored.describe() == ["a curved power law"]
    assert mean == pytest.approx(stress(new), rel=0.05)
    assert np.mean(np.abs(mean - stress(new)) < 2 * deviation) > 0.85


def test_a_search_still_takes_creases_for_failure_modes():
    x = around_one(14, 1, 0, inputs=6)
    assert "ensemble" in fitted(x, (x**2).min(axis=1)).describe()[0]


def test_a_far_design_does_not_spoil_the_law_nearby():
    x, new = np.vstack([around_one(9, 0.2, 0), [20, 20, 0.05]]), around_one(50, 0.2, 9)
    y = stress(x) * np.r_[np.ones(9), 1000]
    law = CurvedLaw.fit(x, y, np.linspace(1, 0.1, 10))
    assert law.predict(new)[0] == pytest.approx(stress(new), rel=0.02)


def test_noise_is_not_taken_for_slopes():
    x, new = around_one(30, 0.1, 0), around_one(50, 0.1, 9)
    y = stress(x) * np.random.default_rng(1).normal(1, 0.02, 30)
    assert CurvedLaw.fit(x, y, np.ones(30)).predict(new)[0] == pytest.approx(stress(new), rel=0.03)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_of_an_output_does_not_matter(unit):
    x, new, surrogate = around_one(15, 1, 0), around_one(5, 0.3, 9), Auto(Settings())
    surrogate.fit(x, unit * stress(x)[:, None])
    mean, deviation = (column[:, 0] / unit for column in surrogate.predict(new))
    assert mean == pytest.approx(stress(new), rel=0.02)
    assert ((deviation > 0) & (deviation < 0.1 * mean)).all()
