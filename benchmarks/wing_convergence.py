"""How far the default mesh is from finer ones, at designs that fail in different ways.

Usage: python -m benchmarks.wing_convergence [DENSITY...]. The last density is the reference.
With `own` in place of the densities, it takes small wings with long bays, at densities 1 and 2.
"""

import sys

from aeroloop import Registry, solve
from benchmarks.wing_calculix import BOUNDS, OUTPUTS, design, timed

DESIGNS = {
    "Baseline": {},
    "Light, near the optimum": design([9.5, 3.4, 2.6, 22, 4.6, 15, 9.3, 3, 5, 2.5]),
    "All at their lower bounds": design(BOUNDS[:, 0]),
    "1 mm outer skins": {"P8": 1},
    "1 mm outer ribs": {"P3": 1},
    "1 mm stringers under thick skins": design([15, 10, 10, 25, 10, 25, 13, 10, 15, 1]),
}
UAV = {
    "planform": {"semi_span": 1500, "root_chord": 260, "tip_chord": 260, "sweep": 0},
    "aerofoil": "NACA 0012",
    "spars": {"front": 0.25, "rear": 0.65, "flange": 10},
    "stringers": {"count": 1, "height": 8, "flange": 4},
    "ribs": {"count": 3, "section_breaks": [], "flange": 5},
    "cases": {"pullup": {"manoeuvre": {"load_factor": 9, "mass": 25, "centre_of_pressure": 0.25}}},
}
# Each has its skins, and the thickness of those and of its webs.
OWN = {"Whole skins": ("whole", 0.5, 1), "Box": ("box", 0.5, 1), "Thin webs": ("box", 2, 0.2)}


def own_wings():
    print("| Wing | Six to a bay | Default mesh | Density 2 |\n|---|---|---|---|")
    for name, (skins, sheet, web) in OWN.items():
        groups = {
            "sheet": {"parts": ["skins", "stringers"], "baseline": sheet},
            "web": {"parts": ["spars", "ribs"], "baseline": web},
        }
        wing, meshes = (
            UAV | {"skins": skins, "groups": groups},
            [{"per_bay": 6}, {}, {"density": 2}],
        )
        found = [solve({"solver": wing | {"mesh": mesh}}).values["load_factor"] for mesh in meshes]
        cells = [f"{value:.4g} ({value / found[-1] - 1:+.1%})" for value in found]
        print(f"| {' | '.join([name, *cells])} |", flush=True)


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
    if sys.argv[1:] == ["own"]:
        own_wings()
    else:
        main(*map(float, sys.argv[1:]))
