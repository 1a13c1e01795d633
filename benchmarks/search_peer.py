"""BoTorch's constrained log expected improvement, with its default Gaussian process."""

import warnings

import numpy as np
import torch
from botorch.acquisition.analytic import (
    LogConstrainedExpectedImprovement,
    LogProbabilityOfFeasibility,
)
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf
from gpytorch.mlls import ExactMarginalLogLikelihood

from aeroloop.design.space import Space, Variable


def botorch_trace(case, seed, calls):
    """Return the best feasible objective after each call, from a first sample as large as ours."""
    torch.manual_seed(seed)
    space = Space({str(i): Variable(**variable) for i, variable in enumerate(case.variables)})
    limits = {i + 1: (limit.get("min"), limit.get("max")) for i, limit in enumerate(case.limits)}
    low, high = np.array(list(limits.values()), dtype=float).T
    cube = torch.tensor([[0.0], [1.0]], dtype=torch.double).repeat(1, len(space))
    x = space.sample(len(space) + 1, np.random.default_rng(seed))
    y = np.array([case.respond(*row) for row in x.tolist()])
    while True:
        broken = ((y[:, 1:] < low) | (y[:, 1:] > high)).any(axis=1)
        best = np.minimum.accumulate(np.where(broken, np.inf, y[:, 0]))
        if len(y) >= calls or best[-1] <= case.goal:
            return best
        with warnings.catch_warnings(action="ignore"):
            model = SingleTaskGP(torch.tensor(space.encode(x)), torch.tensor(y))
            fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
            if np.isfinite(best[-1]):
                aim = LogConstrainedExpectedImprovement(model, best[-1], 0, limits, maximize=False)
            else:
                aim = LogProbabilityOfFeasibility(model, limits)
            unit = optimize_acqf(aim, cube, q=1, num_restarts=5, raw_samples=256)[0]
        x = np.vstack([x, space.decode(unit.numpy())])
        y = np.vstack([y, case.respond(*x[-1].tolist())])
