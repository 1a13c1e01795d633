"""What a model knows of one flight condition, besides its surrogate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...base.arrays import Bools, Floats
from .conditions import scatter
from .cycle import MeanCycle
from .noise import Noise, RandomPart
from .trust import ErrorModel


@dataclass(frozen=True)
class Station:
    """One flight condition, trained or mixed from trained ones.

    Attributes:
        cp, q: A warm start: the first snapshots of a training run. Older files have none.
        moments: (2, points) the mean and RMS of cp in that run.
        trained: Whether there were runs at this very condition.
    """

    error_model: ErrorModel
    cp: Floats | None = None
    q: Floats | None = None
    moments: Floats | None = None
    random: RandomPart | None = None
    trained: bool = True

    @classmethod
    def restored(cls, tree: dict[str, Any]) -> Self:
        parts = tree["random"]["noises"] if tree["random"] else []
        noises = [(MeanCycle if "fading" in part else Noise)(**part) for part in parts]
        random = RandomPart(noises) if noises else None
        built: dict[str, Any] = {"error_model": ErrorModel(**tree["error_model"]), "random": random}
        return cls(**tree | built)


def maps_of(stations: Sequence[Station], upper: Bools) -> Floats:
    """For each station, its mean and RMS maps of the suction side, end to end."""
    return np.array([s.moments for s in stations])[:, :, upper].reshape(len(stations), -1)


def mixed(stations: Sequence[Station], weights: Floats, bend: float, upper: Bools) -> Station:
    """The station between others, whose noises each give their share of the variance."""
    near = stations[int(weights.argmax())]
    moments = np.tensordot(weights, np.array([s.moments for s in stations]), 1).astype(np.float32)
    assert near.cp is not None
    assert near.moments is not None
    noises = [
        replace(noise, patterns=noise.patterns * np.float32(np.sqrt(weight)))
        for station, weight in zip(stations, weights, strict=True)
        if weight and station.random
        for noise in station.random.noises
    ]
    # `bend` was measured across two gaps, and this is within one.
    between = (bend / 2) ** 2 * 2 * scatter(maps_of(stations, upper), weights)
    if len({station.random is None for station, w in zip(stations, weights, strict=True) if w}) > 1:
        # Somewhere between them the noise sets in, and nothing says where.
        between += scatter(np.array([s.moments for s in stations])[:, 1, upper], weights)
    errors = ErrorModel.mixed([station.error_model for station in stations], weights)
    return Station(
        replace(errors, between=between),
        near.cp + (moments[0] - near.moments[0]),
        near.q,
        moments,
        RandomPart(noises) if noises else None,
        trained=bool(weights.max() > 0.99),
    )
