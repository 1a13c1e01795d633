"""The four usual regressors that the PDRN is compared with, given the same tuning."""

from collections.abc import Mapping
from typing import Any, ClassVar

from sklearn.ensemble import GradientBoostingRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from .scikit import Scikit
from .tuning import Hyperparameters, Range


class Ann(Scikit):
    """A multilayer perceptron with layers of one width, trained by L-BFGS as suits small tables."""

    space: ClassVar[Mapping[str, Range]] = {
        "width": Range(4, 40),
        "depth": Range(1, 2),
        "alpha": Range(1e-4, 3.0),
    }

    def estimator(self, choice: Hyperparameters, final: bool) -> Any:
        return MLPRegressor(
            hidden_layer_sizes=(choice["width"],) * choice["depth"],
            alpha=choice["alpha"],
            solver="lbfgs",
            max_iter=self.settings.final_epochs if final else self.settings.epochs,
        )


class BoostedTrees(Scikit):
    """Least-squares boosting of regression trees."""

    space: ClassVar[Mapping[str, Range]] = {
        "n_estimators": Range(30, 250),
        "learning_rate": Range(0.02, 0.4),
        "max_depth": Range(2, 6),
        "min_samples_leaf": Range(1, 12),
    }

    def estimator(self, choice: Hyperparameters, final: bool) -> Any:
        return GradientBoostingRegressor(**choice, max_features=0.5)


class Svr(Scikit):
    """Support vector regression with a Gaussian kernel."""

    space: ClassVar[Mapping[str, Range]] = {
        "C": Range(0.3, 300.0),
        "gamma": Range(1e-3, 2.0),
        "epsilon": Range(1e-3, 0.3),
    }

    def estimator(self, choice: Hyperparameters, final: bool) -> Any:
        return SVR(**choice, max_iter=100_000)


class Gpr(Scikit):
    """Gaussian process regression with one length for all inputs, tuned as the others are."""

    space: ClassVar[Mapping[str, Range]] = {"length": Range(0.3, 100.0), "noise": Range(1e-9, 0.3)}

    def estimator(self, choice: Hyperparameters, final: bool) -> Any:
        kernel = Matern(choice["length"], nu=2.5)
        return GaussianProcessRegressor(kernel, alpha=choice["noise"], optimizer=None)
