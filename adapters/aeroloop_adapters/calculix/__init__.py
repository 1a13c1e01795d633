"""A shell model on CalculiX, with S8R elements."""

from pydantic import Field

from aeroloop.plugin.hookspecs import Plugin, hookimpl

from ..fe.source import ProgramSettings


class CalculixSettings(ProgramSettings):
    refinement: float = Field(2.7, ge=1, le=10)
    """S8R needs this many times the elements of shell_fe, along each direction.

    With `focus`, a thin wall that buckles gets up to 2.5 times as many again. A deck's elements
    are split by half of this number, rounded down, since S8R has nodes between their corners.
    """
    focus: bool = True
    """Refine only where shell_fe finds the buckle and the peak stress, and coarsen the rest."""
    ccx: str = "ccx"
    """The program's name or full path."""


@hookimpl
def aeroloop_solvers() -> list[Plugin]:
    summary = "The wing or a Nastran deck on CalculiX (ccx), with S8R elements."
    return [Plugin("calculix", summary, f"{__name__}.solver:CalculixSolver", CalculixSettings)]
