"""Runs a buffet study: train or load the ROM, test it, and couple it to the structure."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...base.arrays import Floats
from ...base.hashing import digest
from ...data.run import Run, Snapshots
from ...execution.calls import PausedError, SolverCalls
from ...execution.context import Context
from ...io.frames import write_csv
from ...io.paraview import write_series
from ...io.run_file import write_run
from ...io.writing import RESULT
from ...learning.fields.scoring import GIVEN
from ...plugin.settings import Choice
from ...plugin.study import Outcome
from ...report.blocks import Block, Section, Text
from .condition_sweep import ConditionSweep
from .conditions import ConditionRuns, ConditionSweeper
from .config import BuffetStudy
from .coupled import CoupledRom, CoupledSolver, static_forces
from .flow_runs import at_condition
from .flutter.run import EXPORTS, investigate
from .inputs import Inputs
from .onset import at_rest_among
from .plan import after
from .report import sections
from .report.conditions import conditions_outcome
from .report.responses import sentence
from .responses import Responses
from .summary import Findings
from .sweep import Sweeper, recorded
from .trainer import RomTrainer
from .trials import Tests

BASELINE = Choice(plugin="pod_linear")
SYNTHETIC = "Synthetic flow: the pressure comes from an analytic model, not from CFD."


def run_buffet(study: BuffetStudy, context: Context) -> Outcome:
    inputs = Inputs.of(study, context.study, context.seed)
    context.claim(inputs.identity(context.seed), ["model.h5", *(EXPORTS if study.response else ())])
    if inputs.factory and context.execution.on == "export":
        _export(inputs, context.folder / "pending")
    findings, swept = _investigate(inputs, context)
    if not study.model:
        with context.write("model.h5") as scratch:
            findings.rom.save(scratch)
    for trial in findings.trials:
        _write_prediction(context.folder, trial.forecast, {"cp_solver": trial.run.cp})
    for run, _ in findings.forecasts:
        _write_prediction(context.folder, run, {})
    steps = [*_couple(inputs, findings, context), *swept]
    steps.append(Outcome(findings.summary, findings.headlines, sections(findings)))
    return _joined(study, steps)


def _joined(study: BuffetStudy, steps: Sequence[Outcome]) -> Outcome:
    """One outcome of many. Failures add up, and sections of the same title become one."""
    summary: dict[str, Any] = {"responses": []}
    for step in reversed(steps):
        summary |= step.summary
    failures = [line for step in steps for line in step.summary.get("failures", ())]
    lines = [line for step in steps for line in step.headlines]
    warnings = [SYNTHETIC] * summary["synthetic"] + [f"Failed: {line}." for line in failures]
    blocks: dict[str, list[Block]] = {"Result": [Text(line, "warning") for line in warnings]}
    for section in (section for step in steps for section in step.sections):
        blocks.setdefault(section.title, []).extend(section.blocks)
    blocks["Result"] += [Text(study.description)] * bool(study.description)
    return Outcome(
        summary | {"failures": failures},
        [*dict.fromkeys(lines), *(f"FAILED {line}" for line in failures)],
        [Section(title, own) for title, own in blocks.items()],
        not failures and all(step.passed for step in steps),
        study.title or "",
    )


def _investigate(inputs: Inputs, context: Context) -> tuple[Findings, list[Outcome]]:
    study, wing, plan = inputs.study, inputs.wing, inputs.plan
    saved = inputs.saved and inputs.saved.at(wing.domain.condition)

    def solver(purpose: str = "", budget: int | None = None) -> SolverCalls | None:
        return context.solver(inputs.factory, budget, purpose) if inputs.factory else None

    training, tests, unsolved = list(inputs.training), list(inputs.tests), dict[str, str]()
    if first := solver():
        start, excited, solved, unsolved = _first_runs(inputs, first)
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


def _couple(inputs: Inputs, findings: Findings, context: Context) -> list[Outcome]:
    """The steps that need a structure."""
    if not (gauges := inputs.gauges):
        return []
    trainer, solver = findings.trainer, None
    rom = CoupledRom(
        trainer.rom.at(trainer.start.condition), trainer.start, gauges.elastic, context.seed
    )
    if inputs.coupled:
        static = static_forces(rom, trainer.runs)
        solver = CoupledSolver(context.solver(inputs.coupled), gauges.elastic, inputs.wing, static)
    # Stability comes first, since its solved runs correct the roots of every response.
    stability, flutter = investigate(
        inputs.study, context, inputs.saved or trainer.rom, rom, solver
    )
    responses = Responses(inputs.study, gauges, rom, solver, stability, context.folder).run()
    verdict = Text(" ".join(sentence(line) for line in flutter.headlines[:1]))
    return [responses, replace(flutter, sections=[Section("Result", [verdict]), *flutter.sections])]


def _first_runs(
    inputs: Inputs, solver: SolverCalls
) -> tuple[Run, list[Run], list[Run], dict[str, str]]:
    """Solve the excitation and the named motions together.

    Returns the lead-in at rest, the training runs, the tests, and why any motion has no answer.
    """
    wing, plan = inputs.wing, inputs.plan
    motions = {name: _from_rest(inputs, q) for name, q in plan.motions.items()}
    first = _from_rest(inputs, plan.excitation)
    head, *answers = solver.answer([{"q": q} for q in (first, *motions.values())])
    if not head.ok:
        solver.ledger.set_aside(list(solver.asked.values())[:1])
        raise PausedError(
            f"The solver failed on the training run: {head.reason} Mend its set-up, or "
            "lower `amplitude` in [excitation]."
        )
    excited = wing.run("excitation", first, head.values["cp"], inputs.synthetic)
    tests, unsolved = [], {}
    for (name, q), answer in zip(motions.items(), answers, strict=True):
        if answer.ok:
            tests.append(wing.run(name, q, answer.values["cp"], inputs.synthetic))
        else:
            unsolved[name] = answer.reason
    return excited.excerpt(0, GIVEN), [excited] * (plan.excitation is not None), tests, unsolved


def _from_rest(inputs: Inputs, motion: Floats | None) -> Floats:
    rest = np.zeros((GIVEN, inputs.wing.domain.mode_count))
    return rest if motion is None else after(rest, motion)


def _export(inputs: Inputs, folder: Path) -> None:
    """Write each motion as a table, and pause."""
    plan = inputs.plan
    motions = {} if plan.excitation is None else {"excitation": plan.excitation}
    motions |= {f"test-{_stem(name)}": q for name, q in plan.motions.items()}
    for case, q in plan.sweep.items():
        motions[f"sweep-mode{case.mode + 1}-k{case.frequency!r}-a{case.amplitude!r}"] = q
    for name, motion in motions.items():
        frame = pd.DataFrame(_from_rest(inputs, motion)).rename(columns=lambda mode: f"q{mode + 1}")
        frame.insert(0, "time", inputs.wing.domain.step * (frame.index + 1))
        write_csv(folder / f"{name}.csv", RESULT, frame)
    raise PausedError(
        f"{len(motions)} motions are in {folder}. Solve those that you need, list each output with "
        "its motion under [data] in place of [solver], and give that study an --out of its own."
    )


def _write_prediction(folder: Path, run: Run, beside: Mapping[str, Snapshots]) -> None:
    write_run(folder / "predictions" / f"{_stem(run.name)}.h5", run)
    write_series(folder / "paraview" / f"{_stem(run.name)}.pvd", run, beside)


def _stem(name: str) -> str:
    plain = re.sub(r"[^\w-]", "_", name)[:80]
    return plain if plain == name else f"{plain}-{digest(name)[:6]}"
