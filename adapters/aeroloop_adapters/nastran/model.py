"""A user's deck as a source of shell models."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from aeroloop.base.errors import InputError
from aeroloop.data.fittings import Link
from aeroloop.data.quads import CENTRE, FOLD_ANGLE, unit
from aeroloop.data.shell_model import LoadCase, Part, ShellModel, SizedModel, rigid_motions

from . import fittings, writing
from .bulk import Card
from .cases import chosen_subcases, load_case, load_sets, supports
from .deck import NastranDeck, missing
from .grids import NODE_CARDS, nodes_of
from .mesh import Mesh
from .properties import Properties
from .scope import SHELLS
from .variables import Variables

PROPERTIES: dict[str, tuple[str, ...]] = dict.fromkeys(SHELLS, ("PSHELL",))
PROPERTIES |= {"CROD": ("PROD",), "CBAR": ("PBAR", "PBARL"), "CBUSH": ("PBUSH",)}
ELEMENTS = (*PROPERTIES, "CONROD")
MOST_ELEMENTS = 2_000_000


@dataclass
class NastranModel:
    """Its numbers are in the deck's own units.

    Attributes:
        allowable: A stress in place of those of MAT1: one for all materials, or by their numbers.
        density: Splits each side of every element into this many.
        order: 2 gives each element nodes at the middle of its sides.
    """

    path: Path
    allowable: float | Mapping[int, float] = field(default_factory=dict)
    subcases: Sequence[int] = ()
    density: float = 1
    order: int = 1
    _meshes: dict[int, Mesh] = field(default_factory=dict, init=False)

    @cached_property
    def deck(self) -> NastranDeck:
        return NastranDeck(self.path)

    @cached_property
    def variables(self) -> Variables:
        if not self.deck.all(*SHELLS, "CROD", "CONROD", "CBAR"):
            raise InputError(f"{self.path} has no shell, rod or bar. Give the whole model's deck.")
        self.deck.numbered(*ELEMENTS)
        defined = {kinds: self.deck.numbered(*kinds) for kinds in set(PROPERTIES.values())}
        self.deck.numbered(*(kind for kinds in sorted(defined) for kind in kinds))
        used = {}
        for card in self.deck.all(*PROPERTIES):
            number, kinds = _property(card), PROPERTIES[card.name]
            if number not in defined[kinds]:
                raise missing(card, f"{kinds[0]} {number}")
            used[number] = defined[kinds][number]
        return Variables(self.deck, used)

    @cached_property
    def properties(self) -> Properties:
        return Properties(self.deck, self.variables, self.allowable)

    def fingerprint(self) -> dict[str, Any]:
        allowable = self.allowable
        return {
            "deck": self.deck.fingerprint(),
            "allowable": sorted(allowable.items()) if isinstance(allowable, Mapping) else allowable,
            "subcases": sorted(self.subcases),
            "mesh": [self.density, self.order],
        }

    def refinement(self, factor: float, hot: Mapping[int, float] | None = None) -> dict[str, Any]:
        """A factor counts nodes here: an element of order 2 already has twice as many."""
        return {"splits": max(1, round(self.density * max(1, int(factor / self.order))))}

    def model(self, refinement: Mapping[str, Any]) -> ShellModel:
        deck, variables, properties = self.deck, self.variables, self.properties
        if len(deck.all(*SHELLS)) * refinement["splits"] ** 2 > MOST_ELEMENTS:
            raise InputError(f"The mesh would have over {MOST_ELEMENTS:,} shells. Coarsen it.")
        mesh, own = Mesh(deck, refinement["splits"], self.order), variables.properties
        numbers, part = np.unique([_property(card) for card in mesh.shells], return_inverse=True)
        parts = [properties.part(own[number]) for number in numbers.tolist()]
        lines = list(deck.numbered("CROD", "CONROD", "CBAR").values())
        sections = [
            properties.section(c if c.name == "CONROD" else own[_property(c)]) for c in lines
        ]
        beams, links = fittings.beams(mesh, lines, sections)
        subcases = chosen_subcases(deck, self.subcases)
        held, sets = supports(mesh, subcases), load_sets(deck, subcases)
        springs = [fittings.spring(mesh, card, own) for card in deck.numbered("CBUSH").values()]
        for card in deck.numbered("RBE2").values():
            links += fittings.rigid_links(mesh, card)
        links += [fittings.interpolating_link(mesh, c) for c in deck.numbered("RBE3").values()]
        bent = beams.ends[[any(beams.sections[i].inertia) for i in beams.section]].ravel().tolist()
        busy = {*bent, *(link.follower for link in links), *(n for s in held for n in s.nodes)}
        links += _taut(mesh, [parts[i] for i in part], busy)
        self._meshes[refinement["splits"]] = mesh
        quads, masses = mesh.quads, deck.numbered("CONM2").values()
        spread = [properties.wtmass * own[number].real(7) for number in numbers.tolist()]
        added = np.arange(len(quads.points) - len(mesh.grids)) + max(mesh.grids) + 1
        model = ShellModel(
            name="deck",
            quads=quads,
            parts=parts,
            part=part[mesh.parent],
            baseline=variables.baseline,
            limits=(-inf, inf),
            spread_masses=np.array(spread)[part[mesh.parent]],
            point_masses=np.zeros(len(quads.points)),
            supports=held,
            cases={name: load_case(mesh, deck, terms) for name, terms in sets.items()},
            patches=_means(mesh),
            panel_length=float(np.ptp(quads.points, axis=0).max()),
            locate=lambda e: "{0.name} {0.fields[0]}".format(mesh.shells[mesh.parent[e]]),
            beams=beams,
            springs=springs,
            bodies=[fittings.body(mesh, card, properties.wtmass) for card in masses],
            links=links,
            axes=mesh.axes,
            mass_unit=1 / properties.wtmass,
            length_unit="",
            node_ids=np.append(mesh.grids, added),
        )
        _check_held(model, mesh.grids, self.path)
        return model

    def notes(self, sized: SizedModel) -> dict[str, str]:
        kinds = (*ELEMENTS, "CONM2", "RBE2", "RBE3")
        counts = [f"{len(found):,} {name}" for name in kinds if (found := self.deck.all(name))]
        notes = {"model": f"{', '.join(counts)}, in the deck's own units"}
        rigid = rigid_motions(sized.model.quads.points)
        for name, forces, moments in zip(
            sized.model.cases, sized.forces, sized.moments, strict=True
        ):
            total = (rigid * forces).sum(axis=(1, 2)) + np.pad(moments.sum(axis=0), (3, 0))
            total[np.abs(total) < 1e-9 * np.abs(total).max()] = 0
            notes["total_load" + f"_{name}" * (len(sized.forces) > 1)] = (
                "force ({:.6g}, {:.6g}, {:.6g}) and moment ({:.6g}, {:.6g}, {:.6g}) "
                "about the origin"
            ).format(*total)
        if (lacking := self.properties.lacking) and sized.model.cases:
            notes["allowable_stress"] = (
                f"MAT1 {', '.join(map(str, lacking))} gives none (ST), so there is no "
                "safety_factor. Set `allowable_stress` in [solver]."
            )
        return notes | ({"deck": "; ".join(self.deck.remarks)} if self.deck.remarks else {})

    def as_written(self, design: Mapping[str, float]) -> dict[str, float]:
        return writing.as_written(self.variables, design)

    def write_design(self, design: Mapping[str, float], folder: Path) -> list[Path]:
        return writing.write_deck(self.variables, design, folder)

    def cases_in(self, deck: NastranDeck, refinement: Mapping[str, Any]) -> dict[str, LoadCase]:
        """The cases of another file, whose cards name this deck's GRIDs, elements and systems."""
        mesh = self._meshes[refinement["splits"]]
        deck.nodes = nodes_of([*self.deck.all(*NODE_CARDS), *deck.all(*NODE_CARDS)])
        sets = load_sets(deck, chosen_subcases(deck), deck.path.stem)
        return {name: load_case(mesh, deck, terms) for name, terms in sets.items()}


