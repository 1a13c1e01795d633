"""Rules between inputs, such as ``root >= 1.5 * tip``."""

import ast
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..base.arrays import Floats
from .formulas import Formula, formula_of, parsed

EQUALITY = 1e-3  # the share by which the two sides of an equality may differ
# The sign that makes "left - right" a margin, and the share by which the sides must differ.
COMPARISONS = {ast.GtE: (1, 0), ast.Gt: (1, 1e-6), ast.LtE: (-1, 0), ast.Lt: (-1, 1e-6)}
ALLOWED = (*COMPARISONS, ast.Eq)


def parse_rule(text: str, names: Sequence[str]) -> list[Formula]:
    """Return a margin for each comparison in `text`, or raise `ValueError` with the remedy."""
    with parsed(text) as (tree, source):
        if not isinstance(tree, ast.Compare) or any(type(o) not in ALLOWED for o in tree.ops):
            raise ValueError(
                f"{text!r} must compare with <=, >=, <, > or ==, as in 'a >= 1.5 * b'."
            )
        sides = [formula_of(side, source, names) for side in (tree.left, *tree.comparators)]
    # A chain such as 1 <= a + b <= 1 is an equality too.
    pinched = len(sides) == 3 and ast.dump(tree.left) == ast.dump(tree.comparators[-1])
    margins = []
    for (left, right), operator in zip(pairwise(sides), tree.ops, strict=True):
        if pinched or isinstance(operator, ast.Eq):
            margins += [_nearly_above(left, right), _nearly_above(right, left)]
        else:
            margins.append(_margin(left, right, *COMPARISONS[type(operator)]))
    return margins


def _nearly_above(left: Formula, right: Formula) -> Formula:
    def raised(x: Floats) -> Floats:
        value = left(x)
        size = np.minimum(np.abs(value), np.abs(right(x)))
        return value + EQUALITY * np.where(size > 0, size, 1)

    return _margin(raised, right, 1, 0)


def _margin(left: Formula, right: Formula, sign: int, gap: float) -> Formula:
    def margin(x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            first, second = left(x), right(x)
            difference = sign * (first - second)
            return difference - gap * (1 + np.abs(first) + np.abs(second)) if gap else difference

    return margin
