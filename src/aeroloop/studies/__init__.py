"""The built-in studies, and what runs any study."""

from ..plugin.hookspecs import Plugin, hookimpl
from ..templates import BUNDLED
from .buffet.config import BuffetStudy
from .sizing.config import SizingStudy


@hookimpl
def aeroloop_studies() -> list[Plugin]:
    return [
        Plugin(
            "sizing",
            "Finds the best design within limits.",
            f"{__name__}.sizing.run:run_sizing",
            SizingStudy,
            example=BUNDLED / "wing" / "study.toml",
        ),
        Plugin(
            "buffet",
            "Trains a model of surface pressure, tests it, and predicts loads.",
            f"{__name__}.buffet.run:run_buffet",
            BuffetStudy,
            job="buffet",
            example=BUNDLED / "buffet" / "study.toml",
        ),
    ]
