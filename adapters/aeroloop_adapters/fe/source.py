"""The one place where a solver's settings become its shell model."""

from typing import TYPE_CHECKING

from pydantic import PositiveFloat

from ..wing.settings import WingSettings

if TYPE_CHECKING:
    from aeroloop.data.shell_model import ShellSource


class ModelSettings(WingSettings):
    def source(self, loaded: bool = True) -> "ShellSource":
        """Unless the model is `loaded`, it needs no load case."""
        from ..wing.source import ParametricWing

        return ParametricWing(self, loaded)


class ProgramSettings(ModelSettings):
    timeout: PositiveFloat = 7200
    """Seconds after which a solve is stopped."""
