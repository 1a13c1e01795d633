"""Materials, and the properties of shells, rods and bars."""

from collections.abc import Mapping
from math import inf, isclose, pi, sqrt

import numpy as np

from aeroloop.base.errors import InputError
from aeroloop.data.fittings import BeamSection, Material
from aeroloop.data.shell_model import Part

from .bulk import Card
from .deck import NastranDeck, missing, vector
from .scope import unsupported
from .variables import Variables

SHEAR_FACTOR = 5 / 6


class Properties:
    """Turns property cards into parts and sections. Every mass is multiplied by WTMASS.

    Args:
        allowable: A stress in place of the deck's: for all materials, or by their numbers.

    Attributes:
        lacking: The materials that have no allowable stress. If there are any, no material gets
            one, so that a safety factor never passes over a part.
    """

    def __init__(
        self, deck: NastranDeck, variables: Variables, allowable: float | Mapping[int, float]
    ) -> None:
        self.deck, self.variables, self._cards = deck, variables, deck.numbered("MAT1")
        self.wtmass = deck.parameter("WTMASS", 1)
        if self.wtmass <= 0:
            raise InputError(f"{deck.path.name}: PARAM WTMASS must be positive. Correct it.")
        given = (
            allowable if isinstance(allowable, Mapping) else dict.fromkeys(self._cards, allowable)
        )
        if unknown := given.keys() - self._cards.keys():
            raise InputError(f"allowable_stress: the deck has no MAT1 {min(unknown)}. Remove it.")
        self._allowable = {n: given.get(n) or _allowable(c) for n, c in self._cards.items()}
        used = {c.integer(1) for c in variables.properties.values() if c.name != "PBUSH"}
        used |= {card.integer(3) for card in deck.all("CONROD")}
        self.lacking = sorted(number for number in used if not self._allowable.get(number))

    def part(self, card: Card) -> Part:
        if not card.text(1) or card.integer(3) < 0:
            raise unsupported(card, "no membrane material (MID1), or plane strain")
        material, size = self._main(card, 1), self.variables.size(card)
        if not (material.shear_ratio > 0 and -1 < material.poisson <= 0.5):
            raise self._cards[card.integer(1)].error(
                "needs a G or NU for shells, and NU must lie between -1 and 0.5. Correct it."
            )
        bending = shear = 0.0
        if card.integer(3):
            other, bending = self._material(card, 3), card.real(4, 1)
            if (*other[:2], other.shear_ratio) != (*material[:2], material.shear_ratio):
                raise unsupported(card, "another material for bending (MID2)")
        if card.integer(5):
            stiffness = self._material(card, 5).shear_modulus * card.real(6, SHEAR_FACTOR)
            shear = round(stiffness / (material.shear_modulus * SHEAR_FACTOR), 5)
        if min(bending, shear) < 0:
            raise card.error("has a negative 12I/T**3 or TS/T. Correct it.")
        half = card.real(2) / 2
        fibres = [abs(card.real(index, half)) for index in (8, 9)]
        if bending and max(fibres) > 1.01 * half:
            raise unsupported(card, "stress points outside its thickness (Z1, Z2)")
        if bending and min(fibres) < 0.99 * half:
            self.deck.remark("Z1 and Z2 of PSHELL: not used, as stress is taken at both faces")
        name = f"PSHELL {card.text(0)}"
        return Part(name, material, size.terms, size.constant, bending=bending, shear=shear)

    def section(self, card: Card) -> BeamSection:
        name = f"{card.name} {card.text(0)}"
        if card.name == "CONROD":
            rod = BeamSection(name, self._main(card, 3), {}, card.real(4), torsion=card.real(5))
            return self._finished(card, rod, 7)
        material = self._main(card, 1)
        if card.name == "PBARL":
            return self._finished(card, *_shaped(card, BeamSection(name, material, {})))
        size = self.variables.size(card)
        section = BeamSection(name, material, size.terms, size.constant)
        if card.name == "PROD":
            return self._finished(card, section._replace(torsion=card.real(3)), 5)
        fibres = [(y, z) for y, z in vector(card, 8, 8).reshape(4, 2).tolist()]
        if not np.any(fibres):
            self.deck.remark("a PBAR without stress points (C to F) counts only its axial stress")
        section = section._replace(
            inertia=(card.real(3), card.real(4)),
            torsion=card.real(5),
            shear=(card.real(16), card.real(17)),
            fibres=fibres,
        )
        return self._finished(card, section, 6)

    def _finished(self, card: Card, section: BeamSection, spread_mass: int) -> BeamSection:
        sizes = [*section.inertia, section.torsion, *section.shear]
        if min(sizes) < 0 or not (section.area or section.fixed > 0):
            raise card.error("has a negative size or no area. Correct it.")
        return section._replace(spread_mass=self.wtmass * card.real(spread_mass))

    def _main(self, user: Card, index: int) -> Material:
        """A material that carries load, and whose stress counts."""
        material = self._material(user, index)
        if material.modulus <= 0 or material.density < 0:
            card = self._cards[user.integer(index)]
            raise card.error("needs a positive E, and no negative RHO. Correct it.")
        return material

    def _material(self, user: Card, index: int) -> Material:
        if not (card := self._cards.get(user.integer(index))):
            raise missing(user, f"MAT1 {user.text(index)}")
        modulus, shear, poisson = vector(card, 1).tolist()
        if card.text(3) and not card.text(1):
            modulus = 2 * shear * (1 + poisson)
        elif card.text(3) and not card.text(2) and poisson > -1:
            shear = modulus / (2 + 2 * poisson)
        elif not card.text(3) and modulus and shear:
            poisson = modulus / (2 * shear) - 1
        ratio = round(shear * (2 + 2 * poisson) / modulus, 6) if modulus else 0
        allowable = inf if self.lacking else self._allowable[card.integer(0)]
        return Material(modulus, poisson, self.wtmass * card.real(4), allowable, ratio)


