"""The course of a sizing study, from its first solver call to a solved optimum."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...base.arrays import Floats
from ...design.goal import Goal, Results
from ...design.problem import Optimizer, Problem
from ...design.space import among, distinct
from ...execution.calls import SolverCalls
from ...execution.ledger import Call
from ...learning.hierarchy import Policy
from ...plugin.surrogate import TableSurrogate
from .acceptance import SizingJudge
from .config import SizingStudy
from .correction import Correction
from .designs import Designs
from .learner import FEWEST_ROWS, UNTRAINED, Learner
from .problems import PolicyProblem, steps
from .stand_ins import GuideStandIn, StandIn, SurrogateStandIn
from .start import Start
from .trimming import Trimming

log = logging.getLogger(__name__)

LEAST_GAIN = 2e-4  # of the objective: less is not worth another check of a stand-in's optimum
MOST_REPEATS = 4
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
        self.settings = self.study.search
        penalty = self.settings.ranking == "penalty"
        self.goal = replace(
            self.designs.goal, target=self.study.objective.target if penalty else None
        )
        self.learner = Learner(self.designs, self.make_surrogate, self.seed)
        self.learner.recall = steps(self.solver, "prediction")
        if self.settings.policy == "verify":
            self.learner.growth = 1.5
        judge = SizingJudge(self.learner, self.solver, self.settings.tolerance)
        self.policy = Policy(self.settings.policy, self.solver, self.learner, judge)
        self.predicted, self.complete = 0, False
        self._guide_learner = Learner(self.designs, self.make_surrogate, self.seed)
        self._rng = self._stream(OPTIMIZER, len(self.solver.inherited))

    def run(self) -> None:
        self.learner.add(self.designs.solved(self.solver.inherited))
        if self.guide:
            self._follow(self.guide)
            return
        self._take_table()
        self._solve(self.start.designs)
        if self.settings.policy == "replace":
            self._replace()
        else:
            self._sample(self.settings.samples or 0)
            self._ask_policy()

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
        solved = self.designs.solved(calls)
        usable = self.designs.space.allows(solved.x) & solved.ok
        return next((calls[row] for row in solved.order() if usable[row]), None)

    def _follow(self, guide: SolverCalls) -> None:
        stand_in = GuideStandIn(self._guide_learner, guide, self._optimise, self.start.designs)
        earlier = len(self.learner.solved)

        def bracket() -> Results:
            """This search's best feasible design and its lightest one, once those differ."""
            own = self.learner.solved[earlier:]
            ends = Results.join(own.best(), own[np.argsort(own.cost)[:1]])
            apart = len(ends) and ends.violation[0] == 0 and ends.cost[1] < ends.cost[0]
            return ends if apart else ends[:0]

        checked = self.learner.solved.best(5)
        self._check_optima(stand_in, checked, improve=True, enough=lambda: len(bracket()) > 0)
        if len(ends := bracket()):
            trimming = Trimming(
                self.designs, self._solve, stand_in.solve, lambda: self.solver.remaining
            )
            trimming.run(ends[:1], ends.x[1])

    def _ask_policy(self) -> None:
        problem = PolicyProblem(self.learner, self.solver, self.policy, self.settings.evaluations)
        known = self.learner.solved
        problem.goal, problem.known = self.goal, self.goal.assess(known.x, known.y)
        try:
            self.optimizer.search(problem, self._rng)
        finally:
            self.predicted += problem.predicted
        if problem.predicted:
            self._check_optima(self._surrogate(), known[:0], improve=True)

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
        cache = self.solver.desk.ledger.folder / "surrogates"
        self.learner.fit_once(training, cache, self.study.surrogate.model_dump())
        if len(held):
            self.policy.confirm(self.designs.questions(held), "held out")
        self._check_optima(self._surrogate(), self.learner.solved[:0], improve=False)

    def _check_optima(
        self,
        stand_in: StandIn,
        checked: Results,
        *,
        improve: bool,
        enough: Callable[[], bool] = lambda: False,
    ) -> None:
        """Solve the stand-in's optimum, and search again for as long as that is infeasible.

        With `improve`, also for as long as the stand-in promises a gain, or until `enough`.
        """
        caution, misses, repeats = np.zeros(len(self.goal.limits)), 0, 0
        while self.solver.remaining and repeats < MOST_REPEATS and not enough():
            x, forecast = stand_in.propose(_tightened(self.goal, caution), checked)
            if not len(x) or (improve and self._settled(x, forecast[0])):
                return
            spent = self.solver.spent
            questions, predictions = self.designs.questions(x), self.designs.predictions(forecast)
            answers = self.policy.confirm(questions, "optimum", predictions)
            result = self.designs.results(questions, answers)
            checked = Results.join(checked, result)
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

    def best(self) -> Results:
        solved = self.learner.solved
        return solved[self.designs.space.allows(solved.x)].best()

    def final_model(self, centre: Floats) -> TableSurrogate | None:
        """Return the model that says most about the best design, if there are data for one."""
        if self.settings.policy == "replace" and self.learner.ready:
            return self.learner.model
        learner = self._guide_learner if self.guide else self.learner
        enough = learner.successes > len(self.designs.space)
        return learner.fit_near(learner.solved, centre) if enough else None

    def _surrogate(self) -> StandIn:
        settings = self.settings
        return SurrogateStandIn(
            self.learner, self.solver, self._optimise, settings.evaluations, settings.refit
        )

    def _optimise(self, problem: Problem) -> Results:
        # A stream for each search, since a resumed study skips those whose result it recalls.
        self.optimizer.search(
            problem, self._stream(OPTIMIZER, len(self.policy.checks), self.solver.spent)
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

    def _sample(self, count: int) -> None:
        """Make up the known designs to `count`, and leave a call for the optimum."""
        count = min(
            count, self.settings.budget - self.settings.holdout - 1 + len(self.learner.table)
        )
        known = distinct(np.vstack([self.learner.solved.x, self.learner.table.x]))
        if count > len(known):
            drawn = self.designs.space.sample(count, self._stream(SAMPLES))
            self._solve(drawn[~among(drawn, known)][: count - len(known)])

    def _solve(self, x: Floats) -> Results:
        questions = self.designs.questions(x)
        answers = self.policy.confirm(questions, "sample", [UNTRAINED] * len(x))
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
