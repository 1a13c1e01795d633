"""Rules between inputs, such as ``root >= 1.5 * tip``. They are parsed, and never executed."""

import ast
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from ..base.arrays import Floats
from ..base.errors import suggest

Formula: TypeAlias = Callable[[Floats], Floats]

MOST_CHARACTERS = 2000
EQUALITY = 1e-3  # the share by which the two sides of an equality may differ
OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
OF_ONE: dict[str, np.ufunc] = {"abs": np.abs, "sqrt": np.sqrt, "log": np.log, "exp": np.exp}
OF_MANY: dict[str, np.ufunc] = {"min": np.minimum, "max": np.maximum}
# The sign that makes "left - right" a margin, and the share by which the sides must differ.
COMPARISONS = {ast.GtE: (1, 0), ast.Gt: (1, 1e-6), ast.LtE: (-1, 0), ast.Lt: (-1, 1e-6)}
ALLOWED = (*COMPARISONS, ast.Eq)


def parse_rule(text: str, names: Sequence[str]) -> list[Formula]:
    """Return a margin for each comparison in `text`, or raise `ValueError` with the remedy."""
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"a rule may have {MOST_CHARACTERS} characters. Split it.")
    source = text.strip().replace("^", "**")
    try:
        tree = ast.parse(source, mode="eval").body
        if not isinstance(tree, ast.Compare) or any(type(o) not in ALLOWED for o in tree.ops):
            raise ValueError(
                f"{text!r} must compare with <=, >=, <, > or ==, as in 'a >= 1.5 * b'."
            )
        sides = [_formula(side, source, names) for side in (tree.left, *tree.comparators)]
    except (SyntaxError, RecursionError, MemoryError, OverflowError):
        raise ValueError(
            f"{text!r} is not a formula. Write it as in 'a >= 1.5 * b', and put quotes around a "
            "name with spaces or signs in it."
        ) from None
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


def _formula(node: ast.expr, source: str, names: Sequence[str]) -> Formula:
    def applied(function: Callable[..., Any], *operands: ast.expr) -> Formula:
        parts = [_formula(operand, source, names) for operand in operands]
        return lambda x: function(*(part(x) for part in parts))

    written = ast.get_source_segment(source, node) or ""
    match node:
        case ast.Constant(value=int(number) | float(number)):
            constant = float(number)
            return lambda x: np.full(len(x), constant)
        case ast.Name():
            return _column(written, names)
        case ast.Constant(value=str(name)):
            return _column(name, names)
        case ast.BinOp(left, operator, right) if type(operator) in OPERATORS:
            return applied(OPERATORS[type(operator)], left, right)
        case ast.UnaryOp(sign, operand) if type(sign) in OPERATORS:
            return applied(OPERATORS[type(sign)], operand)
        case ast.Call(ast.Name(name), [operand], []) if name in OF_ONE:
            return applied(OF_ONE[name], operand)
        case ast.Call(ast.Name(name), [first, *others], []) if name in OF_MANY:
            return applied(lambda *values: reduce(OF_MANY[name], values), first, *others)
    raise ValueError(
        f"{written!r} is not allowed in a rule. Use variables, numbers, + - * / ** and "
        f"{', '.join([*OF_ONE, *OF_MANY])}."
    )


def _column(name: str, names: Sequence[str]) -> Formula:
    # The whole rule had its carets turned into powers, those inside quoted names too.
    spelled = [known.replace("^", "**") for known in names]
    if name not in spelled:
        raise ValueError(f"{name!r} is not a variable. {suggest(name, names)}")
    column = spelled.index(name)
    return lambda x: x[:, column]
