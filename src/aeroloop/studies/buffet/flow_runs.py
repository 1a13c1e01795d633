"""Makes a flow solver answer whole questions, so that the ledger and the workers can handle it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...aeroelastic.coupling import Structure, histories
from ...aeroelastic.loads import Loads
from ...aeroelastic.planform.planform import Planform
from ...base.arrays import Floats
from ...base.errors import InputError, SolveError
from ...base.progress import track
from ...data.answer import Answer, Values
from ...data.condition import Condition
from ...learning.fields.scoring import GIVEN
from ...plugin.flow import Adjustable, Advance, FlowCase, FlowSolver


def at_condition(flow: FlowSolver, condition: Condition) -> FlowSolver:
    if not condition.stated:
        return flow
    if isinstance(flow, Adjustable):
        return flow.at(condition)
    if not condition.stated.items() <= flow.describe().condition.stated.items():
        raise InputError(
            f"The solver cannot change its flight condition to {condition}. Give each condition "
            "a study of its own, with that solver's settings."
        )
    return flow


@dataclass(frozen=True)
class FlowRuns:
    """A `Solver` of two questions.

    ``{"q": (T, M)}`` is a prescribed motion, answered with ``cp`` (T, N). The fields of a
    `Structure` ask for its coupled response after 32 steps at rest, as the fields of `Instant`.
    """

    flow: FlowSolver
    case: FlowCase

    @classmethod
    def made(cls, make: Callable[[], Any], case: FlowCase, condition: Condition) -> Self:
        return cls(at_condition(make(), condition), case)

    def fingerprint(self) -> object:
        # Rounded, since splined modes differ in their last digits from one machine to the next.
        modes = self.case.surface.modes
        assert modes is not None
        peaks = np.maximum(abs(modes).max(axis=(1, 2), keepdims=True), 1e-30)
        shapes = np.rint(1e5 * modes / peaks).astype(np.int32)
        return [self.flow.fingerprint(), shapes, [f"{peak:.6g}" for peak in peaks.ravel()]]

    def solve(self, question: Values, folder: Path) -> Answer:
        steps = len(question["q"]) if "q" in question else GIVEN + int(question["steps"])
        with self.flow.march(folder, self.case) as march, track("Flow steps", steps) as advance:

            def checked(q: Floats) -> Floats:
                cp = np.asarray(march(q))
                if cp.shape != (len(self.case.surface.points),) or not np.isfinite(cp).all():
                    raise SolveError("a time step did not give a finite cp at every point")
                advance(1)
                return cp

            if "q" not in question:
                return Answer(self._coupled(checked, Structure(**question)))
            cp = np.empty((steps, len(self.case.surface.points)), np.float32)
            for row, q in enumerate(question["q"]):
                cp[row] = checked(q)
            return Answer({"cp": cp})

    def _coupled(self, advance: Advance, structure: Structure) -> Values:
        for _ in range(GIVEN):
            advance(np.zeros(len(structure.masses)))
        surface = self.case.surface
        loads = Loads.on(surface, Planform(surface))
        instants = structure.instants(advance, loads, self.case.step)
        return histories(each._replace(cp=each.cp.astype(np.float32)) for each in instants)
