"""The one place where a solver's settings become its shell model."""

from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, PositiveFloat, model_validator

from aeroloop.base.errors import InputError
from aeroloop.plugin.model_file import Trial
from aeroloop.plugin.settings import InputPath, Listed

from ..wing.settings import WingSettings

if TYPE_CHECKING:
    from aeroloop.data.shell_model import ShellSource

    from ..nastran.model import NastranModel

DECK_KEYS = {"allowable_stress", "subcases"}
WING_KEYS = WingSettings.model_fields.keys() - {"mesh"}


class ModelSettings(WingSettings):
    model: InputPath | None = None
    """A Nastran deck, in place of the parametric wing."""
    allowable_stress: PositiveFloat | dict[int, PositiveFloat] = Field(default_factory=dict)
    """For a deck, in place of ST and SC: one for all materials, or by the number of each MAT1."""
    subcases: Annotated[tuple[int, ...], Listed] = ()
    """Those of a deck to solve. By default all."""
    loads: Annotated[tuple[InputPath, ...], Listed] = ()
    """Tables or Nastran files with further load cases."""
    loads_with: str | None = None
    """A case of the model that acts together with each of those."""

    @model_validator(mode="after")
    def _describes_one_model(self) -> Self:
        for key in sorted(self.model_fields_set & (WING_KEYS if self.model else DECK_KEYS)):
            if getattr(self, key) != getattr(ModelSettings(), key):
                owner = "the parametric wing" if self.model else "a Nastran deck"
                raise ValueError(f"{key} belongs to {owner}. Remove it, or change `model`.")
        if self.model and (self.mesh.density % 1 or self.mesh.density < 1):
            raise ValueError("mesh.density splits a deck's elements, so give a whole number.")
        if self.loads_with and not self.loads:
            raise ValueError("loads_with needs `loads`. Give them, or remove it.")
        return self

    def source(self, loaded: bool = True) -> "ShellSource":
        """Unless the model is `loaded`, it needs no load case."""
        from ..wing.source import ParametricWing

        needs_cases = loaded and not self.loads
        source: ShellSource = self._deck() if self.model else ParametricWing(self, needs_cases)
        if not (loaded and self.loads):
            return source
        from .added_loads import WithLoads

        return WithLoads(source, self.loads, self.loads_with)

    def refined(self, factor: float) -> Self | None:
        """The same on a finer mesh, unless the mesh is the user's own."""
        # Element counts are rounded, so a coarse mesh times a factor may be no finer at all.
        finer = self.mesh.model_copy(update={"density": max(self.mesh.density, 2 / 3) * factor})
        return None if self.model else self.model_copy(update={"mesh": finer})

    def first_study(self, reference: str, solve: Trial) -> str:
        from ..nastran.study import first_study

        return first_study(self._deck(), reference, solve)

    def _deck(self) -> "NastranModel":
        from ..nastran.model import NastranModel

        if not self.model:
            raise InputError("model: this key is required; add it.")
        density, order = self.mesh.density, self._order_for_deck()
        return NastranModel(self.model, self.allowable_stress, self.subcases, density, order)

    def _order_for_deck(self) -> int:
        if "order" in self.mesh.model_fields_set and self.mesh.order != 1:
            raise InputError("mesh.order: a deck keeps its own elements here. Use mesh.density.")
        return 1


class ProgramSettings(ModelSettings):
    timeout: PositiveFloat = 7200
    """Seconds after which a solve is stopped."""

    def _order_for_deck(self) -> int:
        return self.mesh.order
