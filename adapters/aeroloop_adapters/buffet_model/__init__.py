"""The flow solver `buffet_model`: analytic buffet for trials and benchmarks."""

from pydantic import Field, PositiveFloat

from aeroloop import Plugin, Settings, hookimpl
from aeroloop.plugin.settings import InputPath


class BuffetModelSettings(Settings):
    surface: InputPath | None = None
    """A run file or mesh of the wing. Default: a swept wing with two modes of its own."""
    chordwise: int = Field(33, ge=4, le=1024)
    """Points along the chord on each side of the default wing."""
    spanwise: int = Field(24, ge=2, le=1024)
    """Points along each half of its span."""
    full_span: bool = False
    frequency: PositiveFloat = 0.6
    """The reduced frequency of the buffet."""
    steps_per_period: int = Field(32, ge=8, le=10_000)
    mach: PositiveFloat = 0.85
    """Only a label."""
    alpha_deg: float = Field(5.0, ge=0, le=8)
    """The incidence. Buffet sets in at 3 degrees."""
    chord: PositiveFloat = 1.0
    speed: PositiveFloat = 1.0


BUFFET_MODEL = Plugin(
    "buffet_model",
    "Synthetic, analytic shock buffet on any wing, for trials and benchmarks.",
    f"{__name__}.solver:BuffetModel",
    BuffetModelSettings,
    job="buffet",
    study={
        "title": "Synthetic buffet on a swept wing",
        "description": "The whole loop on an analytic flow model, for trying it out.",
        "data": {"train": [], "test": []},
        "loads": {"mass": None},
        "response": {
            "frequencies": [0.05, 0.13],
            "masses": 2 * [60],
            "dynamic_pressures": [0.1, 0.5],
        },
    },
)


@hookimpl
def aeroloop_solvers() -> list[Plugin]:
    return [BUFFET_MODEL]
