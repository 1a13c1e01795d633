"""Surrogates of tables."""

from aeroloop import Plugin, hookimpl


@hookimpl
def aeroloop_surrogates() -> list[Plugin]:
    return [
        Plugin(
            "auto",
            "Picks a model and transform for each output by cross-validation.",
            f"{__name__}.selection:Auto",
        ),
        Plugin(
            "failure_modes",
            "The lowest of several power laws, with kriging of the rest.",
            f"{__name__}.selection:FailureModes",
        ),
    ]
