"""Arithmetic that users type, such as ``1.5 * tip``. It is parsed, and never executed."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from ..base.arrays import Floats
from ..base.errors import suggest

# From rows with a column for each name, to a value for each row.
Formula: TypeAlias = Callable[[Floats], Floats]

MOST_CHARACTERS = 2000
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


def evaluate(text: str, values: Mapping[str, Any]) -> Floats:
    """Work out a formula of numbers and lists, entry by entry, or raise `ValueError`."""
    with parsed(text) as (tree, source):
        formula_of(tree, source, list(values))  # so that a misspelled name gets a suggestion
        used = names_in(text, values)
        columns = np.broadcast_arrays(0.0, *(values[name] for name in used))
        with np.errstate(all="ignore"):
            return formula_of(tree, source, used)(np.column_stack(columns)[:, 1:])


def names_in(text: str, names: Iterable[str]) -> list[str]:
    """Return those of `names` that a formula uses."""
    with parsed(text) as (tree, source):
        leaves = (node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Constant))
        used = {
            node.value if isinstance(node, ast.Constant) else ast.get_source_segment(source, node)
            for node in leaves
        }
    return [name for name in names if name.replace("^", "**") in used]


@contextmanager
def parsed(text: str) -> Iterator[tuple[ast.expr, str]]:
    """Yield the syntax tree and its source. What is no formula gives a `ValueError`."""
    if len(text) > MOST_CHARACTERS:
        raise ValueError(f"a formula may have {MOST_CHARACTERS} characters. Split it.")
    source = text.strip().replace("^", "**")
    try:
        yield ast.parse(source, mode="eval").body, source
    except (SyntaxError, RecursionError, MemoryError, OverflowError):
        raise ValueError(
            f"{text!r} is not a formula. Write it as in 'a + 1.5 * b', and put quotes around a "
            "name with spaces or signs in it."
        ) from None


def formula_of(node: ast.expr, source: str, names: Sequence[str]) -> Formula:
    def applied(function: Callable[..., Any], *operands: ast.expr) -> Formula:
        parts = [formula_of(operand, source, names) for operand in operands]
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
        f"{written!r} is not allowed in a formula. Use variables, numbers, + - * / ** and "
        f"{', '.join([*OF_ONE, *OF_MANY])}."
    )


def _column(name: str, names: Sequence[str]) -> Formula:
    # The whole text had its carets turned into powers, those inside quoted names too.
    spelled = [known.replace("^", "**") for known in names]
    if name not in spelled:
        raise ValueError(f"{name!r} is not a variable. {suggest(name, names)}")
    column = spelled.index(name)
    return lambda x: x[:, column]
