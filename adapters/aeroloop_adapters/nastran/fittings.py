"""A deck's rods, bars, bushes, concentrated masses and rigid elements."""

from collections.abc import Iterator, Mapping
from itertools import pairwise, takewhile

import numpy as np

from aeroloop.base.arrays import Floats
from aeroloop.data.fittings import Beams, BeamSection, Body, Link, Spring
from aeroloop.data.quads import unit

from .bulk import Card
from .deck import freedoms, listed, missing, vector
from .mesh import Mesh
from .scope import unsupported

RIGID = np.ones((1, 6))
# Where I11, I21, I22, I31, I32 and I33 stand in a tensor.
TENSOR = [[0, 1, 3], [1, 2, 4], [3, 4, 5]]


def beams(mesh: Mesh, lines: list[Card], sections: list[BeamSection]) -> tuple[Beams, list[Link]]:
    """Each line has its section. A bar's offsets and pins become nodes of its own, and links."""
    distinct = {section.name: section for section in sections}
    number = {name: i for i, name in enumerate(distinct)}
    ends, axes, which, labels, links = [], [], [], [], []
    for card, section in zip(lines, sections, strict=True):
        start = 1 if card.name == "CONROD" else 2
        first, second = (mesh.node(card, card.integer(start + i)) for i in (0, 1))
        # A line that cannot bend would be a mechanism if it were split in the open.
        nodes = mesh.along(first, second, free=min(section.inertia) > 0)
        if card.name == "CBAR":
            frame, nodes, own = _bar(mesh, card, nodes)
            links += own
        else:
            frame = _frame(card, mesh.points[second] - mesh.points[first])
        for pair in pairwise(nodes):
            ends.append(pair)
            axes.append(frame)
            which.append(number[section.name])
            labels.append(f"{card.name} {card.text(0)}")
    arrays = np.array(ends, int).reshape(-1, 2), np.reshape(axes, (-1, 3, 3)), np.array(which, int)
    return Beams(*arrays, list(distinct.values()), labels), links


def spring(mesh: Mesh, card: Card, properties: Mapping[int, Card]) -> Spring:
    own = properties[card.integer(1, card.integer(0))]
    stiffnesses: Floats = np.zeros(6)
    for start in range(1, len(own.fields), 8):
        if own.text(start) == "K":
            stiffnesses = vector(own, start + 1, 6)
        elif own.text(start) not in ("B", "GE", "RCV") and any(own.fields[start : start + 7]):
            raise unsupported(own, f"a line of the kind {own.text(start)!r}")
    if stiffnesses.min() < 0:
        raise unsupported(own, "a negative stiffness")
    nodes = [mesh.node(card, card.integer(i)) for i in (2, 3) if i == 2 or card.integer(i)]
    start, end = mesh.points[nodes[0]], mesh.points[nodes[-1]]
    if card.text(7):
        axes = mesh.deck.directions(card, card.integer(7), start)
    elif any(card.fields[4:7]):
        axes = _frame(card, end - start, _orientation(mesh, card, nodes[0]))
    elif stiffnesses[[1, 2, 4, 5]].any():
        raise card.error("has no orientation for its stiffness across. Give X1 to X3, GO or CID.")
    else:
        axes = _frame(card, end - start)
    centre = start + card.real(8, 0.5) * (end - start)
    if card.integer(9, -1) >= 0:
        centre = start + vector(card, 10) @ mesh.deck.directions(card, card.integer(9), start)
    return Spring(nodes, centre, axes, stiffnesses)


def body(mesh: Mesh, card: Card, wtmass: float) -> Body:
    node, system, offset = mesh.node(card, card.integer(1)), card.integer(2), vector(card, 4)
    axes = mesh.deck.directions(card, max(system, 0), mesh.points[node])
    offset = offset - mesh.points[node] if system < 0 else offset @ axes
    inertia = vector(card, 8, 6)[TENSOR] * (2 * np.eye(3) - 1)
    if card.real(3) < 0 or np.linalg.eigvalsh(inertia)[0] < -1e-6 * np.abs(inertia).max():
        raise unsupported(card, "a negative mass or inertia")
    return Body(node, wtmass * card.real(3), offset, wtmass * axes.T @ inertia @ axes)