def _allowable(material: Card) -> float:
    """The lower of ST and SC, or else the von Mises stress of SS. 0 if there is none."""
    given = [abs(material.real(index)) for index in (8, 9) if material.real(index)]
    return min(given, default=sqrt(3) * abs(material.real(10)))


def _shaped(card: Card, section: BeamSection) -> tuple[BeamSection, int]:
    """A section from Nastran's library, and the field of its non-structural mass."""
    shape = card.text(3)
    count = {"ROD": 1, "TUBE": 2, "BAR": 2, "BOX": 4}.get(shape)
    if not count or card.text(2) not in ("", "MSCBML0"):
        raise unsupported(card, f"the shape {shape} (only ROD, TUBE, BAR and BOX are read)")
    sizes = vector(card, 8, count).tolist()
    if any(card.fields[9 + count :]):
        raise card.error(f"has more dimensions than a {shape}. Remove them.")
    if min(sizes[:1] if shape == "TUBE" else sizes) <= 0:
        raise card.error("has a dimension that is not positive. Correct it.")
    if shape in ("ROD", "TUBE"):
        outer, inner = (*sizes, 0)[:2]
        area, polar = pi * (outer**2 - inner**2), pi * (outer**4 - inner**4) / 2
        share = 0.9 if isclose(inner, 0) else 0.5
        inertia, torsion, shear = (polar / 2, polar / 2), polar, (share, share)
        around = np.exp(2j * pi * np.arange(16) / 16) * outer
        fibres = list(zip(around.real.tolist(), around.imag.tolist(), strict=True))
    else:
        width, height, cap, web = sizes if shape == "BOX" else [*sizes, sizes[1] / 2, sizes[0] / 2]
        across, up = width - 2 * web, height - 2 * cap
        area = width * height - across * up
        inertia = (
            (width * height**3 - across * up**3) / 12,
            (height * width**3 - up * across**3) / 12,
        )
        fibres = [(y * height / 2, z * width / 2) for y in (-1, 1) for z in (-1, 1)]
        if shape == "BOX":  # Bredt's formula
            across, up = width - web, height - cap
            torsion = 2 * (across * up) ** 2 / (across / cap + up / web)
            shear = 2 * (height - 2 * cap) * web / area, 2 * (width - 2 * web) * cap / area
        else:
            thin, thick = sorted(sizes)
            torsion = (
                thick * thin**3 * (1 / 3 - 0.21 * thin / thick * (1 - (thin / thick) ** 4 / 12))
            )
            shear = SHEAR_FACTOR, SHEAR_FACTOR
    return BeamSection(*section[:3], area, inertia, torsion, shear, fibres=fibres), 8 + count
