"""Analytic structures and functions on which to measure surrogates.

Each maps rows of inputs to named outputs.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import qmc


@dataclass(frozen=True)
class Problem:
    lower: np.ndarray
    upper: np.ndarray
    solve: Callable[[np.ndarray], dict[str, np.ndarray]]

    def sample(self, rows, seed):
        """A Latin hypercube and its results."""
        unit = qmc.LatinHypercube(len(self.lower), rng=seed).random(rows)
        x = qmc.scale(unit, self.lower, self.upper)
        return x, pd.DataFrame(self.solve(x))


def ten_bar_truss(areas):
    """The classic indeterminate truss (inches, kips), with round bars that may also buckle."""
    nodes = 360.0 * np.array([[2, 1], [2, 0], [1, 1], [1, 0], [0, 1], [0, 0]])
    bars = [(4, 2), (2, 0), (5, 3), (3, 1), (2, 3), (0, 1), (4, 3), (5, 2), (2, 1), (3, 0)]
    stretch, lengths = np.zeros((10, 6, 2)), np.zeros(10)
    for bar, (a, b) in enumerate(bars):
        lengths[bar] = np.linalg.norm(nodes[b] - nodes[a])
        stretch[bar, b] = (nodes[b] - nodes[a]) / lengths[bar]
        stretch[bar, a] = -stretch[bar, b]
    stretch = stretch.reshape(10, 12)[:, :8]
    stiffness = np.einsum("nb,bi,bj->nij", 1e4 * areas / lengths, stretch, stretch)
    moved = np.linalg.solve(stiffness, np.array([0, 0, 0, -100.0, 0, 0, 0, -100]))
    stress = 1e4 * moved @ stretch.T / lengths
    euler = np.pi * 1e4 * areas / (4 * lengths**2)
    return {
        "weight": 0.1 * areas @ lengths,
        "deflection": np.abs(moved).max(axis=1),
        "stress": np.abs(stress).max(axis=1),
        "buckling": 1 / (-stress / euler).max(axis=1),
    }


def box_beam(sizes):
    """A tapered, stiffened box cantilever (mm, N): skin, web and stringer sizes in each bay."""
    skin, web, stringer = (sizes[:, part::3] for part in range(3))
    bays = skin.shape[1]
    arm = 1 - np.arange(bays) / bays
    width, depth, pitch = 600 + 900 * arm, 200 + 300 * arm, 150.0
    moment, shear = 9e8 * arm**2, 2.2e5 * arm
    cover = width * (skin + 50 * stringer / pitch)
    inertia = cover * depth**2 / 2 + web * depth**3 / 6
    direct, sheared = moment * depth / (2 * inertia), shear / (2 * web * depth)
    plate = np.pi**2 * 71e3 / (12 * (1 - 0.33**2))
    restraint = 4 + 2.97 * stringer**3 / (stringer**3 + 2 * skin**3)
    web_bending = direct / (23.9 * plate * (web / depth) ** 2)
    modes = [
        restraint * plate * (skin / pitch) ** 2 / direct,
        1 / np.hypot(sheared / (6.3 * plate * (web / depth) ** 2), web_bending),
        0.6 * plate * (stringer / 30) ** 2 / direct,
    ]
    masses = 2.8e-6 * (2 * cover + 2 * web * depth) * 8000 / bays
    flexibility = (arm**2 / inertia).sum(axis=1) * 8000**3 / (71e3 * bays)
    moving = ((masses + 300 / bays) * (1 - arm + 0.5 / bays) ** 3).sum(axis=1)
    return {
        "mass": masses.sum(axis=1),
        "frequency": np.sqrt(1e3 / (flexibility * moving)) / (2 * np.pi),
        "buckling": np.hstack(modes).min(axis=1),
        "yielding": (440 / np.sqrt(direct**2 + 3 * sheared**2)).min(axis=1),
    }


def smooth_functions(x):
    """Outputs that are not structural, on inputs of both signs."""
    unit = (x + 1) / 2
    friedman = 10 * np.sin(np.pi * unit[:, 0] * unit[:, 1]) + 20 * (unit[:, 2] - 0.5) ** 2
    decay = 1 / np.arange(1, x.shape[1] + 1)
    return {
        "friedman": friedman + 10 * unit[:, 3] + 5 * unit[:, 4],
        "ridge": np.sin(2 * x @ decay) + x**2 @ decay,
    }


def beam(bays):
    taper = np.repeat(np.linspace(1, 0.5, bays), 3)
    return Problem(taper * np.tile([3, 2, 2], bays), taper * np.tile([14, 10, 9], bays), box_beam)


def smooth(inputs):
    return Problem(-np.ones(inputs), np.ones(inputs), smooth_functions)


TRUSS = Problem(np.full(10, 2.0), np.full(10, 35.0), ten_bar_truss)
