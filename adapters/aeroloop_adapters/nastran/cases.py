"""A deck's supports and load cases."""

import re
from collections.abc import Collection, Iterator
from unicodedata import normalize

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.base.errors import InputError
from aeroloop.data.quads import CENTRE, gauss, unit
from aeroloop.data.shell_model import LoadCase, Support

from .bulk import Card
from .control import Subcase
from .deck import NastranDeck, listed, missing, vector
from .mesh import Mesh
from .scope import LOADS, unsupported


def chosen_subcases(deck: NastranDeck, numbers: Collection[int] = ()) -> list[Subcase]:
    """Those with these numbers, or all. With no case control, each load set is one."""
    subcases = deck.control.subcases
    if not subcases:
        combined = {c.integer(i) for c in deck.all("LOAD") for i in range(3, len(c.fields), 2)}
        subcases = [Subcase(n, load=n) for n in deck.sets(*LOADS) if n not in combined]
    if unknown := set(numbers) - {subcase.number for subcase in subcases}:
        raise InputError(f"subcases: {deck.path.name} has no SUBCASE {min(unknown)}. Remove it.")
    return [subcase for subcase in subcases if not numbers or subcase.number in numbers]


def load_sets(
    deck: NastranDeck, subcases: list[Subcase], stem: str = "subcase"
) -> dict[str, list[tuple[float, Card]]]:
    """The cards of each distinct load with their factors, named by its LABEL or its subcase."""
    sets, first = deck.sets(*LOADS), {s.load: s for s in reversed(subcases) if s.load}
    loaded = [subcase for subcase in subcases if first.get(subcase.load) is subcase]
    names = [case_name(subcase.label) for subcase in loaded]
    if not all(names) or len(set(names)) < len(names):
        names = [case_name(f"{stem} {subcase.number}") for subcase in loaded]
    if len(set(names)) < len(names):
        raise InputError(f"{deck.path.name} has two subcases with one number. Renumber one.")
    found = {}
    for name, subcase in zip(names, loaded, strict=True):
        if subcase.load not in sets:
            raise _no_set(deck, "LOAD", subcase.load)
        found[name] = list(_terms(sets, sets[subcase.load], 1, nested=False))
    used = {card.integer(0) for terms in found.values() for _, card in terms} | first.keys()
    if idle := [str(number) for number in sets if number not in used]:
        deck.remark(f"load sets {', '.join(idle[:20])}: in no subcase that is solved")
    return found


def case_name(text: str) -> str:
    """A name that outputs and study files can hold. Letter case makes no other name."""
    text = normalize("NFKC", text).lower()
    return "_".join(re.findall(r"\w+", re.sub(r"(?<!\w)-(?=\d)", "minus ", text)))


def supports(mesh: Mesh, subcases: list[Subcase]) -> list[Support]:
    deck, asked = mesh.deck, sorted({subcase.supports for subcase in subcases})
    held, *others = (mesh.held(_support_cards(deck, n)) for n in (asked if any(asked) else [None]))
    if not all(np.array_equal(held, other) for other in others):
        shown = ", ".join(f"SUBCASE {s.number} has SPC = {s.supports or 'none'}" for s in subcases)
        raise InputError(
            f"{deck.path.name}: one model has one set of supports, but {shown}. Choose subcases "
            f"that agree, such as `subcases = [{subcases[0].number}]` in [solver]."
        )
    bound = {node: np.flatnonzero(own).tolist() for node, own in enumerate(held) if own.any()}
    bound |= dict(mesh.between({node: set(own) for node, own in bound.items()}))
    alike: dict[tuple[int, ...], list[int]] = {}
    for node, own in bound.items():
        alike.setdefault(tuple(own), []).append(node)
    return [Support(np.array(nodes), freedoms=list(own)) for own, nodes in alike.items()]


