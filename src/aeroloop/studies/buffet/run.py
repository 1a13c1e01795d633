"""Runs a buffet study in its folder: teach the ROM, sweep, test, couple, report."""

from contextlib import ExitStack
from pathlib import Path

from ...execution.calls import PausedError, SolverCalls, open_desk
from ...execution.folder import claim_folder
from ...io.storage import write_json
from ...io.writing import RESULT
from ...learning.fields.scoring import GIVEN
from ...plugin.settings import Choice
from ...report.blocks import Section, Text
from ...report.page import write_page
from ..study_file import Outcome, StudyFile
from .flow_oracle import FlowOracle
from .inputs import Setting
from .learner import Pupil
from .outputs import publish, write_motions
from .plan import after
from .summary import Findings
from .sweep import Sweeper, recorded
from .trials import Trial

BASELINE = Choice(plugin="pod_linear")
EXPORTED = (
    "{count} motions are in {folder}. Solve those that you need, list each output with its motion "
    "under [data] in place of [solver], and give that study an --out of its own."
)


def run_buffet(file: StudyFile, folder: Path, *, seed: int = 0, workers: int = 1) -> Outcome:
    """Run or resume the study, and leave its model, predictions, summary and report in `folder`."""
    setting = Setting.of(file, seed)
    with (
        claim_folder(folder, setting.identity(seed), ["model.h5"], source=file.source),
        ExitStack() as stack,
    ):
        solver = None
        if setting.recipe:
            desk = stack.enter_context(open_desk(folder, setting.study.execution, workers))
            solver = FlowOracle(SolverCalls(setting.recipe, desk), setting.wing, setting.synthetic)
        try:
            if solver and setting.study.execution.on == "export":
                count = write_motions(setting.plan, setting.wing.domain.step, folder / "pending")
                raise PausedError(EXPORTED.format(count=count, folder=folder / "pending"))
            findings = _investigate(setting, solver, folder / "models", seed, file)
        except PausedError as error:
            calls = len(solver.used) if solver else 0
            summary = {"job": "buffet", "paused": str(error), "solver_calls": calls, "tests": {}}
            write_json(folder / "summary.json", RESULT, summary)
            write_page(folder / "report.html", file.name, [Section("Paused", [Text(str(error))])])
            resume = ["Run it again to resume."] * (setting.study.execution.on != "export")
            return Outcome(folder, summary, False, [f"Paused: {error}", *resume])
        publish(findings, folder, setting.study.title or f"Buffet study: {file.name}")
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
        forecasts.append((pupil.rom.continued(request), pupil.rom.training_range.doubts(request.q)))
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
