"""The search of a solver that gives only its outputs: a surrogate is fitted to solved designs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from math import ceil
from typing import Any

import numpy as np

from ...base.arrays import Floats
from ...design.designs import Designs
from ...design.goal import Goal, Results
from ...design.problem import Problem
from ...design.space import among
from ...execution.calls import SolverCalls
from ...learning.hierarchy import Hierarchy
from ...learning.tables.correction import Corrected
from ...learning.tables.learner import FEWEST_ROWS
from .acceptance import LEAST_GAIN, SearchAcceptance
from .problem import HierarchyProblem, steps
from .search import HOLDOUT, OPTIMIZER, Search

MOST_REPEATS = 4
ROUND_OFF = 1e-6
ROUND_SHARE = 0.3  # of the guide's calls that are left, for one search of it


@dataclass
class BlackBoxSearch:
    search: Search

    def __post_init__(self) -> None:
        search = self.search
        self.designs, self.solver, self.settings = search.designs, search.solver, search.settings
        self.goal, self.learner, self.hierarchy = search.goal, search.learner, search.hierarchy
        self.complete = False

    def run(self) -> bool:
        """Search, and say whether that ended before the budget did."""
        search = self.search
        if search.guide:
            self._follow(search.guide)
        elif not search.study.solver:
            self._fit_once(self.learner.solved)
            self._check_surrogate(improve=True)
        elif self.settings.policy == "replace":
            self._replace()
        else:
            search.sample(self.settings.samples or 0)
            self._search()
        return self.complete or bool(self.solver.remaining)

    def _search(self) -> None:
        # Repeated designs are free, so the budget alone would not end a search that has settled.
        evaluations = max(self.settings.evaluations, 5 * self.solver.budget)
        problem = HierarchyProblem(self.hierarchy, self.learner, self.solver, evaluations)
        problem.goal, problem.known = self.goal, self.goal.assess(problem.known.x, problem.known.y)
        self.search.optimizer.search(problem, self.search.rng)
        self.learner.recall = None
        if self.hierarchy.predicted and self.learner.centre is None:
            self._check_surrogate(improve=True)

    def _follow(self, guide: SolverCalls) -> None:
        """Search the corrected guide as if it were the solver, and solve its optimum."""
        designs = self.designs
        corrected, rounds = Corrected(designs, guide, self.search.best(5)), count(1)

        def propose(hierarchy: Hierarchy, goal: Goal) -> Results:
            guide.answer(designs.questions(corrected.checked.x))
            known = self.search.solved(guide.known)
            # Until the solver has succeeded somewhere, the guide's successes bound its failures.
            corrected.solvable = known[known.ok & (np.arange(len(known)) <= len(designs.space))]
            aimed = Designs(designs.space, goal)
            learner = self.search.new_learner(
                goal.assess(known.x, corrected.applied(known.x, known.y)), aimed
            )
            acceptance = SearchAcceptance(guide, self.settings.tolerance, learner)
            below = Hierarchy("verify", learner, hierarchy, acceptance)
            calls = ceil(ROUND_SHARE * guide.remaining)
            problem = HierarchyProblem(below, learner, guide, calls, f"round {next(rounds)} ")
            problem.starts = self.search.start.designs
            return self._optimise(problem)

        self._check_optima(corrected, propose, improve=True)

    def _replace(self) -> None:
        """Sample, fit once, search the surrogate, and solve its optimum."""
        settings, space = self.settings, self.designs.space
        share = max(2 * (self.solver.budget - settings.holdout) // 3, FEWEST_ROWS)
        self.search.sample(share if settings.samples is None else settings.samples)
        while self.learner.successes < FEWEST_ROWS:
            spent = self.solver.spent
            self.search.solve(space.sample(FEWEST_ROWS, self.search.rng))
            if self.solver.spent == spent:
                return
        held = space.sample(settings.holdout, self.search.stream(HOLDOUT))
        solved = self.learner.solved
        training = solved[~among(solved.x, held)]
        if training.ok.sum() + len(self.learner.table) < FEWEST_ROWS:
            training, held = solved, held[:0]
        self._fit_once(training)
        if len(held):
            self.hierarchy.confirm(self.designs.questions(held), "held out")
        self._check_surrogate(improve=False)

    def _check_surrogate(self, *, improve: bool) -> None:
        designs, step = self.designs, steps(self.solver, "optimum")
        corrected = Corrected(designs, self.learner, self.learner.solved[:0])

        def search(hierarchy: Hierarchy, goal: Goal) -> list[Any]:
            respond = designs.asking(hierarchy.answer)
            problem = Problem(designs.space, goal, respond, self.settings.evaluations)
            problem.starts = self.search.best(3).x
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
    ) -> None:
        """Solve the cheap model's optimum, and search again for as long as that is infeasible.

        With `improve`, also for as long as the model promises a gain.
        """
        hierarchy = replace(self.hierarchy, policy="replace", cheap=cheap)
        caution, misses, repeats = np.zeros(len(self.goal.limits)), 0, 0
        spare = 0 if self.search.study.solver else ROUND_OFF  # its prediction is what is reported
        while self.solver.remaining and repeats < MOST_REPEATS:
            optimum = propose(hierarchy, self.goal.tightened(caution + spare))
            if not len(optimum) or (improve and self._settled(optimum.x, optimum.y)):
                return
            spent, questions = self.solver.spent, self.designs.questions(optimum.x)
            predictions = cheap.answer(questions)
            self.search.proposal = questions[0], predictions[0]
            answers = hierarchy.confirm(questions, "optimum", predictions)
            result, self.search.proposal = self.designs.results(questions, answers), None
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
        best, promise = self.search.best(), self.designs.goal.assess(x, y)
        if not len(best) or best.violation[0] > 0:
            return False
        gain = best.cost[0] - promise.cost[0]
        return bool(promise.violation[0] > 0 or gain <= LEAST_GAIN * abs(best.cost[0]))

    def _fit_once(self, training: Results) -> None:
        cache = self.solver.ledger.folder / "surrogates"
        self.learner.fit_once(training, cache, self.search.surrogate.model_dump())

    def _optimise(self, problem: Problem) -> Results:
        # A stream for each search, since a resumed study skips those whose result it recalls.
        self.search.optimizer.search(
            problem, self.search.stream(OPTIMIZER, len(self.hierarchy.checks), self.solver.spent)
        )
        history = problem.history
        return history[problem.space.allows(history.x) & history.ok].best()
