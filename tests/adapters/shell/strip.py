"""A shell model that is no wing: a strip of two materials with a mass, pushed along and across."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse

from aeroloop.data.quads import Quads
from aeroloop.data.shell_model import LoadCase, Material, Part, ShellModel, Support

LENGTH, WIDTH, TIP_MASS = 1000, 40, 0.02
STEEL, LIGHT = Material(210e3, 0, 7.8e-9, 900), Material(70e3, 0, 2.7e-9, 100)


class Strip:
    """Its root is clamped. With `ends`, an interpolating support holds each end instead."""

    def __init__(self, ends=False):
        self.ends = ends

    def fingerprint(self):
        return {"strip": self.ends}

    def refinement(self, factor, hot=None):
        return {"count": 80}

    def notes(self, sized):
        return {}

    def model(self, refinement):
        """Two elements wide, because a single row of S8R has a free hourglass mode."""
        count = refinement["count"]
        grids = np.meshgrid(np.linspace(0, WIDTH, 5), np.linspace(0, LENGTH, count + 1))
        x, y = (grid.ravel() for grid in grids)
        cells = sliding_window_view(np.arange(len(x)).reshape(-1, 5), (3, 3))[::2, ::2]
        quads = Quads(np.column_stack([x, y, 0 * x]), cells.reshape(-1, 9))
        line = (
            (y == (LENGTH / 2 if self.ends else LENGTH)) * np.resize([1, 4, 2, 4, 1], len(x)) / 12
        )
        supports = [Support(np.flatnonzero(y == 0))]
        if self.ends:
            supports = [
                Support(quads.cells[e].ravel(), quads.areas[e].ravel()) for e in ([0, 1], [-2, -1])
            ]
        return ShellModel(
            name="strip",
            quads=quads,
            parts=[Part("root", STEEL, {"t": 1}), Part("tip", LIGHT, {"t": 0.5}, fixed=5)],
            part=np.repeat([0, 1], count // 2),
            baseline={"t": 10},
            limits=(1, 30),
            spread_masses=np.zeros(count),
            point_masses=TIP_MASS * line,
            supports=supports,
            cases={"push": LoadCase(np.outer(line, [0, -100, 20]), np.zeros(3))},
            patches=sparse.csr_array(np.kron(np.eye(count), np.full(4, 0.25))),
            panel_length=LENGTH,
            locate=lambda element: f"element {element}",
        )


def on_strip(solver, ends=False):
    """Give a solver the strip in place of its wing."""
    solver.source = Strip(ends)
    solver.refinement = solver.source.refinement(1)
    return solver
