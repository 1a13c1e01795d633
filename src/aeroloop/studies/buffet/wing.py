"""The wing of a study, and the scales that turn an engineer's numbers into steps and q."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...aeroelastic.loads import Loads, reach_of
from ...aeroelastic.planform.direction import Direction
from ...aeroelastic.planform.frame import Frame
from ...aeroelastic.planform.planform import Planform
from ...base.arrays import Bools, Floats
from ...base.errors import InputError
from ...data.run import Run, Snapshots
from ...data.surface import Surface
from ...learning.fields.alignment import Domain, marked_upper, mean_cp
from .config import MOST_STEPS, BuffetStudy, Scale

FEWEST_STEPS_PER_PERIOD = 6

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Wing:
    """A domain in the user's own point order, with its planform and its loads.

    Attributes:
        frame: None for points without cells, such as pressure taps, which have no loads.
    """

    domain: Domain
    frame: Frame | None

    @classmethod
    def of(
        cls,
        domain: Domain,
        runs: Sequence[Run] = (),
        aft: Direction | None = None,
        up: Direction | None = None,
    ) -> Self:
        """The pressure of `runs` helps to tell which way is up."""
        surface = domain.surface
        if not len(surface.triangles):
            return cls(domain, None)
        pressure = mean_cp(runs[0]) if runs and runs[0].surface is surface else None
        frame = Frame.of(surface, pressure, aft, up)
        if frame.doubt:
            raise InputError(frame.doubt)
        log.log(logging.WARNING if frame.assumed else logging.INFO, "On this wing %s.", frame)
        if aft or up:  # so that models and solvers, which see only the surface, take the same side
            surface = replace(surface, upper=Planform(surface, frame).upper)
        return cls(replace(domain, surface=surface), frame)

    @property
    def surface(self) -> Surface:
        return self.domain.surface

    @cached_property
    def planform(self) -> Planform:
        return Planform(self.surface, self.frame)

    @property
    def upper(self) -> Bools:
        return self.planform.upper if self.frame else marked_upper(self.surface)

    @cached_property
    def loads(self) -> Loads:
        return Loads.on(self.surface, self.planform)

    def check_serves(self, study: BuffetStudy, moves: bool) -> None:
        """Refuse the tables of a study that need a motion or loads which this wing lacks."""
        loaded = [name for name in ("sweep", "response") if getattr(study, name)]
        moved = loaded + ["motions"] * bool(study.motions)
        if moved and not moves:
            raise InputError(
                f"The wing does not move in any training run, so the model cannot tell what a "
                f"motion does. Remove [{moved[0]}], or train on a run with forced motion."
            )
        if loaded and not self.frame:
            raise InputError(
                f"The surface has no cells, so it has no loads. Remove [{loaded[0]}], or give the "
                "pressure on a mesh."
            )

    def adopt(self, run: Run) -> Run:
        return self.domain.adopt(run)[0]

    def run(self, name: str, q: Floats, cp: Snapshots, synthetic: bool) -> Run:
        return self.domain.run(name, q, cp, synthetic)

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
        if self.surface.modes is None or not self.domain.chord:
            raise InputError(
                "Amplitudes over the chord need the mode shapes and `chord`. Give them for the run."
            )
        return self.domain.chord / reach_of(self.surface.modes)

    def with_modes(self, shapes: Floats) -> Self:
        surface = replace(self.surface, modes=shapes)
        return replace(self, domain=replace(self.domain, surface=surface, mode_count=len(shapes)))

    def scaled(self, scale: Scale | None) -> Self:
        """The same flow at another size and speed. The mode shapes keep their numbers."""
        if scale is None:
            return self
        d, chord, speed = self.domain, scale.chord, scale.speed
        if not (d.chord and d.speed):
            raise InputError(
                "[scale] needs the data's own `chord` and `speed`. Give both for the run."
            )
        surface = replace(self.surface, points=self.surface.points * (chord / d.chord))
        step = d.step * (d.speed / d.chord) * (chord / speed)
        return replace(
            self, domain=replace(d, surface=surface, step=step, chord=chord, speed=speed)
        )
