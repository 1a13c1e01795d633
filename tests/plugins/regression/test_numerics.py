"""Each hand-written piece of mathematics, against a library or against its definition."""

import numpy as np
import pytest
import torch
from scipy.optimize import approx_fprime
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct, Matern, WhiteKernel

from aeroloop_plugins.regression.calibration import widening
from aeroloop_plugins.regression.kriging import Covariance, Features, Posterior
from aeroloop_plugins.regression.network import Stack, _Adam
from aeroloop_plugins.regression.pyramid import widths
from aeroloop_plugins.regression.soft_minimum_fit import natural_side
from aeroloop_plugins.regression.trees import Trees
from aeroloop_plugins.regression.tuning import Range, tune

U, NEW = np.random.default_rng(0).normal(size=(2, 15, 2))
Z = np.sin(U.sum(axis=1))
HYPER = np.log([0.5, 2.0, 3.0, 0.25, 0.01, 1.5, 0.3, 0.7])


def posterior(rows=slice(None)):
    return Posterior(Features(U[rows], [U[rows]]), Z[rows], np.ones(15)[rows], HYPER)


def test_kriging_agrees_with_scikit_learn():
    kernel = 1.5 * RBF([2, 0.5]) + 0.3 * Matern([1 / 1.5, 2], nu=1.5) + WhiteKernel(0.01)
    theirs = GaussianProcessRegressor(kernel + 0.7 * DotProduct(1e-9), optimizer=None).fit(U, Z)
    ours = posterior().predict(Features(NEW, [NEW]))
    np.testing.assert_allclose(ours, theirs.predict(NEW, return_std=True), rtol=1e-6)


def test_the_closed_form_is_leaving_one_out():
    errors, deviations = posterior().left_out(Z)
    mean, deviation = posterior(slice(1, None)).predict(Features(U[:1], [U[:1]]))
    assert [errors[0], deviations[0]] == pytest.approx([mean[0] - Z[0], deviation[0]])


def test_the_covariance_gradient_agrees_with_differences():
    sites = Features(U, [U], np.random.default_rng(1).dirichlet([1, 1, 1], 15))
    covariance, pull, hyper = Covariance(sites, sites), NEW @ NEW.T, np.append(HYPER, 0.2)
    differences = approx_fprime(
        hyper, lambda h: np.vdot(pull, covariance(h)) + np.exp(h[4]) * pull.trace(), 1e-7
    )
    covariance(hyper)
    np.testing.assert_allclose(covariance.gradient(pull, np.ones(15)), differences, atol=1e-3)


def test_the_stacked_gradient_agrees_with_pytorch():
    random, stack = np.random.default_rng(0), Stack(2, [3, 6, 4, 2], leak=0.1, seed=0)
    stack.values += random.normal(0, 0.2, stack.values.shape)
    u, z = (random.normal(size=(2, width, 9)).astype(np.float32) for width in (3, 2))
    masks = [(random.random((2, width, 9)) > 0.2) * np.float32(1.25) for width in (6, 4)]
    stack.backpropagate(u, z, masks)
    for network in range(2):
        layers = [[torch.tensor(p[network]).requires_grad_() for p in ps] for ps in stack.layers]
        signal = torch.tensor(u[network].T)
        for (weights, gain, shift), mask in zip(layers, masks, strict=False):
            signal = torch.nn.functional.batch_norm(
                signal @ weights.T, None, None, gain[:, 0], shift[:, 0], training=True
            )
            signal = torch.nn.functional.leaky_relu(signal, 0.1) * torch.tensor(mask[network].T)
        predicted = signal @ layers[-1][0].T + layers[-1][2].T
        torch.nn.functional.l1_loss(predicted, torch.tensor(z[network].T)).backward()
        for ours, theirs in zip(stack.gradients, layers, strict=True):
            for mine, tensor in zip(ours, theirs, strict=True):
                expected = 0 if tensor.grad is None else tensor.grad
                np.testing.assert_allclose(mine[network], expected, atol=1e-5)


def test_adam_follows_its_definition():
    values, gradient = np.ones((2, 15), np.float32)
    adam, expected, first, second = _Adam(values, gradient), 1.0, 0.0, 0.0
    for step, pull in enumerate(U.T, 1):
        gradient[:] = pull
        adam.step(0.1)
        first, second = 0.9 * first + 0.1 * pull, 0.999 * second + 0.001 * pull**2
        expected -= 0.1 * first / (1 - 0.9**step) / np.sqrt(second / (1 - 0.999**step))
    np.testing.assert_allclose(values, expected, rtol=1e-5)


def test_the_pyramid_widens_by_its_scale():
    assert widths(last_width=32, depth=3, scale=2) == [128, 64, 32]
    assert widths(last_width=10, depth=3, scale=1.5) == [23, 15, 10]


def test_stored_trees_agree_with_scikit_learn():
    theirs = ExtraTreesRegressor(80, random_state=0).fit(U, Z).predict(NEW)
    np.testing.assert_allclose(Trees.fit("extra trees", U, Z, 0).predict(NEW)[0], theirs)


def test_tuning_homes_in_on_a_minimum():
    def trial(choice):
        return 0.1 + np.log(choice["rate"] / 0.03) ** 2 + (choice["depth"] - 3) ** 2, None

    best, _ = tune({"rate": Range(1e-4, 1.0), "depth": Range(1, 8)}, trial, 20, seed=0)
    assert best == {"rate": pytest.approx(0.03, rel=0.3), "depth": 3}


def test_bars_that_are_too_narrow_are_widened_to_the_truth():
    errors = np.random.default_rng(0).normal(0, 3, 5000)
    assert widening(errors, np.ones(5000)) == pytest.approx(3, rel=0.05)


@pytest.mark.parametrize("seed", range(20))
def test_an_input_that_hardly_varies_cannot_turn_a_minimum_into_a_maximum(seed):
    u = np.random.default_rng(seed).normal(size=(16, 5)) * [0.6, 0.6, 0.6, 0.05, 0.05]
    assert natural_side(u, 2.5 * u[:, :3].min(axis=1) - 12 * u[:, 4]) == 1
