"""The wing's mesh: skins, spars, stringers and ribs as sheets that share nodes where they meet."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from aeroloop.base.arrays import Floats, Ints
from aeroloop.base.errors import InputError
from aeroloop.data.quads import Quads

from .axis import Axis
from .layout import WingLayout
from .members import KINDS, WingMember

MOST_NODES = 1_000_000
# A member's code counts through these kinds, and then through its number.
ORDER = [kind for kind, members in KINDS.items() if members == (kind,)]


@dataclass(frozen=True)
class _Sheet:
    """A grid of elements along the axes `r` and `s`.

    Attributes:
        nodes: Each node's index on the chord, span, depth and flange axes, to broadcast to (s, r).
        part, flange: Codes of each element's part, and of the flange bonded to it or else 0.
    """

    r: Axis
    s: Axis
    nodes: tuple[Ints | int, Ints | int, Ints | int, Ints | int]
    part: Ints | int
    flange: Ints | int = 0

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.s.elements.sum()), int(self.r.elements.sum())

    def cells(self, sizes: tuple[int, ...]) -> Ints:
        order = self.r.order
        keys = np.ravel_multi_index(np.broadcast_arrays(*self.nodes), sizes)
        windows = np.lib.stride_tricks.sliding_window_view(keys, (order + 1, order + 1))
        return windows[::order, ::order].reshape(-1, (order + 1) ** 2)

    def averages(self) -> sparse.csr_array:
        rows, columns = self.shape
        by_element = np.arange(4 * rows * columns).reshape(rows, 2, columns, 2).swapaxes(1, 2)
        return sparse.kron(self.s.averages, self.r.averages, "csr")[:, by_element.ravel()]


class WingMesh:
    """Elements whose s direction runs along the span, except in the ribs.

    The skins' normals point up. A flange of a spar or rib is bonded to the skin, so there the
    elements are as thick as both together.

    Attributes:
        member: (E,) each element's index in `members`.
        flange: (E,) that of the flange bonded to it, or -1.
        chord, span: (E,) each element's position, as a fraction of the chord and in mm.
        station: (N,) each node's index on the span axis. The last nodes are those of the point
            masses, and have -1.
        averages: (patches, 4 E) from values at the stress points to their mean over each patch.
    """

    def __init__(self, layout: WingLayout) -> None:
        self.layout = layout
        sheets = [*self._skins(), *self._spars(), *self._stringers(), *self._ribs()]
        _check_size(sheets)
        across = layout.flange.nodes if layout.flange else np.zeros(1)
        lines = layout.chord_nodes(), layout.span.nodes, layout.depth.nodes, across
        sizes = tuple(len(line) for line in lines)
        keys = np.vstack([sheet.cells(sizes) for sheet in sheets])
        keys, cells = np.unique(keys, return_inverse=True)
        indices = np.unravel_index(keys, sizes)
        places = [line[i] for line, i in zip(lines, indices, strict=True)]
        hung = layout.mass_centres()
        self.quads = Quads(np.vstack([layout.positions(*places), hung]), cells)
        self.station: Ints = np.append(indices[1], np.full(len(hung), -1))
        self.chord: Floats = places[0][cells].mean(axis=1)
        self.span: Floats = places[1][cells].mean(axis=1)
        self.averages = sparse.block_diag([sheet.averages() for sheet in sheets], "csr")

        part = np.concatenate([np.broadcast_to(s.part, s.shape).ravel() for s in sheets])
        flange = np.concatenate([np.broadcast_to(s.flange, s.shape).ravel() for s in sheets])
        codes, self.member = np.unique(part, return_inverse=True)
        self.flange: Ints = np.where(flange, np.searchsorted(codes, flange), -1)
        numbers, kinds = np.divmod(codes, len(ORDER))
        self.members = [WingMember(ORDER[k], int(n)) for k, n in zip(kinds, numbers, strict=True)]

    def of_kind(self, kind: str, member: Ints) -> Ints:
        """The elements at which `member` is of this kind or family."""
        return np.flatnonzero(np.array([each.kind in KINDS[kind] for each in self.members])[member])

    def of_box(self, kind: str) -> Ints:
        """The elements of a skin that lie between the spars."""
        skin, webs = self.of_kind(kind, self.member), self.layout.webs
        return np.asarray(skin[(webs[0] < self.chord[skin]) & (self.chord[skin] < webs[-1])])

    def _along_span(self, kind: str) -> Ints:
        """The part codes (s, 1) of a member that runs from root to tip."""
        layout = self.layout
        starts = layout.ribs[np.array(layout.section_breaks, int) - 1]
        return _code(kind, 1 + np.searchsorted(starts, layout.span.middles)[:, None])

    def _skins(self) -> Iterator[_Sheet]:
        layout, ribs = self.layout, self.layout.wing.ribs
        chord, span = layout.chord, layout.span
        x, y = chord.middles, span.middles
        rib = np.searchsorted(layout.rib_flanges, y)[:, None]
        on_rib = y[:, None] < layout.rib_flanges[rib - 1] + ribs.flange
        flange = np.where(on_rib & (ribs.start < x) & (x < ribs.end), _code("rib", rib), 0)
        front, rear = layout.webs[0], layout.webs[-1] - layout.spar_flange
        for kind, start in (("front spar", front), ("rear spar", rear)):
            on_spar = (start < x) & (x < start + layout.spar_flange)
            flange = np.where(on_spar, self._along_span(kind), flange)
        # A whole upper skin ends on the lower skin's leading and trailing edge.
        top = np.where(np.isin(chord.nodes, [0, 1]), 0, layout.depth.index(3))
        for kind, depth in (("lower skin", 0 * top), ("upper skin", top)):
            nodes = chord.indices, span.indices[:, None], depth, 0
            yield _Sheet(chord, span, nodes, self._along_span(kind), flange)

    def _spars(self) -> Iterator[_Sheet]:
        layout = self.layout
        for kind, x in (("front spar", layout.webs[0]), ("rear spar", layout.webs[-1])):
            yield self._web(kind, x, layout.depth)

    def _stringers(self) -> Iterator[_Sheet]:
        layout, span = self.layout, self.layout.span
        for kind, start, edge in (("lower stringers", 0, 1), ("upper stringers", 2, 2)):
            for x in layout.webs[1:-1]:
                yield self._web(kind, x, layout.depth.stretch(start, start + 1))
                if layout.flange:
                    corner = layout.chord.index(x), span.indices[:, None], layout.depth.index(edge)
                    nodes = *corner, layout.flange.indices
                    yield _Sheet(layout.flange, span, nodes, self._along_span(kind))

    def _web(self, kind: str, x: float, depth: Axis) -> _Sheet:
        layout = self.layout
        nodes = layout.chord.index(x), layout.span.indices[:, None], depth.indices, 0
        return _Sheet(depth, layout.span, nodes, self._along_span(kind))

    def _ribs(self) -> Iterator[_Sheet]:
        layout = self.layout
        chord = layout.chord.stretch(layout.wing.ribs.start, layout.wing.ribs.end)
        for number, y in enumerate(layout.ribs, start=1):
            nodes = chord.indices, layout.span.index(y), layout.depth.indices[:, None], 0
            yield _Sheet(chord, layout.depth, nodes, _code("rib", np.array(number)))


def _code(kind: str, number: Ints) -> Ints:
    return number * len(ORDER) + ORDER.index(kind)


def _check_size(sheets: list[_Sheet]) -> None:
    nodes = sum(len(sheet.r.nodes) * len(sheet.s.nodes) for sheet in sheets)
    if nodes > MOST_NODES:
        raise InputError(
            f"The wing's mesh would have about {nodes:,} nodes, and the limit is {MOST_NODES:,}. "
            "Lower mesh.density."
        )
    if sum(int(s.r.patches.sum()) * int(s.s.patches.sum()) for s in sheets) > 4 * MOST_NODES:
        raise InputError("The wing would have millions of stress patches. Raise stress_length.")
