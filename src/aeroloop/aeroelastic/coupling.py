"""The modal equations of motion, driven by a flow that is either solved or predicted."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats
from ..plugin.flow import Advance
from .loads import FORCES, Loads
from .motion import fade_in

FEWEST_STEPS = 4  # in a period; a faster mode follows its force without inertia
FADED_PERIODS = 5


class Instant(NamedTuple):
    """The modal amplitudes and accelerations, the load coefficients and the pressure of a step."""

    q: Floats
    acceleration: Floats
    loads: Floats
    cp: Floats


def histories(instants: Iterable[Sequence[Floats]]) -> dict[str, Floats]:
    """Stack instants, or their first few fields, under the names of those fields."""
    return dict(zip(Instant._fields, map(np.array, zip(*instants, strict=True)), strict=False))


@dataclass(frozen=True)
class Structure:
    """m (q'' + 2 zeta omega q' + omega^2 q) = dynamic pressure x (force - static force) + kick.

    The wing's shape is taken to be the one under the static load, so that load is left out.

    Attributes:
        frequencies: (M,) in cycles per unit of time.
        static: (M,) the mean generalised force coefficients of the wing at rest.
        kick: (M,) the amplitude that a smooth pulse of force gives each mode in a vacuum.
        limit: (M,) a response beyond this is stopped, before it can tear a solver's mesh.
        kick_at: The step at which the kick begins. Until then the flow alone moves the wing, with
            a force that fades in so as to set off no vibration of its own.
    """

    frequencies: Floats
    masses: Floats
    damping: float
    dynamic_pressure: float
    static: Floats
    kick: Floats
    limit: Floats
    steps: int
    kick_at: int = 0

    @property
    def omega(self) -> Floats:
        return 2 * np.pi * self.frequencies

    def dynamic(self, step: float) -> Bools:
        """Mark the modes that this time step resolves. The others are quasi-static."""
        return self.frequencies * step * FEWEST_STEPS <= 1

    def period(self, step: float) -> float:
        """The steps in one period of the slowest mode."""
        return max(float(1 / (self.frequencies.min() * step)), FEWEST_STEPS)

    def respond(self, advance: Advance, loads: Loads, step: float) -> dict[str, Floats]:
        """Return the histories of `q`, its `acceleration` and the coefficients of the `loads`."""
        return histories(instant[:-1] for instant in self.instants(advance, loads, step))

    def instants(self, advance: Advance, loads: Loads, step: float) -> Iterator[Instant]:
        """Step the structure and the flow together, until `steps` or the `limit` is reached.

        Each step's force is an impulse on the exact free vibration, so a resonance has its true
        frequency, damping and strength at any time step. A small term in the present force makes
        the static deflection exact too. Only that term must be extrapolated for the flow.
        """
        omega, dynamic = self.omega, self.dynamic(step)
        pole = omega * (1j * np.sqrt(1 - self.damping**2) - self.damping)
        turn, impulse = np.exp(pole * step), dynamic * step / pole.imag
        direct = omega**-2 - (impulse * turn / np.where(dynamic, 1 - turn, 1)).imag
        # A quasi-static mode shows the flow an average, since an extrapolation could ring.
        lead = np.where(dynamic, 1, -0.5)
        scale = self.dynamic_pressure * loads.references[FORCES] / self.masses
        state, force, earlier = np.zeros(len(omega), complex), *np.zeros((2, len(omega)))
        for k, (share, kick) in enumerate(islice(self._drive(step), int(self.steps))):
            state = turn * (state + impulse * force)
            moved = state.imag + direct * (force + lead * (force - earlier))
            if not (abs(moved) <= self.limit).all() and k > 1:
                return
            cp = advance(moved)
            coefficients = (cp @ loads.weights).astype(float)
            force, earlier = share * scale * (coefficients[FORCES] - self.static) + kick, force
            q = state.imag + direct * force
            rate = (pole * (state + impulse * force / 2)).imag
            acceleration = force - omega * (2 * self.damping * rate + omega * q)
            yield Instant(q, acceleration, coefficients, cp)

    def _drive(self, step: float) -> Iterator[tuple[float, Floats]]:
        """For each step, the share of the flow's force that acts, and the kick's acceleration."""
        omega, quiet = self.omega, int(self.kick_at)
        fade = min(FADED_PERIODS * self.period(step), quiet / 4)
        for share in fade_in(quiet, fade) if quiet else ():
            yield share, 0 * omega
        # A sine-squared pulse of height a over half a period leaves an amplitude 4 a / (3 omega^2).
        height = 0.75 * self.kick * omega**2 * self.dynamic(step)
        for k in range(1, int(self.steps) + 1):
            phase = k * step * omega
            yield 1, height * np.sin(phase) ** 2 * (phase < np.pi)
