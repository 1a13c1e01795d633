"""Surrogates made from scikit-learn's regressors.

A fitted estimator can only be saved by pickle. So the state is the training rows, the chosen
parameters and the seed, from which the same estimators are fitted again on loading.
"""

import sys
import warnings
from abc import abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import Kernel
from sklearn.utils import all_estimators

from aeroloop import Floats, InputError, Tree
from aeroloop.base.errors import suggest
from aeroloop.base.progress import track

from .calibration import folds
from .point_models import PointModel
from .settings import SklearnSettings
from .tuning import Hyperparameters, Range, tune


class Scikit(PointModel):
    """One estimator for each output, with its `space` tuned for that output."""

    space: ClassVar[Mapping[str, Range]] = {}

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @abstractmethod
    def estimator(self, choice: Hyperparameters, final: bool) -> Any:
        """Return an unfitted estimator, for a trial or for the final fit."""

    def learn(self, u: Floats, z: Floats, seed: int) -> tuple[Tree, Floats]:
        trials = self.settings.trials if self.space else 1
        with track("Tuning", trials * z.shape[1]) as advance:
            tuned = [
                tune(self.space, partial(self._trial, u, column, seed, advance), trials, seed)
                for column in z.T
            ]
        choices, held_out = zip(*tuned, strict=True)
        return {"u": u, "z": z, "choices": choices, "seed": seed}, np.column_stack(held_out)

    def restore(self, state: Tree) -> None:
        super().restore(state)
        u, z, choices, seed = (self.learned[key] for key in ("u", "z", "choices", "seed"))
        self.estimators = [
            self._fitted(choice, u, column, seed, final=True)
            for choice, column in zip(choices, z.T, strict=True)
        ]

    def evaluate(self, u: Floats) -> Floats:
        return np.column_stack([estimator.predict(u) for estimator in self.estimators])

    def describe(self) -> list[str]:
        return [
            ", ".join(f"{name} {value:.3g}" for name, value in choice.items())
            for choice in self.learned["choices"]
        ]

    def _trial(
        self,
        u: Floats,
        z: Floats,
        seed: int,
        advance: Callable[[int], None],
        choice: Hyperparameters,
    ) -> tuple[float, Floats]:
        predicted = np.empty_like(z)
        for kept, held in folds(len(u), self.settings.folds, seed):
            predicted[held] = self._fitted(choice, u[kept], z[kept], seed).predict(u[held]).ravel()
        advance(1)
        return float(np.abs(predicted - z).mean()), predicted

    def _fitted(
        self, choice: Hyperparameters, u: Floats, z: Floats, seed: int, final: bool = False
    ) -> Any:
        estimator = self.estimator(choice, final)
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, seed))
        # Cross-validation judges a fit, whether or not it stopped at its limit of iterations.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            try:
                return estimator.fit(u, z)
            except ValueError as error:
                raise InputError(
                    f"{type(estimator).__name__} cannot be fitted: {error} Change its parameters."
                ) from error


class AnyRegressor(Scikit):
    """The regressor that the user names, on the table's own numbers."""

    standardised = False
    settings: SklearnSettings

    def estimator(self, choice: Hyperparameters, final: bool) -> Any:
        given = self.settings.regressor
        try:
            estimator = _built({"class": given} if isinstance(given, str) else given)
            estimator.set_params(**_built(self.settings.parameters))
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"surrogate 'sklearn': {error}") from None
        if not is_regressor(estimator):
            raise InputError(f"{estimator} is not a regressor. Name one, such as 'Ridge'.")
        # A pipeline reads pickles from its `memory` folder.
        caches = [name for name in estimator.get_params() if name.split("__")[-1] == "memory"]
        return estimator.set_params(**dict.fromkeys(caches))


def _built(value: Any) -> Any:
    """Undo `settings.described`."""
    match value:
        case {"class": str(name)}:
            return _estimator_class(name)(**_built(value.get("parameters", {})))
        case {"tuple": list(items)}:
            return tuple(_built(items))
        case {"float": str(text)}:
            return float(text)
        case dict():
            return {key: _built(item) for key, item in value.items()}
        case list():
            return [_built(item) for item in value]
    return value


def _estimator_class(name: str) -> Any:
    """Find a class without importing what a file names, since an import runs code."""
    module, _, short = name.rpartition(":")
    found = getattr(sys.modules.get(module), "__dict__", {}).get(short)
    if isinstance(found, type) and issubclass(found, BaseEstimator | Kernel):
        return found
    if module and module.partition(".")[0] != "sklearn":
        raise ValueError(f"{name} is not loaded. Use this model from Python, after importing it.")
    known = dict(all_estimators())
    if short not in known:
        regressors = dict(all_estimators("regressor"))
        raise ValueError(f"scikit-learn has no {short!r}. {suggest(short, regressors)}")
    return known[short]
