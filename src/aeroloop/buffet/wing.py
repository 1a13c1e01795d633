"""The wing of a study, and the scales that turn an engineer's numbers into steps and q."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..arrays import Floats
from ..data.run import Run, Snapshots
from ..data.surface import Surface
from ..errors import InputError
from ..planform.planform import Planform
from .alignment import Domain
from .loads import Loads
from .spec import MOST_STEPS

FEWEST_STEPS_PER_PERIOD = 6


@dataclass(frozen=True)
class Wing:
    """A domain in the user's own point order, with its planform and its loads."""

    domain: Domain
    planform: Planform

    @classmethod
    def of(cls, domain: Domain) -> Self:
        return cls(domain, Planform(domain.surface))

    @property
    def surface(self) -> Surface:
        return self.domain.surface

    @cached_property
    def loads(self) -> Loads:
        return Loads.on(self.surface, self.planform)

    def adopt(self, run: Run) -> Run:
        return self.domain.adopt(run)[0]

    def run(self, name: str, q: Floats, cp: Snapshots, synthetic: bool) -> Run:
        d = self.domain
        time = d.step * np.arange(1, len(q) + 1)
        return Run(d.surface, time, q, cp, d.mach, d.chord, d.speed, name, synthetic=synthetic)

    @property
    def reduced_step(self) -> float | None:
        """The time step in chords travelled, if the chord and the speed are known."""
        d = self.domain
        return d.step * d.speed / d.chord if d.speed and d.chord else None

    def period(self, frequency: float, periods: float = 1) -> float:
        """The steps in one period of a reduced frequency, of which `periods` are to be run."""
        if self.reduced_step is None:
            raise InputError("Reduced frequencies need `chord` and `speed`. Give both for the run.")
        period = 2 * np.pi / (frequency * self.reduced_step)
        if period < FEWEST_STEPS_PER_PERIOD or period * periods > MOST_STEPS:
            raise InputError(
                f"The reduced frequency {frequency:g} has {period:.3g} time steps a period. A case "
                f"needs at least {FEWEST_STEPS_PER_PERIOD} a period, and at most {MOST_STEPS:,} in "
                "all. Change the frequency or the time step."
            )
        return period

    @property
    def unit(self) -> Floats:
        """For each mode, the q at which its largest displacement is one chord."""
        if self.loads.reach is None or not self.domain.chord:
            raise InputError(
                "Amplitudes over the chord need the mode shapes and `chord`. Give them for the run."
            )
        return self.domain.chord / self.loads.reach

    def with_modes(self, shapes: Floats) -> Self:
        surface = replace(self.surface, modes=shapes)
        return replace(self, domain=replace(self.domain, surface=surface, mode_count=len(shapes)))
