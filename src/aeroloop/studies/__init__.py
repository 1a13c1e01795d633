"""The built-in studies, and what runs any study."""

from ..plugin.hookspecs import Plugin, hookimpl
from ..templates import BUNDLED
from .buffet.config import BuffetStudy
from .buffet_sizing.config import BuffetSizingStudy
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
        Plugin(
            "buffet_sizing",
            "Sizes a wing under its own buffet loads.",
            f"{__name__}.buffet_sizing.run:run_buffet_sizing",
            BuffetSizingStudy,
            template=f"{__name__}.buffet_sizing.template:write_template",
            example=BUNDLED / "buffet_sizing.toml",
        ),
    ]
