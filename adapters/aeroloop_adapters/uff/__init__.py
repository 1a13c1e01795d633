"""Universal files, as test and FE programs exchange them."""

from aeroloop import Plugin, hookimpl
from aeroloop.plugin.mode_source import ModeFileSettings


@hookimpl
def aeroloop_mode_shapes() -> list[Plugin]:
    summary = "Universal files: data sets 55 and 2414."
    return [Plugin("uff", summary, f"{__name__}.modes:UniversalModes", ModeFileSettings)]
