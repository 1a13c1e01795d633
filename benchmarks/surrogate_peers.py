"""Our surrogates and their peers behind one call, each run in a process of its own."""

import multiprocessing
import os
import resource
import sys
import time
import warnings

import numpy as np

import aeroloop


def ours(name):
    surrogate = aeroloop.Registry.installed().create("surrogate", name)

    def fit(x, y, seed):
        surrogate.fit(x, y, seed=seed)
        return surrogate.predict

    return fit


def by_output(fit_one):
    def fit(x, y, seed):
        models = [fit_one(x, column, seed) for column in y.T]
        return lambda new: np.stack([np.reshape(model(new), (2, -1)) for model in models], axis=-1)

    return fit


def smt():
    from smt.surrogate_models import KRG

    def fit_one(x, y, seed):
        model = KRG(print_global=False)
        model.set_training_values(x, y)
        model.train()
        return lambda new: (model.predict_values(new), np.sqrt(model.predict_variances(new)))

    return by_output(fit_one)


def botorch(logarithms=False):
    import torch
    from botorch.fit import fit_gpytorch_mll
    from botorch.models import SingleTaskGP
    from botorch.models.transforms import Normalize
    from gpytorch.mlls import ExactMarginalLogLikelihood

    torch.set_num_threads(1)
    warp = np.log if logarithms else np.array

    def fit_one(x, y, seed):
        torch.manual_seed(seed)
        x, y = torch.tensor(warp(x)), torch.tensor(warp(y))[:, None]
        model = SingleTaskGP(x, y, input_transform=Normalize(x.shape[1]))
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))

        def predict(new):
            with torch.no_grad():
                belief = model.posterior(torch.tensor(warp(new)), observation_noise=True)
                mean, deviation = belief.mean.numpy(), belief.variance.sqrt().numpy()
            return (np.exp(mean), np.exp(mean) * deviation) if logarithms else (mean, deviation)

        return predict

    return by_output(fit_one)


def scikit(name):
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.utils import all_estimators

    kind = dict(all_estimators("regressor"))[f"{name}Regressor" if name != "SVR" else name]

    def fit_one(x, y, seed):
        regressor = kind(random_state=seed) if "random_state" in kind().get_params() else kind()
        pipeline = make_pipeline(StandardScaler(), regressor)
        model = TransformedTargetRegressor(pipeline, transformer=StandardScaler()).fit(x, y)
        return lambda new: (model.predict(new), np.full(len(new), np.nan))

    return by_output(fit_one)


SCIKIT = ["ExtraTrees", "RandomForest", "HistGradientBoosting", "GaussianProcess", "MLP", "SVR"]
PEERS = {
    "smt": smt,
    "botorch": botorch,
    "botorch_log": lambda: botorch(logarithms=True),
    **{name: lambda name=name: scikit(name) for name in SCIKIT},
}


def measure(method, x, y, new, seed, cap):
    """Return the mean, the deviation and the fit's CPU seconds; or the reason for having none."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    fit = PEERS[method]() if method in PEERS else ours(method)
    arguments = (sender, fit, x, y, new, seed, cap)
    child = multiprocessing.get_context("fork").Process(target=_measure, args=arguments)
    child.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return f"stopped at {cap} s"
    finally:
        child.join()


def _measure(sender, fit, x, y, new, seed, cap):
    warnings.simplefilter("ignore")
    sys.stdout = open(os.devnull, "w")  # noqa: PTH123, SIM115
    started = time.process_time()
    resource.setrlimit(resource.RLIMIT_CPU, (int(started + cap),) * 2)
    try:
        predict = fit(x, y, seed)
        seconds = time.process_time() - started
        sender.send((*predict(new), seconds))
    except Exception as error:
        sender.send(f"failed: {error!r:.80}")
