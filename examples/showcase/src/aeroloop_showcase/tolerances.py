"""A study: a Monte Carlo of manufacturing tolerances."""

from functools import partial

import numpy as np

from aeroloop.design.designs import Designs
from aeroloop.design.goal import Goal
from aeroloop.design.space import Space, Variable
from aeroloop.execution.context import Context
from aeroloop.learning.hierarchy import Hierarchy
from aeroloop.learning.tables.acceptance import WithinTolerance
from aeroloop.learning.tables.learner import DesignLearner
from aeroloop.plugin.study import Outcome
from aeroloop.report.blocks import PREDICTED, SOLVED, Picture, Section, Text, drawing

from . import ToleranceStudy


def run(study: ToleranceStudy, context: Context) -> Outcome:
    bands = {
        name: Variable(min=size.nominal - size.tolerance, max=size.nominal + size.tolerance)
        for name, size in study.sizes.items()
    }
    designs = Designs(Space(bands), Goal(study.output))
    parts = designs.questions(
        designs.space.sample(study.parts, np.random.default_rng(context.seed))
    )

    solver = context.solver(study.solver, study.budget, needed=[study.output])
    surrogate = partial(context.study.create, "surrogate", study.surrogate)
    learner = DesignLearner(designs, surrogate, context.seed)
    hierarchy = Hierarchy(study.policy, learner, solver, WithinTolerance(solver, 0.005))
    first = 4 * len(bands)
    answers = hierarchy.confirm(parts[:first], "sample") + hierarchy.answer(parts[first:])

    values = designs.outputs(parts, answers)[:, 0]
    solved = np.array([answer.source == "solver" for answer in answers])
    rejected = float(np.mean(~(values <= study.limit)))
    line = f"{rejected:.1%} of {len(parts)} parts are rejected; {solved.sum()} parts were solved."
    with drawing(8, 3) as figure:
        axes = figure.subplots()
        axes.hist([values[solved], values[~solved]], 30, stacked=True, color=[SOLVED, PREDICTED])
        axes.legend(["solved", "predicted"])
        axes.axvline(study.limit)
        picture = Picture.of(figure, f"{study.output} of each part, and its limit.")
    doubted = sum(bool(answer.doubts) or not answer.ok for answer in answers)
    summary = {"rejected": rejected, "predicted": int((~solved).sum()), "doubted": doubted}
    return Outcome(summary, [line], [Section("Result", [Text(line), picture])], not doubted)
