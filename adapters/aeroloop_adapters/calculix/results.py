"""Reads the .dat file of ccx."""

import re
from io import StringIO

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import SolveError
from aeroloop.data.quads import STRESS_POINTS, gauss, lagrange
from aeroloop.data.shell_model import ShellModel

from ..fe.serendipity import SerendipityMesh
from ..fe.solution import BUCKLING_MODES, Buckles, Solution
from ..shell.buckling import MOST_STRAIN
from .deck import CalculixDeck

ROWS = re.compile(r"(?:^ +[-0-9].*\n)+", re.MULTILINE)


def read_results(listing: str, deck: CalculixDeck, scales: Floats) -> Solution:
    """Read the results of a deck whose loads were multiplied by `scales`, and undo that."""
    mesh, sized, found = deck.mesh, deck.sized, Solution(deck.sized.mass)
    try:
        shapes = [table[:, 1:] for table in tables(listing, "displacements")]
        modal: Floats = np.zeros((0, 4))
        if deck.vibrates:
            (modal,) = tables(listing, "E I G E N V A L U E   O U T P U T")
        states = np.reshape(
            shapes[len(modal) :], (len(scales), 1 + BUCKLING_MODES, *shapes[0].shape)
        )
        factors = [table[:, 1] for table in tables(listing, "F A C T O R   O U T P U T")]
        stresses: list[Floats] = [np.zeros((0, 4, 2, 3))] * len(scales)
        if len(mesh.cells):
            static = tables(listing, " stresses", every=1 + BUCKLING_MODES)
            stresses = [_at_faces(mesh, table) for table in static]
            # ccx weighs only the shells.
            shells = (sized.density * sized.thickness) @ mesh.quads.areas.sum(axis=1)
            found.mass += tables(listing, "total mass for set")[0].item() - shells
        steps = list(zip(scales, states, stresses, factors, strict=True))
    except (ValueError, IndexError):
        raise SolveError("CalculiX left incomplete results.") from None
    if not (modal[:1, 1] > 0).all():
        raise SolveError("CalculiX finds the model singular: a part is loose, or far too thin.")
    modal = modal[modal[:, 1] < deck.ceiling]
    found.frequencies = modal[:, 3]
    found.modes = mesh.motions(shapes[: len(modal)])
    for scale, (moved, *modes), stress, multiples in steps:
        found.displacements.append(mesh.motions([moved])[0] / scale)
        found.stresses.append(stress / scale)
        found.beam_stresses.append(deck.connections.beam_stresses(moved / scale, sized))
        # Where nothing is in compression, rounding leaves factors that no material could reach.
        strain = _largest_strain(sized.model, found.stresses[-1], found.beam_stresses[-1])
        real = np.flatnonzero((multiples > 0) & (scale * multiples * strain < MOST_STRAIN))
        real = real[np.argsort(multiples[real])]
        buckles = mesh.motions([modes[mode] for mode in real])
        found.buckling.append(Buckles(scale * multiples[real], buckles))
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
        text = re.sub(r" (?=Infinity|NaN)", " +", text)
        found.append(np.loadtxt(StringIO(re.sub(r" [_A-Za-z].*", "", text)), ndmin=2))
    return found


def _at_faces(mesh: SerendipityMesh, table: Floats) -> Floats:
    """ccx prints stress inside the faces: in two layers of four points, or in three of three."""
    triangular, faces = mesh.quads.triangular, np.empty((len(mesh.cells), 4, 2, 6))
    rows = table[np.argsort(table[:, 0], kind="stable")]
    of_triangles = triangular[rows[:, 0].astype(int) - 1]
    layers = rows[~of_triangles, 2:].reshape(-1, 2, 4, 6).swapaxes(1, 2)
    faces[~triangular] = lagrange(STRESS_POINTS, (-1.0, 1.0)) @ layers
    means = rows[of_triangles, 2:].reshape(-1, 1, 3, 3, 6).mean(axis=3)
    faces[triangular] = lagrange(gauss(3)[0], (-1.0, 1.0)) @ means
    return mesh.in_frames(faces)


def _largest_strain(model: ShellModel, shells: Floats, beams: Floats) -> float:
    strains = shells.T / model.materials[:, 0], beams.T / model.beams.materials[:, 0]
    return float(max(np.abs(own).max(initial=0) for own in strains))
