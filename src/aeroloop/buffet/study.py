"""Runs a buffet study in its folder: teach the ROM, sweep, test, couple, report."""

import re
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from ..data.run import Run, Snapshots
from ..data.run_file import write_run
from ..files.paraview import write_series
from ..folder import claim_folder
from ..loop.calls import PausedError, SolverCalls, open_desk
from ..report.blocks import Section, Text
from ..report.page import write_page
from ..settings import Choice
from ..storage import digest, write_json
from ..study import Outcome, StudyFile
from .findings import Findings
from .flow_oracle import FlowOracle
from .plan import after
from .report import sections
from .scoring import GIVEN
from .setting import Setting
from .sweep import Sweeper, recorded
from .teaching import Pupil
from .trials import Trial

BASELINE = Choice(plugin="pod_linear")


def run_buffet(file: StudyFile, folder: Path, *, seed: int = 0, workers: int = 1) -> Outcome:
    """Run or resume the study, and leave its model, predictions, summary and report in `folder`."""
    setting = Setting.of(file, seed)
    with claim_folder(folder, setting.identity(seed)), ExitStack() as stack:
        solver = None
        if setting.recipe:
            desk = stack.enter_context(open_desk(folder, setting.study.execution, workers))
            solver = FlowOracle(SolverCalls(setting.recipe, desk), setting.wing, setting.synthetic)
        try:
            findings = _investigate(setting, solver, folder / "models", seed, file)
        except PausedError as error:
            calls = len(solver.used) if solver else 0
            summary = {"job": "buffet", "paused": str(error), "solver_calls": calls, "tests": {}}
            write_json(folder / "summary.json", summary)
            write_page(folder / "report.html", file.name, [Section("Paused", [Text(str(error))])])
            return Outcome(folder, summary, False, [f"Paused: {error}", "Run it again to resume."])
        _publish(findings, folder, setting.study.title or f"Buffet study: {file.name}")
    return Outcome(folder, findings.summary, not findings.failures, findings.headlines)


def _investigate(
    setting: Setting, solver: FlowOracle | None, models: Path, seed: int, file: StudyFile
) -> Findings:
    study, wing, plan = setting.study, setting.wing, setting.plan
    training, tests, unsolved = list(setting.training), list(setting.tests), dict[str, str]()
    if solver:
        start, taught, solved, unsolved = solver.first_runs(plan)
        training, tests = training + taught, tests + solved
    else:
        start = training[0].excerpt(0, GIVEN)
    pupil = Pupil(study.surrogate, training, start, models, seed, file.registry)
    sweep = []
    if study.sweep:
        limited = solver and solver.limited(study.sweep.budget)
        sweep = Sweeper(study.sweep, plan.sweep, wing, pupil).run(limited)
    baseline = Pupil(BASELINE, training, start, models, seed, file.registry, pupil.lessons).rom
    trials = [Trial.of(run, pupil.rom, baseline, wing) for run in tests]
    forecasts = []
    for name, q in plan.motions.items() if solver is None else ():
        request = wing.run(name, after(start.q, q), start.cp[:], start.synthetic)
        forecasts.append((pupil.rom.continued(request), pupil.rom.envelope.doubts(request.q)))
    return Findings(
        study,
        wing,
        pupil,
        baseline,
        trials,
        forecasts,
        [*sweep, *recorded(trials, wing)] if sweep else [],
        setting.responses.run(pupil, solver) if setting.responses else [],
        list(solver.used.values()) if solver else [],
        unsolved,
    )


def _publish(findings: Findings, folder: Path, title: str) -> None:
    findings.rom.save(folder / "model.h5")
    for trial in findings.trials:
        _write_prediction(folder, trial.forecast, {"cp_solver": trial.run.cp})
    for run, _ in findings.forecasts:
        _write_prediction(folder, run, {})
    write_page(folder / "report.html", title, sections(findings))
    write_json(folder / "summary.json", findings.summary)


def _write_prediction(folder: Path, run: Run, beside: Mapping[str, Snapshots]) -> None:
    stem = re.sub(r"[^\w-]", "_", run.name)[:80]
    stem += "" if stem == run.name else f"-{digest(run.name)[:6]}"
    write_run(folder / "predictions" / f"{stem}.h5", run)
    write_series(folder / "paraview" / f"{stem}.pvd", run, beside)
