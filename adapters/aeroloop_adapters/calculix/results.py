"""Reads the .dat file of ccx."""

import re
from io import StringIO

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import SolveError
from aeroloop.data.quads import STRESS_POINTS, lagrange

from ..fe.serendipity import SerendipityMesh
from ..fe.solution import FREQUENCIES, Solution
from .deck import BUCKLING_MODES

ROWS = re.compile(r"(?:^ +[-0-9].*\n)+", re.MULTILINE)


def read_results(listing: str, mesh: SerendipityMesh, scales: Floats) -> Solution:
    """Read the results of a deck whose loads were multiplied by `scales`, and undo that."""
    cases = len(scales)
    try:
        (modal,) = tables(listing, "E I G E N V A L U E   O U T P U T")
        factors = [table[:, 1] for table in tables(listing, "F A C T O R   O U T P U T")]
        shapes = [mesh.motion(table[:, 1:]) for table in tables(listing, "displacements")]
        static = tables(listing, " stresses", every=1 + BUCKLING_MODES)
        stresses = [_at_faces(mesh, table[:, 2:]) for table in static]
        mass = tables(listing, "total mass for set")[0].item()
        states = np.reshape(shapes[FREQUENCIES:], (cases, 1 + BUCKLING_MODES, *shapes[0].shape))
        steps = list(zip(scales, states[:, 0], stresses, factors, states[:, 1:], strict=True))
    except (ValueError, IndexError):
        raise SolveError("CalculiX left incomplete results.") from None
    if not modal[0, 1] > 0:
        raise SolveError("CalculiX finds the model singular: a part is loose, or far too thin.")
    found = Solution(mass, modal[:, 3], np.stack(shapes[:FREQUENCIES]))
    for scale, moved, stress, multiples, modes in steps:
        found.displacements.append(moved / scale)
        found.stresses.append(stress / scale)
        found.add_buckle(scale * multiples, modes)
    return found


def tables(listing: str, heading: str, every: int = 1) -> list[Floats]:
    """The first block of numbers under each line that holds `heading`."""
    found: list[Floats] = []
    for line in list(re.finditer(re.escape(heading) + r".*\n", listing))[::every]:
        rows = ROWS.search(listing, line.end())
        if not rows:
            raise ValueError(heading)
        # Fortran drops the E from an exponent of three digits. A row may end in the name of axes.
        text = re.sub(r"(?<=\d)(?=[-+]\d{3})", "E", rows[0])
        found.append(np.loadtxt(StringIO(re.sub(r" [_A-Za-z].*", "", text)), ndmin=2))
    return found


def _at_faces(mesh: SerendipityMesh, components: Floats) -> Floats:
    """ccx prints stress in two layers of Gauss points, which lie inside the faces."""
    layers = components.reshape(len(mesh.cells), 2, 4, 6).swapaxes(1, 2)
    return mesh.in_frames(lagrange(STRESS_POINTS, (-1.0, 1.0)) @ layers)
