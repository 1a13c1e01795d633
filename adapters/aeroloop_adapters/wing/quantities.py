"""The kinds of number that the wing's settings take."""

from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, Field


def _rising(values: tuple[float, ...]) -> tuple[float, ...]:
    if any(later <= earlier for earlier, later in pairwise(values)):
        raise ValueError("each value must be greater than the one before.")
    return values


def plausible(least: float, most: float, unit: str) -> AfterValidator:
    """Refuses a number that can only be meant in another unit."""

    def check(value: float) -> float:
        if not least <= value <= most:
            raise ValueError(
                f"{value:g} is not plausible. Give it in {unit}, from {least:,} to {most:,}."
            )
        return value

    return AfterValidator(check)


def optional(default: object = None, **limits: Any) -> Any:
    """A key that joins the wing's fingerprint only when used, so stored answers stay valid."""
    return Field(default, exclude_if=lambda value: value == default, **limits)


Length = Annotated[float, Field(ge=0)]
Chord = Annotated[float, plausible(10, 50_000, "mm")]
Fraction = Annotated[float, Field(ge=0, le=1)]
Fractions = Annotated[tuple[Fraction, ...], Field(max_length=200), AfterValidator(_rising)]
