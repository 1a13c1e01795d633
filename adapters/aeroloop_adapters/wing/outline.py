"""The wing seen from outside: its chords, and where they lie."""

import numpy as np

from aeroloop.base.arrays import Floats

from .settings import PlanformSettings


class Outline:
    """Chord, twist and the quarter-chord line run straight from root to kink and on to the tip."""

    def __init__(self, plan: PlanformSettings) -> None:
        self.plan, kink = plan, plan.kink or 0.5
        self.stations = plan.semi_span * np.array([0, kink, 1])
        middle = plan.kink_chord or (plan.root_chord + plan.tip_chord) / 2
        self._chords = [plan.root_chord, middle, plan.tip_chord]
        twist = kink * plan.twist if plan.kink_twist is None else plan.kink_twist
        self._twists = np.radians([0, twist, plan.twist])

    @property
    def area(self) -> float:
        return float(np.trapezoid(self._chords, self.stations))

    def chord(self, span: Floats) -> Floats:
        return np.asarray(np.interp(span, self.stations, self._chords))

    def points(self, chord: Floats | float, span: Floats, height: Floats | float = 0) -> Floats:
        """(N, 3) with x downstream, y outboard and z up, from the leading edge of the root.

        `chord` and `height` are fractions of the local chord, along its line and above it.
        """
        plan, twist = self.plan, np.interp(span, self.stations, self._twists)
        section = self.chord(span) * (chord - 0.25 + 1j * height) * np.exp(-1j * twist)
        x = plan.root_chord / 4 + self._rise(span, plan.inner_sweep, plan.sweep) + section.real
        z = self._rise(span, plan.inner_dihedral, plan.dihedral) + section.imag
        return np.column_stack([x, span, z])

    def distances(self, points: Floats) -> Floats:
        """How far each point lies from the nearest chord of its station, in mm."""
        span = np.clip(points[:, 1], 0, self.plan.semi_span)
        nose, tail = self.points(0, span), self.points(1, span)
        along = np.clip(np.vecdot(points - nose, tail - nose) / self.chord(span) ** 2, 0, 1)
        return np.asarray(np.linalg.norm(points - self.points(along, span), axis=1))

    def _rise(self, span: Floats, inner: float | None, outer: float) -> Floats:
        near, far = np.tan(np.radians([outer if inner is None else inner, outer]))
        return np.asarray(span * far + np.minimum(span, self.stations[1]) * (near - far))
