"""The nodes and coordinate systems that bulk data defines."""

from collections.abc import Iterable

import numpy as np

from aeroloop.base.errors import InputError
from aeroloop.data.nodes import Nodes, ThreePoints

from .bulk import Card

NODE_CARDS = {"GRID", "GRDSET", *(f"CORD{n}{kind}" for n in "12" for kind in "RCS")}


def nodes_of(cards: Iterable[Card]) -> Nodes:
    nodes, grids, defaults = Nodes(), [], (0, 0)
    for card in cards:
        if card.name == "GRID":
            grids.append(card)
        elif card.name == "GRDSET":
            defaults = card.integer(1), card.integer(5)
        elif card.name in NODE_CARDS:
            _add_system(nodes, card)
    for grid in grids:
        placed_in, moves_in = grid.integer(1, defaults[0]), grid.integer(5, defaults[1])
        row = placed_in, grid.real(2), grid.real(3), grid.real(4), moves_in
        if nodes.rows.setdefault(grid.integer(0), row) != row:
            raise InputError(f"GRID {grid.text(0)} is defined twice, differently. Remove one.")
    return nodes


def _add_system(nodes: Nodes, card: Card) -> None:
    kind = card.name[-1]
    if card.name.startswith("CORD2"):
        points = np.array([card.real(index) for index in range(2, 11)])
        nodes.by_points[card.integer(0)] = ThreePoints(kind, card.integer(1), points)
        return
    for start in (0, 4):
        if card.text(start):
            nodes.by_nodes[card.integer(start)] = kind, [card.integer(start + n) for n in (1, 2, 3)]
