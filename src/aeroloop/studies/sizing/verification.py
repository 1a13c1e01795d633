"""Solves a finished study's optimum with another solver."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...base.errors import InputError
from ...design.goal import Goal
from ...execution.calls import PausedError, SolverCalls, open_desk
from ...execution.folder import claim_folder
from ...execution.workers import Recipe
from ...plugin.registry import Registry
from ...report.page import shown
from ..study_file import Outcome, open_study
from .config import SizingStudy
from .record import Record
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
    Record.read(folder)
    with claim_folder(folder, {}, ["study.h5"]):
        record, summary = Record.read(folder)
        best = summary["best"]
        if not best["outputs"]:
            raise InputError(f"{folder} has no solved design to verify. Finish the study first.")
        tables = {**record.tables, "execution": {}}
        if summary["solver"] == "function":
            del tables["solver"]
        study = open_study(tables, [plugin], overrides, registry)
        study = replace(study, name=record.name, folder=record.base)
        settings = study.parse(SizingStudy)
        with open_desk(folder, settings.execution, 1) as desk:
            # Conditions that are always new have a failed verification tried again.
            recipe = Recipe.chosen(study, settings.solver)
            solver = SolverCalls(replace(recipe, conditions=recipe.token), desk, purpose="verify")
            try:
                (answer,) = solver.answer([best["inputs"]])
                for call in solver.calls:
                    if call.key in solver.unconfirmed and call.question == best["inputs"]:
                        answer = solver.again(call).answer or answer
            except PausedError as error:
                raise InputError(f"{folder} is not verified. {error}") from None
        check = {
            "solver": plugin,
            "fingerprint": solver.identity[:16],
            "outputs": dict(answer.values),
            **judged(settings.goal(), best["inputs"], answer.values),
        }
        absent = set(settings.goal().outputs) - {*answer.values, *best["inputs"]}
        check["verdict"] = _verdict(
            settings.goal(), check, answer.reason or ", ".join(f"no {a}" for a in sorted(absent))
        )
        others = [c for c in summary["verifications"] if c["fingerprint"] != check["fingerprint"]]
        summary["verifications"] = [*others, check]
        record.publish(folder, summary)
    lines = [
        f"  {name}: {shown(value)} (the study had {shown(best['outputs'].get(name))})"
        for name, value in answer.values.items()
    ]
    return Outcome(folder, summary, check["feasible"], [check["verdict"], *lines])


def _verdict(goal: Goal, check: dict[str, Any], fault: str) -> str:
    if fault:
        return f"{check['solver']} could not verify the design: {fault}"
    if check["feasible"]:
        return f"Solved with {check['solver']}, the design meets every constraint."
    return f"Solved with {check['solver']}, the design misses {missed(goal, check['margins'])}."
