"""The tables of a buffet study."""

from typing import Annotated, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from ...aeroelastic.planform.direction import Direction
from ...aeroelastic.spline.settings import ModesOnSurface
from ...io.sources import RunSource
from ...learning.hierarchy import Policy
from ...plugin.settings import Choice, InputPath, Listed, Settings
from .condition_sweep import ConditionSweep
from .flutter.config import FlightCondition, Flutter

MOST_STEPS = 200_000

Numbers = Annotated[list[PositiveFloat], Listed, Field(min_length=1, max_length=100)]
Share = Annotated[float, Field(ge=0, lt=1)]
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


class Scale(Settings):
    """The real size and speed for which the flow's data stand, at the same Mach number."""

    chord: PositiveFloat
    """In metres: the length of what the data call their `chord`."""
    speed: PositiveFloat
    """The true airspeed in m/s."""


class ResponseSettings(Settings):
    """The structure's response to the flow. Units are the flow's, or SI with a [scale]."""

    dynamic_pressures: Numbers
    frequency_factors: Numbers = Field(default=[1.0])
    """Each scales all structural frequencies, for a case of its own."""
    frequencies: Numbers | None = None
    """Natural frequencies, in cycles per unit of time. Default: those of [modes]."""
    masses: Numbers | None = None
    """Generalised masses. Default: those of [modes], or of the mass table in [loads]."""
    damping: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """Structural damping, as a fraction of critical."""
    kick: NonNegativeFloat = 0.002
    """The displacement over the chord that a kick would give each mode in a vacuum."""
    steps: Steps | None = None
    """The length of a run of the solver, and the least of the ROM's. Default: as needed."""
    max_steps: Steps = 60_000
    """A run of the ROM ends here even if it has not settled."""
    solve: Annotated[list[PositiveFloat], Listed] = Field(default_factory=list)
    """Those of the dynamic pressures that are also coupled to the solver."""

    @model_validator(mode="after")
    def _solves_its_own(self) -> Self:
        if stray := set(self.solve) - set(self.dynamic_pressures):
            raise ValueError(f"`solve` has {min(stray):g}; add it to `dynamic_pressures` too.")
        return self


class LoadSettings(Settings):
    """The loads of each response. Positions are in the axes and unit of the structural model."""

    mass: InputPath | None = None
    """A table of x, y, z and mass. Default: the masses of the FE model, if its modes have them."""
    stations: Annotated[list[Share], Listed, Field(min_length=1, max_length=100)] = Field(
        default=[n / 10 for n in range(10)]
    )
    """Where the wing is cut, as shares of the semi-span. The root is always among them."""
    axis: Annotated[float, Field(ge=0, le=1)] = 0.4
    """The share of the local chord about which torque is taken."""
    points: Annotated[dict[str, tuple[float, float, float]], Field(max_length=100)] = Field(
        default_factory=dict
    )
    """Named places at which to give the vertical acceleration. Default: the tip."""
    exposure: PositiveFloat | None = None
    """The time in buffet for which peaks are given. Default: 1,000 periods of the slowest mode."""
    cases: Annotated[int, Field(ge=0, le=100)] = 8
    """The most load cases to write."""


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
    model: InputPath | None = None
    """A saved ROM, to use in place of training one."""
    condition: FlightCondition | None = None
    """For a solver that can change it, or a model that spans several."""
    scale: Scale | None = None
    data: Data = Data()
    solver: Choice | None = None
    modes: ModesOnSurface | None = None
    excitation: Excitation | None = None
    surrogate: Surrogate = Surrogate()
    motions: dict[str, Motion] = Field(default_factory=dict)
    sweep: Sweep | None = None
    conditions: ConditionSweep | None = None
    response: ResponseSettings | None = None
    loads: LoadSettings = LoadSettings()
    flutter: Flutter = Flutter()

    @model_validator(mode="after")
    def _has_a_structure(self) -> Self:
        given = sorted({"loads", "flutter"} & self.model_fields_set)
        given += ["scale"] * bool(self.scale and not self.modes)
        if given and not self.response:
            raise ValueError(f"[{given[0]}] needs a [response]. Add one, or leave it out.")
        return self

    @model_validator(mode="after")
    def _has_training_data(self) -> Self:
        if self.model and (self.data.train or self.excitation):
            raise ValueError(
                "`model` is already trained. Leave out either it, or `train` and [excitation]."
            )
        if self.solver:
            return self
        if not self.data.train and not self.model:
            raise ValueError(
                "there is nothing to learn from. Give `train` in [data], a [solver] or a `model`."
            )
        needs = {
            "[excitation]": self.excitation,
            'policy = "verify"': self.sweep and self.sweep.policy == "verify",
            'policy = "verify" in [flutter]': self.flutter.policy == "verify",
            'policy = "verify" in [conditions]': self.conditions
            and self.conditions.policy == "verify",
            "`solve` in [response]": self.response and self.response.solve,
        }
        if wanted := [name for name, given in needs.items() if given]:
            raise ValueError(f"{wanted[0]} needs a [solver]. Add one, or leave it out.")
        return self
