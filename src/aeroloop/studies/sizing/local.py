"""The search with derivatives or members' margins: local laws propose, and the solver verifies."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...base.arrays import Floats
from ...data.answer import Answer, Oracle
from ...design.designs import Designs
from ...design.goal import Results
from ...design.space import among
from ...execution.calls import SolverCalls
from ...execution.ledger import Call
from ...learning.hierarchy import Hierarchy
from ...learning.local.differences import Differences
from ...learning.local.members import owners
from ...learning.local.progress import ARRIVING, Progress
from ...learning.local.proposer import Proposal, Proposer
from ...learning.local.surrogate import LocalSurrogate
from ...plugin.model_file import DesignWriter
from .problem import steps

log = logging.getLogger(__name__)


class Aim(NamedTuple):
    """The gain below which a search has settled, and the margin that it aims for, as shares."""

    tolerance: float
    caution: float


EXACT = Aim(7e-4, 3e-4)
BORROWED = Aim(6e-3, 2e-3)  # with another model's slopes, each solve is dearer and less sure
SURPRISES = 2  # so many steps that contradict the solver's derivatives discredit them
BOLDNESS = 4.0
ACTIVE = 0.02  # an entry so near to its limit holds the design


class LocalSearch:
    """Steps from each solved design to the optimum of the laws there.

    Attributes:
        calls: Pays for the answers of `solver`, and recalls each proposal on a replay.
        lend: Given a design, returns the surrogate whose slopes stand in for the solver's.
        mending: Only add material, and stop at the first feasible design.
        settled: Whether the search ended because nothing was left to gain.
    """

    def __init__(
        self,
        designs: Designs,
        calls: SolverCalls,
        hierarchy: Hierarchy,
        name: str,
        solver: Oracle | None = None,
    ) -> None:
        self.designs, self.calls, self.surrogate = designs, calls, LocalSurrogate(designs)
        self.differences = Differences(designs, solver or calls, lambda: calls.remaining)
        self.hierarchy = replace(hierarchy, cheap=self.surrogate, solver=self.differences)
        self.progress = Progress(self.surrogate, designs.results([], []), EXACT.tolerance)
        self.lend: Callable[[Floats], LocalSurrogate] | None = None
        self.mending = self.settled = False
        self._recall, self._latest, self._surprises = steps(calls, name), Answer({}), 0
        self._before_bold: Results | None = None

    def know(self, solved: Results, telling: Sequence[Call]) -> None:
        """Take in earlier results, and the failure modes that some of their calls show."""
        self.progress.solved = solved
        answers = [call.answer or Answer({}) for call in telling]
        self.surrogate.learn([call.question for call in telling], answers)

    def visit(self, x: Floats) -> LocalSurrogate:
        """Solve a design, and return the laws there."""
        self._solve(x)
        return self.surrogate

    def run(self, start: Floats) -> None:
        progress = self.progress
        self._begin()
        if not self._solve(start):
            return
        if not self.surrogate.blocks[0].laws.slopes.any():
            self._surprises = SURPRISES
        if self._surprises or (self.surrogate.guessing and not self._resizable()):
            self._measure()
        while not (self.mending and progress.feasible):
            proposal = Proposal(*self._recall(self._propose))
            if proposal.needless or progress.stalled:
                self.settled = proposal.needless and not self._unsure()
                if self.settled or not self._measure():
                    return
            elif self.calls.remaining:
                self._advance(proposal)
            else:
                return
        self.settled = True

    def _begin(self) -> None:
        self.progress.tolerance, caution = BORROWED if self.lend or self.mending else EXACT
        self.proposer = Proposer(self.progress, caution, mending=self.mending)

    def _propose(self) -> Proposal:
        boldness = BOLDNESS
        if self._before_bold and not self.progress.improves_on(self._before_bold):
            # After one in vain, only a steep slope calls for another, as in a narrow valley.
            boldness = np.inf if self.designs.space.discrete.any() else 10 * BOLDNESS
        boldness = np.inf if self.lend or self.surrogate.guessing else boldness
        return self.proposer.propose(self.calls.remaining, boldness=boldness)

    def _advance(self, proposal: Proposal) -> None:
        surrogate, progress, pace = self.surrogate, self.progress, self.proposer.pace
        x, best, cost = self._as_written(np.array(proposal.x)), progress.best, progress.cost
        step, laws = surrogate.chart.encode(x) - surrogate.place, [b.laws for b in surrogate.blocks]
        new = not among(x[None], progress.solved.x)[0]
        self._before_bold = best if proposal.bold else self._before_bold
        if not self._solve(x):
            self.proposer.failed(step)
            progress.idle += 0.5
            return
        travelling = new and abs(progress.cost - cost) > ARRIVING * progress.unit
        learning = new and any(block.novel for block in surrogate.blocks)
        progress.idle += 0 if learning else 0.25 if travelling else 1
        progress.idle *= not progress.improves_on(best)
        price = sum(map(sum, proposal.weights[1:])) / progress.unit
        pace.took(step)
        pace.landed(progress.miss, price, arriving=not travelling or bool(self.lend))
        if self._derived:
            self.proposer.bend(laws, proposal.weights, step)
            self._surprises += any(block.surprised for block in surrogate.blocks)
        if self._surprises >= SURPRISES and not self.differences.on:
            self._measure()

    def _solve(self, x: Floats) -> bool:
        if self.lend:
            self.surrogate.lender = self.lend(x)
        questions = self.designs.questions(x[None])
        (answer,) = self.hierarchy.confirm(questions, "proposed")
        result = self.designs.results(questions, [answer])
        if answer.status != "unavailable" and not among(x[None], self.progress.solved.x)[0]:
            self.progress.solved = Results.join(self.progress.solved, result)
        self._latest = answer if result.ok[0] else self._latest
        return bool(result.ok[0])

    def _measure(self) -> bool:
        """Go on with finite differences, if they could tell anything new and can be paid for."""
        differences, centre = self.differences, self.surrogate.centre
        assert centre is not None
        if self.lend or not differences.affordable or differences.hold_at(centre):
            return False
        if not differences.on:
            if self._derived and not self._surprises:
                return False
            if self._derived:
                log.warning(
                    "The solver's derivatives contradict its answers, so they are measured."
                )
            differences.on = True
            self.surrogate.forget()
            self._begin()
        self.progress.idle = 0
        return self._solve(centre)

    def _unsure(self) -> bool:
        """Whether the slopes are too doubtful to call the design an optimum."""
        if self.differences.on:
            assert self.surrogate.centre is not None
            return not self.differences.hold_at(self.surrogate.centre)
        if self.lend or not self.surrogate.guessing:
            return self._surprises >= SURPRISES
        # A fully stressed design is also checked where that would not even double the calls.
        cheap = len(self.designs.space) <= len(self.progress.solved) and self.differences.affordable
        return cheap or not self._fully_stressed()

    def _resizable(self) -> bool:
        return self.designs.goal.sign > 0 and bool(owners(self.designs, self._latest))

    def _fully_stressed(self) -> bool:
        """Whether members' own margins hold every variable, and no other limit holds any."""
        own, surrogate = owners(self.designs, self._latest), self.surrogate
        held = (surrogate.place < surrogate.chart.low + 1e-9) | self.designs.space.discrete
        for block in surrogate.blocks[1:]:
            for label in block.laws.labels[
                block.laws.excess > -ACTIVE - self.proposer.pace.caution
            ]:
                if (block.output, label) not in own:
                    return False
                held[own[block.output, label]] = True
        ruled = self.designs.space.margins(surrogate.chart.decode(surrogate.place)[None]) < 1e-3
        return bool(held.all() or ruled.any()) and self._resizable()

    def _as_written(self, x: Floats) -> Floats:
        """Round to the digits of the user's model file, so that the file is what was solved."""
        solver, designs = self.calls.solver, self.designs
        if not isinstance(solver, DesignWriter):
            return x
        rounded = designs.space.round(
            designs.rows([solver.as_written(*designs.questions(x[None]))])
        )
        design: Floats = rounded[0] if designs.space.allows(rounded)[0] else x
        return design

    @property
    def _derived(self) -> bool:
        """Whether the latest answer came with all its derivatives."""
        names, answer = self.designs.space.names, self._latest
        outputs = set(self.designs.goal.outputs) & {*answer.values}
        return all(answer.jacobian(name, names) is not None for name in outputs)
