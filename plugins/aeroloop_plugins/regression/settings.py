"""Settings of the table surrogates."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from aeroloop import Settings


class TuningSettings(Settings):
    trials: PositiveInt = 30
    """How many settings Bayesian optimisation tries."""
    folds: int = Field(5, ge=2)
    """Of the cross-validation that judges each trial."""


class NetworkSettings(TuningSettings):
    epochs: PositiveInt = 500
    """Of each trial."""
    final_epochs: PositiveInt = 1000
    """Of the best trial's network, on all rows."""


class PyramidSettings(NetworkSettings):
    last_width: Annotated[int, Field(ge=1, le=256)] | None = None
    """Neurons in the last hidden layer. By default tuned from 8 to 32."""
    depth: Annotated[int, Field(ge=1, le=6)] | None = None
    """Hidden layers. By default tuned from 2 to 4."""
    scale: Annotated[float, Field(ge=1, le=3)] | None = None
    """How much wider each layer is than the next. By default tuned from 1.2 to 2."""
    leak: Annotated[float, Field(ge=0, lt=1)] | None = None
    """Slope of the leaky ReLU below zero. By default tuned from 0.01 to 0.3."""
    dropout: float = Field(0.02, ge=0, lt=1)
    batch_size: int = Field(64, ge=2)
    learning_rate: PositiveFloat = 0.02
    """Adam's first step size, which falls to zero along a cosine."""


def described(value: Any) -> Any:
    """An estimator or kernel as plain data: its class and its parameters, and so on within them."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        kind = type(value)
        parameters = described(value.get_params(deep=False))
        return {"class": f"{kind.__module__}:{kind.__qualname__}", "parameters": parameters}
    if isinstance(value, Mapping):
        return {key: described(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return {"tuple": described(list(value))}
    if isinstance(value, list):
        return [described(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if hasattr(value, "tolist"):
        return described(value.tolist())
    raise ValueError(
        f"{value!r} cannot be stored as plain data. Set the regressor up with numbers, text and "
        "other estimators only."
    )


class SklearnSettings(Settings):
    regressor: Annotated[str | dict[str, Any], BeforeValidator(described)] = "ExtraTreesRegressor"
    """The name of a regressor in scikit-learn or, from Python, any regressor or pipeline."""
    parameters: dict[str, Any] = Field(default_factory=dict)
    """Passed to its ``set_params``."""
    folds: int = Field(5, ge=2)
    """Of the cross-validation that sizes the error bars."""
