"""The step of a study that trains or loads the ROM, sweeps it and tests it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...base.hashing import digest
from ...data.run import Run, Snapshots
from ...execution.calls import SolverCalls
from ...execution.context import Context
from ...io.paraview import write_series
from ...io.run_file import write_run
from ...learning.fields.scoring import GIVEN
from ...plugin.settings import Choice
from ...plugin.study import Outcome
from .condition_sweep import ConditionSweep
from .conditions import ConditionRuns, ConditionSweeper
from .first_runs import file_stem, first_runs
from .flow_runs import at_condition
from .inputs import Inputs
from .onset import at_rest_among
from .plan import after
from .report.conditions import conditions_outcome
from .summary import Findings
from .sweep import Sweeper, recorded
from .trainer import RomTrainer
from .trials import Tests

BASELINE = Choice(plugin="pod_linear")


def examine(inputs: Inputs, context: Context) -> tuple[Findings, list[Outcome]]:
    """Return the findings, and the outcome of a sweep of flight conditions if there is one."""
    study, wing, plan = inputs.study, inputs.wing, inputs.plan
    saved = inputs.saved and inputs.saved.at(wing.domain.condition)

    def solver(purpose: str = "", budget: int | None = None) -> SolverCalls | None:
        return context.solver(inputs.factory, budget, purpose) if inputs.factory else None

    training, tests, unsolved = list(inputs.training), list(inputs.tests), dict[str, str]()
    if first := solver():
        start, excited, solved, unsolved = first_runs(inputs, first)
        training, tests = training + excited, tests + solved
    else:
        start = wing.adopt(saved.start) if saved else training[0].excerpt(0, GIVEN)
    place = context.folder / "models", context.seed, context.study.registry
    trainer, sweep = RomTrainer(study.surrogate, training, start, *place), []
    if inputs.saved:
        trainer = RomTrainer.saved(inputs.saved, start, context.study.registry)
    elif not first and study.condition and trainer.rom.conditions:
        trainer.start = start = wing.adopt(trainer.rom.at(wing.domain.condition).start)
    if study.sweep:
        limited = solver(digest(study.sweep.model_dump(exclude={"budget"})), study.sweep.budget)
        sweep = Sweeper(study.sweep, plan.sweep, wing, trainer).run(limited)
    swept = _sweep_conditions(inputs, trainer, tests, context)
    baseline = None
    if tests and training:
        baseline = RomTrainer(BASELINE, training, start, *place, trainer.added_runs).rom
    trials, rom = Tests(trainer.rom, baseline, wing, study.data.max_error).run(tests), trainer.rom
    forecasts = []
    for name, q in plan.motions.items() if first is None else ():
        request = wing.run(name, after(start.q, q), start.cp[:], start.synthetic)
        forecast = rom.continued(request, context.seed)
        forecasts.append((forecast, forecast.doubts))
    sweep = [*sweep, *recorded(trials, wing)] if sweep else []
    return Findings(study, wing, trainer, trials, forecasts, sweep, first, unsolved), swept


def _sweep_conditions(
    inputs: Inputs, trainer: RomTrainer, tests: Sequence[Run], context: Context
) -> list[Outcome]:
    """A model of several conditions is shown across them, even without a [conditions] table."""
    settings, solver, flow = inputs.study.conditions, None, None
    if settings and inputs.factory and inputs.study.solver:
        purpose = digest(settings.model_dump(exclude={"budget"}))
        solver = context.solver(ConditionRuns.factory(inputs.factory), settings.budget, purpose)
        flow = at_condition(
            context.study.create("solver", inputs.study.solver), trainer.start.condition
        )
    if not settings and (spanned := trainer.rom.conditions):
        settings = ConditionSweep.across(spanned, trainer.start.condition)
    if not settings:
        return []
    wing = inputs.wing
    flows = ConditionSweeper(settings, wing, trainer, inputs.plan.excitation, flow).run(solver)
    flows += at_rest_among(tests, [*settings.lists], wing, trainer.rom.held_out.fluctuation)
    return [
        conditions_outcome(settings.axis, flows, wing, bool(solver) and settings.policy == "auto")
    ]


def write_results(findings: Findings, context: Context) -> None:
    if not findings.study.model:
        with context.write("model.h5") as scratch:
            findings.rom.save(scratch)
    for trial in findings.trials:
        _write_prediction(context.folder, trial.forecast, {"cp_solver": trial.run.cp})
    for run, _ in findings.forecasts:
        _write_prediction(context.folder, run, {})


def _write_prediction(folder: Path, run: Run, beside: Mapping[str, Snapshots]) -> None:
    write_run(folder / "predictions" / f"{file_stem(run.name)}.h5", run)
    write_series(folder / "paraview" / f"{file_stem(run.name)}.pvd", run, beside)
