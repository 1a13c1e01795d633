"""What solvers and surrogates are asked, and what they reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeAlias

# Numbers or arrays by name. A design is ``{"skin": 4.0}``; a motion is ``{"time": ..., "q": ...}``.
Values: TypeAlias = Mapping[str, Any]
Source: TypeAlias = Literal["solver", "surrogate"]
Status: TypeAlias = Literal["ok", "failed", "unavailable"]


@dataclass(frozen=True)
class Answer:
    """Values, and where they came from.

    Attributes:
        values: Scalars or fields by name; empty unless the status is ``ok``.
        errors: From a surrogate, the expected RMS error of each value, in that value's unit.
        doubts: Reasons not to trust this answer, such as a question outside the trained range.
        notes: Facts that are not numbers, such as the part that is critical.
        status: ``failed`` blames the question; ``unavailable`` blames the machine or licence.
        seconds: Wall time that the answer took.
    """

    values: Values
    source: Source = "solver"
    errors: Mapping[str, float] = field(default_factory=dict)
    doubts: Sequence[str] = ()
    notes: Mapping[str, str] = field(default_factory=dict)
    status: Status = "ok"
    reason: str = ""
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        return self.status == "ok"


class Oracle(Protocol):
    """Anything that a loop can ask: a solver, a surrogate, or the policy that chooses between."""

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        """Return one answer for each question, in order."""
