"""How any process builds a solver of its own."""

import uuid
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Self

from ..base.errors import InputError
from ..base.hashing import digest
from ..plugin.settings import Choice, validate
from ..plugin.solver import DERIVATIVES, Solver
from ..plugin.study import StudyFile
from .function import FunctionSettings, FunctionSolver


@dataclass(frozen=True)
class SolverFactory:
    """A solver by its name and settings.

    Attributes:
        conditions: The digest of its numeric settings. A failure holds only under the same ones.
        needed: The outputs without which a solve has failed; by default all that it gives.
        derivatives: Whether its setting of that name is on.
    """

    name: str
    make: Callable[[], Solver]
    conditions: str = ""
    needed: Collection[str] | None = None
    derivatives: bool = False
    token: str = field(default_factory=lambda: uuid.uuid4().hex, init=False)

    @classmethod
    def chosen(
        cls, study: StudyFile, choice: Choice, needed: Collection[str] | None = None
    ) -> Self:
        if callable(choice.settings.get("function")):
            function = validate(FunctionSettings, choice.settings, f"{study.name}: solver")
            return cls(choice.plugin, partial(FunctionSolver, function), needed=needed)
        entry = study.find("solver", choice)
        settings = entry.configure(choice.settings, study.folder)
        entry.build(settings)  # bad settings show now, before a folder is made
        # Paths are left out, so that moving a study changes nothing.
        numbers = {key: value for key, value in settings if isinstance(value, int | float)}
        derivatives = bool(numbers.pop(DERIVATIVES, False))
        make = partial(entry.build, settings)
        return cls(choice.plugin, make, digest(numbers), needed, derivatives)

    @cached_property
    def pickled(self) -> bytes:
        from loky.backend.reduction import dumps

        try:
            return bytes(dumps(self.make))
        except Exception as error:
            raise InputError(
                f"The solver cannot be sent to another process ({error}). Create its locks, open "
                "files and connections inside the solver function, or run with one local worker."
            ) from None
