"""A deck's nodes and shells, split as finely as was asked, and what holds them."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from aeroloop.base.arrays import Bools, Floats
from aeroloop.data.quads import Quads, unit
from aeroloop.data.subdivision import Subdivision

from .bulk import Card
from .deck import NastranDeck, freedoms, listed, missing
from .scope import SHELLS


class Mesh(Subdivision):
    """Node i is the deck's GRID `grids[i]`, and any later node is new.

    Attributes:
        shells: The cards of the original elements.
        axes: Those of the nodes that do not move in the basic system.
    """

    def __init__(self, deck: NastranDeck, splits: int = 1, order: int = 1) -> None:
        self.deck, self.grids = deck, list(deck.positions)
        self.index = {grid: node for node, grid in enumerate(self.grids)}
        self.shells = list(deck.numbered(*SHELLS).values())
        corners = [
            [self.node(card, card.integer(i)) for i in (2, 3, 5 if "QUAD" in card.name else 4, 4)]
            for card in self.shells
        ]
        points = np.reshape(list(deck.positions.values()), (-1, 3))
        self.original = Quads(points, np.array(corners, int).reshape(-1, 4))
        self._check_shapes()
        super().__init__(self.original, splits, order)
        self._cards = list(map(deck.numbered("GRID").__getitem__, self.grids))
        self._systems = [deck.nodes.rows[grid][4] for grid in self.grids]
        self.axes: dict[int, Floats] = {}
        for node in np.flatnonzero(self._systems).tolist():
            self._orient(node, node)

    @cached_property
    def quads(self) -> Quads:
        """Ask for it only once all nodes are there."""
        return Quads(np.array(self.points), self.cells)

    def node(self, user: Card, grid: int) -> int:
        if grid not in self.index:
            raise missing(user, f"GRID {grid}")
        return self.index[grid]

    def globally(self, node: int, vector: Floats) -> Floats:
        """Turn a vector that is given in a node's own axes."""
        return vector @ self.axes[node] if node in self.axes else vector

    def held(self, cards: Iterable[Card]) -> Bools:
        """(grids, 6) what these SPC and SPC1 cards hold, and what the GRIDs hold themselves."""
        held = np.zeros((len(self.grids), 6), bool)
        defaults = self.deck.all("GRDSET")
        for node, grid in enumerate(self._cards):
            for card in [grid] if grid.text(6) else defaults:
                held[node, freedoms(card, 6)] = True
        for card in cards:
            if card.name == "SPC":
                groups = [([card.integer(i)], i + 1) for i in (1, 4) if card.text(i)]
            else:
                groups = [(listed(card, range(2, len(card.fields)), self.index), 1)]
            for grids, index in groups:
                nodes = np.array([self.node(card, grid) for grid in grids], int)
                held[nodes[:, None], freedoms(card, index)] = True
        return held

    def between(self, bound: dict[int, set[int]]) -> Iterator[tuple[int, list[int]]]:
        """Each new node, and its freedoms that are `bound` at all the GRIDs around it."""
        for node, around in (near for grid in bound for near in self._after.get(grid, ())):
            common = set(range(6)).intersection(*(bound.get(grid, ()) for grid in around))
            if len({self._systems[grid] for grid in around}) > 1:
                common = {k for three in ({0, 1, 2}, {3, 4, 5}) if three <= common for k in three}
            elif common and self._systems[around[0]]:
                self._orient(node, around[0])
            if common:
                yield node, sorted(common)

    @cached_property
    def _after(self) -> dict[int, list[tuple[int, list[int]]]]:
        """The new nodes on shells, by the first of the GRIDs around them."""
        found: dict[int, list[tuple[int, list[int]]]] = {}
        for place, node in self.places.items():
            around = [grid for grid, _ in place]
            found.setdefault(around[0], []).append((node, around))
        return found

    def _orient(self, node: int, grid: int) -> None:
        axes = self.deck.directions(self._cards[grid], self._systems[grid], self.points[node])
        if not np.array_equal(axes, np.eye(3)):
            self.axes[node] = axes

    def _check_shapes(self) -> None:
        if not self.shells:
            return
        quads = self.original
        normals = quads.normals(quads.knots, quads.knots)
        with np.errstate(invalid="ignore"):
            areas = np.vecdot(normals, unit(normals.sum(axis=1, keepdims=True)))
        sides = np.ptp(quads.points[quads.cells], axis=1).max(axis=1)
        areas[quads.triangular, 2:] = np.inf
        for element in np.flatnonzero(~(areas.min(axis=1) > 1e-9 * sides**2))[:1]:
            raise self.shells[element].error(
                "has no area, or a corner of 180 degrees or more. Check its GRIDs and their order."
            )
