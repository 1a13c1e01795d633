"""The course of a sizing study, from its first solver call to a solved optimum."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from math import ceil
from typing import Any

import numpy as np

from ...base.arrays import Floats
from ...design.designs import Designs
from ...design.goal import Goal, Results
from ...design.problem import Optimizer, Problem
from ...design.space import among, distinct
from ...execution.calls import SolverCalls
from ...execution.ledger import Call
from ...learning.hierarchy import Hierarchy
from ...learning.tables.correction import Corrected, Correction
from ...learning.tables.learner import FEWEST_ROWS, UNTRAINED, DesignLearner
from ...plugin.surrogate import TableSurrogate
from .acceptance import LEAST_GAIN, SearchAcceptance
from .config import SizingStudy
from .problem import HierarchyProblem, steps
from .start import Start
from .trimming import Trimming

log = logging.getLogger(__name__)

MOST_REPEATS = 4
ROUND_SHARE = 0.3  # of the guide's calls that are left, for one search of it
SAMPLES, HOLDOUT, OPTIMIZER = range(3)  # each draws from its own stream of random numbers


@dataclass
class Search:
    study: SizingStudy
    designs: Designs
    start: Start
    solver: SolverCalls
    guide: SolverCalls | None
    optimizer: Optimizer
    make_surrogate: Callable[[], TableSurrogate]
    seed: int

    def __post_init__(self) -> None:
        settings = self.settings = self.study.search
        target = self.study.objective.target if settings.ranking == "penalty" else None
        self.goal = replace(self.designs.goal, target=target)
        self.learner = self._learner(self.solved(self.solver.inherited))
        self.learner.growth = 1.5 if settings.policy == "verify" else self.learner.growth
        acceptance = SearchAcceptance(self.solver, settings.tolerance, self.learner)
        self.hierarchy = Hierarchy(settings.policy, self.learner, self.solver, acceptance)
        self.complete = False
        self._rng = self._stream(OPTIMIZER, len(self.solver.inherited))

    def run(self) -> None:
        if self.guide:
            self._follow(self.guide)
            return
        self._take_table()
        self._solve(self.start.designs)
        if self.settings.policy == "replace":
            self._replace()
        else:
            self._sample(self.settings.samples or 0)
            self._search()

    def solved(self, calls: Sequence[Call]) -> Results:
        answers = [call.answer for call in calls if call.answer]
        return self.designs.results([call.question for call in calls if call.answer], answers)

    def confirm(self) -> bool:
        """Solve the best design of earlier runs again, and say whether their answers still hold."""
        solver = self.solver
        call = self.best_call([call for call in solver.calls if call.key in solver.unconfirmed])
        call = self.outdated() or call
        while call and call.key in solver.unconfirmed:
            log.info("Solving the best earlier design again, in case the solver has changed.")
            if not solver.confirm(call, self.goal.outputs):
                return False
            call = self.best_call(solver.calls)
        return True

    def outdated(self) -> Call | None:
        """An earlier run's answer that lacks an output, which the solver may have gained since."""
        wanted = set(self.goal.outputs) - set(self.designs.space.names)
        earlier = (call for call in self.solver.calls if call.key in self.solver.unconfirmed)
        return next(
            (c for c in earlier if c.answer and c.answer.ok and wanted - {*c.answer.values}), None
        )

    def best_call(self, calls: Sequence[Call]) -> Call | None:
        calls = sorted(calls, key=lambda call: call.key)
        solved = self.solved(calls)
        usable = self.designs.space.allows(solved.x) & solved.ok
        return next((calls[row] for row in solved.order() if usable[row]), None)

    def _search(self) -> None:
        # Repeated designs are free, so the budget alone would not end a search that has settled.
        evaluations = max(self.settings.evaluations, 5 * self.solver.budget)
        problem = HierarchyProblem(self.hierarchy, self.learner, self.solver, evaluations)
        problem.goal, problem.known = self.goal, self.goal.assess(problem.known.x, problem.known.y)
        self.optimizer.search(problem, self._rng)
        self.learner.recall = None
        if self.hierarchy.predicted and self.learner.centre is None:
            self._check_surrogate(improve=True)

    def _follow(self, guide: SolverCalls) -> None:
        """Search the corrected guide as if it were the solver, and solve its optimum."""
        designs, earlier = self.designs, len(self.solver.known)
        corrected, rounds = Corrected(designs, guide, self.best(5)), count(1)

        def propose(hierarchy: Hierarchy, goal: Goal) -> Results:
            guide.answer(designs.questions(corrected.checked.x))
            known = self.solved(guide.known)
            # Until the solver has succeeded somewhere, the guide's successes bound its failures.
            corrected.solvable = known[known.ok & (np.arange(len(known)) <= len(designs.space))]
            aimed = Designs(designs.space, goal)
            learner = self._learner(
                goal.assess(known.x, corrected.applied(known.x, known.y)), aimed
            )
            acceptance = SearchAcceptance(guide, self.settings.tolerance, learner)
            below = Hierarchy("verify", learner, hierarchy, acceptance)
            calls = ceil(ROUND_SHARE * guide.remaining)
            problem = HierarchyProblem(below, learner, guide, calls, f"round {next(rounds)} ")
            problem.starts = self.start.designs
            return self._optimise(problem)

        def bracket() -> Results:
            """This search's best feasible design and its lightest one, once those differ."""
            own = self.solved(self.solver.known[earlier:])
            ends = Results.join(own.best(), own[np.argsort(own.cost)[:1]])
            apart = len(ends) and ends.violation[0] == 0 and ends.cost[1] < ends.cost[0]
            return ends if apart else ends[:0]

        self._check_optima(corrected, propose, improve=True, enough=lambda: len(bracket()) > 0)
        if len(ends := bracket()):
            rough = designs.asking(guide.answer)
            Trimming(designs, self._solve, rough, lambda: self.solver.remaining).run(
                ends[:1], ends.x[1]
            )

    def _replace(self) -> None:
        """Sample, fit once, search the surrogate, and solve its optimum."""
        settings, space = self.settings, self.designs.space
        share = max(2 * (settings.budget - settings.holdout) // 3, FEWEST_ROWS)
        self._sample(share if settings.samples is None else settings.samples)
        while self.learner.successes < FEWEST_ROWS:
            spent = self.solver.spent
            self._solve(space.sample(FEWEST_ROWS, self._rng))
            if self.solver.spent == spent:
                return
        held = space.sample(settings.holdout, self._stream(HOLDOUT))
        solved = self.learner.solved
        training = solved[~among(solved.x, held)]
        if training.ok.sum() + len(self.learner.table) < FEWEST_ROWS:
            training, held = solved, held[:0]
        cache = self.solver.ledger.folder / "surrogates"
        self.learner.fit_once(training, cache, self.study.surrogate.model_dump())
        if len(held):
            self.hierarchy.confirm(self.designs.questions(held), "held out")
        self._check_surrogate(improve=False)

    def _check_surrogate(self, *, improve: bool) -> None:
        designs, step = self.designs, steps(self.solver, "optimum")
        corrected = Corrected(designs, self.learner, self.learner.solved[:0])

        def search(hierarchy: Hierarchy, goal: Goal) -> list[Any]:
            respond = designs.asking(hierarchy.answer)
            problem = Problem(designs.space, goal, respond, self.settings.evaluations)
            problem.starts = self.best(3).x
            best = self._optimise(problem)
            return [best.x.tolist(), best.y.tolist()]

        def propose(hierarchy: Hierarchy, goal: Goal) -> Results:
            if self.settings.refit and len(corrected.checked):
                self.learner.renew()
            x, y = step(lambda: search(hierarchy, goal))
            return goal.assess(np.array(x), np.array(y)) if x else corrected.checked[:0]

        self._check_optima(corrected, propose, improve=improve)

    def _check_optima(
        self,
        cheap: Corrected,
        propose: Callable[[Hierarchy, Goal], Results],
        *,
        improve: bool,
        enough: Callable[[], bool] = lambda: False,
    ) -> None:
        """Solve the cheap model's optimum, and search again for as long as that is infeasible.

        With `improve`, also for as long as the model promises a gain, or until `enough`.
        """
        hierarchy = replace(self.hierarchy, policy="replace", cheap=cheap)
        caution, misses, repeats = np.zeros(len(self.goal.limits)), 0, 0
        while self.solver.remaining and repeats < MOST_REPEATS and not enough():
            optimum = propose(hierarchy, _tightened(self.goal, caution))
            if not len(optimum) or (improve and self._settled(optimum.x, optimum.y)):
                return
            spent, questions = self.solver.spent, self.designs.questions(optimum.x)
            result = self.designs.results(questions, hierarchy.confirm(questions, "optimum"))
            repeats = repeats + 1 if self.solver.spent == spent else 0
            if result.violation[0] == 0:
                if not improve:
                    self.complete = True
                    return
                caution, misses = caution / 4, 0
            elif result.ok[0]:
                # The correction removes this miss. Allow for a smaller one at the next design.
                shortfall = np.clip(-self.goal.margins(result.y)[0], 0, 0.2)
                share = 0.5 if self.solver.remaining == 1 else min(0.1 * 2**misses, 1)
                caution = np.maximum(caution, share * shortfall + 2e-4 * (shortfall > 0))
                misses += 1

    def _settled(self, x: Floats, y: Floats) -> bool:
        best, promise = self.best(), self.designs.goal.assess(x, y)
        if not len(best) or best.violation[0] > 0:
            return False
        gain = best.cost[0] - promise.cost[0]
        return bool(promise.violation[0] > 0 or gain <= LEAST_GAIN * abs(best.cost[0]))

    def best(self, rows: int = 1) -> Results:
        solved = self.solved(self.solver.known)
        return solved[self.designs.space.allows(solved.x)].best(rows)

    def final_model(self, centre: Floats) -> TableSurrogate | None:
        """Return the model that says most about the best design, if there are data for one."""
        if self.settings.policy == "replace" and self.learner.ready and not self.guide:
            return self.learner.model
        learner = self._learner(self.solved(self.guide.known)) if self.guide else self.learner
        enough = learner.successes > len(self.designs.space)
        return learner.fit_near(learner.solved, centre) if enough else None

    def _learner(self, known: Results, designs: Designs | None = None) -> DesignLearner:
        learner = DesignLearner(designs or self.designs, self.make_surrogate, self.seed)
        learner.add(known)
        return learner

    def _optimise(self, problem: Problem) -> Results:
        # A stream for each search, since a resumed study skips those whose result it recalls.
        self.optimizer.search(
            problem, self._stream(OPTIMIZER, len(self.hierarchy.checks), self.solver.spent)
        )
        history = problem.history
        return history[problem.space.allows(history.x) & history.ok].best()

    def _take_table(self) -> None:
        """Solve the table's best design, and bring the table into line with what that gives."""
        table, space = self.start.results, self.designs.space
        best = table[space.allows(table.x) & table.ok].best()
        self.learner.table = table
        if not len(best):
            return
        solved = self._solve(best.x)
        if solved.ok[0] and not np.allclose(solved.y, best.y, rtol=self.settings.tolerance):
            log.warning(
                "%s disagrees with the solver at its best design, and is scaled to agree there.",
                self.settings.start,
            )
            y = Correction(space, best.x, best.y, solved.y)(table.x, table.y)
            self.learner.table = self.designs.goal.assess(table.x, y)

    def _sample(self, size: int) -> None:
        """Make up the known designs to `size`, and leave a call for the optimum."""
        size = min(size, self.settings.budget - self.settings.holdout - 1 + len(self.learner.table))
        known = distinct(np.vstack([self.learner.solved.x, self.learner.table.x]))
        if size > len(known):
            drawn = self.designs.space.sample(size, self._stream(SAMPLES))
            self._solve(drawn[~among(drawn, known)][: size - len(known)])

    def _solve(self, x: Floats) -> Results:
        questions = self.designs.questions(x)
        answers = self.hierarchy.confirm(questions, "sample", [UNTRAINED] * len(x))
        return self.designs.results(questions, answers)

    def _stream(self, *label: int) -> np.random.Generator:
        # After a start in which everything failed, other designs are tried.
        restarts = (
            [self.solver.restarts] if self.solver.restarts and not self.solver.inherited else []
        )
        return np.random.default_rng([self.seed, *label, *restarts])


def _tightened(goal: Goal, caution: Floats) -> Goal:
    limits = [
        replace(limit, value=limit.value + margin / limit.slope)
        for limit, margin in zip(goal.limits, caution.tolist(), strict=True)
    ]
    return replace(goal, limits=limits)
