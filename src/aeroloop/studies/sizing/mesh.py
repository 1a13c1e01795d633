"""Solves the optimum on finer meshes, and estimates the error that the finest one still has."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...base.arrays import Floats
from ...base.errors import InputError
from ...data.answer import Answer, Member, Values
from ...execution.calls import SolverCalls
from ...learning.local.correction import worst_rows
from ...learning.local.laws import Laws
from ...learning.local.surrogate import LocalSurrogate
from ...plugin.solver import REFINEMENT, Remeshable
from .local import LocalSearch
from .search import Search

RATIO = 1.5  # between one mesh and the next, along each direction
REFINEMENTS = [RATIO**level for level in (1, 2, 3)]
ORDER = 2  # of convergence. Quadratic elements do better, so the estimate errs to the safe side.
CONVERGED = 0.04  # a larger error in a limit that matters calls for the next mesh
CRITICAL = 0.03  # a member this near to its limit, or to the worst member, matters


def is_refinable(solver: SolverCalls) -> bool:
    """Exported cases are solved on a mesh that the study has no say in."""
    here = solver.execution.on != "export"
    return here and isinstance(solver.solver, Remeshable) and bool(solver.solver.refined(RATIO))


@dataclass(frozen=True)
class OnMesh:
    solver: SolverCalls
    refinement: float

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        finer = {REFINEMENT: self.refinement} if self.refinement != 1 else {}
        return self.solver.answer([{**question, **finer} for question in questions])


class MeshCheck:
    """Richardson's estimate, from one design on two meshes.

    Attributes:
        refinement: Of the finest mesh that was solved.
        answers: For the design that was compared, by refinement.
        errors: For each limit, the share by which a converged mesh is expected to be worse.
        goal: The study's, with each limit tightened by its error.
        fault: Why a finer mesh could not be solved.
    """

    def __init__(self, search: Search) -> None:
        self.search, self.goal = search, search.designs.goal
        self.refinement, self.fault = 1.0, ""
        self.answers: dict[float, Answer] = {}
        self.errors, self.converged = np.zeros(len(self.goal.limits)), False

    def converge(self, x: Floats) -> LocalSearch | None:
        """Refine until the error is small, and return a search on that mesh."""
        search, solver = self.search, self.search.solver
        for refinement in (1.0, *REFINEMENTS):
            if self.converged or (self.refinement > 1 and solver.remaining < 2):
                break
            if not (answer := self._solve(x, refinement)).ok:
                self.fault = answer.reason
                break
            if self.answers:
                self._compare(x, self.answers[self.refinement], answer)
            self.answers[refinement], self.refinement = answer, refinement
        if self.refinement == 1:
            return None
        designs, finest = replace(search.designs, goal=self.goal), OnMesh(solver, self.refinement)
        return LocalSearch(designs, solver, search.hierarchy, f"mesh {self.refinement}", finest)

    def _solve(self, x: Floats, refinement: float) -> Answer:
        search = self.search
        try:
            return OnMesh(search.solver, refinement).answer(search.designs.questions(x[None]))[0]
        except InputError as error:  # the design was taken before, so it is the mesh: too large
            return Answer({}, status="unavailable", reason=str(error))

    def _compare(self, x: Floats, coarse: Answer, fine: Answer) -> None:
        reader, goal = LocalSurrogate(self.search.designs), self.search.designs.goal
        self.converged = True
        for number, block in enumerate(reader.blocks[1:]):
            before, after = (
                reader.read(block, x, replace(a, gradients={}))[0] for a in (coarse, fine)
            )
            error = self.errors[number] = _error(before, after)
            self.converged &= bool(error < CONVERGED or after.excess.max() < -CRITICAL - 3 * error)
        constraints = self.search.study.constraints
        equality = np.array([bool(constraints[limit.output].slack) for limit in goal.limits], bool)
        units = np.abs(goal.slopes) * [block.scale for block in reader.blocks[1:]]
        self.goal = goal.tightened(self.errors.clip(0) * units * ~equality)


def _error(coarse: Laws, fine: Laws) -> float:
    """The worst among the members that matter. Each may converge at its own pace."""
    coarse, fine = (laws[[not Member.of(a).bound for a in laws.labels]] for laws in (coarse, fine))
    before, after = (
        {name: laws.excess[row] for name, row in worst_rows(laws).items()}
        for laws in (coarse, fine)
    )
    worst = fine.excess.max()
    changes = [
        excess - before[name]
        for name, excess in after.items()
        if name in before and 2 * excess - before[name] > min(worst, 0) - CRITICAL
    ]
    return float(max([worst - coarse.excess.max(), *changes]) / (RATIO**ORDER - 1))
