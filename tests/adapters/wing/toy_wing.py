"""A wing small enough to solve in a blink, with every kind of part."""

from aeroloop import Registry

TOY = {
    "planform": {"semi_span": 4000, "root_chord": 2000, "tip_chord": 1400},
    "ribs": {"stations": [0, 0.5, 1], "section_breaks": [2], "flange": 50},
    "spars": {"flange": 100},
    "stringers": {"count": 1, "height": 40, "flange": 20},
    "fuel": 300,
    "groups": {
        "ribs": {"parts": ["ribs"], "baseline": 6},
        "spars": {"parts": ["spars"], "baseline": 10},
        "inner": {"parts": ["skins 1"], "baseline": 8},
        "outer": {"parts": ["skins 2"], "baseline": 6},
        "stringers": {"parts": ["stringers"], "baseline": 4},
    },
    "mesh": {"density": 0.4},
}


def toy(plugin="shell_fe", **settings):
    return Registry.installed().create("solver", plugin, TOY | settings)
