"""The free stream in which a wing flies."""

from dataclasses import asdict, dataclass
from typing import Any, Self

CONDITIONS = ("mach", "alpha_deg", "reynolds")
# All that runs, series, flow cases and models say about their free stream.
FREE_STREAM = (*CONDITIONS, "chord", "speed")
LABELS = {"mach": "Mach {:.4g}", "alpha_deg": "incidence {:.4g}°", "reynolds": "Reynolds {:.3g}"}


@dataclass(frozen=True)
class Condition:
    """Mach number, incidence in degrees and Reynolds number. One that is not stated is None."""

    mach: float | None = None
    alpha_deg: float | None = None
    reynolds: float | None = None

    @classmethod
    def of(cls, holder: Any) -> Self:
        return cls(*(getattr(holder, name) for name in CONDITIONS))

    @property
    def stated(self) -> dict[str, float]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def __str__(self) -> str:
        return ", ".join(LABELS[name].format(value) for name, value in self.stated.items())


def free_stream(*holders: Any) -> dict[str, Any]:
    """Each fact of the free stream, from the first holder that states it."""
    known = {name: [getattr(holder, name) for holder in holders] for name in FREE_STREAM}
    return {name: next((v for v in known[name] if v is not None), None) for name in known}
