"""Reads and checks everything that a study names, before its folder is touched."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from ...aeroelastic.coupling import FEWEST_STEPS
from ...aeroelastic.spline.placement import METRES
from ...aeroelastic.spline.surface_modes import SurfaceModes
from ...base.arrays import Floats, Tree
from ...base.errors import InputError
from ...data.condition import Condition, free_stream
from ...data.run import Run
from ...execution.factory import SolverFactory
from ...io.assembly import load_run
from ...io.splining import modes_on_surface
from ...learning.fields.alignment import Domain
from ...learning.fields.conditions import ConditionRange, adopted
from ...learning.fields.fitting import check_solved, check_trainable
from ...learning.fields.repeats import check_unseen
from ...learning.fields.rom import Rom
from ...learning.fields.scoring import GIVEN
from ...plugin.flow import FlowCase
from ...plugin.study import StudyFile
from .buffet_loads import Gauges
from .conditions import check_sweepable
from .config import BuffetStudy
from .elastic_wing import ElasticWing
from .flow_runs import FlowRuns, at_condition
from .flutter.run import structures
from .plan import Plan
from .wing import Wing


@dataclass(frozen=True)
class Inputs:
    """A study that is ready to run. All its runs are on the wing's points, in one order.

    Attributes:
        wing: As the flow and the ROM know it: in the data's units, with the trained modes.
        saved: The study's `model`, for all the conditions that it spans.
        gauges: With a [response], the structure and what is measured on it.
        factory, coupled: The solver with the trained modes, and with the structure's own.
    """

    study: BuffetStudy
    wing: Wing
    training: Sequence[Run]
    tests: Sequence[Run]
    saved: Rom | None
    plan: Plan
    gauges: Gauges | None
    factory: SolverFactory | None
    coupled: SolverFactory | None
    synthetic: bool

    @classmethod
    def of(cls, study: BuffetStudy, file: StudyFile, seed: int) -> Self:
        saved = Rom.load(study.model, file.registry) if study.model else None
        surrogate = saved.surrogate if saved else file.create("surrogate", study.surrogate)
        training, tests = _recorded(file, study)
        condition = study.condition.condition if study.condition else Condition()
        flow: Any = file.create("solver", study.solver) if study.solver else None
        for other in (study.flutter.conditions or ()) if flow else ():
            at_condition(flow, other.condition)  # refuses now what it would refuse after training
        case = flow and at_condition(flow, condition).describe()
        spanned = saved.conditions if saved else ConditionRange.of(training)
        if saved:
            domain = _saved_domain(saved, case, condition)
        elif case:
            domain = _solver_domain(case)
        else:
            domain = Domain.given(training[0])
            domain = (
                spanned.domain_at(domain, condition) if spanned and condition.stated else domain
            )
        domain.require_same("`condition`", condition.stated)
        wing = Wing.of(domain, training, study.aft, study.up)
        motions = [saved.training_range.fastest] if saved else [run.q for run in training]
        wing.check_serves(study, bool(case and not saved) or any(q.any() for q in motions))

        modes = _modes(study, wing, file)
        if modes and not saved and (case or wing.surface.modes is None):
            wing = wing.with_modes(modes.shapes)  # they are the ones to train on
        if case and wing.surface.modes is None:
            raise InputError(f"{file.name}: the solver needs mode shapes. Add a [modes] table.")
        training, tests = (
            [adopted(run, wing.domain, spanned) for run in runs] for runs in (training, tests)
        )
        if study.conditions:
            check_sweepable(
                study.conditions, None if saved else flow, surrogate, wing.domain, spanned
            )
        check_unseen(tests, training)
        gauges = _gauges(study, wing, modes, file) if study.response else None

        def solver(shapes: Floats | None) -> SolverFactory | None:
            if not (study.solver and case):
                return None
            chosen = SolverFactory.chosen(file, study.solver)
            own = replace(case, surface=replace(wing.surface, modes=shapes))
            return replace(chosen, make=partial(FlowRuns.made, chosen.make, own, condition))

        return cls(
            study,
            wing,
            training,
            tests,
            saved,
            Plan.of(study, wing, seed, file.registry, gauges.elastic.band(study) if gauges else ()),
            gauges,
            None if saved else solver(wing.surface.modes),
            solver(gauges.elastic.modes.shapes) if gauges else None,
            bool(case and case.synthetic),
        )

    def identity(self, seed: int) -> Tree:
        """What a folder's study must keep. With a solver it is little, to reuse the ledger."""
        if self.study.solver:
            return {"solver": self.study.solver.plugin}
        if self.saved:
            return {"training data": "a saved model"}
        return {
            "training data": [run.contents for run in self.training],
            "surrogate": self.study.surrogate.model_dump(),
            "seed": seed,
        }


def _solver_domain(case: FlowCase) -> Domain:
    count = 0 if case.surface.modes is None else len(case.surface.modes)
    return Domain(case.surface, count, case.step, **free_stream(case))


def _saved_domain(saved: Rom, case: FlowCase | None, condition: Condition) -> Domain:
    """Beside a solver, the trained modes are put in the order of its points."""
    if case is None:
        return saved.at(condition if condition.stated else saved.domain.condition).domain
    rom, bare = saved.at(case.condition), replace(case.surface, modes=None)
    domain = Domain(bare, rom.domain.mode_count, case.step, **free_stream(case))
    order, shapes = domain.adopt(replace(rom.start, name="The model"))[1], rom.domain.surface.modes
    return replace(
        domain, surface=replace(bare, modes=None if shapes is None else shapes[:, order])
    )


def _modes(study: BuffetStudy, wing: Wing, file: StudyFile) -> SurfaceModes | None:
    if not study.modes:
        return None
    real = wing.scaled(study.scale)
    options: dict[str, Any] = {"chord": real.domain.chord, "folder": file.folder}
    return modes_on_surface(study.modes, real.surface, file.registry, **options)


def _gauges(study: BuffetStudy, wing: Wing, modes: SurfaceModes | None, file: StudyFile) -> Gauges:
    assert study.response
    elastic = ElasticWing.of(study, wing, modes, file.registry)
    slowest = elastic.frequencies.min() * min(study.response.frequency_factors)
    if (steps := 1 / (slowest * elastic.wing.domain.step)) < FEWEST_STEPS:
        raise InputError(
            f"response: even the slowest mode has only {steps:.2g} time steps a period, and needs "
            f"{FEWEST_STEPS}. If the flow's data are not in seconds and metres, give the real "
            "`chord` and `speed` in [scale]; otherwise use a shorter time step."
        )
    structures(study, elastic)  # refuses bad variants before anything is solved
    axes = elastic.modes.axes
    in_metres = bool(axes.unit and np.isclose(METRES[axes.unit], axes.length))
    return Gauges.of(study.loads, elastic, bool(study.scale) or in_metres)


def _recorded(file: StudyFile, study: BuffetStudy) -> tuple[list[Run], list[Run]]:
    training, tests = (
        [load_run(source, file.registry) for source in sources]
        for sources in (study.data.train, study.data.test)
    )
    if training:
        check_trainable(training)
    for run in tests:
        check_solved(run, GIVEN + 2)
    names = Counter(name.casefold() for name in [*(run.name for run in tests), *study.motions])
    if repeated := [name for name, count in names.items() if count > 1]:
        raise InputError(f"{file.name}: two tests are named {repeated[0]!r}. Give each its `name`.")
    return training, tests
