"""The flight conditions that a model was trained at, and what holds between them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import nnls

from ...base.arrays import Floats
from ...base.errors import InputError
from ...data.condition import CONDITIONS, Condition
from ...data.run import Run
from ...plugin.surrogate import FieldSurrogate, Parametric
from .alignment import Domain, differ

FOLLOWERS = ("speed", "step")
ON_LINE = 0.02  # of its range: a quantity this near to a linear function of others follows them


@dataclass(frozen=True)
class ConditionRange:
    """The distinct conditions of the training runs.

    In a Mach series the speed and the Reynolds number often change too. They then follow the Mach
    number, and are no variables of the model.

    Attributes:
        free: The quantities that vary independently.
        values: For each quantity that varies at all, its value at each condition.
    """

    free: Sequence[str]
    values: dict[str, Floats]

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Self | None:
        """None if all runs are at one condition."""
        names = [name for name in CONDITIONS if _varies(name, runs)]
        if not names:
            return None
        distinct: list[Run] = []
        for run in runs:
            if missing := [name for name in names if getattr(run, name) is None]:
                raise InputError(
                    f"{run.name} does not state `{missing[0]}`, in which the other runs differ. "
                    "Give it as an attribute of the run file, or to `aeroloop convert`."
                )
            if all(any(_varies(name, [run, seen]) for name in names) for seen in distinct):
                distinct.append(run)
        followers = [n for n in FOLLOWERS if _varies(n, runs) and all(getattr(r, n) for r in runs)]
        values = {n: np.array([getattr(run, n) for run in distinct]) for n in names + followers}
        found = cls(names[:1], values)
        for name in names[1:]:
            line = [found._follow(name, row) for row in found.rows]
            if abs(line - values[name]).max() > ON_LINE * np.ptp(values[name]):
                found = cls([*found.free, name], values)
        _check_steps(distinct)
        return found

    @property
    def trained(self) -> list[Condition]:
        names = [name for name in CONDITIONS if name in self.values]
        rows = zip(*(self.values[name].tolist() for name in names), strict=True)
        return [Condition(**dict(zip(names, row, strict=True))) for row in rows]

    @property
    def rows(self) -> Floats:
        return np.array([self.row(condition) for condition in self.trained])

    def row(self, condition: Condition) -> Floats:
        """The free quantities, scaled so that the trained ones fill [-1, 1]."""
        if missing := [name for name in self.free if name not in condition.stated]:
            raise InputError(
                f"The model spans {self}, and `{missing[0]}` is not stated. Give it, for a run "
                "as an attribute of its file or with --read."
            )
        low, high = (np.array([end(self.values[n]) for n in self.free]) for end in (min, max))
        row: Floats = 2 * ([condition.stated[name] for name in self.free] - low) / (high - low) - 1
        return row

    def nearest(self, condition: Condition) -> int:
        return int(np.linalg.norm(self.rows - self.row(condition), axis=1).argmin())

    def weights(self, condition: Condition) -> Floats:
        """Mix the trained conditions around this one, or around the nearest that they enclose."""
        return _mixture(self.rows - self.row(condition))

    def bend(self, fields: Floats) -> float:
        """How far from linear `fields` (conditions, values) are between trained conditions.

        Each inner condition is interpolated from the others, and the error is given as a share of
        the scatter of those that it was mixed from. With no inner condition, the worst is assumed.
        """
        errors, scatters = [], []
        for place, row in enumerate(self.rows):
            others, offsets = (np.delete(a, place, axis=0) for a in (fields, self.rows - row))
            weights = _mixture(offsets)
            if np.linalg.norm(weights @ offsets) < ON_LINE:
                errors.append(np.mean((weights @ others - fields[place]) ** 2))
                scatters.append(scatter(others, weights))
        return float(np.sqrt(sum(errors) / sum(scatters))) if sum(scatters) else 1.0

    def domain_at(self, domain: Domain, condition: Condition) -> Domain:
        row, weights = self.row(condition), self.weights(condition)
        values = {}
        for name, trained in self.values.items():
            bend = weights @ (trained - [self._follow(name, each) for each in self.rows])
            values[name] = condition.stated.get(name, self._follow(name, row) + float(bend))
        return replace(domain, **values)  # type: ignore[arg-type]

    def doubts(self, condition: Condition) -> list[str]:
        row = self.row(condition)
        outside = np.linalg.norm(self.weights(condition) @ self.rows - row) > ON_LINE
        for name, value in condition.stated.items():
            if name in self.values:
                line = self._follow(name, row)
                off = abs(value - line) > 3 * ON_LINE * np.ptp(self.values[name])
                outside |= off and differ(name, value, line)
        return [f"{condition} is outside the trained conditions ({self})"] * bool(outside)

    def __str__(self) -> str:
        ranges = ((name, self.values[name]) for name in CONDITIONS if name in self.values)
        return ", ".join(f"{name} {min(v):.4g} to {max(v):.4g}" for name, v in ranges)

    def _follow(self, name: str, row: Floats) -> float:
        known = np.pad(self.rows, ((0, 0), (0, 1)), constant_values=1)
        return float(np.append(row, 1) @ np.linalg.lstsq(known, self.values[name])[0])


def adopted(run: Run, domain: Domain, conditions: ConditionRange | None) -> Run:
    """The run on the domain's points. It may be at another condition if a range is given."""
    return (conditions.domain_at(domain, run.condition) if conditions else domain).adopt(run)[0]


def at_condition(
    surrogate: FieldSurrogate, conditions: ConditionRange | None, condition: Condition
) -> FieldSurrogate:
    if conditions is None:
        return surrogate
    assert isinstance(surrogate, Parametric)
    return surrogate.at(conditions.row(condition))


def scatter(fields: Floats, weights: Floats) -> float:
    """The variance of the fields that are mixed, about their mixture."""
    return float(weights @ np.mean((fields - weights @ fields) ** 2, axis=1))


def _mixture(offsets: Floats) -> Floats:
    """Of all weights that cancel the offsets, Delaunay's have the least weighted distance."""
    distances = np.sum(offsets**2, axis=1)
    rows = np.vstack([offsets.T, 1e-3 * distances / distances.max(), np.full(len(offsets), 30)])
    weights = nnls(rows, np.eye(len(rows))[-1] * 30)[0]
    weights[weights < 1e-4] = 0
    mixture: Floats = weights / weights.sum()
    return mixture


def _varies(name: str, runs: Sequence[Run]) -> bool:
    values = [value for run in runs if (value := getattr(run, name)) is not None]
    return bool(values) and differ(name, min(values), max(values))


def _check_steps(runs: Sequence[Run]) -> None:
    """A model counts in steps, so a step must mean much the same at every condition."""
    travel = [run.step * (run.speed or np.nan) for run in runs]
    if _varies("step", runs) and not np.ptp(travel) <= 1e-3 * min(travel):
        odd = next(run for run in runs[::-1] if _varies("step", [runs[0], run]))
        raise InputError(
            f"{odd.name} has a time step of {odd.step:.6g}, and {runs[0].name} {runs[0].step:.6g}. "
            "Resample the runs to one step, in seconds or in chords travelled."
        )
