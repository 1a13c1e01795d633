"""A flat plate in plunge and pitch as a live flow solver, with Jones's form of Wagner's lag.

The chord is 2 and the speed 50. `exact_roots` knows nothing of aeroloop.
"""

from contextlib import contextmanager
from itertools import count

import numpy as np
from scipy.optimize import brentq

import aeroloop
from aeroloop.aeroelastic.loads import FORCES, Loads
from aeroloop.aeroelastic.planform.planform import Planform

CHORD, SPEED, STEP = 2.0, 50.0, 0.004
SHARES, LAGS = np.array([0.165, 0.335]), np.array([0.091, 0.6]) * SPEED / CHORD
FREQUENCIES, MASSES = [1.5, 2.5], [240.0, 48.0]
AXIS = 0.4

X, Y = (axis.ravel() for axis in np.meshgrid(np.linspace(0, CHORD, 6), [0.0, 1.0]))
SURFACE = aeroloop.Surface(
    np.column_stack([X, Y, 0 * X]),
    np.arange(5)[:, None] + [0, 1, 7, 6],
    np.array([1 + 0 * X, AXIS * CHORD - X])[:, :, None] * [0, 0, 1],
    upper=np.ones(12, bool),
)
_LOADS = Loads.on(SURFACE, Planform(SURFACE))
PATTERNS = np.linalg.pinv((_LOADS.weights * _LOADS.references)[:, FORCES].astype(float))


class SectionSettings(aeroloop.Settings):
    mach: float = 0.3
    slope: float = 1.0
    buffet: float = 0.0


def lift_slope(mach, slope=1.0):
    return slope * 2 * np.pi * CHORD * np.sqrt((1 - 0.3**2) / (1 - mach**2))


class Section:
    def __init__(self, settings):
        self.settings = settings

    def fingerprint(self):
        return self.settings.model_dump_json()

    def at(self, condition):
        return Section(self.settings.model_copy(update=condition.stated))

    def describe(self):
        return aeroloop.FlowCase(SURFACE, STEP, self.settings.mach, CHORD, SPEED)

    @contextmanager
    def march(self, folder, case):
        yield self.stepper()

    def stepper(self):
        past, wake, before, s = np.zeros((3, 2)), np.zeros(2), 0.0, self.settings
        clock = count()

        def advance(q):
            nonlocal past, wake, before
            rate = ([-18, 9, -2] @ past + 11 * q) / (6 * STEP)
            past = np.vstack([q, past[:2]])
            angle = q[1] + ((0.75 - AXIS) * CHORD * rate[1] - rate[0]) / SPEED
            half = LAGS * STEP / 2
            wake, before = ((1 - half) * wake + half * (angle + before)) / (1 + half), angle
            angle = (1 - SHARES.sum()) * angle + SHARES @ wake
            lift = (
                0.6 * s.slope
                + lift_slope(s.mach, s.slope) * angle
                + s.buffet * np.sin(0.08 * next(clock))
            )
            moment = (AXIS - 0.25) * CHORD * lift - np.pi / 4 * CHORD**3 * rate[1] / SPEED
            return np.array([lift, moment]) @ PATTERNS

        return advance


def exact_forces(s, mach=0.3):
    lag = 1 - SHARES.sum() + np.sum(SHARES * LAGS / (s + LAGS))
    lift = lift_slope(mach) * lag * np.array([-s / SPEED, 1 + (0.75 - AXIS) * CHORD * s / SPEED])
    return np.array([lift, (AXIS - 0.25) * CHORD * lift - [0, np.pi / 4 * CHORD**3 * s / SPEED]])


def exact_roots(pressure, frequencies=FREQUENCIES, masses=MASSES, damping=0.0, **flow):
    omega, a = 2 * np.pi * np.array(frequencies), np.eye(6, k=2)
    angle = np.array([0, 1, -1 / SPEED, (0.75 - AXIS) * CHORD / SPEED, 0, 0])
    a[4:] = LAGS[:, None] * (angle - np.eye(6)[4:])
    lift = lift_slope(**{"mach": 0.3, **flow}) * (
        (1 - SHARES.sum()) * angle + [0, 0, 0, 0, *SHARES]
    )
    moment = (AXIS - 0.25) * CHORD * lift - np.pi / 4 * CHORD**3 / SPEED * np.eye(6)[3]
    a[2:4] = pressure * np.array([lift, moment]) / np.array(masses)[:, None]
    a[2:4, :4] -= np.hstack([np.diag(omega**2), np.diag(2 * damping * omega)])
    return np.linalg.eigvals(a)


def exact_onset(**case):
    return brentq(lambda pressure: exact_roots(pressure, **case).real.max(), 50, 20_000)


@aeroloop.hookimpl
def aeroloop_solvers():
    return [aeroloop.Plugin("section", "A flat plate.", Section, SectionSettings, job="buffet")]
