"""How far the default mesh is from finer ones, at designs that fail in different ways.

Usage: python -m benchmarks.wing_convergence [DENSITY...]. The last density is the reference.
"""

import sys

from aeroloop import Registry
from benchmarks.wing_calculix import BOUNDS, OUTPUTS, design, timed

DESIGNS = {
    "Baseline": {},
    "Light, near the optimum": design([9.5, 3.4, 2.6, 22, 4.6, 15, 9.3, 3, 5, 2.5]),
    "All at their lower bounds": design(BOUNDS[:, 0]),
    "1 mm outer skins": {"P8": 1},
    "1 mm outer ribs": {"P3": 1},
    "1 mm stringers under thick skins": design([15, 10, 10, 25, 10, 25, 13, 10, 15, 1]),
}


def solve_all(density):
    solver = Registry.installed().create("solver", "shell_fe", {"mesh": {"density": density}})
    answers = [timed(solver, question)[0] for question in DESIGNS.values()]
    return f"{density:g} ({len(solver.model.quads):,})", answers


def main(*densities):
    meshes = [solve_all(density) for density in densities or (0.5, 1, 2)]
    print(f"| Design | Buckles in | Density (elements) | {' | '.join(OUTPUTS[1:])} |")
    print("|---" * 6 + "|")
    for row, (name, reference) in enumerate(zip(DESIGNS, meshes[-1][1], strict=True)):
        cells = [name, reference.notes["load_factor"].split(" (")[0]]
        for label, answers in meshes:
            pairs = [(answers[row].values[key], reference.values[key]) for key in OUTPUTS[1:]]
            figures = [f"{value:.4g} ({value / best - 1:+.1%})" for value, best in pairs]
            print(f"| {' | '.join([*cells, label, *figures])} |")
            cells = ["", ""]


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
