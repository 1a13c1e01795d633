"""Every member's margin in a design, what sizes each variable, and what each limit costs."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from ...base.arrays import Floats
from ...data.answer import Answer, Member
from ...design.designs import Designs
from ...learning.local.laws import Laws
from ...learning.local.members import owners
from ...learning.local.surrogate import LocalSurrogate
from .local import LocalSearch

WIDE_REACH = 0.3  # move limits that leave the study's own limits to hold the design
CRITICAL = 0.05  # without multipliers, an own margin under this is taken to size its variable


class Margin(NamedTuple):
    """One entry under one limit. `known` is "solved", "at most" or "predicted"."""

    output: str
    variable: str
    part: str
    case: str
    value: float
    margin: float
    known: str

    @property
    def cause(self) -> str:
        return ", ".join(filter(None, [self.output, self.part, self.case]))


@dataclass
class Margins:
    """What holds a design where it is.

    Attributes:
        entries: The least margin first.
        sized_by: For each variable that something is known to hold.
        costs: By output, what the objective loses if its limit is 1 % tighter. It is predicted.
    """

    entries: list[Margin] = field(default_factory=list)
    sized_by: dict[str, str] = field(default_factory=dict)
    costs: dict[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, designs: Designs, x: Floats, answer: Answer, local: LocalSearch | None) -> Self:
        found, reader, space = cls(), LocalSurrogate(designs), designs.space
        for number, block in enumerate(reader.blocks[1:]):
            solved = reader.read(block, x, answer)[0]
            found.entries += _entries(designs, answer, number, solved, "solved")
            if local and local.lend and local.surrogate.centre is not None:
                # The solver shows only its lowest buckles. The corrected guide has the others.
                shown = {Member.of(label).variable for label in solved.labels}
                laws = local.surrogate.blocks[1 + number].laws
                laws = laws[[Member.of(label).variable not in shown for label in laws.labels]]
                laws = laws.moved(reader.chart.encode(x) - local.surrogate.place)
                found.entries += _entries(designs, answer, number, laws, "predicted")
        found.entries.sort(key=lambda entry: entry.margin)
        if local and local.settled and found.entries and found.entries[0].margin >= 0:
            found._weigh(designs, answer, local)
        else:
            critical = [e for e in found.entries if e.variable and e.margin < CRITICAL]
            found.sized_by = {entry.variable: entry.cause for entry in reversed(critical)}
        for name, value, low, high in zip(space.names, x, space.lower, space.upper, strict=True):
            if value in (low, high):
                bound = "its minimum" if value == low else "its maximum"
                found.sized_by[name] = bound if low < high else "fixed"
        return found

    def least_by_variable(self) -> dict[tuple[str, str], Margin]:
        """By variable and output. Outputs that are each one variable's margin count as one."""
        owned = [entry for entry in reversed(self.entries) if entry.variable]
        single = len({e.output for e in owned}) == len({(e.output, e.variable) for e in owned}) > 4
        return dict(
            sorted({(e.variable, "Margin" if single else e.output): e for e in owned}.items())
        )

    def _weigh(self, designs: Designs, answer: Answer, local: LocalSearch) -> None:
        """Use the Lagrange multipliers of the laws at the optimum."""
        blocks = local.surrogate.blocks
        laws = [block.whole() for block in blocks]
        step = local.proposer.step(laws, WIDE_REACH, 0)
        weights = step.multipliers()[1]
        entries = [
            entry
            for number, own in enumerate(laws[1:])
            for entry in _entries(designs, answer, number, own, "predicted")
        ]
        costly = step.objective.gradients[step.objective.excess.argmax()]
        holds = -weights[:, None] * step.limits.gradients * np.sign(costly)
        for column, name in enumerate(designs.space.names):
            if holds[:, column].sum() > abs(costly[column]) / 2:
                # Of the limits that hold it, the one that depends most on it is named.
                holding = holds[:, column] >= 0.05 * holds[:, column].max()
                row = (np.abs(step.limits.gradients[:, column]) * holding).argmax()
                self.sized_by[name] = entries[row].cause
        if not local.surrogate.guessing:
            limits = step.limits
            shares = np.where(limits.limits == 0, 1, np.abs(limits.limits)) / limits.scales
            costs = 0.01 * weights * np.where(limits.powers, 1, shares) * blocks[0].scale
            for entry, cost in zip(entries, costs.tolist(), strict=True):
                self.costs[entry.output] = self.costs.get(entry.output, 0) + cost


def _entries(designs: Designs, answer: Answer, number: int, laws: Laws, known: str) -> list[Margin]:
    limit, names = designs.goal.limits[number], designs.space.names
    whole = owners(designs, replace(answer, entries={})).get((limit.output, ""))
    found = []
    for label, value in zip(laws.labels, laws.values.tolist(), strict=True):
        member, listed = Member.of(label), isinstance(answer.values.get(limit.output), list)
        variable = member.variable if member.variable in names and not listed else ""
        part = member.part or ("" if variable else member.variable)
        found.append(
            Margin(
                limit.output,
                variable if whole is None else names[whole],
                part,
                member.case,
                value,
                (value - limit.value) * limit.slope,
                "at most" if member.bound and known == "solved" else known,
            )
        )
    return found
