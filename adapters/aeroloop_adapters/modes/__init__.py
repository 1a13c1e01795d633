"""Structural modes from Nastran, universal files and plain tables."""

from aeroloop import InputPath, Plugin, Settings, hookimpl


class NastranSettings(Settings):
    geometry: InputPath | None = None
    """Bulk data or another file with the nodes. By default the results' own, or the deck beside."""
    static: bool = False
    """Read static displacements as shapes, which have no frequency."""


@hookimpl
def aeroloop_mode_shapes() -> list[Plugin]:
    return [
        Plugin(
            "nastran",
            "Nastran F06, punch, OP2 and MSC HDF5, with bulk data.",
            f"{__name__}.nastran:Nastran",
            NastranSettings,
        ),
        Plugin("uff", "Universal files: data sets 55 and 2414.", f"{__name__}.uff:Universal"),
        Plugin("mode_table", "A table of nodes and their motion.", f"{__name__}.table:ModeTable"),
    ]
