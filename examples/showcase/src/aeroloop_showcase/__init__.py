"""One small plugin of each kind."""

from pydantic import PositiveFloat

from aeroloop import Plugin, Settings, hookimpl


class BeamSettings(Settings):
    length: PositiveFloat = 1.0
    """In metres."""
    load: PositiveFloat = 2000.0
    """At the tip, in newtons."""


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
