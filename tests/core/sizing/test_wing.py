"""A wing is sized end to end, on a coarse mesh."""

import aeroloop
from tests.adapters.wing.toy_wing import TOY

LIMITS = {"safety_factor": 1.5, "load_factor": 1.5}


def test_the_sized_wing_holds_and_has_nothing_to_spare(tmp_path):
    study = {
        "variables": {name: {"min": 0.5, "max": 20} for name in ("ribs", "inner", "outer")},
        "objective": {"minimize": "structural_mass"},
        "constraints": {name: {"min": limit} for name, limit in LIMITS.items()},
        "solver": {**TOY, "plugin": "shell_fe", "mesh": {"density": 0.2, "per_bay": 6}},
        "search": {"mesh_check": False, "pictures": False, "budget": 20},
    }
    summary = aeroloop.run(study, out=tmp_path).summary
    assert (summary["method"], summary["converged"]) == ("derivatives", True)

    def holds(design):
        values = aeroloop.solve(study, design).values
        return all(values[name] >= limit for name, limit in LIMITS.items())

    best = summary["best"]["inputs"]
    assert holds(best)
    assert not any(holds(best | {name: 0.95 * x}) for name, x in best.items() if x > 0.6)
