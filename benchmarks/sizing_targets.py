"""Solver calls of the search with derivatives or members' margins, from several starts.

The first start is the study's own. The others are drawn evenly between the bounds.
"""

import argparse
import resource
import time
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd

import aeroloop
from aeroloop.studies.sizing.config import SizingStudy
from aeroloop.studies.study_file import open_study

BAYS = 19
MEMBERS = {
    "rib": ("ribs", 11),
    "upper_skin": ("upper skin", 10),
    "lower_skin": ("lower skin", 10),
    "front_spar": ("front spar", 10),
    "rear_spar": ("rear spar", 10),
    "upper_stringers": ("upper stringers", 10),
    "lower_stringers": ("lower stringers", 10),
}


def beam_box(design):
    """The Simple Transonic Wing's box as a beam at 2.5 g. Its lightest design has 710.4 kg."""
    length, span = 12500 / BAYS, np.linspace(0, 14000, 1401)
    y = 1500 + np.arange(BAYS) * length
    chord = 5000 - 3500 * y / 14000
    width, depth = 0.5 * chord, 0.105 * chord
    lift = 2.5 * 55000 * 9.81 / 2 * 4 / np.pi / 14000 * np.sqrt(1 - (span / 14000) ** 2)
    shear = np.array([np.trapezoid(lift[span >= a], span[span >= a]) for a in y])
    moment = np.array([np.trapezoid((lift * (span - a))[span >= a], span[span >= a]) for a in y])
    upper, lower, webs = t = np.reshape(list(design.values()), (3, BAYS))
    stress = np.array(
        [*(moment / depth / (width * t[:2] + webs * depth / 3)), shear / 2 / depth / webs]
    )
    critical = np.pi**2 * 73100 / 12 / (1 - 0.33**2) * (t / 150) ** 2 * [[4], [10], [5.35]]
    factors = np.array([[420], [420], [420 / 3**0.5]]) / stress, critical / stress
    return {
        "mass": 2.78e-6 * length * (width * (upper + lower) + 2 * depth * webs).sum(),
        "safety_factor": dict(zip(design, factors[0].ravel(), strict=True)),
        "load_factor": dict(zip(design, factors[1].ravel(), strict=True)),
    }


def tables(problem, density):
    if problem == "box":
        return {
            "variables": {
                name: {"min": 1.5, "max": 30, "count": BAYS} for name in ("us", "ls", "sp")
            },
            "objective": {"minimize": "mass"},
            "constraints": {"safety_factor": {"min": 1.5}, "load_factor": {"min": 1.5}},
            "solver": beam_box,
        }
    study = open_study(None, overrides={"solver.mesh.density": density}).tables
    if problem == "calculix":
        study["solver"]["plugin"], study["guide"] = "calculix", {"plugin": "shell_fe"}
    if problem == "wing71":
        study["variables"] = {k: {"min": 1, "max": 25, "count": n} for k, (_, n) in MEMBERS.items()}
        study["solver"] |= {
            "ribs": {"section_breaks": "all"},
            "cases": {"pushover": {"loads_of": "cruise", "scale": -0.4}},
            "groups": {
                name: {"parts": [parts], "baseline": 10, "each": True}
                for name, (parts, _) in MEMBERS.items()
            },
        }
    return study


def started(study, start):
    rng, variables = np.random.default_rng(start), SizingStudy.model_validate(study).variables
    drawn = {
        name: {"min": v.min, "max": v.max, "initial": rng.uniform(v.min, v.max)}
        for name, v in variables.items()
    }
    return {**study, "variables": drawn} if start else study


def feasible_masses(folder, study):
    """The mass of the structure at each call, or infinity where a limit was missed."""
    calls = pd.read_csv(folder / "calls.csv")
    met = np.all(
        [
            calls.filter(regex=rf"^{name}(\.|$)").min(axis=1) >= limit["min"]
            for name, limit in study["constraints"].items()
        ],
        axis=0,
    )
    return np.where(met, calls.get("structural_mass", calls["mass"]), np.inf)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problem", choices=["wing", "wing71", "box", "calculix"])
    parser.add_argument("--starts", type=int, nargs="+", default=range(5))
    parser.add_argument("--density", type=float, default=1.0, help="of the wing's mesh")
    parser.add_argument("--mesh-check", action="store_true", help="and the report's pictures")
    parser.add_argument("--out", type=Path, default=None)
    options = parser.parse_args()
    study, out = tables(options.problem, options.density), options.out or Path(mkdtemp())
    whole = {"search.mesh_check": options.mesh_check, "search.pictures": options.mesh_check}
    print(
        "| Start | Calls | Settled | Feasible kg after each call | CPU s | GB |\n"
        + "|---" * 6
        + "|"
    )
    for start in options.starts:
        clock, folder = time.process_time(), out / f"{options.problem}-{start}"
        summary = aeroloop.run(started(study, start), out=folder, overrides=whole).summary
        masses = " ".join(f"{m:.1f}" if m < np.inf else "-" for m in feasible_masses(folder, study))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        cells = [start, summary["solver_calls"], summary["converged"], masses]
        cells += [f"{time.process_time() - clock:.0f}", f"{peak:.1f}"]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
