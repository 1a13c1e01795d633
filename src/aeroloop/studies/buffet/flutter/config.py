"""The `[flutter]` table of a buffet study."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat

from ....data.condition import Condition
from ....learning.hierarchy import Policy
from ....plugin.settings import Listed, Settings

PerMode = Annotated[list[PositiveFloat], Listed, Field(min_length=1, max_length=100)]


class Variant(Settings):
    """Another structure with the same mode shapes. What is left out is as in [response]."""

    frequencies: PerMode | None = None
    masses: PerMode | None = None
    damping: Annotated[float, Field(ge=0, lt=1)] | None = None


class FlightCondition(Settings):
    mach: PositiveFloat | None = None
    alpha_deg: float | None = None
    reynolds: PositiveFloat | None = None

    @property
    def condition(self) -> Condition:
        return Condition.of(self)


class Flutter(Settings):
    """The search for an onset, up to the highest dynamic pressure of [response]."""

    policy: Policy = "auto"
    tolerance: Annotated[float, Field(ge=0.01, le=0.2)] = 0.03
    """The solver runs this share below and above an onset, and a prediction within it agrees."""
    budget: Annotated[int, Field(ge=0)] | None = None
    """The most coupled runs that the solver may make for each flight condition."""
    periods: Annotated[float, Field(ge=3, le=200)] = 4
    """The length of such a run, in periods of the slowest mode."""
    variants: Annotated[dict[str, Variant], Field(max_length=100)] = Field(default_factory=dict)
    conditions: Annotated[list[FlightCondition], Listed, Field(max_length=50)] | None = None
    """Further points of the flutter boundary. Default: those that the ROM was trained on."""
    k: Annotated[list[NonNegativeFloat], Listed, Field(min_length=1, max_length=1000)] | None = None
    """Where Q is exported, as omega c / (2 U). Default: evenly over the model's band."""