def rigid_links(mesh: Mesh, card: Card) -> Iterator[Link]:
    """An RBE2. What follows its GRIDs is about thermal expansion."""
    leader, bound = mesh.node(card, card.integer(1)), freedoms(card, 2)
    fields = takewhile(lambda index: "." not in card.text(index), range(3, len(card.fields)))
    followers = {mesh.node(card, grid) for grid in listed(card, fields, mesh.index)}
    if leader in followers:
        raise card.error("has its independent GRID among its dependent ones. Remove it there.")
    between = mesh.between({node: set(bound) for node in [leader, *sorted(followers)]})
    for node, own in [*((node, bound) for node in sorted(followers)), *between]:
        yield Link(node, own, np.array([leader]), RIGID)


def interpolating_link(mesh: Mesh, card: Card) -> Link:
    """An RBE3. UM only tells Nastran which freedoms to eliminate, and ALPHA is thermal."""
    fields = takewhile(lambda i: card.text(i) not in ("UM", "ALPHA"), range(4, len(card.fields)))
    groups: list[list[int]] = []
    for index in filter(card.text, fields):
        if "." in card.text(index) or not groups:
            groups.append([])
        groups[-1].append(index)
    weights: dict[int, Floats] = {}
    for group in groups:
        if len(group) < 3 or card.real(group[0]) < 0:
            raise card.error("needs a positive weight, components and GRIDs in each group.")
        for grid in listed(card, group[2:], mesh.index):
            row = weights.setdefault(mesh.node(card, grid), np.zeros(6))
            row[freedoms(card, group[1])] += card.real(group[0])
    if not weights:
        raise missing(card, "GRIDs to follow")
    follower = mesh.node(card, card.integer(2))
    arms = np.array([mesh.points[node] for node in weights]) - mesh.points[follower]
    # Nastran weighs rotations by the square of the mean arm, so that no unit of length matters.
    reach = np.linalg.norm(arms, axis=1).mean() or 1
    scaled = np.array(list(weights.values())) * np.repeat([1, reach**2], 3)
    return Link(follower, freedoms(card, 3), np.array(list(weights)), scaled)


def _bar(mesh: Mesh, card: Card, nodes: list[int]) -> tuple[Floats, list[int], list[Link]]:
    first, second = nodes[0], nodes[-1]
    offsets = [mesh.globally(first, vector(card, 10)), mesh.globally(second, vector(card, 13))]
    code = card.text(7) if card.text(7).isalpha() else "GGG"
    if "O" in code and np.any(offsets):
        raise unsupported(card, f"offsets in its own axes (OFFT = {code})")
    up = _orientation(mesh, card, first, basic=code.startswith("B"))
    frame = _frame(card, mesh.points[second] + offsets[1] - mesh.points[first] - offsets[0], up)
    pins, own, links = {first: freedoms(card, 8), second: freedoms(card, 9)}, [], []
    for node, offset in zip(nodes, np.linspace(offsets[0], offsets[1], len(nodes)), strict=True):
        if offset.any() or pins.get(node):
            own.append(mesh.add(mesh.points[node] + offset))
            mesh.axes[own[-1]] = frame
            bound = [k for k in range(6) if k not in pins.get(node, ())]
            links.append(Link(own[-1], bound, np.array([node]), RIGID))
        else:
            own.append(node)
    return frame, own, links


def _orientation(mesh: Mesh, card: Card, node: int, basic: bool = False) -> Floats:
    """The vector of a CBAR or CBUSH: towards a GRID, or by its components."""
    if card.text(4).isdecimal() and not card.text(5) + card.text(6):
        return np.asarray(mesh.deck.position(card, card.integer(4)) - mesh.points[node])
    return vector(card, 4) if basic else mesh.globally(node, vector(card, 4))


def _frame(card: Card, along: Floats, up: Floats | None = None) -> Floats:
    if not along.any():
        raise card.error("has no length. Check its GRIDs, or give a CBUSH its CID.")
    up = np.eye(3)[np.abs(along).argmin()] if up is None else up
    aside = np.cross(unit(along), up)
    if not np.linalg.norm(aside) > 1e-6 * np.linalg.norm(up):
        raise card.error("has no orientation vector, or one along its axis. Correct it.")
    return unit(np.array([along, np.cross(aside, along), aside]))
