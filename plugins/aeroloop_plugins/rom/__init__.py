"""Reduced-order models of surface pressure."""

from aeroloop import Plugin, hookimpl

from .settings import HybridSettings, LinearSettings


def _hybrid_rom(settings: HybridSettings) -> object:
    if settings.preset == "paper":
        from .paper.model import PaperRom

        return PaperRom(settings)
    from .hybrid.model import HybridRom

    return HybridRom(settings)


@hookimpl
def aeroloop_surrogates() -> list[Plugin]:
    return [
        Plugin(
            "hybrid_rom",
            "Convolutional network and LSTM for surface pressure under modal motion.",
            _hybrid_rom,
            HybridSettings,
            job="buffet",
        ),
        Plugin(
            "pod_linear",
            "Linear baseline: DMD with control on delayed POD coordinates.",
            f"{__name__}.linear:PodLinear",
            LinearSettings,
            job="buffet",
        ),
    ]
