"""The course of a sizing study: its first designs, the method that they call for, and the mesh."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...base.arrays import Floats
from ...execution.calls import SolverCalls
from ...execution.ledger import Call
from ...learning.local.members import is_informative
from ...learning.local.surrogate import MEMORY, LocalSurrogate
from .black_box import BlackBoxSearch
from .local import LocalSearch
from .mesh import MeshCheck, is_refinable
from .search import Search, on_mesh

MESH_CALLS = 4  # of the budget, at most half of which is kept for the finer mesh
MOST_FIRST_TRIES = 30
PRICE_OF_MISS = 2  # a design that misses a limit by 1 % is as good a start as one 2 % heavier
STILL_NEAR = 0.1  # in the chart: a finer mesh borrows the slopes found this near on the coarser


@dataclass
class SearchCourse:
    """Runs a search, and keeps how it went.

    Attributes:
        local: The latest search with local laws, if the solver or its guide allows one.
        settled: Whether the search ended because nothing was left to gain.
        exhausted: Whether it used up its share of the budget, or needed more than was left.
    """

    search: Search
    local: LocalSearch | None = None
    mesh: MeshCheck | None = None
    method: Literal["derivatives", "margins", "black_box"] = "black_box"
    settled: bool = False
    exhausted: bool = False

    def __post_init__(self) -> None:
        if self.search.settings.mesh_check and is_refinable(self.search.solver):
            self.mesh = MeshCheck(self.search)

    def run(self) -> None:
        search, solver = self.search, self.search.solver
        kept = min(MESH_CALLS, solver.budget // 2) if self.mesh else 0
        solver.budget -= kept
        try:
            self.settled = self._guided(search.guide) if search.guide else self._unguided()
            wanting = self.local and not self.local.differences.affordable
            self.exhausted = bool(wanting or not solver.remaining)
        finally:
            solver.budget += kept
        best = search.best()
        unfinished = not self.settled or bool(self.local and self.local.lend)
        if self.mesh and len(best) and best.ok[0] and (unfinished or best.violation[0] == 0):
            ranked = self._ranked(solver.known)
            self._refine(self.mesh, self._row(ranked[-1]) if unfinished else best.x[0])

    def _unguided(self) -> bool:
        search = self.search
        search.take_table()
        if search.study.solver:
            search.solve(search.start.designs)
        if search.study.automatic and (local := self._begin(search.solver)):
            self.local = local
            local.run(self._row(self._ranked(search.solver.known)[-1]))
            return local.settled
        return BlackBoxSearch(search).run()

    def _guided(self, guide: SolverCalls) -> bool:
        """Find the guide's optimum, and go on from there with the solver and the guide's slopes."""
        search, questions = self.search, self.search.designs.questions
        if search.study.automatic:
            guide.answer(questions(search.start.designs))
        if not search.study.automatic or not (rough := self._begin(guide)):
            return BlackBoxSearch(search).run()
        rough.hierarchy.checks = []  # the report compares predictions with the solver alone
        rough.run(self._row(self._ranked(guide.known)[-1]))
        if not any(call.purpose == search.solver.purpose for call in search.solver.inherited):
            search.solve(rough.progress.best.x)
        if not (earlier := self._ranked(search.solver.known)):
            self.method = "black_box"  # which can search the guide away from that failure
            return BlackBoxSearch(search).run()
        local = self.local = LocalSearch(search.designs, search.solver, search.hierarchy, "guided")
        local.lend = rough.visit
        if self.mesh:  # the solver's calls are better spent on the mesh that decides
            return True
        local.run(self._row(earlier[-1]))
        return local.settled

    def _begin(self, solver: SolverCalls) -> LocalSearch | None:
        """Get a first answer, and return a local search if that has derivatives or margins."""
        search, designs, batches = self.search, self.search.designs, self._first_tries(solver)
        while not (ranked := self._ranked(solver.known)) and (x := next(batches, None)) is not None:
            solver.answer(designs.questions(x))
            if solver is search.solver:
                search.learner.add(search.solved(on_mesh(solver.known)))
        if ranked and solver.factory.derivatives and not _derived(ranked[-1]):
            solver.confirm(ranked[-1], [designs.goal.objective])  # it was solved without them
            ranked = self._ranked(solver.known)
        if not ranked or not is_informative(designs, ranked[-1].answer):
            return None
        self.method = "derivatives" if _derived(ranked[-1]) else "margins"
        local = LocalSearch(designs, solver, search.hierarchy, "local")
        alike = [call for call in ranked[-MEMORY:-1] if _derived(call) == _derived(ranked[-1])]
        local.know(search.solved(on_mesh(solver.known)), alike)
        return local

    def _first_tries(self, solver: SolverCalls) -> Iterator[Floats]:
        """Yield batches of designs, of which the first that can be solved will do."""
        space, rng = self.search.designs.space, self.search.rng
        if solver.execution.on == "export":  # a round trip is dear, so a whole sample goes at once
            yield space.sample(len(space) + 1, rng)
            return
        middle = space.round((space.lower + space.upper)[None] / 2)
        yield from middle[space.allows(middle), None]
        yield from space.sample(MOST_FIRST_TRIES, rng)[:, None]

    def _refine(self, mesh: MeshCheck, x: Floats) -> None:
        coarse, searched, self.settled = self.local, self.settled, False
        if not (fine := mesh.converge(x)):
            return
        if coarse and coarse.lend:
            fine.lend = coarse.lend
        elif coarse:
            coarse.visit(x)
            fine.lend = lambda design: _near(coarse, design)
        else:
            fine.mending = True
        self.local = fine if fine.lend else coarse
        fine.run(x)
        self.settled = fine.settled and (searched or bool(fine.lend))

    def _ranked(self, calls: Sequence[Call]) -> list[Call]:
        """The solved designs that a search could go on from, the most promising last."""
        search, calls = self.search, on_mesh(calls)
        solved = search.solved(calls)
        rows = np.flatnonzero(solved.ok & search.designs.space.allows(solved.x))
        cost, y = solved.cost[rows], solved.y[rows]
        misses = np.maximum(-search.designs.goal.margins(y), 0).max(axis=1, initial=0)
        merit = cost / (np.abs(cost).max(initial=0) or 1) + PRICE_OF_MISS * misses
        return [calls[row] for row in rows[np.argsort(-merit, kind="stable")]]

    def _row(self, call: Call) -> Floats:
        row: Floats = self.search.designs.rows([call.question])[0]
        return row


def _derived(call: Call) -> bool:
    return bool(call.answer and call.answer.gradients)


def _near(coarse: LocalSearch, x: Floats) -> LocalSurrogate:
    surrogate = coarse.surrogate
    far = np.abs(surrogate.chart.encode(x) - surrogate.place).max() > STILL_NEAR
    return coarse.visit(x) if far and coarse.calls.remaining > 2 else surrogate
