"""A stand-in for your program: a steel tube, sleeved over its inner half, with a load at its tip.

Exit with 0 on success, 75 if a licence or machine is missing, and otherwise if the design fails.
"""

import json
from math import pi
from pathlib import Path

LENGTH, LOAD, MODULUS, DENSITY = 2000.0, 5000.0, 210_000.0, 7.85e-6  # mm, N, MPa, kg/mm3

design = json.loads(Path("inputs.json").read_text())
bore = design["diameter"] - 2 * design["wall"]
mass = stress = deflection = 0.0
for outside, near, far in [
    (design["diameter"], 0, LENGTH / 2),  # distances from the tip
    (design["diameter"] + 2 * design["sleeve"], LENGTH / 2, LENGTH),
]:
    inertia = pi / 64 * (outside**4 - bore**4)
    mass += DENSITY * pi / 4 * (outside**2 - bore**2) * (far - near)
    stress = max(stress, LOAD * far * outside / 2 / inertia)
    deflection += LOAD * (far**3 - near**3) / (3 * MODULUS * inertia)

outputs = {"mass": mass, "stress": stress, "deflection": deflection}
Path("outputs.json").write_text(json.dumps(outputs))
