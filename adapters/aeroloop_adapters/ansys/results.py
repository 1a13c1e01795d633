"""Reads the file that the deck writes, and checks it against the model."""

import re
from collections import defaultdict
from io import StringIO

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import SolveError
from aeroloop.data.quads import AROUND, STRESS_POINTS, between
from aeroloop.data.shell_model import SizedModel, rigid_motions

from ..fe.solution import Solution
from .deck import BUCKLING_MODES, Deck
from .listing import eigenvalues

# Of mass and of root reaction. Shells of other make integrate curved areas a little differently.
TOLERANCE = 2e-3


def read_results(text: str, listing: str, deck: Deck, sized: SizedModel, job: str) -> Solution:
    body, _, ending = text.rpartition("END ")
    if ending.strip() != job:
        raise SolveError("MAPDL's results are cut short, or are from another run.")
    try:
        tables = _tables(body)
        cases = len(sized.forces)
        frequencies = np.ravel(tables["MODEAT"])
        multipliers = np.reshape(tables["BUCKLEAT"], (cases, BUCKLING_MODES))
        modes, moved, buckles = (
            np.stack([deck.mesh.motion(table) for table in tables[name]])
            for name in ("MODE", "STATIC", "BUCKLE")
        )
        buckles = buckles.reshape(cases, BUCKLING_MODES, *moved.shape[1:])
        stresses = _stresses(tables, deck, cases)
        mass = tables["MASS"][0].item()
        reactions = np.reshape(tables["REACTION"], (cases, 6))
    except (ValueError, IndexError):
        raise SolveError("MAPDL's results are incomplete.") from None
    if not frequencies[0] > 0:
        raise SolveError("MAPDL finds the model singular: a part is loose, or far too thin.")
    _check_balance(mass, reactions, deck, sized)
    _check_listing(listing, [frequencies, *multipliers])
    found = Solution(mass, frequencies, modes, list(moved), stresses)
    for factors, shapes in zip(multipliers, buckles, strict=True):
        found.add_buckle(factors, shapes)
    return found


def _tables(text: str) -> dict[str, list[Floats]]:
    tables: dict[str, list[Floats]] = defaultdict(list)
    pieces = re.split(r"^ *([A-Z]+) *$", text, flags=re.MULTILINE)
    for label, rows in zip(pieces[1::2], pieces[2::2], strict=True):
        if rows.strip():
            tables[label].append(np.loadtxt(StringIO(rows), ndmin=2))
    return tables


def _stresses(tables: dict[str, list[Floats]], deck: Deck, cases: int) -> list[Floats]:
    """MAPDL extrapolates from the Gauss points to the corners. This undoes that."""
    cells = deck.mesh.cells
    corners = np.empty((cases, len(cells), 2, 4, 6))
    for face, label in enumerate(("BOT", "TOP")):
        places = [(case, batch) for case in range(cases) for batch in deck.batches]
        for (case, batch), table in zip(places, tables[label], strict=True):
            nodes = cells[batch][:, AROUND[4]]
            if not np.array_equal(table[:, 0], np.unique(nodes)):
                raise ValueError
            corners[case, batch, face] = table[np.searchsorted(table[:, 0], nodes), 1:]
    inwards = between(((-1.0, 1.0), (-1.0, 1.0)), STRESS_POINTS, STRESS_POINTS)
    return [deck.mesh.in_frames((inwards @ case).swapaxes(1, 2)) for case in corners]


def _check_balance(mass: float, reactions: Floats, deck: Deck, sized: SizedModel) -> None:
    if not abs(mass - sized.mass) <= TOLERANCE * sized.mass:
        raise SolveError(f"MAPDL's mass is {mass:.6g} t and the model's {sized.mass:.6g} t.")
    motions = rigid_motions(deck.mesh.quads.points - deck.mesh.support_centre)
    for reaction, forces in zip(reactions, sized.forces, strict=True):
        work = motions * forces
        expected = -work.sum(axis=(1, 2))
        scale = np.abs(work).sum(axis=(1, 2)).reshape(2, 3).max(axis=1).repeat(3)
        if not (np.abs(reaction - expected) <= TOLERANCE * scale).all():
            raise SolveError(
                f"MAPDL's root reaction is {_shown(reaction)} and the model's {_shown(expected)}, "
                "in N and N mm."
            )


def _check_listing(listing: str, expected: list[Floats]) -> None:
    """The listing vouches that there was no error only if it comes from the same run."""
    for printed, written in zip(eigenvalues(listing), expected, strict=False):
        if not np.isclose(printed[0], written[0], rtol=1e-4):
            raise SolveError("MAPDL's listing and its results come from different runs.")


def _shown(values: Floats) -> str:
    return "(" + ", ".join(f"{value:.5g}" for value in values) + ")"
