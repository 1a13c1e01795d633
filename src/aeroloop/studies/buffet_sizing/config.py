"""The tables of a joined study: those of a sizing study, and two more."""

from typing import Any, Self

from pydantic import Field, PositiveFloat, model_validator

from ...plugin.settings import Choice, Settings
from ..sizing.config import SizingStudy


class CycleSettings(Settings):
    case: str
    """The solver's load case in which the wing buffets. The peak fluctuations are added to it."""
    most: int = Field(6, ge=1, le=100)
    """The most cycles on the study's own mesh, and again with the mesh check."""
    objective_tolerance: PositiveFloat = 0.002
    """The relative change from one cycle to the next below which the objective has settled."""
    load_tolerance: PositiveFloat = 0.02
    """The same for each peak load, as a share of the largest of its kind along the span."""


class BuffetSizingStudy(SizingStudy):
    solver: Choice
    buffet: dict[str, Any]
    """The tables of a buffet study. Its modes are those of the wing that is being sized."""
    cycles: CycleSettings

    @model_validator(mode="after")
    def _leaves_the_structure_to_the_cycles(self) -> Self:
        response, modes = (self.buffet.get(key, {}) for key in ("response", "modes"))
        if not (isinstance(response, dict) and isinstance(modes, dict) and response):
            raise ValueError("buffet.response: give this table, with its `dynamic_pressures`.")
        given = [f"buffet.response.{k}" for k in ("frequencies", "masses") if k in response]
        given += ["buffet.modes.file"] * ("file" in modes)
        given += ["solver.loads_with"] * ("loads_with" in self.solver.settings)
        given += ["solver.loads"] * ("loads" in self.solver.settings)
        if given:
            raise ValueError(f"{given[0]}: each cycle sets this from its own design. Remove it.")
        return self
