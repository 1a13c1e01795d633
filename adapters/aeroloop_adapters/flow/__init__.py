"""Flow solvers."""

from aeroloop import Plugin, hookimpl

from . import tau
from .settings import BuffetModelSettings

BUFFET_MODEL = Plugin(
    "buffet_model",
    "Synthetic, analytic shock buffet on any wing, for trials and benchmarks.",
    f"{__name__}.buffet_model:BuffetModel",
    BuffetModelSettings,
    job="buffet",
    study={
        "title": "Synthetic buffet on a swept wing",
        "description": "The whole loop on an analytic flow model, for trying it out.",
        "data": {"train": [], "test": []},
        "response": {
            "frequencies": [0.05, 0.13],
            "masses": 2 * [60],
            "dynamic_pressures": [0.1, 0.5],
        },
    },
)


@hookimpl
def aeroloop_solvers() -> list[Plugin]:
    return [tau.PLUGIN, BUFFET_MODEL]
