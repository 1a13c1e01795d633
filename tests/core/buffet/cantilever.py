"""A rectangular cantilever in random buffet, as a live flow solver whose exact response is known.

The flow is in chords and chords travelled, with y up. It presses evenly with a narrow-band random
lift, and damps each strip's heave. `exact` knows nothing of aeroloop.
"""

from contextlib import contextmanager

import numpy as np

import aeroloop

SPAN, STEP, MEAN, SLOPE = 3.0, 0.5, 0.4, 5.0
RADIUS, ANGLE, NOISE = 0.8, 0.5, 0.01
# The real wing, in SI.
CHORD, SPEED, PRESSURE, PER_SPAN, HERTZ, DAMPING = 2.0, 200.0, 10_000.0, 40.0, 14.0, 0.03

X, Z = (a.ravel() for a in np.meshgrid([0, 0.5, 1], np.linspace(0, SPAN, 16)))
SHAPE = (Z / SPAN) ** 2
SURFACE = aeroloop.Surface(
    np.column_stack([X, 0 * X, Z]),
    np.arange(48).reshape(16, 3)[:-1, :-1].reshape(-1, 1) + np.array([0, 1, 4, 3]),
    np.outer(SHAPE, [0, 1, 0])[None],
    upper=np.ones(48, bool),
)


class Cantilever:
    def __init__(self, settings):
        pass

    def fingerprint(self):
        return 1

    def describe(self):
        return aeroloop.FlowCase(SURFACE, STEP, 0.8, 1.0, 1.0)

    @contextmanager
    def march(self, folder, case):
        random, lifts, heights = np.random.default_rng(5), [0, 0], [0, 0]

        def advance(q):
            height = q @ case.surface.modes[..., 1]
            rate = (3 * height - 4 * heights[1] + heights[0]) / (2 * STEP)
            lift = 2 * RADIUS * np.cos(ANGLE) * lifts[1] - RADIUS**2 * lifts[0]
            lifts[:], heights[:] = (lifts[1], lift + NOISE * random.normal()), (heights[1], height)
            return SLOPE * rate - MEAN - lifts[1]

        yield advance


def exact(share=0.0):
    """The RMS of the tip's displacement and acceleration, and of shear and bending at a station."""
    span, step, natural = SPAN * CHORD, STEP * CHORD / SPEED, 2 * np.pi * HERTZ
    angle = np.linspace(0, np.pi, 4001)
    back, omega = np.exp(-1j * angle), angle / step
    lift = NOISE / (1 - 2 * RADIUS * np.cos(ANGLE) * back + RADIUS**2 * back**2)
    buffet = PRESSURE * CHORD * lift
    damper = -PRESSURE * CHORD * SLOPE * (3 - 4 * back + back**2) / (2 * step) / SPEED
    own = PER_SPAN * (natural**2 - omega**2 + 2j * DAMPING * natural * omega)
    tip = buffet / 3 / ((own - damper) / 5)
    eta = np.linspace(share, 1, 401)[:, None]
    running = buffet + (damper + PER_SPAN * omega**2) * tip * eta**2
    loads = [
        np.trapezoid(running * (span * (eta - share)) ** n, span * eta, axis=0) for n in (0, 1)
    ]
    return [np.sqrt(np.mean(abs(each) ** 2)) for each in (tip, omega**2 * tip, *loads)]


def write_structure(folder):
    """A beam in mm and tonnes with z up, and its mode at unit generalised mass."""
    span = 1e3 * SPAN * CHORD
    size = (1e-3 * PER_SPAN * SPAN * CHORD / 5) ** -0.5
    nodes = [
        f"1,{HERTZ},1,{101 + n},800,{span * n / 30},0,{size * (n / 30) ** 2}" for n in range(31)
    ]
    (folder / "modes.csv").write_text("\n".join(["mode,frequency,mass,node,x,y,z,dz", *nodes]))
    masses = [f"{span * (n + 0.5) / 40},{PER_SPAN * SPAN * CHORD / 40}" for n in range(40)]
    (folder / "mass.csv").write_text("\n".join(["y,mass [kg]", *masses]))
    return {"file": folder / "modes.csv", "units": "mm", "axes": "x,z,y"}


@aeroloop.hookimpl
def aeroloop_solvers():
    return [
        aeroloop.Plugin("cantilever", "Random lift.", Cantilever, aeroloop.Settings, job="buffet")
    ]
