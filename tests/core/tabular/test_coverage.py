from itertools import product

import numpy as np
import pytest
from scipy.linalg import hadamard
from scipy.stats import qmc

from aeroloop import fit_table, load_model
from aeroloop.learning.tables.coverage import Coverage

RANDOM = np.random.default_rng(0)
A, B = RANDOM.uniform(1, 5, (2, 300))
SWEEP = np.array([[w, 2] for w in (1, 1.5, 2, 3, 4, 5)] + [[2, h] for h in (1, 1.5, 3, 4, 5)])


def fitted(x, y, plugin="sklearn"):
    settings = {"regressor": "LinearRegression"} if plugin == "sklearn" else {}
    return fit_table(x, y, plugin=plugin, settings=settings, score=False)


@pytest.mark.parametrize("plugin", ["auto", "sklearn"])
def test_a_sweep_of_one_input_at_a_time_is_not_sure_of_their_product(plugin, tmp_path):
    fitted(SWEEP, SWEEP.prod(axis=1) + 1, plugin).save(tmp_path / "model.h5")
    model = load_model(tmp_path / "model.h5")
    found = model.predict([[5, 5], [1, 5], [3.5, 2]])
    assert found.extrapolated.tolist() == [True, True, False]
    assert (abs(found.y1 - [26, 6, 8]) <= 3 * found.y1_std + 1e-9).all()
    assert found.y1_std[2] < 1e-9
    assert "exact" not in " ".join(model.headlines)


@pytest.mark.parametrize(("levels", "power"), [((1, 3), 2), ((1, 2, 3), 3)])
def test_few_levels_cannot_show_a_law_to_be_exact(levels, power):
    x = np.array(list(product(levels, repeat=3)), float)
    model = fitted(x, (x**power).sum(axis=1) - 20, "auto")
    found = model.predict([1.5, 1.5, 1.5])
    assert abs(found.y1 - (3 * 1.5**power - 20)).item() < 2 * found.y1_std.item()
    assert "exact" not in model.headlines[1]


@pytest.mark.parametrize(
    ("x", "inside", "outside"),
    [
        (np.c_[A, 2 * A][:20], [3, 6], [2, 8]),
        (np.c_[A, 1 / A**2][:20], [3, 1 / 9], [4, 0.5]),
        (np.c_[A, B][A < B], [2, 4], [4, 2]),
        (np.c_[A, B][(A < 2) | (B < 2)], [1.5, 4], [4, 4]),
        (np.c_[A, B, 12 - A - B][:40], [3, 3, 6], [3, 3, 7]),
        (np.c_[A, B, A * B][:40], [3, 3, 9], [3, 3, 11]),
        (np.c_[A, np.full(300, 2)], [3, 2], [3, 2.01]),
        (np.geomspace(0.5, 100, 25)[:, None], [0.5], [0.49]),
    ],
)
def test_what_the_rows_cannot_tell_is_extrapolated(x, inside, outside):
    found = fitted(x, x.sum(axis=1)).predict([inside, outside])
    assert found.extrapolated.tolist() == [False, True]


def test_a_category_speaks_only_for_the_sizes_that_it_was_tried_at():
    table = {"t": A[:40], "alloy": np.where(A[:40] < 3, "steel", "alu"), "mass": A[:40]}
    model = fit_table(table, inputs=["t", "alloy"], score=False)
    found = model.predict({"t": [2, 4.5], "alloy": ["steel", "steel"]})
    assert found.extrapolated.tolist() == [False, True]


@pytest.mark.parametrize(
    "unit",
    [
        qmc.LatinHypercube(10, rng=0).random(30),
        qmc.LatinHypercube(30, rng=0).random(60),
        np.array(list(product((0.0, 1.0), repeat=10))),
        (hadamard(32)[:, 1:31] + 1) / 2,
    ],
)
def test_the_interior_of_an_ordinary_plan_is_not_extrapolated(unit):
    new = np.random.default_rng(1).uniform(0.05, 0.95, (200, unit.shape[1]))
    assert not fitted(1 + unit, unit.sum(axis=1)).predict(1 + new).extrapolated.any()


def test_many_designs_at_once_are_flagged_as_each_is_alone():
    random = np.random.default_rng(0)
    rows = random.random((400, 2))
    coverage = Coverage(rows[np.hypot(*(rows - 0.5).T) > 0.3])
    asked = random.random((6000, 2))
    together = next(coverage.beyond(asked))[1]
    in_parts = np.concatenate([next(coverage.beyond(part))[1] for part in np.split(asked, 6)])
    assert together.any()
    assert np.array_equal(together, in_parts)
