"""The modal equations of motion, driven by a flow that is either solved or predicted."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import expm
from scipy.signal import periodogram

from ..base.arrays import Floats
from ..plugin.flow import Advance
from .loads import FORCES, Loads


@dataclass(frozen=True)
class Structure:
    """m (q'' + 2 zeta omega q' + omega^2 q) = dynamic pressure x (force - static force) + kick.

    The wing's shape is taken to be the one under the static load, so that load is left out.

    Attributes:
        frequencies: (M,) in cycles per unit of time.
        static: (M,) the mean generalised force coefficients of the wing at rest.
        kick: (M,) the amplitude that a smooth pulse of force gives each mode in a vacuum.
        limit: (M,) a response beyond this is stopped, before it can tear a solver's mesh.
    """

    frequencies: Floats
    masses: Floats
    damping: float
    dynamic_pressure: float
    static: Floats
    kick: Floats
    limit: Floats
    steps: int

    @property
    def omega(self) -> Floats:
        return 2 * np.pi * self.frequencies

    def respond(self, advance: Advance, loads: Loads, step: float) -> dict[str, Floats]:
        """Return the histories of `q` and of the `loads`, with one flow step to each time step.

        The flow is given the displacement that an extrapolated force would cause; the state is
        then integrated with the force that the flow returns. Both are exact for a linear force.
        """
        coast, from_old, from_new = self._integrator(step)
        scale = self.dynamic_pressure * loads.references[FORCES] / self.masses
        kicks = self._kicks(step)
        state = np.zeros((len(self.masses), 2))
        aero = earlier = np.zeros(len(self.masses))
        q, history = [], []
        for k in range(int(self.steps)):
            known = (
                np.einsum("mij,mj->mi", coast, state)
                + from_old * (aero + kicks[k])[:, None]
                + from_new * kicks[k + 1][:, None]
            )
            moved = known[:, 0] + from_new[:, 0] * (2 * aero - earlier)
            if not (abs(moved) <= self.limit).all() and k > 1:
                break
            q.append(moved)
            history.append(advance(moved) @ loads.weights)
            aero, earlier = scale * (history[-1][FORCES] - self.static), aero
            state = known + from_new * aero[:, None]
        return {"q": np.array(q), "loads": np.array(history, float)}

    def growth(self, q: Floats, step: float) -> float | None:
        """The rate at which the amplitude grows after the kick; negative if it decays."""
        free = slice(int(0.5 / self.frequencies.min() / step) + 1, None)
        energy = ((np.gradient(q, step, axis=0) ** 2 + (self.omega * q) ** 2) @ self.masses)[free]
        # What remains of a decayed response is noise or offset, and says nothing about the rate.
        decayed = np.flatnonzero(energy < 0.01 * np.maximum.accumulate(energy))
        energy = energy[: decayed[0]] if decayed.size else energy
        if len(energy) < 4 or not energy.all():
            return None
        return float(np.polyfit(step * np.arange(len(energy)), np.log(energy), 1)[0] / 2)

    def frequency(self, q: Floats, step: float) -> float:
        """The frequency that holds most of the response's kinetic energy."""
        rates = np.gradient(q, axis=0)
        frequency, power = periodogram(rates, 1 / step, ("tukey", 0.2), 64 * len(q), axis=0)
        return float(frequency[(power @ self.masses).argmax()])

    def _integrator(self, step: float) -> tuple[Floats, Floats, Floats]:
        """The exact step of [q, q'] under an acceleration that is linear in time."""
        system = np.zeros((len(self.masses), 4, 4))
        system[:, 0, 1] = system[:, 1, 2] = 1
        system[:, 1, 0], system[:, 1, 1] = -(self.omega**2), -2 * self.damping * self.omega
        system[:, 2, 3] = 1 / step
        flow = expm(system * step)
        return flow[:, :2, :2], flow[:, :2, 2] - flow[:, :2, 3], flow[:, :2, 3]

    def _kicks(self, step: float) -> Floats:
        """A sine-squared acceleration over half of each mode's period."""
        phase = np.outer(step * np.arange(self.steps + 1), self.omega)
        # Such a pulse of height a leaves an amplitude of 4 a / (3 omega^2).
        return np.where(phase < np.pi, 0.75 * self.kick * self.omega**2 * np.sin(phase) ** 2, 0)
