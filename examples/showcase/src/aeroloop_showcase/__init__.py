"""One small plugin of each kind."""

from pydantic import PositiveFloat, PositiveInt

from aeroloop import Plugin, Settings, hookimpl
from aeroloop.learning.hierarchy import Policy
from aeroloop.plugin.settings import Choice


class BeamSettings(Settings):
    length: PositiveFloat = 1.0
    """In metres."""
    load: PositiveFloat = 2000.0
    """At the tip, in newtons."""


class Size(Settings):
    nominal: float
    tolerance: PositiveFloat


class ToleranceStudy(Settings):
    sizes: dict[str, Size]
    """Each is made to within its tolerance, with any value in that band as likely as another."""
    output: str
    limit: float
    """A part is rejected if its output is above this."""
    parts: PositiveInt = 500
    budget: PositiveInt = 40
    policy: Policy = "auto"
    solver: Choice
    surrogate: Choice = Choice(plugin="auto")


@hookimpl
def aeroloop_data_sources() -> list[Plugin]:
    return [Plugin("json_lines", "One design on each line.", f"{__name__}.json_lines:JsonLines")]


@hookimpl
def aeroloop_mode_shapes() -> list[Plugin]:
    return [Plugin("cantilever", "Bending modes.", f"{__name__}.beam:BeamModes", BeamSettings)]


@hookimpl
def aeroloop_solvers() -> list[Plugin]:
    return [Plugin("beam", "A steel cantilever.", f"{__name__}.beam:Beam", BeamSettings)]


@hookimpl
def aeroloop_surrogates() -> list[Plugin]:
    return [Plugin("neighbours", "The nearest designs.", f"{__name__}.neighbours:Neighbours")]


@hookimpl
def aeroloop_optimizers() -> list[Plugin]:
    return [Plugin("shrinking", "Random search, ever closer.", f"{__name__}.shrinking:Shrinking")]


@hookimpl
def aeroloop_studies() -> list[Plugin]:
    return [Plugin("tolerances", "A Monte Carlo.", f"{__name__}.tolerances:run", ToleranceStudy)]
