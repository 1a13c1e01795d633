"""What holds for all table surrogates, with their tuning cut short."""

import numpy as np
import pytest

from aeroloop import Registry, TableSurrogate
from aeroloop.io.storage import read_tree, write_tree

REGISTRY = Registry.installed()
QUICK = {
    "auto": {},
    "failure_modes": {},
    "pdrn": {"trials": 1, "epochs": 30, "final_epochs": 60},
    "ann": {"trials": 1, "folds": 2, "epochs": 30, "final_epochs": 60},
    "ensemble": {"trials": 1, "folds": 2},
    "svr": {"trials": 7, "folds": 3},
    "gpr": {"trials": 7, "folds": 3},
    "sklearn": {"regressor": "ExtraTreesRegressor", "parameters": {"n_estimators": 8}},
}
pytestmark = pytest.mark.parametrize("name", QUICK)


def fitted(name, x, y):
    surrogate = REGISTRY.create("surrogate", name, QUICK[name])
    surrogate.fit(x, y, seed=3)
    return surrogate


def sample(rows, seed):
    random = np.random.default_rng(seed)
    x = random.uniform(1, 3, (rows, 2))
    return x, x[:, :1] ** 2 + np.sin(x[:, 1:]) + random.normal(0, 0.1, (rows, 1))


def test_it_learns_is_calibrated_repeats_and_survives_a_file(name, tmp_path):
    (x, y), (new, actual) = sample(90, 0), sample(400, 1)
    surrogate = fitted(name, x, y)
    mean, deviation = surrogate.predict(new)
    assert isinstance(surrogate, TableSurrogate)
    assert np.std(mean - actual) < 0.35 * actual.std()
    assert np.mean(np.abs(mean - actual) < 1.645 * deviation) > 0.8
    assert np.median(deviation) < 0.5 * actual.std()

    np.testing.assert_array_equal(fitted(name, x[::-1], y[::-1]).predict(new), (mean, deviation))

    write_tree(tmp_path / "state.h5", "model", surrogate.state())
    restored = REGISTRY.create("surrogate", name, QUICK[name])
    restored.restore(read_tree(tmp_path / "state.h5", "model"))
    np.testing.assert_allclose(restored.predict(new), (mean, deviation), rtol=1e-9)


def test_constant_columns_and_conflicting_repeats(name):
    x, y = sample(6, 0)
    x = np.column_stack([np.tile(x, (2, 1)), np.full(12, 0.1)])
    y = np.column_stack([np.vstack([y - 0.5, y + 0.5]), np.full(12, 7.0)])
    mean, deviation = fitted(name, x, y).predict(np.vstack([x, [0.0, -1.0, 5.0]]))
    assert np.isfinite([mean, deviation]).all()
    np.testing.assert_allclose(mean[:12, 1], 7.0, rtol=0.03)
    assert deviation[:, 0].min() >= 0.5
