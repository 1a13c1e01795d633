"""The tables of a sizing study."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ...design.formulas import Formula
from ...design.goal import Goal, Limit
from ...design.rules import EQUALITY, parse_rule
from ...design.space import MOST_VARIABLES, Counted, Space, Variable
from ...learning.hierarchy import Policy
from ...plugin.settings import Choice, InputPath, Number, Settings

MOST_NAMES = 1000
MOST_CALLS = 100_000
SIDES: tuple[Literal["min", "max"], ...] = ("min", "max")


class Objective(Settings):
    minimize: str | None = None
    maximize: str | None = None
    target: float | None = None
    """The value to beat. Only the penalty cost uses it."""

    @model_validator(mode="after")
    def _check_one(self) -> Self:
        if bool(self.minimize) == bool(self.maximize):
            raise ValueError('give either `minimize` or `maximize`, as in minimize = "mass".')
        return self


class Constraint(Settings):
    min: Number | None = None
    max: Number | None = None
    tolerance: Number | None = Field(None, gt=0)
    """Where `min` equals `max`: the largest difference. Default: 0.1 % of it, or 0.001 at 0."""

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give `min`, `max` or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min:g}) is above max ({self.max:g}). Swap them.")
        if self.tolerance and self.min != self.max:
            raise ValueError("`tolerance` is for an equality. Make `min` and `max` the same.")
        return self

    @property
    def slack(self) -> float:
        """How far beyond the limit an output may lie: not at all, unless it is an equality."""
        return self.tolerance or EQUALITY * abs(self.min or 1) if self.min == self.max else 0


class SearchSettings(Settings):
    budget: int = Field(60, ge=1, le=MOST_CALLS)
    """The most solver calls."""
    policy: Policy = "auto"
    start: InputPath | None = None
    """A table of designs, with or without their results, to start from."""
    samples: int | None = Field(None, ge=0, le=MOST_CALLS)
    """Designs to know before the search starts. Default: two thirds of the budget if replacing."""
    holdout: int = Field(0, ge=0, le=MOST_CALLS)
    """More designs, solved only to measure the surrogate's error."""
    evaluations: int = Field(10_000, ge=1, le=1_000_000)
    """The most designs that one search may put to the surrogate."""
    refit: bool = True
    """After a failed check of the optimum, fit again. If false, only correct the model."""
    tolerance: float = Field(0.01, gt=0)
    """Policy "auto": the relative error up to which a prediction stands in for a solve."""
    ranking: Literal["feasibility", "penalty"] = "feasibility"
    mesh_check: bool = True
    """If the solver can refine its mesh, make the optimum hold on a finer one."""
    pictures: bool = True
    """Draw the report's pictures."""


class Guide(Choice):
    """A cheaper solver of the same problem."""

    budget: int | None = Field(None, ge=1, le=MOST_CALLS)
    """Default: 20 calls for each variable, and at least 100."""


class SizingStudy(Settings):
    variables: Annotated[dict[str, Variable], Counted] = Field(
        min_length=1, max_length=MOST_VARIABLES
    )
    objective: Objective
    constraints: dict[str, Constraint] = Field(default_factory=dict, max_length=MOST_NAMES)
    rules: dict[str, str] = Field(default_factory=dict, max_length=MOST_NAMES)
    solver: Choice | None = None
    """Without one, `search.start` has the results, and each optimum is exported to be solved."""
    guide: Guide | None = None
    surrogate: Choice = Field(default_factory=lambda: Choice(plugin="auto"))
    optimizer: Choice = Field(default_factory=lambda: Choice(plugin="trust_region"))
    search: SearchSettings = Field(default_factory=lambda: SearchSettings.model_validate({}))

    @field_validator("surrogate", "optimizer", mode="before")
    @classmethod
    def _name_the_default(cls, given: Any, info: Any) -> Any:
        default = {"surrogate": "auto", "optimizer": "trust_region"}[info.field_name]
        return {"plugin": default, **given} if isinstance(given, Mapping) else given

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        self._formulas()
        if not self.solver and (self.guide or not self.search.start):
            raise ValueError(
                "solver: this key is required; add it. Only a study with no guide, and with a "
                "table of results as search.start, can do without."
            )
        if self.search.ranking == "penalty" and not self.objective.target:
            raise ValueError("search.ranking: the penalty cost needs `objective.target`. Add it.")
        if self.search.holdout and self.search.policy != "replace":
            raise ValueError('search.holdout: it applies only with policy = "replace".')
        return self

    @property
    def automatic(self) -> bool:
        """Whether the user has left the method of search to the solver's first answer."""
        search = self.search
        usual = search.policy == "auto" and search.ranking == "feasibility" and not search.samples
        return (
            bool(self.solver) and usual and not {"surrogate", "optimizer"} & self.model_fields_set
        )

    def space(self) -> Space:
        return Space(self.variables, self._formulas())

    def goal(self) -> Goal:
        limits = [
            Limit(name, side, value + constraint.slack * (1 if side == "max" else -1), abs(value))
            for name, constraint in self.constraints.items()
            for side in SIDES
            if (value := getattr(constraint, side)) is not None
        ]
        objective = self.objective
        return Goal(
            objective.minimize or objective.maximize or "", limits, 1 if objective.minimize else -1
        )

    def _formulas(self) -> list[Formula]:
        formulas = []
        for name, text in self.rules.items():
            try:
                formulas += parse_rule(text, list(self.variables))
            except ValueError as error:
                raise ValueError(f"rules.{name}: {error}") from None
        return formulas
