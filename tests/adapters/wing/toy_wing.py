"""A wing small enough to solve in a blink, with every kind of part."""

from aeroloop import Registry

CRUISE = {
    "pressure": [{"end": 0.35, "bar": 0.25}, {"end": 0.68, "bar": 0.15}, {"end": 1, "bar": 0.02}],
    "forces": [{"newtons": 3000, "offset": 200}],
}
TOY = {
    "planform": {"semi_span": 4000, "root_chord": 2000, "tip_chord": 1400},
    "ribs": {"stations": [0, 0.5, 1], "section_breaks": [2], "flange": 50},
    "spars": {"flange": 100},
    "stringers": {"count": 1, "height": 40, "flange": 20},
    "fuel": 300,
    "support": 300,
    "stress_length": 150,
    "cases": {"cruise": CRUISE},
    "groups": {
        "ribs": {"parts": ["ribs"], "baseline": 6},
        "spars": {"parts": ["spars"], "baseline": 10},
        "inner": {"parts": ["skins 1"], "baseline": 8},
        "outer": {"parts": ["skins 2"], "baseline": 6},
        "stringers": {"parts": ["stringers"], "baseline": 4},
    },
    "mesh": {"density": 0.4, "per_bay": 6},
}


def toy(plugin="shell_fe", **settings):
    """Each of its cases has the loads of `CRUISE`, unless it gives others."""
    if "cases" in settings:
        settings["cases"] = {name: CRUISE | case for name, case in settings["cases"].items()}
    settings["mesh"] = TOY["mesh"] | settings.get("mesh", {})
    return Registry.installed().create("solver", plugin, TOY | settings)