def load_case(mesh: Mesh, deck: NastranDeck, terms: list[tuple[float, Card]]) -> LoadCase:
    """The loads of `deck` on a mesh, which may be another deck's."""
    nodal, acceleration = np.zeros((2, len(mesh.points), 3)), np.zeros(3)
    elements = {card.integer(0): i for i, card in enumerate(mesh.shells)}
    # At each corner of each element: the pressure, and then any force on a unit of area.
    surface = np.zeros((len(elements), 4, 4))
    for factor, card in terms:
        if card.name == "GRAV":
            if (system := deck.system(card, card.integer(1))).kind != "R":
                raise card.error("needs a rectangular coordinate system. Correct it.")
            acceleration += factor * card.real(2) * vector(card, 3) @ system.axes
        elif card.name.startswith("PLOAD"):
            for number in _pressed(card, elements):
                if number not in elements:
                    raise missing(card, f"the shell element {number}")
                surface[elements[number]] += factor * _pressure(mesh, deck, card, elements[number])
        else:
            node = mesh.node(card, card.integer(1))
            nodal[int(card.name == "MOMENT"), node] += factor * load(deck, card, mesh.points[node])
    if surface.any():
        quads = mesh.quads
        at, weights = gauss(quads.order + 1)
        shapes, normals = quads.shapes(at, at), quads.normals(at, at) * weights[:, None]
        values = shapes @ mesh.shares @ surface[mesh.parent]
        areas = np.linalg.norm(normals, axis=-1, keepdims=True)
        nodal[0] += quads.gather(shapes.T @ (values[..., :1] * normals + values[..., 1:] * areas))
    return LoadCase(nodal[0], acceleration, nodal[1])


def load(deck: NastranDeck, card: Card, point: Floats) -> Floats:
    """The vector of a FORCE or MOMENT."""
    return card.real(3) * vector(card, 4) @ deck.directions(card, card.integer(2), point)


def _terms(
    sets: dict[int, list[Card]], cards: list[Card], factor: float, nested: bool
) -> Iterator[tuple[float, Card]]:
    for card in cards:
        if card.name != "LOAD":
            yield factor, card
            continue
        if nested or len(cards) > 1:
            raise card.error("is part of another LOAD, or shares its number. Write it out.")
        for index in filter(card.text, range(3, len(card.fields), 2)):
            if card.integer(index) not in sets:
                raise missing(card, f"the load set {card.text(index)}")
            scale = card.real(1) * card.real(index - 1)
            yield from _terms(sets, sets[card.integer(index)], scale, nested=True)


def _pressed(card: Card, elements: Collection[int]) -> list[int]:
    if card.name == "PLOAD2":
        return listed(card, range(2, len(card.fields)), elements)
    if card.text(12) not in ("", "SURF"):
        raise unsupported(card, "a load on an edge (SORL = LINE)")
    return listed(card, (1, 6, 7) if card.text(6) == "THRU" else (1,), elements)


def _pressure(mesh: Mesh, deck: NastranDeck, card: Card, element: int) -> Floats:
    if card.name == "PLOAD2":
        return np.outer(np.full(4, card.real(1)), np.eye(4)[0])
    order = (2, 3, 4, 4) if mesh.original.triangular[element] else (2, 3, 5, 4)
    pressures = [card.real(index, card.real(2)) for index in order]
    if not (direction := vector(card, 9)).any():
        return np.outer(pressures, np.eye(4)[0])
    quads = mesh.original
    centre = quads.shapes(CENTRE, CENTRE)[0] @ quads.points[quads.cells[element]]
    direction = unit(direction) @ deck.directions(card, card.integer(8), centre)
    return np.outer(pressures, [0, *direction])


def _support_cards(deck: NastranDeck, chosen: int | None) -> list[Card]:
    """Those of a set, of which 0 is the empty one. If none is chosen, those of the only set."""
    sets, unions = deck.sets("SPC", "SPC1"), deck.sets("SPCADD")
    members = {
        number: [n for card in same for n in listed(card, range(1, len(card.fields)), sets)]
        for number, same in unions.items()
    }
    asked = {chosen} if chosen else set()
    if chosen is None:
        asked = (sets.keys() | unions.keys()).difference(*members.values())
        if len(asked) > 1:
            raise InputError(
                f"{deck.path.name} has the SPC sets {sorted(asked)} and chooses none. Add "
                "`SPC = ` with one of them to its case control."
            )
        for number in asked:
            deck.remark(f"SPC set {number}: used, though the case control does not ask for it")
    numbers = [member for number in asked for member in members.get(number, [number])]
    if unknown := set(numbers) - sets.keys():
        raise _no_set(deck, "SPC", min(unknown))
    return [card for number in numbers for card in sets[number]]


def _no_set(deck: NastranDeck, kind: str, number: int) -> InputError:
    return InputError(f"{deck.path.name} asks for the {kind} set {number}, but has none. Add it.")
