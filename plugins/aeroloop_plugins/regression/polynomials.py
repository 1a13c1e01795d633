"""Polynomial trends, and outputs that follow one exactly, as a mass follows the thicknesses."""

from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from typing import Self

import numpy as np
from scipy.linalg import orth

from aeroloop import Floats
from aeroloop.base.arrays import Bools, Ints

from .calibration import widening
from .scales import InputScale, OutputScale

MOST_CROSSED = 15  # inputs, beyond which the quadratic has no cross terms
EXACT = 1e-5  # of an output's spread
MOST_CELLS = 2_000_000  # of products at a time
UNSEEN = 1e-3  # of a term's size: with no more of it left over, the rows cannot show that term


def bases(u: Floats) -> list[Floats]:
    """The linear terms, the squares and the cross terms, each block of about the size of `u`."""
    rows, inputs = u.shape
    blocks = [np.column_stack([np.ones(rows), u / np.sqrt(inputs)]), u**2 / inputs]
    if 1 < inputs <= MOST_CROSSED:
        first, second = np.triu_indices(inputs, 1)
        blocks.append(u[:, first] * u[:, second] / inputs)
    return blocks


@dataclass(frozen=True)
class Aliases:
    """Polynomials that vanish on every row, so that any of them could be added to a law unseen.

    A sweep of one input at a time hides each cross term, two levels hide a square, and inputs that
    moved together hide their difference (the alias matrix of Box and Wilson 1951).

    Attributes:
        terms: Products beyond the law's own, each as the places of the inputs that it multiplies.
        coefficients: Of the law's basis and then of `terms`, in each alias of a plausible size.
    """

    terms: Ints
    coefficients: Floats

    @classmethod
    def of(cls, u: Floats, blocks: int, size: float, noise: float) -> Self | None:
        """Each may be as large as the output's spread, `size`, unless the `noise` forbids it."""
        basis, terms = _basis(u, blocks), _rivals(np.flatnonzero(np.ptp(u, axis=0)), blocks)
        inverse = np.linalg.pinv(basis, rcond=1e-9)
        parts = np.array_split(terms, 1 + len(terms) * len(u) // MOST_CELLS)
        terms = np.vstack([part[_hidden(_products(u, part), basis, inverse)] for part in parts])
        _, strengths, directions = np.linalg.svd(basis, full_matrices=False)
        # A constant input's terms are zero everywhere, and stand for nothing.
        weak = directions[strengths < UNSEEN * strengths[0]] * basis.any(axis=0)
        weak = weak[np.linalg.norm(weak, axis=1) > UNSEEN].T
        if not weak.size + terms.size:
            return None
        products = _products(u, terms)
        own = np.vstack([weak, np.zeros((len(terms), weak.shape[1]))])
        aliases = np.hstack([own, np.vstack([-inverse @ products, np.eye(len(terms))])])
        seen = np.linalg.norm(np.hstack([basis, products]) @ aliases, axis=0)
        spreads = _products(u.std(axis=0)[None], terms)[0]
        spreads = np.append(np.full(weak.shape[1], np.sqrt(basis.var(axis=0).mean())), spreads)
        return cls(terms, aliases / np.hypot(spreads / size, seen / noise))

    def deviation(self, u: Floats, basis: Floats) -> Floats:
        values = np.hstack([basis, _products(u, self.terms)]) @ self.coefficients
        deviation: Floats = np.linalg.norm(values, axis=1)
        return deviation


@dataclass(frozen=True)
class ExactLaw:
    """A law that fits every row. Where `aliases` remain, other laws fit them just as well."""

    inputs: InputScale
    output: OutputScale
    blocks: int
    coefficients: Floats
    deviation: float
    aliases: Aliases | None = None

    @classmethod
    def find(cls, x: Floats, y: Floats) -> Self | None:
        """The simplest polynomial or power law that predicts every row from the other rows."""
        for blocks, logarithmic in product((1, 2, 3), (False, True)):
            inputs, output = InputScale.of(x, logarithmic), OutputScale.of(y, logarithmic)
            basis, z = _basis(inputs(x), blocks), output(y)
            span = orth(basis, rcond=1e-9)
            # A row's residual over this is its error when it is left out.
            freedom = 1 - np.sum(span**2, axis=1)
            errors = (z - span @ (z @ span)) / np.maximum(freedom, 1e-9)
            if freedom.min() > 1e-9 and np.abs(errors).max() <= EXACT * z.std() + 1e-15:
                coefficients = np.linalg.lstsq(basis, z, rcond=1e-9)[0]
                deviation = max(widening(errors, np.ones_like(z)), 1e-14)
                size = float(z.std()) or deviation
                aliases = Aliases.of(inputs(x), blocks, size, max(deviation, 1e-11 * size))
                return cls(inputs, output, blocks, coefficients, deviation, aliases)
        return None

    @property
    def name(self) -> str:
        logged = self.output.warp != "linear" or bool(self.inputs.logged.any())
        forms = ("a power law", "quadratic in logarithms") if logged else ("linear", "quadratic")
        form = forms[self.blocks > 1]
        if self.aliases:
            return f"{form} on these rows, which other laws fit as well"
        return "an exact power law" if form == "a power law" else f"exactly {form}"

    def predict(self, x: Floats) -> tuple[Floats, Floats]:
        u = self.inputs(x)
        basis = _basis(u, self.blocks)
        untested = self.aliases.deviation(u, basis) if self.aliases else np.zeros(len(u))
        return self.output.invert(basis @ self.coefficients, np.hypot(untested, self.deviation))


def _basis(u: Floats, blocks: int) -> Floats:
    return np.hstack(bases(u)[:blocks])


def _rivals(inputs: Ints, blocks: int) -> Ints:
    """The products that a law lacks, up to one degree above its own. A place of -1 is no factor."""
    terms = [(a, b, -1) for a, b in combinations_with_replacement(inputs, 2)]
    terms = [(a, b, c) for a, b, c in terms if blocks < (2 if a == b else 3)]
    if blocks > 1 and len(inputs) <= MOST_CROSSED:
        terms += combinations_with_replacement(inputs, 3)
    elif blocks > 1:
        terms += [(a, a, a) for a in inputs]
    return np.array(terms, dtype=np.int64).reshape(-1, 3)


def _products(u: Floats, terms: Ints) -> Floats:
    products: Floats = np.column_stack([u, np.ones(len(u))])[:, terms].prod(axis=2)
    return products


def _hidden(products: Floats, basis: Floats, inverse: Floats) -> Bools:
    left = np.linalg.norm(products - basis @ (inverse @ products), axis=0)
    hidden: Bools = left <= UNSEEN * np.linalg.norm(products, axis=0) + 1e-12
    return hidden