def _property(element: Card) -> int:
    return element.integer(1, element.integer(0))


def _check_held(model: ShellModel, grids: Sequence[int], path: Path) -> None:
    """Name a piece that no support reaches, which a solver could only call singular."""
    ground, elements = len(model.quads.points), [*model.quads.cells, *model.beams.ends]
    joined = [*elements, *([link.follower, *link.leaders] for link in model.links)]
    joined += [[*spring.nodes, ground][:2] for spring in model.springs]
    joined += [[ground, *support.nodes] for support in model.supports]
    pairs = np.repeat([nodes[0] for nodes in joined], [*map(len, joined)]), np.concatenate(joined)
    graph = sparse.coo_array((np.ones(len(pairs[0])), pairs), (ground + 1, ground + 1))
    pieces = connected_components(graph, directed=False)[1]
    for piece in sorted(set(pieces[[nodes[0] for nodes in elements]]) - {pieces[ground]}):
        loose = np.array(grids)[pieces[: len(grids)] == piece]
        raise InputError(
            f"{path.name}: no support reaches GRID {loose[0]} and the {len(loose) - 1} that are "
            "joined to it, and aeroloop solves no free structure. Join them to the rest, or hold "
            "them with an SPC1 that the case control asks for."
        )


def _means(mesh: Mesh) -> sparse.csr_array:
    """Stress counts as its mean over each of the deck's elements, however finely that is split."""
    rows, shape = mesh.parent.repeat(4), (len(mesh.shells), 4 * len(mesh.parent))
    if not mesh.shells:
        return sparse.csr_array(shape)
    areas = mesh.quads.areas.sum(axis=1).repeat(4)
    shares = areas / np.bincount(rows, areas)[rows]
    return sparse.csr_array((shares, (rows, np.arange(len(rows)))), shape)


def _taut(mesh: Mesh, parts: list[Part], busy: set[int]) -> Iterator[Link]:
    """Nothing else would hold the new nodes of a membrane across its plane."""
    if not mesh.places or all(part.bending for part in parts):
        return
    quads = mesh.quads
    bends = np.array([part.bending > 0 for part in parts])[mesh.parent]
    busy = busy | set(quads.cells[bends].flat)
    normals = unit(mesh.original.normals(CENTRE, CENTRE))[mesh.parent]
    squares = normals[..., None] * normals[..., None, :]
    scatter, axes = np.linalg.eigh(quads.gather(squares.repeat(quads.cells.shape[1], axis=1)))
    for place, node in mesh.places.items():
        if node not in busy and scatter[node, 1] < np.tan(FOLD_ANGLE) ** 2 * scatter[node, 2]:
            leaders, shares = np.array(place).T
            mesh.axes[node] = axes[node].T
            yield Link(node, [2], leaders, np.outer(shares, [1, 1, 1, 0, 0, 0]))
