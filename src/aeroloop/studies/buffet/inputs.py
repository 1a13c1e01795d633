"""Reads and checks everything that a study names, before its folder is touched."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from ...base.arrays import Tree
from ...base.errors import InputError
from ...data.run import Run
from ...execution.factory import SolverFactory
from ...io.assembly import load_run
from ...io.splining import modes_on_surface
from ...learning.fields.alignment import Domain
from ...learning.fields.fitting import check_solved, check_trainable
from ...learning.fields.repeats import check_unseen
from ...learning.fields.scoring import GIVEN
from ...plugin.flow import FlowCase
from ...plugin.study import StudyFile
from .config import BuffetStudy
from .flow_runs import FlowRuns
from .plan import Plan
from .response import Responses
from .wing import Wing


@dataclass(frozen=True)
class Inputs:
    """A study that is ready to run. All its runs are on the wing's points, in one order."""

    study: BuffetStudy
    wing: Wing
    training: Sequence[Run]
    tests: Sequence[Run]
    plan: Plan
    responses: Responses | None
    factory: SolverFactory | None
    synthetic: bool

    @classmethod
    def of(cls, study: BuffetStudy, file: StudyFile, seed: int) -> Self:
        file.create("surrogate", study.surrogate)
        training, tests = _recorded(file, study)
        case = file.create("solver", study.solver).describe() if study.solver else None
        wing = Wing.of(
            _domain(case) if case else Domain.given(training[0]), training, study.aft, study.up
        )
        wing.check_serves(study, training)
        frequencies = masses = None
        if study.modes:
            modes = modes_on_surface(
                study.modes,
                wing.surface,
                file.registry,
                chord=wing.domain.chord,
                folder=file.folder,
            )
            wing, frequencies, masses = (
                wing.with_modes(modes.shapes),
                modes.frequencies,
                modes.masses,
            )
        factory = None
        if study.solver and case:
            if wing.surface.modes is None:
                raise InputError(f"{file.name}: the solver needs mode shapes. Add a [modes] table.")
            factory = SolverFactory.chosen(file, study.solver)
            made = partial(FlowRuns.made, factory.make, replace(case, surface=wing.surface))
            factory = replace(factory, make=made)
        training, tests = ([wing.adopt(run) for run in runs] for runs in (training, tests))
        check_unseen(tests, training)
        return cls(
            study,
            wing,
            training,
            tests,
            Plan.of(study, wing, seed, file.registry),
            Responses.of(study.response, wing, frequencies, masses) if study.response else None,
            factory,
            bool(case and case.synthetic),
        )

    def identity(self, seed: int) -> Tree:
        """What a folder's study must keep. With a solver it is little, to reuse the ledger."""
        if self.study.solver:
            return {"solver": self.study.solver.plugin}
        return {
            "training data": [run.contents for run in self.training],
            "surrogate": self.study.surrogate.model_dump(),
            "seed": seed,
        }


def _domain(case: FlowCase) -> Domain:
    count = 0 if case.surface.modes is None else len(case.surface.modes)
    return Domain(case.surface, count, case.step, case.mach, case.chord, case.speed)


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
