"""What a solver finds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import SolveError
from aeroloop.data.quads import CENTRE, unit
from aeroloop.data.shell_model import ShellModel

FREQUENCIES = 4
# That an outside program is asked for: at an optimum, many members buckle together.
BUCKLING_MODES = 8
Kind: TypeAlias = Literal["mass", "frequencies", "displacements", "stresses", "buckling"]


class Buckles(NamedTuple):
    """One case's lowest positive factors, rising, and their shapes (M, N, 3).

    After those may come upper bounds: one for each of `owners`, whose thinning it limits.
    """

    factors: Floats
    shapes: Floats
    owners: Sequence[str] = ()


class Change(NamedTuple):
    """The derivatives (flattened results, variables) of one kind of result, by some variables."""

    kind: Kind
    case: int
    variables: slice
    values: Floats


@dataclass
class Solution:
    """The solver's own mass and modes, and one entry of each list for each load case.

    Shapes are translations (N, 3). Stresses (E, 4, 2, 3) are xx, yy and xy in `Quads.frames`, at
    the stress points of both faces. Beam stresses (B, places) are normal stresses at any places.
    `changes` are computed as they are read, which they can be only once.
    """

    mass: float = 0
    frequencies: Floats = field(default_factory=lambda: np.zeros(0))
    modes: Floats = field(default_factory=lambda: np.zeros((0, 0, 3)))
    displacements: list[Floats] = field(default_factory=list)
    stresses: list[Floats] = field(default_factory=list)
    beam_stresses: list[Floats] = field(default_factory=list)
    buckling: list[Buckles] = field(default_factory=list)
    changes: Iterable[Change] | None = None

    @property
    def load_factors(self) -> list[float]:
        """The lowest of each case, which is infinite if that case cannot buckle."""
        return [float(case.factors.min(initial=np.inf)) for case in self.buckling]

    def add_buckle(self, factors: Floats, shapes: Floats) -> None:
        """Keep a case's positive factors. A negative one belongs to the reversed load."""
        if not (factors > 0).any():
            raise SolveError("no positive buckling factor was found.")
        rising = np.argsort(factors)[np.count_nonzero(factors <= 0) :]
        self.buckling.append(Buckles(factors[rising], shapes[rising]))


def stress_vector(shells: Floats, beams: Floats) -> Floats:
    """Flatten the stresses of shells and of beams into one, but for their last axis."""
    return np.concatenate([part.reshape(-1, part.shape[-1]) for part in (shells, beams)])


def von_mises(stress: Floats) -> Floats:
    xx, yy, xy = np.moveaxis(stress, -1, 0)
    return np.asarray(np.sqrt(xx**2 + yy**2 - xx * yy + 3 * xy**2))


def patch_stresses(model: ShellModel, stress: Floats) -> Floats:
    """(P, 2 faces, 3) the mean over each patch."""
    return np.reshape(model.patches @ stress.reshape(-1, 6), (-1, 2, 3))


def element_stresses(model: ShellModel, found: Solution) -> Floats:
    """(cases, E): von Mises of a patch's mean stress on its worse face, in each element's worst."""
    overlaps, highest = model.patches.tocoo(), np.zeros((len(found.stresses), len(model.quads)))
    for peaks, stress in zip(highest, found.stresses, strict=True):
        mises = von_mises(patch_stresses(model, stress)).max(axis=1)
        np.maximum.at(peaks, overlaps.col // 4, mises[overlaps.row])
    return highest


def out_of_plane(model: ShellModel, shapes: Floats) -> Floats:
    """(..., E) how far each element moves along its own normal."""
    normals = unit(model.quads.normals(CENTRE, CENTRE))
    return np.asarray(np.abs(np.vecdot(shapes[..., model.quads.cells, :], normals)).mean(axis=-1))
