"""Reads the file that the deck writes, and checks it against the model."""

import re
from collections import defaultdict
from io import StringIO

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import SolveError
from aeroloop.data.fittings import carried
from aeroloop.data.quads import AROUND, STRESS_POINTS, between
from aeroloop.data.shell_model import SizedModel

from ..fe.connections import TOKEN
from ..fe.solution import BUCKLING_MODES, FREQUENCIES, Solution
from .deck import ApdlDeck
from .listing import eigenvalues

# Of mass and of reaction. Shells of other make integrate curved areas a little differently.
TOLERANCE = 2e-3


def read_results(text: str, listing: str, deck: ApdlDeck, sized: SizedModel, job: str) -> Solution:
    body, _, ending = text.rpartition("END ")
    if ending.strip() != job:
        raise SolveError("MAPDL's results are cut short, or are from another run.")
    try:
        tables = _tables(body)
        cases = len(sized.forces)
        frequencies = np.reshape(tables["MODEAT"], FREQUENCIES * (sized.mass > 0))
        multipliers = np.reshape(tables["BUCKLEAT"], (cases, BUCKLING_MODES))
        modes, moved, buckles = (deck.mesh.motions(tables[n]) for n in ("MODE", "STATIC", "BUCKLE"))
        buckles = buckles.reshape(cases, BUCKLING_MODES, *moved.shape[1:])
        stresses = _stresses(tables, deck, cases)
        beam_stresses = [deck.connections.beam_stresses(table, sized) for table in tables["STATIC"]]
        # Bodies off their nodes are masses on strokes, which MAPDL does not weigh along x.
        unweighed = sum(body.mass for body in sized.model.bodies if body.offset.any())
        mass = tables["MASS"][0].item() + unweighed if cases else sized.mass
        reactions = np.reshape(tables["REACTION"], (cases, 6))
    except (ValueError, IndexError):
        raise SolveError("MAPDL's results are incomplete.") from None
    if not (frequencies[:1] > 0).all():
        raise SolveError("MAPDL finds the model singular: a part is loose, or far too thin.")
    _check_balance(mass, reactions, deck, sized)
    _check_listing(listing, [values for values in (frequencies, *multipliers) if len(values)])
    found = Solution(mass, frequencies, modes, list(moved), stresses, beam_stresses)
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


def _stresses(tables: dict[str, list[Floats]], deck: ApdlDeck, cases: int) -> list[Floats]:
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


def _check_balance(mass: float, reactions: Floats, deck: ApdlDeck, sized: SizedModel) -> None:
    if not abs(mass - sized.mass) <= TOLERANCE * sized.mass + TOKEN * deck.pilot:
        found, own = np.multiply([mass, sized.mass], sized.model.mass_unit)
        raise SolveError(f"MAPDL's mass is {found:.6g} and the model's {own:.6g}.")
    motions = carried(deck.mesh.points - deck.centre)
    arm = np.linalg.norm(deck.mesh.points - deck.centre, axis=1).mean()
    for reaction, loads in zip(reactions, deck.mesh.loads(sized), strict=True):
        work = (motions * loads[..., None]).sum(axis=1)
        expected, lengths = -work.sum(axis=0), np.repeat([1, arm], 3)
        scale = (np.abs(work).sum(axis=0) / lengths).max() * lengths
        if not (np.abs(reaction - expected) <= TOLERANCE * scale).all():
            raise SolveError(
                f"MAPDL's reaction is {_shown(reaction)} and the model's {_shown(expected)}, as "
                "forces and moments about the middle of the model."
            )


def _check_listing(listing: str, expected: list[Floats]) -> None:
    """The listing vouches that there was no error only if it comes from the same run."""
    for printed, written in zip(eigenvalues(listing), expected, strict=False):
        if not np.isclose(printed[0], written[0], rtol=1e-4):
            raise SolveError("MAPDL's listing and its results come from different runs.")


def _shown(values: Floats) -> str:
    return "(" + ", ".join(f"{value:.5g}" for value in values) + ")"
