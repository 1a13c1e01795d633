"""What a solver finds, and where in the model that is critical."""

from dataclasses import dataclass, field

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import SolveError
from aeroloop.data.quads import CENTRE, unit
from aeroloop.data.shell_model import ShellModel

FREQUENCIES = 4


@dataclass
class Solution:
    """The solver's own mass and modes, and one entry of each list for each load case.

    Shapes are translations (N, 3). Stresses (E, 4, 2, 3) are xx, yy and xy in `Quads.frames`, at
    the stress points of both faces.
    """

    mass: float = 0
    frequencies: Floats = field(default_factory=lambda: np.zeros(0))
    modes: Floats = field(default_factory=lambda: np.zeros((0, 0, 3)))
    displacements: list[Floats] = field(default_factory=list)
    stresses: list[Floats] = field(default_factory=list)
    load_factors: list[float] = field(default_factory=list)
    buckles: list[Floats] = field(default_factory=list)

    def add_buckle(self, factors: Floats, shapes: Floats) -> None:
        """Keep the lowest positive factor. A negative one belongs to the reversed load."""
        if not (factors > 0).any():
            raise SolveError("no positive buckling factor was found.")
        lowest = np.where(factors > 0, factors, np.inf).argmin()
        self.load_factors.append(factors[lowest])
        self.buckles.append(shapes[lowest])


def element_stresses(model: ShellModel, found: Solution) -> Floats:
    """(cases, E): von Mises of a patch's mean stress on its worse face, in each element's worst."""
    overlaps, highest = model.patches.tocoo(), np.zeros((len(found.stresses), len(model.quads)))
    for peaks, stress in zip(highest, found.stresses, strict=True):
        xx, yy, xy = (model.patches @ stress.reshape(-1, 6)).reshape(-1, 2, 3).T
        mises = np.sqrt(xx**2 + yy**2 - xx * yy + 3 * xy**2).max(axis=0)
        np.maximum.at(peaks, overlaps.col // 4, mises[overlaps.row])
    return highest


def out_of_plane(model: ShellModel, shape: Floats) -> Floats:
    """How far each element moves along its own normal."""
    along = np.vecdot(shape[model.quads.cells], unit(model.quads.normals(CENTRE, CENTRE)))
    return np.asarray(np.abs(along).mean(axis=1))
