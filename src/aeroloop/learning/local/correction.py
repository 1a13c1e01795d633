"""Makes the laws of a guide, or of a coarser mesh, agree with the solver member by member."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...data.answer import Member
from .laws import Laws


def member(label: str) -> tuple[str, ...]:
    """The variable, case and part that an entry belongs to."""
    found = Member.of(label)
    return found.variable, found.case, found.part


def worst_rows(laws: Laws) -> dict[tuple[str, ...], int]:
    """Return the row of each member's worst entry, the worst member last."""
    rows = {member(laws.labels[row]): int(row) for row in laws.excess.argsort(kind="stable")}
    return dict(sorted(rows.items(), key=lambda item: laws.excess[item[1]]))


@dataclass
class MemberCorrection:
    """Keeps the ratio of the solver's worst entry to the guide's, for each member seen in both."""

    ratios: dict[tuple[str, ...], float] = field(default_factory=dict)

    def apply(self, rough: Laws, solved: Laws) -> Laws:
        """Return laws with the slopes of `rough` and the values of `solved`."""
        sizes = solved.limits[0], solved.scales[0]
        rough = replace(
            rough,
            limits=np.full(len(rough), sizes[0]),
            scales=np.full(len(rough), sizes[1]),
        )
        theirs, ours = worst_rows(rough), worst_rows(solved)
        # A member that the guide does not show takes the slopes of the worst one that is like it.
        alike = {name[:fields]: row for name, row in theirs.items() for fields in range(4)}
        twins = [next(alike[n[:f]] for f in (3, 2, 1, 0) if n[:f] in alike) for n in ours]
        shown = replace(rough[twins], labels=solved.labels[list(ours.values())])
        shown = shown.valued(solved.values[list(ours.values())])
        ratios = shown.values / np.where(shown.powers, rough.values[twins], np.nan)
        self.ratios |= {
            name: ratio
            for name, ratio in zip(ours, ratios.tolist(), strict=True)
            if name in theirs and np.isfinite(ratio)
        }
        # The guide's other entries follow their member's, but none is worse than what was solved.
        rest = rough[np.setdiff1d(np.flatnonzero(rough.powers), twins)]
        usual = float(np.median(list(self.ratios.values()) or ratios[-1:]))
        factors = [self.ratios.get(member(label), usual) for label in rest.labels]
        values = rest.worse * np.minimum(
            rest.worse * rest.values * factors, rest.worse * shown.values[-1]
        )
        return Laws.join([shown, rest.valued(values)[np.isfinite(values)]])
