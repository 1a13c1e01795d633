"""Constrained problems with known optima, and made-up structures with several failure modes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import pi, sqrt

import numpy as np
from scipy.optimize import minimize

from aeroloop.design.space import Space, Variable


@dataclass(frozen=True)
class Case:
    """`respond` returns the objective and then one response for each of `limits`."""

    name: str
    variables: list[dict]
    respond: Callable
    limits: list[dict]
    optimum: float
    fixed: float = 0.0  # the part of the objective that no design changes

    @property
    def goal(self):
        """The objective that is within 1 % of the optimum."""
        return self.optimum + 0.01 * (self.optimum - self.fixed)

    def solve(self, design):
        objective, *responses = self.respond(*design.values())
        return {"f": objective, **{f"g{i + 1}": value for i, value in enumerate(responses)}}

    def start(self, seed):
        """Draw a design at random."""
        space = Space({str(i): Variable(**variable) for i, variable in enumerate(self.variables)})
        return space.sample_box(1, np.random.default_rng([seed, len(space)]))[0]

    def study(self, initial=None, /, **search):
        variables = self.variables
        if initial is not None:
            variables = [
                v | {"initial": x} for v, x in zip(variables, initial.tolist(), strict=True)
            ]
        return {
            "variables": {f"x{i + 1}": variable for i, variable in enumerate(variables)},
            "objective": {"minimize": "f"},
            "constraints": {f"g{i + 1}": limit for i, limit in enumerate(self.limits)},
            "solver": self.solve,
            "search": search,
        }


def ranges(*pairs):
    return [dict(zip(("min", "max", "step"), pair, strict=False)) for pair in pairs]


def at_most(*values):
    return [{"max": value} for value in values]


def speed_reducer(x1, x2, x3, x4, x5, x6, x7):
    weight = 0.7854 * x1 * x2**2 * (3.3333 * x3**2 + 14.9334 * x3 - 43.0934)
    weight += -1.508 * x1 * (x6**2 + x7**2) + 7.4777 * (x6**3 + x7**3)
    return [
        weight + 0.7854 * (x4 * x6**2 + x5 * x7**2),
        27 / (x1 * x2**2 * x3),
        397.5 / (x1 * x2**2 * x3**2),
        1.93 * x4**3 / (x2 * x3 * x6**4),
        1.93 * x5**3 / (x2 * x3 * x7**4),
        sqrt((745 * x4 / (x2 * x3)) ** 2 + 16.9e6) / (110 * x6**3),
        sqrt((745 * x5 / (x2 * x3)) ** 2 + 157.5e6) / (85 * x7**3),
        x2 * x3 / 40,
        5 * x2 / x1,
        x1 / (12 * x2),
        (1.5 * x6 + 1.9) / x4,
        (1.1 * x7 + 1.9) / x5,
    ]


def welded_beam(h, weld, t, b):
    load, span, young, shear = 6000, 14, 30e6, 12e6
    radius = sqrt(weld**2 + (h + t) ** 2) / 2
    polar = 2 * sqrt(2) * h * weld * (weld**2 / 12 + (h + t) ** 2 / 4)
    direct, twist = load / (sqrt(2) * h * weld), load * (span + weld / 2) * radius / polar
    bar = 0.04811 * t * b * (span + weld)
    return [
        1.10471 * h**2 * weld + bar,
        sqrt(direct**2 + direct * twist * weld / radius + twist**2),
        6 * load * span / (b * t**2),
        h / b,
        0.10471 * h**2 + bar,
        4 * load * span**3 / (young * t**3 * b),
        4.013 * young * t * b**3 / (6 * span**2) * (1 - t / (4 * span) * sqrt(young / shear)),
    ]


def pressure_vessel(shell, head, radius, length):
    cost = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    cost += 3.1661 * shell**2 * length + 19.84 * shell**2 * radius
    volume = pi * radius**2 * length + 4 / 3 * pi * radius**3
    return [cost, 0.0193 * radius / shell, 0.00954 * radius / head, volume]


def coil_spring(wire, coil, turns):
    return [
        (turns + 2) * coil * wire**2,
        71785 * wire**4 / (coil**3 * turns),
        (4 * coil**2 - wire * coil) / (12566 * wire**3 * (coil - wire)) + 1 / (5108 * wire**2),
        coil**2 * turns / (140.45 * wire),
        wire + coil,
    ]


NODES = np.array([(720, 360), (720, 0), (360, 360), (360, 0), (0, 360), (0, 0)], dtype=float)
BARS = (
    np.array([(5, 3), (3, 1), (6, 4), (4, 2), (3, 4), (1, 2), (5, 4), (6, 3), (3, 2), (4, 1)]) - 1
)


def ten_bar_truss(*areas):
    """Like a finite-element solver, it gives only the largest stress and displacement."""
    spans = NODES[BARS[:, 1]] - NODES[BARS[:, 0]]
    lengths = np.linalg.norm(spans, axis=1)
    strain = np.zeros((10, 6, 2))
    strain[range(10), BARS[:, 1]] = spans / lengths[:, None] ** 2
    strain[range(10), BARS[:, 0]] = -spans / lengths[:, None] ** 2
    strain = strain.reshape(10, 12)[:, :8]
    stiffness = strain.T @ (1e4 * (areas * lengths)[:, None] * strain)
    moved = np.linalg.solve(stiffness, [0, 0, 0, -100, 0, 0, 0, -100])
    return [0.1 * lengths @ areas, 1e4 * np.abs(strain @ moved).max(), np.abs(moved).max()]


def g07(x1, x2, x3, x4, x5, x6, x7, x8, x9, x10):
    cost = x1**2 + x2**2 + x1 * x2 - 14 * x1 - 16 * x2 + (x3 - 10) ** 2 + 4 * (x4 - 5) ** 2
    cost += (x5 - 3) ** 2 + 2 * (x6 - 1) ** 2 + 5 * x7**2 + 7 * (x8 - 11) ** 2
    return [
        cost + 2 * (x9 - 10) ** 2 + (x10 - 7) ** 2 + 45,
        4 * x1 + 5 * x2 - 3 * x7 + 9 * x8 - 105,
        10 * x1 - 8 * x2 - 17 * x7 + 2 * x8,
        -8 * x1 + 2 * x2 + 5 * x9 - 2 * x10 - 12,
        3 * (x1 - 2) ** 2 + 4 * (x2 - 3) ** 2 + 2 * x3**2 - 7 * x4 - 120,
        5 * x1**2 + 8 * x2 + (x3 - 6) ** 2 - 2 * x4 - 40,
        x1**2 + 2 * (x2 - 2) ** 2 - 2 * x1 * x2 + 14 * x5 - 6 * x6,
        0.5 * (x1 - 8) ** 2 + 2 * (x2 - 4) ** 2 + 3 * x5**2 - x6 - 30,
        -3 * x1 + 6 * x2 + 12 * (x9 - 8) ** 2 - 7 * x10,
    ]


CLASSICS = [
    Case(
        "Speed reducer",
        ranges((2.6, 3.6), (0.7, 0.8), (17, 28, 1), (7.3, 8.3), (7.8, 8.3), (2.9, 3.9), (5, 5.5)),
        speed_reducer,
        at_most(*[1] * 11),
        2996.348165,
    ),
    Case(
        "Welded beam",
        ranges((0.125, 2), (0.1, 10), (0.1, 10), (0.1, 2)),
        welded_beam,
        [*at_most(13600, 30000, 1, 5, 0.25), {"min": 6000}],
        1.724852,
    ),
    Case(
        "Pressure vessel",
        ranges(*[(0.0625, 6.1875, 0.0625)] * 2, (10, 200), (10, 200)),
        pressure_vessel,
        [*at_most(1, 1), {"min": 1_296_000}],
        6059.714335,
    ),
    Case(
        "Coil spring",
        ranges((0.05, 2), (0.25, 1.3), (2, 15)),
        coil_spring,
        at_most(1, 1, 1, 1.5),
        0.0126652,
    ),
    Case("Ten-bar truss", ranges(*[(0.1, 35)] * 10), ten_bar_truss, at_most(25, 2), 5060.854),
    Case("G07", ranges(*[(-10, 10)] * 10), g07, at_most(*[0] * 8), 24.306209),
]


# The one on gauges cannot be put to SciPy as it is.
FREE_VESSEL = replace(
    CLASSICS[2],
    name="Pressure vessel, without gauges",
    variables=ranges(*[(0.0625, 6.1875)] * 2, (10, 200), (10, 200)),
    optimum=5885.3328,
)


def three_bar_truss(outer, middle):
    stiffness = sqrt(2) * outer**2 + 2 * outer * middle
    stresses = (sqrt(2) * outer + middle) / stiffness, middle / stiffness
    return [100 * (2 * sqrt(2) * outer + middle), *stresses, 1 / (outer + sqrt(2) * middle)]


def tubular_column(diameter, wall):
    buckling = pi**3 * 0.85e6 * diameter * wall * (diameter**2 + wall**2) / (8 * 250**2)
    return [9.82 * diameter * wall + 2 * diameter, 2500 / (pi * diameter * wall), buckling]


def gas_compressor(distance, ratio, diameter, flow):
    cost = 8.61e5 * sqrt(distance / flow) * ratio * diameter ** (-2 / 3) + 3.69e4 * diameter
    return [cost + (7.72e8 * ratio**0.219 - 765.43e6) / distance, (flow + 1) / ratio**2]


def hollow_cantilever(*sides):
    return [0.0624 * sum(sides), np.array([61, 37, 19, 7, 1]) @ np.array(sides) ** -3.0]


def stepped_cantilever(*sizes):
    widths, heights = np.reshape(sizes, (2, 5))
    stresses = 6 * 50_000 * np.arange(500, 0, -100) / (widths * heights**2)
    tip = 50_000 * 100**3 / (3 * 2e7) * np.array([61, 37, 19, 7, 1]) @ (12 / widths / heights**3)
    return [100 * widths @ heights, tip, *stresses, *heights / widths]


# No setting of the search was chosen on these.
HELD_OUT = [
    Case("Three-bar truss", ranges(*[(0.01, 1)] * 2), three_bar_truss, at_most(1, 1, 1), 263.8958),
    Case(
        "Tubular column",
        ranges((2, 14), (0.2, 0.8)),
        tubular_column,
        [{"max": 500}, {"min": 2500}],
        26.5313,
    ),
    Case(
        "Gas compressor",
        ranges((20, 50), (1, 10), (20, 50), (0.1, 60)),
        gas_compressor,
        at_most(1),
        2_964_895.4,
    ),
    Case("Hollow cantilever", ranges(*[(0.01, 100)] * 5), hollow_cantilever, at_most(1), 1.339956),
    Case(
        "Stepped cantilever",
        ranges(*[(1, 5)] * 5, *[(30, 65)] * 5),
        stepped_cantilever,
        at_most(2.7, *[14_000] * 5, *[20] * 5),
        63_108.7,
    ),
]


def structure(seed, parts=10):
    """Draw a structure whose parts each buckle and yield, and shed load onto a few others."""
    rng = np.random.default_rng(seed)
    low = rng.choice([1.0, 1.0, 5.0, 15.0], parts)
    high = low + np.where(low > 1, 10, 9)
    weights = rng.lognormal(0, 0.9, parts)
    weights *= 4000 / (weights @ (low + high) / 2)
    needed = (low + (high - low) * rng.uniform(-0.25, 0.7, parts)).clip(0.5)
    helps = rng.exponential(0.25, (2, parts, parts)) * (rng.random((2, parts, parts)) < 0.25)
    helps /= helps.sum(axis=2, keepdims=True) + 1
    stiffness = rng.dirichlet(np.ones(parts))

    def modes(t):
        ratio = t / needed
        area = (ratio + helps @ ratio) / (1 + helps.sum(axis=2))
        spare = 1 + np.arange(parts) % 3 / 2
        return 1.15 * ratio**1.6 * area[0], 1.15 * area[1] * spare

    def respond(*sizes):
        t = np.array(sizes)
        buckling, yielding = modes(t)
        frequency = 2 * sqrt(1 / (stiffness @ (needed / t)) / (0.6 + weights @ t / 1e4))
        return [6400 + weights @ t, buckling.min(), yielding.min(), frequency]

    limit = {"type": "ineq", "fun": lambda t: np.concatenate(modes(t)) - 1.15}
    bounds = np.column_stack([low, high])
    best = minimize(lambda t: weights @ t / 4000, high, bounds=bounds, constraints=limit, tol=1e-10)
    limits = [{"min": 1.15}, {"min": 1.15}, {"min": 1.2}]
    return Case(f"Structure {seed}", ranges(*bounds), respond, limits, respond(*best.x)[0], 6400)
