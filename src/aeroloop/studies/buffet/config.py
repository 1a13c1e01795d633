"""The tables of a buffet study."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from ...aeroelastic.planform.frame import Direction
from ...aeroelastic.spline.settings import ModesOnSurface
from ...io.sources import RunSource
from ...learning.hierarchy import Policy
from ...plugin.settings import Choice, InputPath, Listed, Settings

MOST_STEPS = 200_000

Numbers = Annotated[list[PositiveFloat], Listed, Field(min_length=1, max_length=100)]
Steps = Annotated[int, Field(ge=50, le=MOST_STEPS)]


class Data(Settings):
    """Recorded runs."""

    train: Annotated[list[RunSource], Listed] = Field(default_factory=list)
    test: Annotated[list[RunSource], Listed] = Field(default_factory=list)
    """Runs that are predicted from their first 32 snapshots, and never trained on."""
    max_error: PositiveFloat = 1.0
    """A test with a larger free-run error fails the study. The mean field scores 1."""


class Excitation(Settings):
    """The training run for the solver. Its band and amplitude follow from the rest of the study."""

    steps: Annotated[int, Field(ge=100, le=MOST_STEPS)] = 2000
    margin: Annotated[float, Field(ge=1, le=3)] = 1.2
    """How far the signal goes beyond the amplitude that is needed."""
    amplitude: PositiveFloat | None = None
    """The largest displacement that is needed, over the chord. Default: that of the sweep."""
    frequencies: tuple[PositiveFloat, PositiveFloat] | None = None
    """The lowest and highest reduced frequency that are needed. Default: those of the sweep."""


class Motion(Settings):
    """A named motion. With a solver it is a test; without one it is only predicted."""

    kind: Literal["harmonic", "chirp", "pulse", "table"] = "harmonic"
    amplitudes: Annotated[list[float], Listed] = Field(default_factory=list)
    """For each mode, the largest displacement over the chord."""
    frequency: PositiveFloat | None = None
    """Reduced frequency omega c / U. A pulse lasts one period of it."""
    end_frequency: PositiveFloat | None = None
    periods: PositiveFloat = 4
    file: InputPath | None = None
    """For "table": a time column and one column of q for each mode."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        wave = ["amplitudes", "frequency"]
        needed = {"table": ["file"], "chirp": [*wave, "end_frequency"]}.get(self.kind, wave)
        if missing := [key for key in needed if not getattr(self, key)]:
            raise ValueError(f"a {self.kind} motion needs `{missing[0]}`; add it.")
        return self


class Sweep(Settings):
    """Harmonic motion of one mode at a time, at every frequency and amplitude."""

    frequencies: Numbers = Field(default=[0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8])
    """Reduced frequencies omega c / U."""
    amplitudes: Numbers = Field(default=[0.005, 0.01])
    """Largest displacements over the chord."""
    modes: Annotated[list[PositiveInt], Listed, Field(min_length=1)] | None = None
    """Counted from 1. Default: all."""
    periods: Annotated[int, Field(ge=3, le=1000)] = 6
    """Of each case. The later half is analysed."""
    policy: Policy = "auto"
    tolerance: PositiveFloat = 0.2
    """The largest expected free-run error at which the ROM is trusted."""
    budget: Annotated[int, Field(ge=0)] | None = None
    """The most cases that may go to the solver."""


class Response(Settings):
    """The structure's free response to the flow, after a kick. Units are those of the flow."""

    dynamic_pressures: Numbers
    frequency_factors: Numbers = Field(default=[1.0])
    """Each scales all structural frequencies, for a case of its own."""
    frequencies: Numbers | None = None
    """Natural frequencies, in cycles per unit of time. Default: those of [modes]."""
    masses: Numbers | None = None
    """Generalised masses. Default: those of [modes]."""
    damping: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """Structural damping, as a fraction of critical."""
    kick: NonNegativeFloat = 0.002
    """The displacement over the chord that the kick would give each mode in a vacuum."""
    steps: Steps = 500
    solve: Annotated[list[PositiveFloat], Listed] = Field(default_factory=list)
    """Those of the dynamic pressures that are also coupled to the solver."""

    @model_validator(mode="after")
    def _solves_its_own(self) -> Self:
        if stray := set(self.solve) - set(self.dynamic_pressures):
            raise ValueError(f"`solve` has {min(stray):g}; add it to `dynamic_pressures` too.")
        return self


class Surrogate(Choice):
    plugin: str = "hybrid_rom"


class BuffetStudy(Settings):
    title: str | None = None
    description: str = ""
    """Shown at the top of the report."""
    aft: Direction | None = None
    """The axis that runs downstream, such as "-x", where the data do not show it."""
    up: Direction | None = None
    """The axis that points up, such as "-z", where the data do not show it."""
    data: Data = Data()
    solver: Choice | None = None
    modes: ModesOnSurface | None = None
    excitation: Excitation | None = None
    surrogate: Surrogate = Surrogate()
    motions: dict[str, Motion] = Field(default_factory=dict)
    sweep: Sweep | None = None
    response: Response | None = None

    @model_validator(mode="after")
    def _has_training_data(self) -> Self:
        if self.solver:
            return self
        if not self.data.train:
            raise ValueError(
                "there is nothing to learn from. Give `train` in [data], or a [solver]."
            )
        needs = {
            "[excitation]": self.excitation,
            'policy = "verify"': self.sweep and self.sweep.policy == "verify",
            "`solve` in [response]": self.response and self.response.solve,
        }
        if wanted := [name for name, given in needs.items() if given]:
            raise ValueError(f"{wanted[0]} needs a [solver]. Add one, or leave it out.")
        return self
