"""Nastran and its relatives, such as MYSTRAN: their decks and results."""

from aeroloop import Plugin, hookimpl
from aeroloop.plugin.mode_source import ModeFileSettings


class NastranSettings(ModeFileSettings):
    static: bool = False
    """Read static displacements as shapes, which have no frequency."""


@hookimpl
def aeroloop_mode_shapes() -> list[Plugin]:
    summary = "Nastran or MYSTRAN F06, punch, OP2 and MSC HDF5, with bulk data."
    return [Plugin("nastran", summary, f"{__name__}.modes:NastranModes", NastranSettings)]
