"""Settings of the analytic flow model."""

from pydantic import Field, PositiveFloat

from aeroloop import InputPath, Settings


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
    chord: PositiveFloat = 1.0
    speed: PositiveFloat = 1.0
