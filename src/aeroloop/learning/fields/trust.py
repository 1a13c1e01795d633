"""The error to expect of a prediction, from what free runs on solved data have shown."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from ...base.arrays import Floats
from ...data.answer import Answer

# The training run's own sampling error, as a share of that between two of its stretches (squared).
TRAINING_CHANCE = 0.1
# Members that learn from the same runs share much of their error, which no spread shows.
LEAST_BY_SPREAD = 8.0
UNSOUND = "the model is worse than the mean field"
BY_STATISTICS = {"judged": "by its statistics, since the phase of this flow cannot be predicted"}


def by_statistics(answer: Answer) -> bool:
    return "judged" in answer.notes


def judged_error(answer: Answer) -> float:
    """The expected error to hold against a tolerance."""
    return answer.errors["statistics" if by_statistics(answer) else "relative"]


@dataclass(frozen=True)
class HeldOut:
    """What free runs on the held-out end of the training data showed.

    Attributes:
        error: Their free-run error.
        steps: Their length.
        growth: The power of the length with which the error grows, as phase drifts.
        novelty: How far their motion was from the rest of the training data.
        fluctuation: The RMS fluctuation of their cp.
        statistics: The error of their mean and RMS maps, with any random part added.
        forces: The error of their generalised forces, if the surface has any.
    """

    error: float
    steps: int
    growth: float
    novelty: float
    fluctuation: float
    statistics: float | None = None
    forces: float | None = None


@dataclass(frozen=True)
class ErrorModel:
    """The mean square error of cp in a free run at one flight condition, as a sum of causes.

    Attributes:
        at_rest, by_displacement, by_rate: What the model misses even on its training motion: a
            constant, and factors of `TrainingRange.activity`. They hold for `steps` steps.
        growth: The power of the length with which the root of their sum grows.
        by_spread: The factor of the variance among the model's members.
        by_novelty: Without members, that of the square of `TrainingRange.novelty`.
        unseen: The share of the square error that is fluctuation which the prediction lacks.
        in_statistics: The share that also shows in the mean and RMS maps.
        between: The square error of interpolating between flight conditions.
    """

    at_rest: float
    by_displacement: float
    by_rate: float
    steps: float
    growth: float
    by_spread: float
    by_novelty: float
    unseen: float
    in_statistics: float
    between: float = 0.0

    @classmethod
    def from_held_out(cls, held: HeldOut) -> Self:
        """With no other evidence, half of the error is put down to unfamiliar motion."""
        half = (held.error * held.fluctuation) ** 2 / 2
        novel = half / max(held.novelty, 0.05) ** 2
        return cls(half, 0, 0, held.steps, held.growth, 0, novel, 0.5, 0.5)

    @classmethod
    def mixed(cls, models: Sequence[Self], weights: Floats) -> Self:
        return cls(*(weights @ [astuple(model) for model in models]).tolist())

    def errors(
        self,
        activity: Floats,
        steps: int,
        novelty: float,
        spread: float,
        kept: float,
        random: float,
    ) -> dict[str, float]:
        """The expected errors of one run: in cp, and relative to its true fluctuation.

        Args:
            spread: The variance among the members.
            kept, random: The variance in time of the free run, and of the noise added to it.
        """
        usual = self.at_rest + float(activity @ [self.by_displacement, self.by_rate])
        usual += self.by_novelty * novelty**2
        length = steps / self.steps
        # Once the phase is lost, a longer run loses no more.
        drifted = min(usual * length ** (2 * self.growth), max(usual, 2 * kept + random))
        # The members also part on trained motion, so these two measure the same error.
        doubt = max(max(self.by_spread, LEAST_BY_SPREAD) * spread - drifted - self.between, 0)
        square = drifted + self.between + doubt
        true = max(kept + (random or self.unseen * min(drifted, usual)), 1e-12)
        # What a random flow's statistics miss is mostly chance, which a longer run averages out.
        chance = 1 / length + TRAINING_CHANCE if random else 1
        # Being unsure of a motion shows in the phase more than in the maps.
        statistics = self.in_statistics * usual * chance + doubt / 4 + self.between
        return {
            "relative": float(np.sqrt((square + random) / true)),
            "cp": float(np.sqrt(square + random)),
            "statistics": float(np.sqrt(statistics / true)),
            "cp_statistics": float(np.sqrt(statistics)),
        }
