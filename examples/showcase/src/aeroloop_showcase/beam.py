"""A solver and a source of mode shapes: a rectangular steel cantilever."""

from pathlib import Path

import numpy as np

from aeroloop import Answer, Modes, SolveError, Values

from . import BeamSettings

DENSITY, MODULUS = 7850, 210e9


class Beam:
    def __init__(self, settings: BeamSettings) -> None:
        self.settings = settings

    def fingerprint(self) -> object:
        return self.settings.model_dump()

    def solve(self, question: Values, folder: Path) -> Answer:
        width, height = question["width"] / 1e3, question["height"] / 1e3
        if height > 5 * width:
            raise SolveError("so slender a section would twist, which beam theory leaves out")
        mass = DENSITY * width * height * self.settings.length
        stress = 6 * self.settings.load * self.settings.length / (width * height**2)
        return Answer({"mass": mass, "stress": stress / 1e6})


class BeamModes:
    """The first three bending modes of a 50 mm deep beam along y."""

    def __init__(self, settings: BeamSettings) -> None:
        self.length = settings.length

    def recognises(self, path: Path) -> bool:
        return False

    def modes(self, path: Path | None) -> Modes:
        roots, along = np.array([[1.87510], [4.69409], [7.85476]]), np.linspace(0, 1, 21)
        ratio = (np.cosh(roots) + np.cos(roots)) / (np.sinh(roots) + np.sin(roots))
        s = roots * along
        bending = np.cosh(s) - np.cos(s) - ratio * (np.sinh(s) - np.sin(s))
        omega = (roots[:, 0] / self.length) ** 2 * 0.05 * np.sqrt(MODULUS / DENSITY / 12)
        points = np.outer(along, [0, self.length, 0])
        return Modes(np.arange(1, 22), points, bending[..., None] * [0, 0, 1], omega / (2 * np.pi))
