"""The variables of a deck: its DESVARs, or else the thickness or area of each property."""

import re
from collections import Counter
from collections.abc import Mapping
from math import inf, isclose
from typing import NamedTuple

from .bulk import Card
from .deck import NastranDeck, missing
from .scope import unsupported

# The field that can be sized. It is the third on each of these cards.
SIZED, SIZE = {"PSHELL": "T", "PROD": "A", "PBAR": "A"}, 2
INITIAL = 2


class Linear(NamedTuple):
    """A constant plus multiples of variables, and the range that the deck allows it."""

    constant: float
    terms: Mapping[str, float]
    least: float = -inf
    most: float = inf

    def at(self, design: Mapping[str, float]) -> float:
        return self.constant + sum(k * design[name] for name, k in self.terms.items())


class Variables:
    """Given the properties that elements use, by number.

    Attributes:
        baseline: Each variable's value in the deck.
        cards: The card whose third field holds that value.
        sizes: The thickness or area of each property that is sized.
        desvars: Each DESVAR that sizes something, directly or through a DLINK, by number.
    """

    def __init__(self, deck: NastranDeck, properties: Mapping[int, Card]) -> None:
        self.deck, self.properties = deck, properties
        self.baseline: dict[str, float] = {}
        self.cards: dict[str, Card] = {}
        self.sizes: dict[int, Linear] = {}
        self.desvars: dict[int, Linear] = {}
        self._desvars = deck.numbered("DESVAR")
        self._links = {link.integer(1): link for link in deck.numbered("DLINK").values()}
        self._labels = Counter(card.text(1) for card in self._desvars.values())
        for relation in deck.numbered("DVPREL1").values():
            self._relate(relation)
        if not self.sizes:
            for number, card in sorted(properties.items()):
                if card.name in SIZED:
                    self.sizes[number] = self._new(f"{card.name}_{number}", card)
        if idle := [str(number) for number in self._desvars if number not in self.desvars]:
            deck.remark(f"DESVAR {', '.join(idle)}: sizes no thickness or area, and is left alone")

    def size(self, card: Card) -> Linear:
        """A property's thickness or area, whether it is sized or not."""
        size = self.sizes.get(card.integer(0)) or Linear(card.real(SIZE), {})
        if size.at(self.baseline) <= 0:
            raise card.error(f"has no positive {SIZED[card.name]}. Give it one.")
        return size

    def _new(self, name: str, card: Card) -> Linear:
        self.baseline[name], self.cards[name] = card.real(INITIAL), card
        return Linear(0, {name: 1})

    def _relate(self, relation: Card) -> None:
        kind, number, field = relation.text(1), relation.integer(2), relation.text(3)
        if kind not in SIZED or field not in (SIZED[kind], "4"):
            raise unsupported(relation, f"a variable for {field} of a {kind}")
        if (card := self.properties.get(number)) is None or card.name != kind:
            raise relation.error(f"sizes {kind} {number}, which no element has. Remove it.")
        if number in self.sizes:
            raise relation.error(f"sizes {kind} {number} a second time. Remove one.")
        size = self._sum(relation, 8, relation.real(6), card.real(SIZE))
        self.sizes[number] = size._replace(least=relation.real(4, -inf), most=relation.real(5, inf))
        if isclose(value := size.at(self.baseline), card.real(SIZE), rel_tol=1e-4):
            return
        # Nastran lets the relation win only when it optimises.
        if self.deck.control.solution not in ("design", ""):
            raise relation.error(
                f"gives {value:g} where {kind} {number} has {card.real(SIZE):g}. Make them agree."
            )
        self.deck.remark("DVPREL1 overrides the property cards, as in SOL 200")

    def _sum(self, card: Card, start: int, constant: float, own: float, scale: float = 1) -> Linear:
        """Pairs of a DESVAR and its factor. A factor of PVAL is the property's `own` value."""
        terms: dict[str, float] = {}
        for index in range(start, len(card.fields), 2):
            if card.text(index):
                factor = own if card.text(index + 1) == "PVAL" else scale * card.real(index + 1)
                desvar = self._desvar(card, card.integer(index))
                constant += factor * desvar.constant
                for name, k in desvar.terms.items():
                    terms[name] = terms.get(name, 0) + factor * k
        return Linear(constant, {name: k for name, k in terms.items() if k})

    def _desvar(self, user: Card, number: int) -> Linear:
        if number in self.desvars:
            return self.desvars[number]
        if not (card := self._desvars.get(number)):
            raise missing(user, f"DESVAR {number}")
        if number not in self._links:
            value = self._new(self._name(card), card)
        elif user.name == "DLINK":
            raise user.error(f"depends on DESVAR {number}, which is itself linked. Write it out.")
        else:
            link = self._links[number]
            value = self._sum(link, 4, link.real(2), 0, link.real(3, 1))
        self.desvars[number] = value._replace(least=card.real(3, -inf), most=card.real(4, inf))
        return self.desvars[number]

    def _name(self, desvar: Card) -> str:
        """Its label as it was typed, if that can name it."""
        label = desvar.text(1) and desvar.place(1).text.strip()
        usable = re.fullmatch(r"[A-Za-z]\w*", label, re.ASCII) and self._labels[label.upper()] == 1
        return label if usable else f"DESVAR_{desvar.text(0)}"
