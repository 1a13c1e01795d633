"""Solves a finished study's optimum with another solver."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...base.errors import InputError
from ...design.goal import Goal
from ...execution.calls import PausedError
from ...execution.context import Context
from ...execution.factory import SolverFactory
from ...plugin.registry import Registry
from ...plugin.study import Outcome
from ...report.page import shown
from ..study_file import open_study
from .config import SizingStudy
from .record import FILE, StudyRecord
from .summary import judged, missed


def verify(
    folder: str | Path,
    plugin: str,
    *,
    overrides: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> Outcome:
    """Solve the best design in `folder` with `plugin`, and add that to its report and summary.

    The solver keeps those of the study's solver settings that it knows.

    Args:
        overrides: Single settings by dotted key, such as ``{"solver.mesh": "fine"}``.
    """
    folder, registry = Path(folder), registry or Registry.installed()
    registry.find(plugin, "solver")
    record = StudyRecord.read(folder)
    tables = {**record.tables, "execution": {}}
    if record.outcome.summary["solver"] == "function":
        del tables["solver"]
    study = open_study(tables, [plugin], overrides, registry)
    entry = registry.find(record.outcome.summary["job"], "study")
    study = replace(study, entry=entry, name=record.name, folder=record.base)
    settings = study.parse(SizingStudy)
    with Context(study, folder) as context:
        context.claim({}, [FILE])
        record, goal = StudyRecord.read(folder), settings.goal()
        summary, best = record.outcome.summary, record.outcome.summary["best"]
        if not best["outputs"]:
            raise InputError(f"{folder} has no solved design to verify. Finish the study first.")
        # Conditions that are always new have a failed verification tried again.
        assert settings.solver
        factory = SolverFactory.chosen(study, settings.solver, goal.outputs)
        factory = replace(factory, conditions=factory.token)
        solver = context.solver(factory, purpose="verify", confirm=False)
        try:
            (answer,), (call,) = solver.answer([best["inputs"]]), solver.asked.values()
            if call.key in solver.unconfirmed:
                answer = solver.again(call).answer or answer
        except PausedError as error:
            if solver.deferred:
                return Outcome(summary, [f"Paused. {error}"], passed=False, folder=folder)
            raise InputError(f"{folder} is not verified. {error}") from None
        check = {
            "solver": plugin,
            "fingerprint": solver.identity[:16],
            "outputs": dict(answer.values),
            **judged(goal, best["inputs"], answer),
        }
        absent = sorted(set(goal.outputs) - {*answer.values, *best["inputs"]})
        check["verdict"] = _verdict(
            goal, check, answer.reason or ", ".join(f"no {a}" for a in absent)
        )
        others = [c for c in summary["verifications"] if c["fingerprint"] != check["fingerprint"]]
        summary["verifications"] = [*others, check]
        outcome = context.publish(record.save(context))
    lines = [
        f"  {name}: {shown(value)} (the study had {shown(best['outputs'].get(name))})"
        for name, value in answer.values.items()
    ]
    return replace(outcome, passed=check["feasible"], headlines=[check["verdict"], *lines])


def _verdict(goal: Goal, check: dict[str, Any], fault: str) -> str:
    if fault:
        return f"{check['solver']} could not verify the design: {fault}"
    if check["feasible"]:
        return f"Solved with {check['solver']}, the design meets every constraint."
    return f"Solved with {check['solver']}, the design misses {missed(goal, check['margins'])}."
