"""What solvers and surrogates are asked, and what they reply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, Self, TypeAlias

import numpy as np

from ..base.arrays import Floats

# Numbers or arrays by name. A design is ``{"skin": 4.0}``; a motion is ``{"time": ..., "q": ...}``.
Values: TypeAlias = Mapping[str, Any]
Source: TypeAlias = Literal["solver", "recorded", "low_fidelity", "surrogate"]
Status: TypeAlias = Literal["ok", "failed", "unavailable"]
GRADIENTS = "gradients"
SEPARATOR = " | "


class Member(NamedTuple):
    """Whose margin an entry is. Its label is ``variable | part | case | number``.

    A bare label, such as ``skin_1``, is that variable's own margin. A field that does not apply
    is empty. `number` ranks the entries that share the other three, from 1 for the worst. A
    `bound`, whose number is written ``~1``, is no solved value: the true one is at most that.
    """

    variable: str
    part: str = ""
    case: str = ""
    number: int = 1
    bound: bool = False

    @classmethod
    def of(cls, label: str) -> Self:
        match label.split(SEPARATOR):
            case [variable, part, case, number] if number.removeprefix("~").isdecimal():
                return cls(variable, part, case, int(number.lstrip("~")), number[0] == "~")
        return cls(label)

    @property
    def label(self) -> str:
        if self == Member(self.variable):
            return self.variable
        names = [name.replace("|", "/") for name in self[:3]]
        return SEPARATOR.join([*names, f"{'~' * self.bound}{self.number}"])


@dataclass(frozen=True)
class Answer:
    """Values, and where they came from.

    Attributes:
        values: By name: a number, a list, a map of named entries, or a field as an array. Empty
            unless the status is ``ok``.
        errors: From a surrogate, the expected RMS error of each value, in that value's unit.
        doubts: Reasons not to trust this answer, such as a question outside the trained range.
        notes: Facts that are not numbers, such as the part that is critical.
        status: ``failed`` blames the question; ``unavailable`` blames the machine or licence.
        seconds: Wall time that the answer took.
        entries: For a value that is the worst of many, all of them by name. The output
            ``NAME_CASE`` shares those entries of ``NAME``, and their gradients, that are in CASE.
        gradients: By output and then by variable, the derivative of the value or of each of its
            entries, which may be a list in their order. One that is left out is zero.
    """

    values: Values
    source: Source = "solver"
    errors: Mapping[str, float] = field(default_factory=dict)
    doubts: Sequence[str] = ()
    notes: Mapping[str, str] = field(default_factory=dict)
    status: Status = "ok"
    reason: str = ""
    seconds: float = 0.0
    entries: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    gradients: Mapping[str, Values] = field(default_factory=dict)

    @classmethod
    def of(cls, outputs: Values) -> Self:
        """Take a solver's plain outputs, in which text is a note, or raise `ValueError`."""
        notes = {name: _printable(text) for name, text in outputs.items() if isinstance(text, str)}
        given = {k: v for k, v in outputs.items() if k not in notes and v is not None}
        gradients = given.pop(GRADIENTS, {})
        try:
            values = {_printable(name): plain(value) for name, value in given.items()}
            slopes = {
                name: {variable: plain(slope) for variable, slope in by_variable.items()}
                for name, by_variable in gradients.items()
            }
            answer = cls(values, notes=notes, gradients=slopes)
            for name, by_variable in slopes.items():
                answer.jacobian(name, list(by_variable))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise ValueError(
                "gave an output that is not a number, a list or a map of numbers, or `gradients` "
                f"that are not by output, then by variable, and shaped as the output ({error!r})"
            ) from None
        return answer

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    def entries_of(self, name: str) -> dict[str, float]:
        """Return an output's entries: by their names, counted from 1, or the one named ""."""
        if parent := self._parent(name):
            return {label: self.entries[parent[0]][label] for label in parent[1].values()}
        return _labelled(self.entries.get(name, self.values[name]))

    def jacobian(self, name: str, variables: Sequence[str]) -> Floats | None:
        """Return the derivatives (entries, variables) of an output, if the answer has them."""
        if parent := self._parent(name):
            whole = self.jacobian(parent[0], variables)
            return None if whole is None else whole[list(parent[1])]
        if name not in self.gradients:
            return None
        rows = {label: row for row, label in enumerate(self.entries_of(name))}
        matrix = np.zeros((len(rows), len(variables)))
        for column, variable in enumerate(variables):
            slopes = self.gradients[name].get(variable, {})
            if isinstance(slopes, list) and len(slopes) == len(rows):
                matrix[:, column] = slopes
            else:
                for label, slope in _labelled(slopes).items():
                    matrix[rows[label], column] = slope
        return matrix

    def flattened(self) -> dict[str, float]:
        """Return the values as the cells of one row, with an entry under ``output.entry``."""
        return {
            f"{name}.{label}" if label else name: number
            for name, value in self.values.items()
            for label, number in _labelled(value).items()
        }

    def _parent(self, name: str) -> tuple[str, dict[int, str]] | None:
        """The output of which this one is a single load case, and that case's labels by row."""
        for parent, entries in self.entries.items():
            if name.startswith(f"{parent}_") and name not in {*self.entries, *self.gradients}:
                case = name.removeprefix(f"{parent}_").replace("|", "/")
                own = {n: label for n, label in enumerate(entries) if Member.of(label).case == case}
                if self.values[name] in [entries[label] for label in own.values()]:
                    return parent, own
        return None


class Oracle(Protocol):
    """Anything that a loop can ask: a solver, a surrogate, or a hierarchy of them."""

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        """Return one answer for each question, in order."""


def plain(value: Any) -> float | list[float] | dict[str, float]:
    """Return a number, a vector or named entries as JSON holds them."""
    if isinstance(value, float):
        return float(value)
    if hasattr(value, "items"):
        return {_printable(label): float(number) for label, number in value.items()}
    return [float(number) for number in value] if np.ndim(value) else float(value)


def _labelled(value: Any) -> dict[str, float]:
    if isinstance(value, Mapping):
        return dict(value)
    return {str(n): v for n, v in enumerate(value, 1)} if isinstance(value, list) else {"": value}


def _printable(text: object) -> str:
    return str(text).encode(errors="replace").decode()
