"""The roots of a structure in a flow, followed as the dynamic pressure rises from zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
from scipy.optimize import brentq, linear_sum_assignment

from ...base.arrays import Floats
from ...base.errors import InputError
from .rational import Complexes
from .system import AeroelasticSystem

POINTS = 160
NEUTRAL = 1e-4  # a damping ratio this small is that of a mode which the flow does not touch
MOVED = 0.003  # a root of the flow that the structure shifts by less carries none of its motion


@dataclass(frozen=True)
class Root:
    """A motion exp(`value` t). `mode` counts from 1, and is None for a root of the flow."""

    value: complex
    mode: int | None = None

    @property
    def growth_rate(self) -> float:
        return self.value.real

    @property
    def frequency(self) -> float:
        return abs(self.value.imag) / (2 * np.pi)

    @property
    def damping_ratio(self) -> float:
        return -self.value.real / (abs(self.value) or 1)

    @property
    def grows(self) -> bool:
        return self.damping_ratio < -NEUTRAL


@dataclass(frozen=True)
class Onset:
    """Where a root first grows. `slope` is its growth rate's rise with the dynamic pressure."""

    dynamic_pressure: float
    root: Root
    slope: float

    @property
    def frequency(self) -> float:
        return self.root.frequency

    @property
    def kind(self) -> Literal["flutter", "divergence"]:
        return "flutter" if self.frequency else "divergence"


@dataclass(frozen=True)
class Locus:
    """One branch for each mode, and then one for each root of the flow that comes to grow.

    A flow's own oscillation is no instability of the structure, so it has no branch. Nor has a
    mode that is too fast for the flow's band.

    Attributes:
        modes: The mode from which each branch starts, as in `Root`.
        values: (pressures, branches), the root of each pair that has a positive frequency.
    """

    system: AeroelasticSystem
    pressures: Floats
    modes: Sequence[int | None]
    values: Complexes

    @classmethod
    def of(cls, system: AeroelasticSystem, dynamic_pressures: Sequence[float]) -> Self:
        """Follow the roots through all of `dynamic_pressures`."""
        if not (len(dynamic_pressures) and all(0 < q < np.inf for q in dynamic_pressures)):
            raise InputError("dynamic_pressures: give one or more positive numbers.")
        top = max(dynamic_pressures)
        # Small steps at first: the onset may lie far below a generous highest pressure.
        pressures = np.union1d(top * np.linspace(0, 1, POINTS) ** 2, dynamic_pressures)
        paths, count = _paths(system, pressures), len(system.masses)
        pairs = paths[:, : 2 * count].reshape(len(paths), 2, count)
        modes = np.take_along_axis(pairs, pairs.real.argmax(axis=1)[:, None], 1)[:, 0]
        others = paths[:, 2 * count :]
        growing = (others.real > NEUTRAL * abs(others)) & (others.imag >= 0)
        growing &= abs(others) < 2 * np.pi * system.flow.band
        growing &= abs(others - others[0]) > MOVED * abs(others[0])
        if system.flow.oscillation:
            growing &= others.imag == 0
        # A fast mode still counts if it loses its stiffness.
        known = (system.frequencies <= system.flow.band) | (modes.imag == 0).any(axis=0)
        values = np.hstack([modes[:, known], others[:, growing.any(axis=0)]])
        names = [*(np.flatnonzero(known) + 1).tolist(), *[None] * growing.any(axis=0).sum()]
        return cls(system, pressures, names, values.real + 1j * abs(values.imag))

    def roots(self, dynamic_pressure: float) -> list[Root]:
        """The roots at one of the pressures that were asked for."""
        (rows,) = np.nonzero(self.pressures == dynamic_pressure)
        if not rows.size:
            raise InputError(f"{dynamic_pressure:g} is not among `dynamic_pressures`. Add it.")
        return list(map(Root, self.values[rows[0]].tolist(), self.modes))

    @cached_property
    def onset(self) -> Onset | None:
        """The lowest onset of flutter or divergence, if there is one up to the highest pressure."""
        growing = self.values.real > NEUTRAL * abs(self.values)
        onsets = [
            self._crossing(branch, int(rows.argmax()))
            for branch, rows in enumerate(growing.T)
            if rows.any()
        ]
        return min(onsets, key=lambda onset: onset.dynamic_pressure, default=None)

    def _crossing(self, branch: int, growing: int) -> Onset:
        path = self.values[:, branch]
        below = int(max(np.flatnonzero(path.real[1:growing] < 0) + 1, default=0))
        span = slice(below, below + 2)
        pressures = self.pressures[span]

        def root(pressure: float) -> complex:
            values = self.system.eigenvalues(pressure)
            near = values[abs(values - np.interp(pressure, pressures, path[span])).argmin()]
            return complex(near)

        found = 0.0  # an undamped mode that the flow feeds grows at any pressure
        if root(pressures[0]).real < -1e-9 * self.system.omega.min():
            found = brentq(lambda pressure: root(pressure).real, *pressures, xtol=1e-300, rtol=1e-9)
        step = 1e-3 * float(np.ptp(pressures))
        slope = (root(found + step) - root(found)).real / step
        return Onset(found, Root(1j * abs(root(found).imag), self.modes[branch]), float(slope))


def _paths(system: AeroelasticSystem, pressures: Floats) -> Complexes:
    """All eigenvalues at each pressure: first the modes' own, then their conjugates."""
    own = system.omega * (-system.damping + 1j * np.sqrt(1 - system.damping**2))
    lags = np.linalg.eigvals(system.flow.transfer.state_space()[0])
    paths = [np.hstack([own, own.conj(), lags])]
    rate = np.zeros_like(paths[0])
    for pressure, step in zip(pressures[1:], np.diff(pressures), strict=True):
        values = system.eigenvalues(pressure)
        distances = abs((paths[-1] + step * rate)[:, None] - values)
        paths.append(values[linear_sum_assignment(distances**2)[1]])
        if step > 1e-6 * pressure:
            rate = (paths[-1] - paths[-2]) / step
    return np.array(paths)
