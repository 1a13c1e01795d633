"""Small structures that give members' margins or derivatives, with optima known from elsewhere."""

import numpy as np

# Svanberg's stepped cantilever (1987). At best, each height goes with its load's fourth root.
LOADS = np.array([61, 37, 19, 7, 1])
HEIGHTS = LOADS**0.25 * (LOADS**0.25).sum() ** (1 / 3)
LIGHTEST = 0.0624 * HEIGHTS.sum()
CANTILEVER = {
    "variables": {"x": {"min": 1, "max": 10, "count": 5}},
    "objective": {"minimize": "mass"},
    "constraints": {"deflection": {"max": 1}},
}


def cantilever(design):
    x = np.array(list(design.values()))
    return {"mass": 0.0624 * x.sum(), "deflection": (LOADS / x**3).sum()}


# Panels that carry fixed loads, so that the fully stressed design is the lightest.
FORCES = np.geomspace(0.3, 9, 30)
NEEDED = np.maximum(1.5 * FORCES, (1.5 * 20 * FORCES) ** (1 / 3))
PANELS = {
    "variables": {"t": {"min": 1, "max": 25, "count": len(FORCES)}},
    "objective": {"minimize": "mass"},
    "constraints": {"stress": {"min": 1.5}, "buckling": {"min": 1.5}},
}


def panels(design, flattery=1.0):
    t = np.array(list(design.values()))
    return {
        "mass": t.sum(),
        "stress": dict(zip(design, t / FORCES, strict=True)),
        "buckling": dict(zip(design, flattery * t**3 / 20 / FORCES, strict=True)),
    }


def derived(solve, factor=1.0):
    """Add derivatives, by differences too small to show."""

    def entries(value):
        return np.array(list(value.values()) if isinstance(value, dict) else value)

    def solver(design):
        outputs = solve(design)
        gradients = {name: {} for name in outputs}
        for variable, value in design.items():
            for name, moved in solve({**design, variable: value + 1e-7}).items():
                gradients[name][variable] = (
                    factor * (entries(moved) - entries(outputs[name])) / 1e-7
                )
        return {**outputs, "gradients": gradients}

    return solver
