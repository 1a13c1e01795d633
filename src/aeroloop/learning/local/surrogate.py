"""The laws of every output near the latest solved design, and how each solve renews them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ...base.arrays import Floats
from ...data.answer import Answer, Values
from ...design.designs import Designs
from ...design.goal import Limit
from .correction import MemberCorrection
from .laws import Chart, Laws
from .members import guessed, owners

MEMORY = 8  # solves for which a failure mode is kept after it has dropped out of the answers
SAME_MODE = 0.95  # the cosine between gradients above which two entries are one failure mode
HOPEFUL = -1  # the curvature of a remembered mode, which must not bar designs that it cannot know
MOST_ENTRIES = 4000  # of one output. Any other shows in a later answer if it comes to matter.
UNTRAINED = Answer({}, "surrogate", status="unavailable", reason="no design is solved")


@dataclass
class LawGroup:
    """The laws of the objective, or of the entries under one limit.

    Attributes:
        scale: The size of the limit or, if that is 0, of the first answer.
        earlier: Failure modes of earlier answers that the latest one does not show, each set with
            the place where it was seen. An answer has only the lowest buckles, for example.
        guessed: Its slopes were neither given nor measured.
        surprised: The latest solve contradicts the slopes at both ends of the step.
        novel: The latest solve failed in a way that was not known.
    """

    output: str
    worse: int
    limit: float
    scale: float = 0
    laws: Laws = field(init=False)
    earlier: list[tuple[Floats, Laws]] = field(default_factory=list)
    correction: MemberCorrection = field(default_factory=MemberCorrection)
    guessed: bool = False
    surprised: bool = False
    novel: bool = False

    @classmethod
    def of(cls, limit: Limit) -> Self:
        return cls(limit.output, 1 if limit.side == "max" else -1, limit.value, limit.scale)

    def whole(self, near: Floats | None = None, reach: float = np.inf) -> Laws:
        """The latest laws, and the earlier ones that were seen within `reach` of `near`."""
        kept = [
            laws
            for place, laws in self.earlier
            if near is None or _distances(laws, place - near).max(initial=0) < reach
        ]
        return Laws.join([self.laws, *kept])

    def fitted(self, laws: Laws, step: Floats) -> Laws:
        """Bend the laws at the end of a `step`, so that they pass through the present values."""
        new, old = laws.pairs(self.laws)
        same = np.vecdot(laws[new].directions, self.laws[old].directions) > SAME_MODE / 2
        ahead, behind = laws[new[same]], self.laws[old[same]]
        ahead = replace(ahead, curvatures=behind.curvatures)
        curvatures = laws.curvatures.copy()
        curvatures[new[same]] = ahead.bent_through(-step, behind.excess - ahead.excess).curvatures
        self.surprised = _contradicts(self.laws, laws, step)
        return replace(laws, curvatures=curvatures)

    def renew(self, laws: Laws, origin: Floats | None, place: Floats) -> None:
        """Take the laws at `place`, and remember what only those at `origin` show."""
        if origin is None:
            self.laws = laws
            return
        worst = laws.worst(1)
        self.novel = (
            worst.excess[0] > 0 and (self.whole().directions @ worst.directions.T).max() < SAME_MODE
        )
        remembered, self.laws = [*self.earlier, (origin, self.laws.curved(HOPEFUL))], laws
        hidden = [(seen, self._hidden(old.moved(place - origin))) for seen, old in remembered]
        # An answer with few entries needs a longer memory to hold every variable.
        memory = max(MEMORY, 2 * len(place) // len(laws))
        self.earlier = [(seen, old) for seen, old in hidden if len(old)][-memory:]

    def _hidden(self, old: Laws) -> Laws:
        """Keep the modes that the latest answer lacks. None can be worse than its worst entry."""
        old = old[(old.directions @ self.laws.directions.T).max(axis=1) < SAME_MODE]
        worst = self.laws.values[self.laws.excess.argmax()]
        ratios = worst / np.where(old.powers, old.values, worst or 1)
        mirrored = np.where(old.powers, worst * ratios, 2 * worst - old.values)
        return old.valued(np.where(self.worse * (old.values - worst) > 0, mirrored, old.values))


class LocalSurrogate:
    """Learns from one answer at a time, and predicts near it.

    Attributes:
        centre: The latest design that was solved, if there is one.
        lender: Gives its slopes to the outputs for which an answer has none. Its values are
            corrected, member by member, to agree with the answer's.
    """

    def __init__(self, designs: Designs) -> None:
        self.designs, self.chart = designs, Chart(designs.space)
        self.lender: LocalSurrogate | None = None
        self.forget()

    def forget(self) -> None:
        goal = self.designs.goal
        self.blocks = [LawGroup(goal.objective, goal.sign, 0), *map(LawGroup.of, goal.limits)]
        self.centre: Floats | None = None

    @property
    def guessing(self) -> bool:
        return any(block.guessed for block in self.blocks)

    @property
    def place(self) -> Floats:
        """The centre, in the chart."""
        assert self.centre is not None
        return self.chart.encode(self.centre)

    def learn(self, questions: Sequence[Values], answers: Sequence[Answer]) -> None:
        solved = self.designs.results(questions, answers)
        for row in np.flatnonzero(solved.ok).tolist():
            self._move(solved.x[row], answers[row])

    def answer(self, questions: Sequence[Values]) -> list[Answer]:
        if self.centre is None:
            return [UNTRAINED] * len(questions)
        answers = []
        for place in self.chart.encode(self.designs.rows(questions)):
            entries: dict[str, list[float]] = {}
            for block in self.blocks:
                values = block.laws.moved(place - self.place).values.tolist()
                entries.setdefault(block.output, []).extend(values)
            worst = self.designs.goal.row({}, Answer(entries))
            values_by_name = dict(zip(self.designs.goal.outputs, worst, strict=True))
            answers.append(Answer(values_by_name, "surrogate", dict.fromkeys(entries, 0.0)))
        return answers

    def _move(self, x: Floats, answer: Answer) -> None:
        place, own = self.chart.encode(x), owners(self.designs, answer)
        origin, lender = None if self.centre is None else self.place, self.lender or self
        for block, lent in zip(self.blocks, lender.blocks, strict=True):
            laws, given = self.read(block, x, answer)
            laws = laws.worst(MOST_ENTRIES)
            if given and origin is not None and not block.guessed:
                block.renew(block.fitted(laws, place - origin), origin, place)
            elif given:
                block.laws, block.earlier, block.guessed = laws, [], False
            elif lender.centre is not None and (self.lender or not block.guessed):
                rough = lent.whole().moved(place - lender.place)
                block.laws, block.earlier = block.correction.apply(rough, laws), []
                block.guessed, block.surprised = lent.guessed, False
            else:
                columns = np.array([own.get((block.output, label), -1) for label in laws.labels])
                last = None if origin is None else (block.laws, origin - place)
                free, objective = self.chart.high > self.chart.low, block is self.blocks[0]
                laws, block.guessed = guessed(laws, columns, free, last, objective=objective), True
                block.renew(laws, origin, place)
        self.centre = x

    def read(self, block: LawGroup, x: Floats, answer: Answer) -> tuple[Laws, bool]:
        """Return the laws that one answer gives, and whether it has their slopes."""
        names, name = self.designs.space.names, block.output
        if name in answer.values:
            entries, jacobian = answer.entries_of(name), answer.jacobian(name, names)
        else:  # a variable serves as the output
            entries, jacobian = {"": x[names.index(name)]}, np.eye(1, len(x), names.index(name))
        slopes = np.zeros((len(entries), len(x))) if jacobian is None else jacobian
        slopes = slopes * self.chart.rates(x)
        sizes = [*np.abs(list(entries.values())), *np.abs(slopes).sum(axis=1)]
        block.scale = block.scale or float(max(sizes)) or 1
        laws = Laws.of(entries, slopes, block.worse, block.limit, block.scale)
        if isinstance(value := answer.values.get(name), float):
            # It may be the least of its entries, and limited from above: then it alone counts.
            nearest = int(np.abs(laws.values - value).argmin())
            if (block.worse * laws.values > block.worse * laws.values[nearest]).any():
                laws = laws[[nearest]]
        return laws, jacobian is not None


def _distances(laws: Laws, step: Floats) -> Floats:
    """How long a step is in the variables that each law depends on."""
    weights = np.abs(laws.gradients)
    distances: Floats = weights @ np.abs(step) / np.maximum(weights.sum(axis=1), 1e-300)
    return distances


def _contradicts(before: Laws, after: Laws, step: Floats) -> bool:
    """Whether the worst entry changed by far more, or less, than any slope at either end allows."""
    rows = Laws.join([laws[laws.excess >= laws.excess.max() - 0.5] for laws in (before, after)])
    expected, reach = rows.gradients @ step, np.abs(rows.gradients) @ np.abs(step)
    found = after.excess.max() - before.excess.max()
    room = 0.3 * reach + 1e-3 * np.abs(step).max() + 1e-4
    return bool(found > (expected + room).max() or found < (expected - room).min())
