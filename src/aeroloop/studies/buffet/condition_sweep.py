"""The `[conditions]` table of a buffet study."""

from itertools import product
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from ...data.condition import CONDITIONS, Condition
from ...learning.hierarchy import Policy
from ...plugin.settings import Listed, Settings

if TYPE_CHECKING:
    from ...learning.fields.conditions import ConditionRange

MOST_CONDITIONS, USUAL_COUNT = 400, 13

Positive = Annotated[list[PositiveFloat], Listed, Field(min_length=1)]
Angles = Annotated[list[Annotated[float, Field(gt=-180, lt=180)]], Listed, Field(min_length=1)]


class ConditionSweep(Settings):
    """The wing at rest, at every combination of the listed values."""

    mach: Positive | None = None
    alpha_deg: Angles | None = None
    reynolds: Positive | None = None
    periods: Annotated[int, Field(ge=4, le=1000)] = 20
    """Of each case, in periods of the trained flow. The later half is analysed."""
    policy: Policy = "auto"
    tolerance: PositiveFloat = 0.2
    """The largest expected error of the mean and RMS maps at which the ROM is trusted."""
    budget: Annotated[int, Field(ge=0)] | None = None
    """The most conditions that may go to the solver."""

    @model_validator(mode="after")
    def _has_cases(self) -> Self:
        count = np.prod([len(values) for values in self.lists.values()])
        if not self.lists:
            raise ValueError("there is nothing to sweep. List `mach`, `alpha_deg` or `reynolds`.")
        if count > MOST_CONDITIONS:
            raise ValueError(f"{count:,} conditions are over the limit of {MOST_CONDITIONS}.")
        return self

    @classmethod
    def across(cls, spanned: "ConditionRange", base: Condition) -> Self:
        """Through the trained range of the incidence, or else of the first quantity that varies."""
        free = spanned.free
        name = "alpha_deg" if "alpha_deg" in free else free[0]
        trained = spanned.values[name]
        values = np.linspace(trained.min(), trained.max(), USUAL_COUNT).round(6).tolist()
        return cls(**{other: [base.stated[other]] for other in free} | {name: values})

    @property
    def lists(self) -> dict[str, list[float]]:
        return {name: sorted({*values}) for name in CONDITIONS if (values := getattr(self, name))}

    @property
    def axis(self) -> str:
        """The quantity along which an onset is sought: the incidence, if that is swept."""
        return max(self.lists, key=lambda name: (len(self.lists[name]) > 1, name == "alpha_deg"))

    @property
    def cases(self) -> list[Condition]:
        rows = product(*self.lists.values())
        return [Condition(**dict(zip(self.lists, row, strict=True))) for row in rows]
