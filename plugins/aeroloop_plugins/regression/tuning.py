"""Bayesian optimisation of hyperparameters: a Gaussian process and expected improvement."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy.special import ndtr

from aeroloop import Floats

from .kriging_model import Form, KrigingModel

CANDIDATES = 1000
RANDOM_TRIALS = 6

Hyperparameters: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Range:
    """Searched on a logarithmic scale. Whole-number limits give whole numbers."""

    low: float
    high: float

    def at(self, fraction: Floats) -> Floats:
        whole = isinstance(self.low, int)
        low, high = (self.low - 0.49, self.high + 0.49) if whole else (self.low, self.high)
        value: Floats = low * (high / low) ** fraction
        return np.round(value) if whole else value


def tune(
    space: Mapping[str, Range],
    trial: Callable[[Hyperparameters], tuple[float, Floats]],
    trials: int,
    seed: int,
) -> tuple[Hyperparameters, Floats]:
    """Return the choice whose trial had the least loss, and that trial's predictions."""
    random = np.random.default_rng(seed)
    tried, outcomes = np.empty((0, len(space))), []
    losses: list[float] = []
    for number in range(trials if space else 1):
        candidates = random.random((CANDIDATES, len(space)))
        for at, limits in enumerate(space.values()):
            candidates[:, at] = limits.at(candidates[:, at])
        best = 0 if number < RANDOM_TRIALS else _most_promising(candidates, tried, losses)
        choice = {
            name: type(limits.low)(value)
            for (name, limits), value in zip(space.items(), candidates[best], strict=True)
        }
        loss, predictions = trial(choice)
        tried = np.vstack([tried, candidates[best]])
        losses.append(loss)
        outcomes.append((choice, predictions))
    return outcomes[int(np.argmin(losses))]


def _most_promising(candidates: Floats, tried: Floats, losses: list[float]) -> int:
    z = np.log(np.clip(losses, 1e-12, 1e12))
    form = Form("quadratic", log_inputs=True, log_output=False)
    mean, deviation = KrigingModel.fit(form, tried, z, np.ones_like(z)).predict(candidates)
    gain = (z.min() - mean) / deviation
    density = np.exp(-(gain**2) / 2) / np.sqrt(2 * np.pi)
    return int(np.argmax(deviation * (gain * ndtr(gain) + density)))
