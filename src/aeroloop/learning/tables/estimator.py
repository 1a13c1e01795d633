"""Any table surrogate as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ...plugin.registry import Registry


class Regressor(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The surrogate named `plugin`, for pipelines, grid searches and cross-validation."""

    def __init__(
        self, plugin: str = "auto", settings: Mapping[str, Any] | None = None, seed: int = 0
    ) -> None:
        self.plugin = plugin
        self.settings = settings
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=float, multi_output=True, y_numeric=True)
        self.output_shape_ = y.shape[1:]
        self.surrogate_ = Registry.installed().create("surrogate", self.plugin, self.settings)
        self.surrogate_.fit(X, np.asarray(y, float).reshape(len(y), -1), seed=self.seed)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        check_is_fitted(self)
        answer = self.surrogate_.predict(validate_data(self, X, dtype=float, reset=False))
        mean, deviation = (part.reshape(-1, *self.output_shape_) for part in answer)
        return (mean, deviation) if return_std else mean
