"""A wing that is a plain rectangular tube, for which beam theory holds."""

import numpy as np

from aeroloop import Registry
from aeroloop.data.shell_model import rigid_motions
from aeroloop.plugin.settings import merged, nested

G, SPAN, E = 9.80665, 4000, 70000
# A tube 200 mm wide and 50 mm deep with 2 mm walls, whose centre lies at x = 200 mm.
BOX = {
    "planform": {"semi_span": SPAN, "root_chord": 500, "tip_chord": 500, "sweep": 0},
    "aerofoil": {"x": [0, 0.3, 0.6, 1], "upper": [0.05] * 4, "lower": [-0.05] * 4},
    "skins": "box",
    "spars": {"front": 0.2, "rear": 0.6, "flange": 0},
    "stringers": {"count": 0},
    "ribs": {"count": 9, "section_breaks": [], "flange": 0},
    "material": {"modulus": E, "poisson": 0.3, "density": 2700},
    "groups": {"wall": {"parts": ["skins", "spars", "ribs"], "baseline": 2}},
    "mesh": {"density": 0.4, "per_bay": 6},
}
EI = E * (2 * 200 * 2 * 25**2 + 2 * 2 * 50**3 / 12)
GJ = E / 2.6 * 4 * (200 * 50) ** 2 * 2 / 500
PULLUP = {"load_factor": 2, "mass": 100, "centre_of_pressure": 0.25}
CRANKED = {
    "planform": {"root_chord": 900, "tip_chord": 300, "sweep": 25, "dihedral": 4, "twist": -4}
    | {"kink": 0.375, "kink_chord": 550, "inner_sweep": 10},
    "aerofoil": "NACA 2412",
}


def box(case, changes=None, **dotted):
    wing = merged(BOX | {"cases": {"only": case}}, changes or {})
    return Registry.installed().create("solver", "shell_fe", merged(wing, nested(dotted)))


def resultant(solver):
    """Force and moment about the origin, weight included."""
    model = solver.model
    return (rigid_motions(model.quads.points) * model.sized({}).forces[0]).sum(axis=(1, 2))


def table(**columns):
    return {"force_table": {k: np.atleast_1d(v) for k, v in columns.items()}, "gravity": 0}
