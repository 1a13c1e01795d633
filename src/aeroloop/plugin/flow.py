"""A flow solver: modal motion in, surface pressure out, one time step after another."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeAlias, runtime_checkable

from ..base.arrays import Floats
from ..data.condition import Condition
from ..data.surface import Surface

# Takes the modal amplitudes (M,) at the end of the next time step and returns cp (N,) there.
Advance: TypeAlias = Callable[[Floats], Floats]


@dataclass(frozen=True)
class FlowCase:
    """What a flow solver computes on.

    Attributes:
        surface: The undeformed wall. A study adds the modes, unless the solver has its own.
        step: The time between two answers, in the unit that `chord` / `speed` has.
        synthetic: Whether this is an analytic stand-in, whose results must be labelled so.
    """

    surface: Surface
    step: float
    mach: float
    chord: float
    speed: float
    synthetic: bool = False
    alpha_deg: float | None = None
    reynolds: float | None = None

    @property
    def condition(self) -> Condition:
        return Condition.of(self)


@runtime_checkable
class FlowSolver(Protocol):
    def fingerprint(self) -> object:
        """Return all that determines the pressure besides the motion, as `Solver` does."""

    def describe(self) -> FlowCase:
        """Return the wall and the flow conditions, without solving."""

    def march(self, folder: Path, case: FlowCase) -> AbstractContextManager[Advance]:
        """Start in `folder` from the undisturbed flow at q = 0, and yield the stepping function.

        `case` is what `describe` gave, with modes on its surface. A step that fails or does not
        converge raises `SolveError`. Leaving the block stops the solver.
        """


@runtime_checkable
class Adjustable(Protocol):
    """A flow solver that can also solve at other flight conditions than its own."""

    def at(self, condition: Condition) -> FlowSolver:
        """Return the solver with the stated quantities changed, on the same wall and time step.

        Raise `InputError` for a quantity that it cannot change.
        """
