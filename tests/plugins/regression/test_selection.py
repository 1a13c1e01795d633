import numpy as np
import pytest

from aeroloop import Settings
from aeroloop_plugins.regression import model_selection
from aeroloop_plugins.regression.auto import Auto, FailureModes
from aeroloop_plugins.regression.blend import stacked_shares


def designs(rows, seed, inputs=4):
    return np.random.default_rng(seed).uniform(1, 5, (rows, inputs))


def fitted(x, y, kind=Auto, weighted=False):
    surrogate = kind(Settings())
    surrogate.fit(x, y[:, None], weights=np.ones((len(y), 1)) if weighted else None)
    return surrogate


def weakest(x):
    a, b, c, d = x.T
    return np.min([a**2.6 * b**0.3, 2 * b**2, 1.5 * c**3 / d**0.2, 6 * d], axis=0)


@pytest.mark.parametrize(
    ("law", "rows", "name"),
    [
        (lambda x: 6400 + x @ [3, 50, -2, 7], 6, "exactly linear"),
        (lambda x: -3 * x[:, 0] ** 2.5 / x[:, 2], 6, "an exact power law"),
        (lambda x: ((x - 3) ** 2).sum(axis=1) - 5, 10, "exactly quadratic"),
        (lambda x: (x[:, 0] - x[:, 1]) ** 2 - x[:, 3], 16, "exactly quadratic"),
    ],
)
def test_an_exact_law_is_found_from_one_row_more_than_it_has_terms(law, rows, name):
    x, new = designs(rows, 0), designs(20, 1)
    surrogate = fitted(x, law(x))
    assert surrogate.describe() == [name]
    np.testing.assert_allclose(surrogate.predict(new)[0][:, 0], law(new), rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize(("power", "word"), [(1, "lowest"), (-1, "highest")])
def test_the_creases_between_failure_modes_are_followed(power, word):
    x, new = designs(110, 0), designs(300, 1)
    surrogate = fitted(x, weakest(x) ** power, FailureModes)
    errors = np.log(surrogate.predict(new)[0][:, 0] / weakest(new) ** power)
    assert word in surrogate.describe()[0]
    assert np.sqrt(np.mean(errors**2)) < 0.02


def test_a_weighted_fit_is_sure_at_its_designs_and_honest_elsewhere():
    x, new = designs(20, 0), designs(300, 1)
    surrogate = fitted(x, weakest(x), weighted=True)
    (here, sure), (there, unsure) = surrogate.predict(x), surrogate.predict(new)
    np.testing.assert_allclose(here[:, 0], weakest(x), rtol=0.03)
    assert np.median(sure / here) < 0.5 * np.median(unsure / there)
    assert np.mean(np.abs(there[:, 0] - weakest(new)) < 1.645 * unsure[:, 0]) > 0.7


@pytest.mark.parametrize("rows", [1, 2, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_fewer_rows_than_inputs(rows, weighted):
    x = designs(rows, 0)
    assert np.isfinite(fitted(x, weakest(x), weighted=weighted).predict(designs(5, 1))).all()


def test_designs_that_nearly_coincide():
    x = np.vstack([designs(8, 0), 2 + 1e-9 * designs(20, 1)])
    mean, _ = fitted(x, weakest(x), weighted=True).predict(x[-1:])
    assert mean[0, 0] == pytest.approx(weakest(x)[-1], rel=0.01)


def test_steps_bring_in_trees_which_also_learn_from_rows_beyond_the_kriging_limit(monkeypatch):
    monkeypatch.setattr(model_selection, "MOST_KRIGED_ROWS", 40)

    def steps(x):
        return 3.0 * (x[:, 0] > 3) - 2.0 * (x[:, 1] > 2)

    x, new = designs(300, 0, inputs=2), designs(200, 1, inputs=2)
    surrogate = fitted(x, steps(x))
    assert "trees" in surrogate.describe()[0]
    assert np.abs(surrogate.predict(new)[0][:, 0] - steps(new)).mean() < 0.1


def test_independent_errors_are_blended_by_their_precision():
    errors = np.random.default_rng(0).normal(size=(3, 4000)) * np.array([[1], [2**0.5], [10]])
    np.testing.assert_allclose(stacked_shares(errors), [2 / 3, 1 / 3, 0], atol=0.03)
