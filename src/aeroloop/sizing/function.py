"""A plain Python function as the solver."""

import dis
import inspect
from collections.abc import Mapping
from functools import partial
from itertools import pairwise
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np

from ..answer import Answer, Values
from ..errors import InputError, SolveError
from .settings import PlainFunction

MOST_DEPTH = 6
APPENDERS = {"append", "add", "extend"}


class FunctionSolver:
    def __init__(self, settings: PlainFunction) -> None:
        self.settings = settings

    def fingerprint(self) -> object:
        return [self.settings.version, _described(self.settings.function, MOST_DEPTH)]

    def solve(self, question: Values, folder: Path) -> Answer:
        try:
            outputs = self.settings.function(dict(question))
        except (ArithmeticError, np.linalg.LinAlgError) as error:
            raise SolveError(f"{type(error).__name__}: {error}") from None
        try:
            return Answer({name: float(value) for name, value in outputs.items()})
        except (AttributeError, TypeError, ValueError):
            raise InputError(
                f"The solver function returned {outputs!r:.80}. Return a dict of numbers, as in "
                '{"mass": 12.5}, or raise aeroloop.SolveError.'
            ) from None


def _described(thing: Any, depth: int) -> object:
    """Describe code, and the data that it reads, so that a change to either is noticed."""
    inner = partial(_described, depth=depth - 1)
    if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
        return thing
    if isinstance(thing, int | float | complex | str | bytes | np.generic | Path | None):
        return repr(thing)
    if not depth or inspect.ismodule(thing):
        return type(thing).__name__
    if isinstance(thing, Mapping):
        return [[repr(key), inner(value)] for key, value in thing.items()]
    if isinstance(thing, list | tuple | set | frozenset):
        items = thing if isinstance(thing, list | tuple) else sorted(thing, key=repr)
        return [inner(item) for item in items]
    return [inner(part) for part in _parts(thing)]


def _parts(thing: Any) -> list[Any]:
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_names, *thing.co_consts]
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if inspect.ismethod(thing):
        return [thing.__func__, thing.__self__]
    if inspect.isfunction(thing):
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, *_read_by(thing)]
    if inspect.isclass(thing):
        return [thing.__qualname__, *filter(inspect.isfunction, vars(thing).values())]
    if hasattr(thing, "to_numpy"):
        return [thing.to_numpy()]
    state = getattr(thing, "__dict__", {})
    return [type(thing), *(value for name, value in state.items() if not name.startswith("_"))]


def _read_by(function: Any) -> list[Any]:
    """Return the outside values that a function uses, but for its own counters and logs."""
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    outside = {**function.__globals__, **{name: cell.cell_contents for name, cell in cells}}
    codes, read, written = [function.__code__], [], set()
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        steps = list(dis.get_instructions(code))
        for step, following in pairwise(steps):
            if step.opname in ("STORE_GLOBAL", "STORE_DEREF"):
                written.add(step.argval)
            elif step.opname in ("LOAD_GLOBAL", "LOAD_DEREF") and step.argval in outside:
                logged = isinstance(following.argval, str) and following.argval in APPENDERS
                if logged and isinstance(outside[step.argval], list | set):
                    written.add(step.argval)
                read.append(step.argval)
    return [outside[name] for name in dict.fromkeys(read) if name not in written]
