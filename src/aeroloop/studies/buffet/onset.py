"""What a sweep of flight conditions found: the loads at each, and where buffet sets in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any, Self

import numpy as np

from ...data.answer import Answer
from ...data.condition import Condition
from ...data.run import Run
from ...learning.fields.scoring import Moments, rms
from ...learning.fields.sketch import at_probes, peak_period, probes_among
from ...learning.fields.trust import by_statistics
from .wing import Wing

FAINT = 0.05  # of the trained fluctuation: anything weaker is not buffet
FADING = 0.7  # an oscillation that falls to this share within half of the record is dying out


@dataclass(frozen=True)
class RestingFlow:
    """The flow round the wing at rest at one flight condition.

    Attributes:
        fluctuation: The RMS of cp over the suction side; None if there is no answer.
        period: Of the buffet in steps, or None if the flow settles.
        loads: By name, the mean and RMS of each coefficient.
    """

    condition: Condition
    answer: Answer
    fluctuation: float | None = None
    period: float | None = None
    loads: dict[str, dict[str, float]] | None = None

    @classmethod
    def of(cls, condition: Condition, answer: Answer, wing: Wing, trained: float) -> Self:
        if not answer.ok:
            return cls(condition, answer)
        cp = answer.values["cp"]
        probes = at_probes(cp, probes_among(np.flatnonzero(wing.upper)))
        early, late = (rms(half.std(axis=0)) for half in np.array_split(probes, 2))
        buffets = late > FAINT * trained and (late > FADING * early or by_statistics(answer))
        histories = zip(wing.loads.names, wing.loads.of(cp).T, strict=True) if wing.frame else ()
        return cls(
            condition,
            answer,
            rms(Moments.of(cp).rms[wing.upper]),
            peak_period(probes) if buffets else None,
            {name: {"mean": load.mean(), "rms": load.std()} for name, load in histories},
        )

    @property
    def solved(self) -> bool:
        return self.answer.source != "surrogate"

    @property
    def doubts(self) -> list[str]:
        return list(self.answer.doubts) if self.answer.ok else [self.answer.reason]

    def summary(self, wing: Wing) -> dict[str, Any]:
        return {
            **self.condition.stated,
            "source": self.answer.source,
            "buffet": self.period is not None if self.answer.ok else None,
            "frequency": self.period and 1 / (self.period * wing.domain.step),
            "rms_cp": self.fluctuation,
            "loads": self.loads,
            "estimated_error": self.answer.errors.get("statistics"),
            "doubts": self.doubts,
        }


@dataclass(frozen=True)
class BuffetOnset:
    """Where buffet sets in along one quantity: between a steady case and the next."""

    name: str
    value: float
    steady: RestingFlow
    buffeting: RestingFlow

    @property
    def between(self) -> list[float]:
        return [flow.condition.stated[self.name] for flow in (self.steady, self.buffeting)]

    @property
    def condition(self) -> Condition:
        return Condition(**self.steady.condition.stated | {self.name: self.value})

    @property
    def source(self) -> str:
        return "solver" if self.steady.solved and self.buffeting.solved else "surrogate"

    def __str__(self) -> str:
        how = "solved on both sides" if self.source == "solver" else "predicted"
        how += ", with doubts" * bool(self.steady.doubts or self.buffeting.doubts)
        low, high = self.between
        return f"buffet sets in near {self.condition}, between {low:.4g} and {high:.4g} ({how})"

    def summary(self) -> dict[str, Any]:
        doubts = [*dict.fromkeys(self.steady.doubts + self.buffeting.doubts)]
        found = {"between": self.between, "source": self.source, "doubts": doubts}
        return self.condition.stated | found


def lines_along(
    name: str, flows: Sequence[RestingFlow]
) -> Iterator[tuple[Condition, list[RestingFlow]]]:
    """Group the answered cases by their other quantities, in the order of this one."""

    def others(flow: RestingFlow) -> list[tuple[str, float]]:
        return [item for item in flow.condition.stated.items() if item[0] != name]

    answered = (flow for flow in flows if flow.answer.ok)
    ordered = sorted(answered, key=lambda flow: (others(flow), flow.condition.stated[name]))
    for rest, line in groupby(ordered, others):
        yield Condition(**dict(rest)), list(line)


def onsets_in(name: str, flows: Sequence[RestingFlow]) -> list[BuffetOnset]:
    return [found for _, line in lines_along(name, flows) if (found := onset_in(name, line))]


def at_rest_among(
    tests: Sequence[Run], names: Sequence[str], wing: Wing, trained: float
) -> Iterator[RestingFlow]:
    """The recorded runs in which the wing does not move, and which state these quantities."""
    for run in tests:
        own = {name: run.condition.stated.get(name) for name in names}
        if not np.ptp(run.q, axis=0).any() and None not in own.values():
            later = Answer({"cp": run.excerpt(len(run.q) // 2).cp}, "recorded")
            yield RestingFlow.of(Condition(**own), later, wing, trained)


def onset_in(name: str, line: Sequence[RestingFlow]) -> BuffetOnset | None:
    """Past a Hopf bifurcation the variance grows linearly, so it is followed back to zero."""
    for place, (steady, first) in enumerate(pairwise(line)):
        if steady.period is None and first.period is not None:
            low, high, *further = (flow.condition.stated[name] for flow in line[place : place + 3])
            near, *far = ((flow.fluctuation or 0) ** 2 for flow in line[place + 1 : place + 3])
            value = (low + high) / 2
            if far and far[0] > near:
                value = max(high - near * (further[0] - high) / (far[0] - near), low)
            return BuffetOnset(name, value, steady, first)
    return None
