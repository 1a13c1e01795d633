"""What every method of search shares: the solver, what it has solved, and the first designs."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...base.arrays import Floats
from ...data.answer import Answer, Values
from ...design.designs import Designs
from ...design.goal import Goal, Results
from ...design.problem import Optimizer, Predictor
from ...design.space import among, distinct
from ...execution.calls import SolverCalls
from ...execution.ledger import Call
from ...learning.hierarchy import Hierarchy
from ...learning.tables.correction import Correction
from ...learning.tables.learner import UNTRAINED, DesignLearner
from ...plugin.settings import Choice
from ...plugin.solver import REFINEMENT
from ...plugin.surrogate import TableSurrogate
from .acceptance import SearchAcceptance
from .config import SizingStudy
from .start import Start

log = logging.getLogger(__name__)

SAMPLES, HOLDOUT, OPTIMIZER = range(3)  # each draws from its own stream of random numbers


def on_mesh(calls: Sequence[Call], refinement: float = 1) -> list[Call]:
    return [call for call in calls if call.question.get(REFINEMENT, 1) == refinement]


@dataclass
class Search:
    """The state of one search.

    Attributes:
        proposal: The design that waits to be solved, with its prediction.
    """

    study: SizingStudy
    designs: Designs
    start: Start
    solver: SolverCalls
    guide: SolverCalls | None
    optimizer: Optimizer
    surrogate: Choice
    make_surrogate: Callable[[], TableSurrogate]
    seed: int

    def __post_init__(self) -> None:
        settings = self.settings = self.study.search
        target = self.study.objective.target if settings.ranking == "penalty" else None
        self.goal = replace(self.designs.goal, target=target)
        self.learner = self.new_learner(self.solved(on_mesh(self.solver.inherited)))
        self.learner.growth = 1.5 if settings.policy == "verify" else self.learner.growth
        acceptance = SearchAcceptance(self.solver, settings.tolerance, self.learner)
        self.hierarchy = Hierarchy(settings.policy, self.learner, self.solver, acceptance)
        self.rng = self.stream(OPTIMIZER, len(self.solver.inherited))
        self.proposal: tuple[Values, Answer] | None = None

    def solved(self, calls: Sequence[Call]) -> Results:
        answers = [call.answer for call in calls if call.answer]
        return self.designs.results([call.question for call in calls if call.answer], answers)

    def confirm(self) -> bool:
        """Solve the best design of earlier runs again, and say whether their answers still hold."""
        solver = self.solver
        call = self.best_call([call for call in solver.own if call.key in solver.unconfirmed])
        call = self.outdated() or call
        while call and call.key in solver.unconfirmed:
            log.info("Solving the best earlier design again, in case the solver has changed.")
            if not solver.confirm(call, self.goal.outputs):
                return False
            call = self.best_call(solver.own)
        return True

    def outdated(self) -> Call | None:
        """An earlier run's answer that lacks an output, which the solver may have gained since."""
        wanted = set(self.goal.outputs) - set(self.designs.space.names)
        earlier = (call for call in self.solver.calls if call.key in self.solver.unconfirmed)
        return next(
            (c for c in earlier if c.answer and c.answer.ok and wanted - {*c.answer.values}), None
        )

    def best_call(self, calls: Sequence[Call], goal: Goal | None = None) -> Call | None:
        calls = sorted(calls, key=lambda call: call.key)
        solved = self.solved(calls)
        solved = goal.assess(solved.x, solved.y) if goal else solved
        usable = self.designs.space.allows(solved.x) & solved.ok
        return next((calls[row] for row in solved.order() if usable[row]), None)

    def best(self, rows: int = 1) -> Results:
        solved = self.solved(on_mesh(self.solver.known))
        return solved[self.designs.space.allows(solved.x)].best(rows)

    def final_model(self, centre: Floats) -> Predictor | None:
        """Return the model that says most about the best design, if there are data for one."""
        if self.settings.policy == "replace" and self.learner.ready and not self.guide:
            return self.learner.model
        learner = self.new_learner(self.solved(self.guide.known)) if self.guide else self.learner
        enough = learner.successes > len(self.designs.space)
        return learner.fit_near(learner.solved, centre) if enough else None

    def new_learner(self, known: Results, designs: Designs | None = None) -> DesignLearner:
        learner = DesignLearner(designs or self.designs, self.make_surrogate, self.seed)
        learner.add(known)
        return learner

    def take_table(self) -> None:
        """Solve the table's best design, and bring the table into line with what that gives."""
        table, space = self.start.results, self.designs.space
        best = table[space.allows(table.x) & table.ok].best()
        self.learner.table = table
        if not len(best) or not self.study.solver:
            return
        solved = self.solve(best.x)
        if solved.ok[0] and not np.allclose(solved.y, best.y, rtol=self.settings.tolerance):
            log.warning(
                "%s disagrees with the solver at its best design, and is scaled to agree there.",
                self.settings.start,
            )
            y = Correction(space, best.x, best.y, solved.y)(table.x, table.y)
            self.learner.table = self.designs.goal.assess(table.x, y)

    def sample(self, size: int) -> None:
        """Make up the known designs to `size`, and leave a call for the optimum."""
        size = min(size, self.solver.budget - self.settings.holdout - 1 + len(self.learner.table))
        known = distinct(np.vstack([self.learner.solved.x, self.learner.table.x]))
        if size > len(known):
            drawn = self.designs.space.sample(size, self.stream(SAMPLES))
            self.solve(drawn[~among(drawn, known)][: size - len(known)])

    def solve(self, x: Floats) -> Results:
        questions = self.designs.questions(x)
        answers = self.hierarchy.confirm(questions, "sample", [UNTRAINED] * len(x))
        return self.designs.results(questions, answers)

    def stream(self, *label: int) -> np.random.Generator:
        # After a start in which everything failed, other designs are tried.
        restarts = (
            [self.solver.restarts] if self.solver.restarts and not self.solver.inherited else []
        )
        return np.random.default_rng([self.seed, *label, *restarts])
