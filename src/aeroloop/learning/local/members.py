"""Slopes for a solver that gives no derivatives, but each member's own margin."""

from dataclasses import replace

import numpy as np

from ...base.arrays import Bools, Floats, Ints
from ...data.answer import Answer, Member
from ...design.designs import Designs
from .laws import Laws

# A margin goes with the thickness to a power: 1 for stress in a membrane, 3 for buckling.
FIRST_EXPONENT, EXPONENTS = 1.5, (0.5, 4.0)


def owners(designs: Designs, answer: Answer) -> dict[tuple[str, str], int]:
    """Return, by output and label, the column of the variable whose own margin an entry is.

    It is labelled with the variable's name. Outputs such as ``rf_skin`` and ``rf_spar`` count as
    well, if there is one with the same prefix for every variable.
    """
    columns = {name: column for column, name in enumerate(designs.space.names)}
    limited = {limit.output for limit in designs.goal.limits} & {*answer.values}
    found = {
        (output, label): columns[Member.of(label).variable]
        for output in limited
        for label in answer.entries_of(output)
        if Member.of(label).variable in columns and not isinstance(answer.values[output], list)
    }
    first = designs.space.names[0]
    for prefix in (name.removesuffix(first) for name in sorted(limited) if name.endswith(first)):
        if all(prefix + name in limited for name in columns):
            found |= {(prefix + name, ""): column for name, column in columns.items()}
    return found


def is_informative(designs: Designs, answer: Answer | None) -> bool:
    """Whether an answer has derivatives or members' own margins for this search."""
    if answer is None:
        return False
    outputs = [name for name in designs.goal.outputs if name in answer.values]
    derived = any(answer.jacobian(name, designs.space.names) is not None for name in outputs)
    return derived or bool(owners(designs, answer))


def guessed(
    laws: Laws,
    columns: Ints,
    free: Bools,
    last: tuple[Laws, Floats] | None,
    *,
    objective: bool,
) -> Laws:
    """Suppose that more of a variable costs more, and helps its own entries. That is resizing.

    Args:
        columns: Each entry's own variable, or -1 if it is to depend on all alike.
        last: The laws before, and the step back to them. The secant then gives each exponent.
    """
    shares = np.where(columns[:, None] < 0, 1 / len(free), columns[:, None] == np.arange(len(free)))
    exponents = np.where(columns < 0, 1.0, FIRST_EXPONENT)
    direction = 1 if objective else -1
    if last:
        new, old = laws.pairs(last[0])
        steps, before = (shares * free)[new] @ last[1], last[0][old]
        known = np.abs(before.gradients).sum(axis=1)
        with np.errstate(all="ignore"):
            secants = direction * (before.excess - laws[new].excess) / steps
        # A short step of its own variable says more about the other variables than about that one.
        telling = (np.abs(steps) > 0.2 * np.abs(last[1]).mean()) & (secants > 0) & (not objective)
        exponents[new] = np.where(telling, np.clip(secants, *EXPONENTS), known)
    sizes = np.where(laws.powers, np.abs(laws.values), laws.scales)
    if objective:
        sizes, exponents = np.abs(laws.values), np.ones(len(laws))
    slopes = shares * free * (direction * exponents * laws.worse * sizes)[:, None]
    return replace(laws, slopes=slopes)
